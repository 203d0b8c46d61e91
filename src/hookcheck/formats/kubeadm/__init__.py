"""Plugins of enix/ansible-kubeadm: task files in `kubeadm.plugins.d/PLUGIN/HOOK/`."""

from hookcheck.formats.kubeadm.recognition import find
from hookcheck.hookspecs import Claim
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project

__all__ = ["find", "load"]


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.kubeadm.bundle import assemble  # Loads Jinja.

    return assemble(claim, project)
