"""Plugins of enix/ansible-kubeadm: task files in `kubeadm.plugins.d/PLUGIN/HOOK/`."""

from typing import TYPE_CHECKING

from hookcheck.formats.kubeadm.recognition import find
from hookcheck.formats.kubeadm.settings import SETTINGS
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import Traits
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.kubeadm.bundle import assemble  # Loads Jinja.

    return assemble(claim, project)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.kubeadm.platform import Kubeadm  # Lint runs no platform.

    return Kubeadm(bundle, project)


FORMAT = Format("kubeadm", find, load, 10, _platform, SETTINGS, traits=Traits(is_ansible=True, is_self_contained=True))
