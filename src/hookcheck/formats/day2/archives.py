"""A module as it is published: `NAME-VERSION.tgz`."""

import re
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.day2.metadata import METADATA, METADATA_NAMES, read_metadata
from hookcheck.formats.day2.versions import SEMVER
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.archive import read_archive
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import Files

SUFFIXES = (".tgz", ".tar.gz")
PUBLISHED_NAME = rf"(.+?)-({SEMVER})\.tgz"
_RULE = "invalid-archive"
_PLAYBOOK_FIELD = re.compile(r"""^["']?(?:playbook|valuesJsonSchema)\b""", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Package:
    problems: tuple[Problem, ...]
    is_readable: bool = False  # Its members have been mounted.


def open_package(path: Path, files: Files) -> Package | None:
    """None for an archive of something else."""
    span = Span(path)
    # Helm names its charts in the same way.
    named_as_module = bool(re.fullmatch(PUBLISHED_NAME, path.name)) and path.parent.name != "charts"
    try:
        compressed = files.head(path, limits.ARCHIVE_BYTES + 1)
    except ParseError as error:
        return Package((error.as_problem(),)) if named_as_module and files.is_file(path) else None
    archive = read_archive(compressed)
    candidates = (name for name in archive.files if name.rpartition("/")[2] in METADATA_NAMES)
    found = sorted((name for name in candidates if _PLAYBOOK_FIELD.search(decode(archive.files[name]))), key=len)
    if not found and not (named_as_module and (archive.fault or _lacks_only_metadata(archive.files))):
        return None
    if archive.fault:
        rule = "limit-exceeded" if archive.too_large else _RULE
        severity = Severity.ERROR if found or not archive.too_large else Severity.WARNING
        return Package((Problem(rule, f"the archive was not read: {archive.fault}", span, severity=severity),))

    remedy = "Pack only regular files, with paths inside the module."
    problems = [
        Problem(_RULE, f"the member `{name}` {reason}", span, remedy=remedy) for name, reason in archive.refused.items()
    ]
    if METADATA not in archive.files:
        message = f"the archive has no `{METADATA}` at its top" + (f", but `{found[0]}`" if found else "")
        return Package((*problems, Problem(_RULE, message, span)))
    files.mount(path, archive.files)
    metadata = read_metadata(path, files)
    if metadata.version and path.name != (expected := f"{metadata.name}-{metadata.version}.tgz"):
        message = f"`{path.name}` holds {metadata.name} {metadata.version}"
        problems.append(Problem(_RULE, message, span, remedy=f"Name it `{expected}`.", severity=Severity.WARNING))
    return Package(tuple(problems), is_readable=True)


def holds_module(compressed: bytes) -> bool:
    return bool(_PLAYBOOK_FIELD.search(decode(read_archive(compressed).files.get(METADATA, b""))))


def _lacks_only_metadata(members: dict[str, bytes]) -> bool:
    """Whether a playbook is at the top, where a collection would have its manifest."""
    tops = (content for name, content in members.items() if "/" not in name and name.endswith((".yaml", ".yml")))
    return "MANIFEST.json" not in members and any(re.search(rb"(?m)^[- ] hosts:", content) for content in tops)
