"""A rule is a policy with its manual page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hookcheck.model.bundle import Hook
from hookcheck.model.effect import Effect
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.settings import Protected


@dataclass(frozen=True, slots=True)
class Activity:
    """What one hook does, in order: predicted by lint, or observed in a run."""

    hook: Hook
    effects: tuple[Effect, ...]
    protected: Protected


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    severity: Severity
    summary: str
    remedy: str
    page: str = ""  # Markdown.
    # A rule without a check describes problems that a format's loader reports.
    check: Callable[[Activity], Iterable[Problem]] | None = None
