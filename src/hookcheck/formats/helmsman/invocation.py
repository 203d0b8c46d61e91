"""The command line with which Helmsman is run, as far as the project tells it."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from hookcheck.formats.helmsman.flags import parsed_flags
from hookcheck.formats.helmsman.settings import DIRECTORIES, DIRECTORY, FILES, FLAGS, VARIABLES
from hookcheck.hookspecs import Claim
from hookcheck.model.finding import Problem
from hookcheck.model.settings import Declaration
from hookcheck.model.source import Span, Text
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, mappings
from hookcheck.syntax.files import Files, normal


class Origin(Enum):
    """How the files of a command line are known."""

    DECLARED = auto()
    FOUND = auto()  # In a Makefile, a script or a CI file.
    ALONE = auto()  # A DSF that no command line names.
    GUESSED = auto()  # Files that no command line names, and that complete each other.
    UNUSED = auto()  # Likewise, though the base has command lines, all of them without this overlay.


@dataclass(frozen=True, slots=True)
class Job:
    """A call of Helmsman in a CI job whose whole environment the project shows."""

    span: Span
    workflow: Path
    variables: frozenset[str]  # All that it may set, apart from the runner's own.
    deploys_all: bool  # It selects no apps, and does not destroy them.
    checks_variables: bool  # It stops at one that is not set.


@dataclass(frozen=True, slots=True)
class HelmsmanCommand:
    directory: Path  # Helmsman's working directory.
    files: tuple[Path, ...]
    spec: Path | None = None
    flags: tuple[tuple[str, str], ...] = ()
    declared: bool = False  # The whole command line is known, so a flag that is not here is not used.
    name: str = ""  # Of its environment.
    origin: Origin = Origin.ALONE
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # Those that it sets to a known value.
    directories: tuple[tuple[str, Path], ...] = ()  # Those that it sets to a directory of the project.
    provided: frozenset[str] = frozenset()  # All that it sets.
    lacks_files: bool = False  # It names further DSFs, which cannot be read.
    missing: tuple[Path, ...] = ()  # Those of them that should be in the project.
    problems: tuple[Problem, ...] = ()
    sources: tuple[Path, ...] = ()  # The files in which the project's command lines were found.
    refusals: tuple[Problem, ...] = ()  # Of the flags of every command line with these files.
    jobs: tuple[Job, ...] = ()  # Those that run Helmsman with these files.

    @property
    def home(self) -> Path:
        return self.spec or self.files[0]

    def in_parallel(self) -> list["HelmsmanCommand"]:
        """With `--parallel-files`, Helmsman starts itself once for each file."""
        if not self.has("parallel-files") or len(self.files) < 2:
            return [self]
        flags = tuple(flag for flag in self.flags if flag[0] not in ("parallel-files", "f"))
        return [replace(self, files=(file,), flags=flags, lacks_files=False) for file in self.files]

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


@dataclass(frozen=True, slots=True)
class CommandLine:
    """One that was found in the project."""

    command: HelmsmanCommand
    is_matched: bool = False  # A part of a path was not known, and was filled in from the files that exist.
    has_open_arguments: bool = False  # It is handed more, which may be further files.
    refusals: tuple[Problem, ...] = ()
    job: Job | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class DsfClaim(Claim):
    invocation: HelmsmanCommand


def invocations_of(path: Path, project: Project) -> list[HelmsmanCommand]:
    """One for each `[[bundle]]` of this path, or else that of the file alone."""
    tables = [each for each in project.config.declarations if (each.format, each.path) == ("helmsman", path)]
    declared = dict.fromkeys(_invocation(path, table, project) for table in tables)
    return list(declared) or [_invocation(path, None, project)]


def _invocation(path: Path, declaration: Declaration | None, project: Project) -> HelmsmanCommand:
    directory = normal(project.config.directory / DIRECTORY.of(declaration)) if declaration else project.cwd
    flags = tuple(parsed_flags(FLAGS.of(declaration)))
    spec = next((normal(directory / value) for name, value in flags if name == "spec"), None)
    if spec is None and _is_spec(path, project.files):
        spec = path
    further = [*FILES.of(declaration), *(normal(directory / v) for k, v in flags if k == "f")]
    files = further if spec else [path, *further]
    command = HelmsmanCommand(directory, tuple(dict.fromkeys(files)), spec, flags)
    if declaration is None:
        return command
    variables, directories = (tuple(each.of(declaration).items()) for each in (VARIABLES, DIRECTORIES))
    command = replace(command, declared=True, name=declaration.name, origin=Origin.DECLARED)
    return replace(command, variables=variables, directories=directories)


def members_of(invocation: HelmsmanCommand, files: Files) -> set[Path]:
    listed = (found for _, found in spec_entries(invocation, files))
    return {path for path in (invocation.spec, *invocation.files, *listed) if path}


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
