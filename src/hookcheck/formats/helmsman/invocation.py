"""The command line with which Helmsman is run, as far as the project tells it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helmsman.settings import FILES, FLAGS
from hookcheck.hookspecs import Claim
from hookcheck.model.settings import Declaration
from hookcheck.model.source import Text
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, mappings
from hookcheck.syntax.files import Files, normal

_WITH_VALUE = {"f", "e", "spec", "target", "group", "exclude-target", "exclude-group", "ns-override", "p"}


@dataclass(frozen=True, slots=True)
class HelmsmanCommand:
    directory: Path  # Helmsman's working directory.
    files: tuple[Path, ...]
    spec: Path | None = None
    flags: tuple[tuple[str, str], ...] = ()
    declared: bool = False  # The configuration gives the command line, so a flag that is not here is not used.
    name: str = ""  # Of its environment.

    def values(self, flag: str) -> list[str]:
        return [value for name, value in self.flags if name == flag]

    def has(self, flag: str) -> bool:
        return any(value not in ("false", "0") for value in self.values(flag)[-1:])

    def reaches(self, written: str, file: Path) -> bool:
        """Whether this path leads to the file from the working directory."""
        return normal(self.directory / written) == file

    @property
    def namespace_override(self) -> str:
        return "" if self.has("no-ns") else "".join(self.values("ns-override")[-1:])


@dataclass(frozen=True, slots=True, kw_only=True)
class DsfClaim(Claim):
    invocation: HelmsmanCommand


def invocations_of(path: Path, project: Project) -> list[HelmsmanCommand]:
    """One for each `[[bundle]]` of this path, or else that of the file alone."""
    tables = [each for each in project.config.declarations if (each.format, each.path) == ("helmsman", path)]
    return list(dict.fromkeys(_invocation(path, table, project) for table in tables or [None]))


def _invocation(path: Path, declaration: Declaration | None, project: Project) -> HelmsmanCommand:
    directory = project.config.directory if declaration else project.cwd
    flags = tuple(_flags(FLAGS.of(declaration)))
    spec = next((normal(directory / value) for name, value in flags if name == "spec"), None)
    if spec is None and _is_spec(path, project.files):
        spec = path
    further = [*FILES.of(declaration), *(normal(directory / v) for k, v in flags if k == "f")]
    files = further if spec else [path, *further]
    name = declaration.name if declaration else ""
    return HelmsmanCommand(directory, tuple(dict.fromkeys(files)), spec, flags, declaration is not None, name)


def spec_entries(invocation: HelmsmanCommand, files: Files) -> list[tuple[Text, Path | None]]:
    """Each path of the spec file, and the file that it names from the likeliest working directory."""
    if invocation.spec is None:
        return []
    try:
        document = files.yaml(invocation.spec)
    except ParseError:
        return []
    entries = mappings(document.get("stateFiles")) if isinstance(document, Map) else ()
    bases = (invocation.directory, *invocation.spec.parents)
    paths = (path for entry in entries if isinstance(path := entry.get("path"), Text))
    return [(path, files.first_file(base / path for base in bases)) for path in paths]


def _is_spec(path: Path, files: Files) -> bool:
    text = ""
    try:
        text = files.text(path)
        document = files.yaml(path) if "stateFiles" in text else None
    except ParseError:
        return any(line.lstrip(" {\"'").startswith("stateFiles") for line in text.split("\n"))
    return isinstance(document, Map) and "stateFiles" in document


def _flags(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """As Go reads them: one dash or two, and a value after `=` or in the next argument."""
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.lstrip("-").partition("=")
        yield name, value if equals else next(remaining, "") if name in _WITH_VALUE else "true"
