"""openFuyao pre- and post-processing scripts: ConfigMaps that the node agent looks up, renders and runs."""

from hookcheck.formats.openfuyao.recognition import find
from hookcheck.hookspecs import Claim
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project

__all__ = ["find", "load"]


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.openfuyao.bundle import assemble  # Loads the Kubernetes schemas.

    return assemble(claim, project)
