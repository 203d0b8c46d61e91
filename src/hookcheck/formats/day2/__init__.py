"""Mirantis day-2 modules: a directory with `metadata.yaml`, a playbook and perhaps a schema for its values."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hookcheck.formats.day2.archives import SUFFIXES
from hookcheck.formats.day2.metadata import METADATA_NAMES
from hookcheck.formats.day2.module import load
from hookcheck.formats.day2.recognition import ObjectsClaim, find
from hookcheck.formats.day2.settings import SETTINGS
from hookcheck.hookspecs import Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import ObjectKind, Traits
from hookcheck.project import Project
from hookcheck.syntax.files import YAML_SUFFIXES
from hookcheck.syntax.reads import Scan

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform
    from hookcheck.model.new_bundle import NewBundle
    from hookcheck.model.package import PackedBundle, PackRequest


def _template(name: str, project: Project, _: Sequence[Bundle]) -> "NewBundle":
    from hookcheck.formats.day2.template import new_module

    return new_module(name, project)


def _pack(bundle: Bundle, project: Project, request: "PackRequest") -> "PackedBundle":
    from hookcheck.formats.day2.packing import pack

    return pack(bundle, project, request)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.day2.platform import Day2  # Lint runs no platform.

    return Day2(bundle, project)


def _inputs(bundle: Bundle, _: Project) -> Iterator[Scan]:
    """Objects are checked against every module and list of modules in the project."""
    if isinstance(bundle.claim, ObjectsClaim):
        yield Scan((*METADATA_NAMES, *SUFFIXES))
        yield Scan(YAML_SUFFIXES, "HostOSConfigurationModules")


_API_VERSION = "kaas.mirantis.com/v1alpha1"
_STAND_IN = "definitions of the day-2 kinds that take any `spec`: the API server judged only the rest of each object"
_TRAITS = Traits(
    is_self_contained=True,
    nests_values=True,
    markers=METADATA_NAMES,
    pack=_pack,
    object_kinds=(
        ObjectKind("HostOSConfiguration", "hostosconfigurations", _API_VERSION, _STAND_IN),
        ObjectKind("HostOSConfigurationModules", "hostosconfigurationmodules", _API_VERSION, _STAND_IN),
    ),
)
FORMAT = Format(
    "day2",
    find,
    load,
    20,
    _platform,
    SETTINGS,
    _inputs,
    traits=_TRAITS,
    template=_template,
    completer=f"{__name__}.completion",
)
