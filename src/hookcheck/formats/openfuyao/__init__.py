"""openFuyao pre- and post-processing scripts: ConfigMaps that the node agent looks up, renders and runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.formats.openfuyao.recognition import find
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import ObjectKind, Traits
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform
    from hookcheck.model.new_bundle import NewBundle


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.openfuyao.bundle import assemble  # Loads the Kubernetes schemas.

    return assemble(claim, project)


def _template(name: str, project: Project, bundles: Sequence[Bundle]) -> "NewBundle":
    from hookcheck.formats.openfuyao.template import new_script_set

    return new_script_set(name, project, bundles)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.openfuyao.platform import OpenFuyao  # Lint runs no platform.

    return OpenFuyao(bundle, project)


def _members(bundle: Bundle) -> tuple[Path, ...]:
    """Its directory may hold much else."""
    return bundle.claim.owns if isinstance(bundle.claim, Claim) else ()


_TRAITS = Traits(takes_values=False, object_kinds=(ObjectKind("ConfigMap", "configmaps"),), members=_members)
FORMAT = Format(
    "openfuyao", find, load, 50, _platform, traits=_TRAITS, template=_template, completer=f"{__name__}.completion"
)
