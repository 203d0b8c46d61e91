"""A rule is a policy with its manual page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.model.bundle import Hook
from hookcheck.model.effect import Effect, SwitchedOff
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.settings import Protected

if TYPE_CHECKING:
    from hookcheck.effects.calls import CommandCall, TaskCall
    from hookcheck.effects.scripts import FileUse, ScriptRun
    from hookcheck.inspection import Inspection


@dataclass(frozen=True, slots=True)
class Activity:
    """What one hook does, in order: predicted by lint, or observed in a run."""

    hook: Hook
    effects: tuple[Effect, ...]
    protected: Protected
    switched_off: tuple[SwitchedOff, ...] = ()
    calls: tuple["TaskCall", ...] = ()  # Its tasks, as lint has evaluated them. A run has none.
    commands: tuple["CommandCall", ...] = ()  # The programs that it runs, likewise.
    script_runs: tuple["ScriptRun", ...] = ()  # How each is started, sourced or written.
    file_uses: tuple["FileUse", ...] = ()


@dataclass(frozen=True, slots=True)
class Page:
    """What a rule tells its reader."""

    severity: Severity
    summary: str
    remedy: str
    body: str = ""  # Markdown.
    examples: Path | None = None  # The directory that holds `failing/` and `passing/`.


@dataclass(frozen=True)
class Rule:
    id: str
    read_page: Callable[[], Page]  # Called once, and only if the rule is reported or listed.
    # A rule with neither `check` nor `inspect` describes problems that a format's loader reports.
    check: Callable[[Activity], Iterable[Problem]] | None = None
    inspect: Callable[["Inspection"], Iterable[Problem]] | None = None
    formats: tuple[str, ...] = ()  # The formats whose bundles it judges. Empty: all.

    def applies_to(self, format_id: str) -> bool:
        return not self.formats or format_id in self.formats

    @cached_property
    def page(self) -> Page:
        return self.read_page()

    @property
    def severity(self) -> Severity:
        return self.page.severity

    @property
    def summary(self) -> str:
        return self.page.summary

    @property
    def remedy(self) -> str:
        return self.page.remedy
