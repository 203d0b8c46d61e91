"""The hooks through which plugins, the built-in ones too, extend hookcheck."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from hookcheck.config.settings import Settings
from hookcheck.model.bundle import Bundle, Variant
from hookcheck.model.cluster import ClusterSource
from hookcheck.model.grammar import CommandGrammar, ModuleGrammar
from hookcheck.model.node import Driver
from hookcheck.model.report import Report
from hookcheck.model.rule import Rule
from hookcheck.model.traits import Traits
from hookcheck.model.validator import Validator
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.checking import Check
    from hookcheck.harness.platform import Platform
    from hookcheck.model.new_bundle import NewBundle
    from hookcheck.syntax.reads import Scan

hookspec = pluggy.HookspecMarker("hookcheck")
hookimpl = pluggy.HookimplMarker("hookcheck")


@dataclass(frozen=True, slots=True)
class Search:
    """What a format is offered."""

    project: Project
    files: tuple[Path, ...]  # Sorted, without those that a format of lower rank has claimed.
    named: frozenset[Path]  # The files that were named on the command line.


@dataclass(frozen=True, slots=True)
class Claim:
    """A bundle that has been recognised but not loaded."""

    path: Path
    owns: tuple[Path, ...]  # Files and directories that later formats are not offered.
    named: tuple[Path, ...] = ()  # Files of the bundle that were named on the command line.
    variant: Variant = field(default=Variant(), kw_only=True, metadata={"internal": True})


@dataclass(frozen=True, slots=True)
class Format:
    id: str
    find: Callable[[Search], Iterable[Claim]]
    load: Callable[[Claim, Project], Bundle]  # Faults in the input are the bundle's problems, not exceptions.
    rank: int = 50  # Formats are asked from the lowest rank up.
    platform: "Callable[[Bundle, Project], Platform] | None" = None  # None: a case runs each shell hook alone.
    settings: Settings | None = None
    # For `--changed`: the files and directories that a bundle depends on, but that its loader does not read.
    inputs: "Callable[[Bundle, Project], Iterable[Path | Scan]] | None" = None
    traits: Traits = field(default=Traits(), kw_only=True, metadata={"internal": True})
    # It takes what is left: it is not offered the files that another bundle's hooks apply, nor test scaffolding.
    is_fallback: bool = field(default=False, kw_only=True)
    # The programs that its loader may run. Each that `--with` names is in `Project.programs`.
    programs: tuple[str, ...] = field(default=(), kw_only=True)
    # For `hookcheck new`. It is given the name and the format's bundles in the project, and writes nothing itself.
    template: "Callable[[str, Project, Sequence[Bundle]], NewBundle] | None" = field(default=None, kw_only=True)
    # The module whose `complete(cursor, project)` yields a `Completion` for each word that may stand at a `Cursor`.
    # It is named, not imported, as only an editor needs it.
    completer: str = field(default="", kw_only=True, metadata={"internal": True})


def traits_of(bundle: Bundle) -> Traits:
    return bundle.kind.traits if isinstance(bundle.kind, Format) else Traits()


@dataclass(frozen=True, slots=True)
class Terminal:
    """What the destination of a report can show."""

    colour: bool = False
    width: int | None = None
    show_waived: bool = False  # Its reader asked to see the waived findings too.
    show_notes: bool = False  # Its reader asked to see each note.


@dataclass(frozen=True, slots=True)
class Reporter:
    id: str
    render: Callable[[Report, Project, Terminal], str]


@hookspec
def hookcheck_formats() -> Iterable[Format]:
    """Kinds of bundle to find and load."""
    raise NotImplementedError


@hookspec
def hookcheck_commands() -> Mapping[str, CommandGrammar]:
    """What shell commands do, by program name or glob."""
    raise NotImplementedError


@hookspec
def hookcheck_modules() -> Mapping[str, ModuleGrammar]:
    """What Ansible modules do, by short name or glob."""
    raise NotImplementedError


@hookspec
def hookcheck_rules() -> Iterable[Rule]:
    """Rules. An id may be defined only once."""
    raise NotImplementedError


@hookspec
def hookcheck_checks() -> Iterable["Check"]:
    """Run-time checks. Each is one pytest item for each case that it applies to."""
    raise NotImplementedError


@hookspec
def hookcheck_validators() -> Iterable[Validator]:
    """Commands that judge configuration files inside a node, for the check `healthy`."""
    raise NotImplementedError


@hookspec
def hookcheck_drivers() -> Iterable[Driver]:
    """Sources of throwaway nodes."""
    raise NotImplementedError


@hookspec
def hookcheck_clusters() -> Iterable[ClusterSource]:
    """Sources of throwaway clusters."""
    raise NotImplementedError


@hookspec
def hookcheck_reporters() -> Iterable[Reporter]:
    """Output formats of `hookcheck lint`."""
    raise NotImplementedError
