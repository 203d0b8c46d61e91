"""How each format's platform calls its hooks."""

from collections.abc import Mapping

from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.run.platforms.base import Platform
from hookcheck.run.platforms.day2 import Day2
from hookcheck.run.platforms.helmsman import Helmsman
from hookcheck.run.platforms.kubeadm import Kubeadm
from hookcheck.run.platforms.openfuyao import OpenFuyao
from hookcheck.run.platforms.plain import PlainAnsible, PlainScript
from hookcheck.run.platforms.third_party import ThirdParty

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
