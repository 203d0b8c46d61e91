"""Plugins of enix/ansible-kubeadm: task files in `kubeadm.plugins.d/PLUGIN/HOOK/`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hookcheck.formats.kubeadm.recognition import find
from hookcheck.formats.kubeadm.settings import SETTINGS
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import Traits
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform
    from hookcheck.model.new_bundle import NewBundle


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.kubeadm.bundle import assemble  # Loads Jinja.

    return assemble(claim, project)


def _template(name: str, project: Project, bundles: Sequence[Bundle]) -> "NewBundle":
    from hookcheck.formats.kubeadm.template import new_plugin

    return new_plugin(name, project, bundles)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.kubeadm.platform import Kubeadm  # Lint runs no platform.

    return Kubeadm(bundle, project)


_TRAITS = Traits(is_ansible=True, is_self_contained=True)
FORMAT = Format(
    "kubeadm",
    find,
    load,
    10,
    _platform,
    SETTINGS,
    traits=_TRAITS,
    template=_template,
    completer=f"{__name__}.completion",
)
