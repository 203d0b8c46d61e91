"""The versions of Ansible and of collections that a project asks for."""

import operator
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hookcheck.api import Inspection, ParseError, dig, mappings
from hookcheck_rules.tables import BUILTIN

Version = tuple[int, ...]
_GALAXY = ("requirements.yml", "requirements.yaml", "collections/requirements.yml", "collections/requirements.yaml")
_PIP = re.compile(r"""(?:^|["'])[ \t]*(ansible(?:[-_]core)?)[ \t]*([<>=~!][<>=~!\w.*, ]+)""", re.MULTILINE)
_CLAUSE = re.compile(r"([<>=~!]*)\s*(\d{1,9}(?:\.\d{1,9})*)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}


class Requirement(NamedTuple):
    project: str  # A collection, or the package `ansible`.
    specifier: str
    is_promise: bool = False  # To the code's users, who may have any version in it. An installer takes the newest.

    def admits(self, version: str) -> bool:
        return all(_holds(numbers(version), sign, numbers(bound)) for sign, bound in _CLAUSE.findall(self.specifier))

    @property
    def bound(self) -> Version:
        """The highest version that it names."""
        return max((numbers(bound) for _, bound in _CLAUSE.findall(self.specifier)), default=())

    def ends_before(self, version: str) -> bool:
        return numbers(version) > self.bound and not self.admits(version)


def numbers(version: str) -> Version:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))


def _holds(version: Version, sign: str, bound: Version) -> bool:
    if sign == "~=":
        return version >= bound and version[: len(bound) - 1] == bound[:-1]
    if sign in _COMPARISONS:
        return bool(_COMPARISONS[sign]((*version, 0, 0)[:3], (*bound, 0, 0)[:3]))
    return version[: len(bound)] == bound


def directories_of(inspection: Inspection) -> list[Path]:
    """From the bundle's own up to the top of the project."""
    path = inspection.bundle.path
    return [directory for directory in (path, *path.parents) if inspection.project.files.is_dir(directory)]


def requirements_of(inspection: Inspection) -> list[Requirement]:
    """Those of the nearest directory come first."""
    files = inspection.project.files
    return [each for directory in directories_of(inspection) for each in files.remembered(_bounded_in, directory)]


def _bounded_in(files: Any, directory: Path) -> list[Requirement]:
    return [each for each in _stated_in(files, directory) if each.bound]


def _stated_in(files: Any, directory: Path) -> Iterator[Requirement]:
    present = {child.name for child in files.children(directory)}

    def document(name: str) -> Any:
        is_there = name.partition("/")[0] in present and files.is_file(directory / name)
        try:
            return files.yaml(directory / name) if is_there else None
        except ParseError:
            return None

    for name in present & {"requirements.txt"}:
        for package, specifier in _PIP.findall(text_of(directory / name, files)):
            yield Requirement("ansible" if package == "ansible" else BUILTIN, specifier.strip())
    for name in _GALAXY:
        for entry in mappings(dig(document(name), "collections")):
            if "version" in entry and re.fullmatch(r"[<>=!\d.,* ]+", specifier := str(entry["version"])):
                yield Requirement(str(entry.get("name")), specifier)
    if isinstance(dependencies := dig(document("galaxy.yml"), "dependencies"), dict):
        yield from (Requirement(str(name), str(specifier)) for name, specifier in dependencies.items())
    if specifier := dig(document("meta/runtime.yml"), "requires_ansible"):
        yield Requirement(BUILTIN, str(specifier), is_promise=True)
    for name in ("meta/main.yml", "meta/main.yaml"):
        if (about := dig(document(name), "galaxy_info")) and dig(about, "min_ansible_version"):
            least = about.written("min_ansible_version").strip("\"'")  # As a number, 2.20 would be 2.2.
            yield Requirement(BUILTIN if least.startswith(("1.", "2.")) else "ansible", f">={least}", is_promise=True)


def text_of(path: Path, files: Any) -> str:
    try:
        return str(files.text(path))
    except ParseError:
        return ""
