"""Helmsman's desired state files (DSFs), with the manifests, scripts and commands that their hooks name."""

from hookcheck.formats.helmsman.recognition import find
from hookcheck.hookspecs import Claim
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project

__all__ = ["find", "load"]


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.helmsman.bundle import for_lint  # Most trees have no DSF.

    return for_lint(claim.path, project)
