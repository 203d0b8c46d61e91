"""The shell scripts that the analysis has met, and the files that they use, for the rules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.model import limits
from hookcheck.model.effect import Guard
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import is_known
from hookcheck.model.source import Hop, Span, Text
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.walk import commands

if TYPE_CHECKING:
    from hookcheck.syntax.shell.unset import UnsetReads
    from hookcheck.syntax.shell.validity import Fault


@dataclass(frozen=True, slots=True, eq=False)
class ScriptRun:
    """One run of some shell code, after templating. What is not known is a hole."""

    text: Text
    shell: str  # Such as `bash`.
    via: tuple[Hop, ...] = ()
    stage: str = ""
    tolerated: bool = False
    uses_shebang: bool = False  # The kernel reads its first line.
    is_sourced: bool = False
    is_computed: bool = False  # Other shell code puts it together, so the real text may differ.
    is_rough: bool = False  # It shows both sides of a template's `if`, or only some of the edits to a file.
    options: str = ""  # The letters that the shell is started with.
    arguments: tuple[str, ...] | None = None  # None: not known.
    environment: frozenset[str] = frozenset()  # The variables that it is known to be given.
    has_open_environment: bool = True  # Whoever starts it may well give it others.
    sourced: Mapping[Span, tuple[Text, ...]] = field(default_factory=dict)  # What each `source` in it reads.

    def faults(self) -> tuple["Fault", ...]:
        """What Bash refuses. Each has an `offset`, a `message` and a `kind`."""
        from hookcheck.syntax.shell.validity import faults

        return faults(self.text) if self.shell not in ("ksh", "zsh") and not self.is_rough else ()

    def unset_reads(self) -> "UnsetReads":
        """Where `set -u` may stop it, if the environment does not have the variable."""
        from hookcheck.syntax.shell.unset import unset_reads

        is_counted = self.arguments is not None and all(map(is_known, self.arguments))
        count = len(self.arguments or ()) if is_counted else None
        return unset_reads(self.text, self.sourced, count, is_strict="u" in self.options)

    def calls_of(self, name: str) -> Iterator[tuple[list[str], Span]]:
        """The words of each such command as it is written, with `$` for each expansion."""
        try:
            found = commands(parse(self.text).body) if name in self.text else ()
        except limits.LimitError:
            return
        yield from ((argv, self.text.extent(each.offset, each.end)) for argv, each in found if argv[0] == name)

    def problem(
        self, rule: str, message: str, span: Span, remedy: str = "", severity: Severity | None = None
    ) -> Problem:
        return Problem(rule, message, span, self.via, remedy, severity, self.stage)


@dataclass(frozen=True, slots=True)
class FileUse:
    """A command needs a file that is the project's, or that the hook has written."""

    written: str  # As the command spells it.
    path: str  # As an effect would name it.
    verb: str  # "executes", which needs the execute bit, "runs" with a shell, "sources" or "reads".
    span: Span
    candidates: tuple[Path, ...] = ()  # Where it may be in the project. Empty for one that the hook has written.
    lacks_execute_bit: bool = False  # Of a file that is in the project.
    via: tuple[Hop, ...] = ()
    stage: str = ""
    tolerated: bool = False
    guards: tuple[Guard, ...] = ()
    position: int = 0  # How many of `Activity.commands` come before it.

    def problem(self, rule: str, message: str, remedy: str = "", severity: Severity | None = None) -> Problem:
        return Problem(rule, message, self.span, self.via, remedy, severity, self.stage)
