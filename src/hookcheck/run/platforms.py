"""How each format's platform calls its hooks."""

from collections.abc import Mapping

from hookcheck.formats.ansible.platform import PlainAnsible
from hookcheck.formats.day2.platform import Day2
from hookcheck.formats.helmsman.platform import Helmsman
from hookcheck.formats.kubeadm.platform import Kubeadm
from hookcheck.formats.openfuyao.platform import OpenFuyao
from hookcheck.formats.shell.platform import PlainScript
from hookcheck.harness.platform import Platform
from hookcheck.harness.third_party import ThirdParty
from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.project import Project

_PLATFORMS: Mapping[str, type[Platform]] = {
    "ansible": PlainAnsible,
    "day2": Day2,
    "helmsman": Helmsman,
    "kubeadm": Kubeadm,
    "openfuyao": OpenFuyao,
    "shell": PlainScript,
}


def platform_for(bundle: Bundle, project: Project, case: Case | None = None) -> Platform:
    platform = _PLATFORMS.get(bundle.format, ThirdParty)(bundle, project)
    if case:
        platform.adopt(case)
    return platform


def is_run(bundle: Bundle, project: Project, *, has_case: bool) -> bool:
    """False for a bundle that is only linted."""
    return platform_for(bundle, project).is_run(has_case=has_case)
