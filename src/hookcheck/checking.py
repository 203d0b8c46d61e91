"""A run-time check: the rounds that it asks for, and its judge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from hookcheck.harness.platform import Platform
from hookcheck.harness.stops import Stop
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.bundle import Bundle, Plan
from hookcheck.model.node import Capability, Node
from hookcheck.model.settings import Case
from hookcheck.model.verdict import CheckResult
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.run.checks.services import Services

_INTERNAL = {"internal": True}  # Not for plugins.


@dataclass(frozen=True, slots=True)
class Fresh:
    """What follows happens on new nodes. A check's rounds begin so without saying it."""

    # Only rounds under one tag share nodes, so a new tag plays the same rounds once more.
    tag: str = field(default="", kw_only=True, metadata=_INTERNAL)


@dataclass(frozen=True, slots=True)
class Play:
    """One pass through the bundle's hooks. It is played if the earlier rounds on its nodes succeeded."""

    values: Mapping[str, object] | None = None  # Complete values. None: the case's own.
    revision: str | None = None  # Of git: the bundle as it was there is played. None: the work tree's.
    # The case whose secret values go with `values`. None: the one that is run.
    case: Case | None = field(default=None, kw_only=True, metadata=_INTERNAL)
    # None: the platform's first plan on fresh nodes, and after that its plan for nodes that are set up.
    plan: Plan | None = field(default=None, kw_only=True, metadata=_INTERNAL)
    purpose: Purpose = field(default=Purpose.EXTRA, kw_only=True, metadata=_INTERNAL)
    label: str = field(default="", kw_only=True, metadata=_INTERNAL)  # See `Round.label`.
    # Its changes are from the state after this one of the check's rounds, not from the state just before it.
    against: int | None = field(default=None, kw_only=True, metadata=_INTERNAL)
    # Decides in place of the usual condition, from those of the check's rounds that have been played.
    when: Callable[[Sequence[Round]], bool] | None = field(default=None, kw_only=True, metadata=_INTERNAL)


@dataclass(frozen=True, slots=True)
class Reboot:
    """A round in which each node is shut down and booted. The check needs `Capability.REBOOT`."""

    purpose: Purpose = field(default=Purpose.REBOOT, kw_only=True, metadata=_INTERNAL)
    label: str = field(default="", kw_only=True, metadata=_INTERNAL)
    when: Callable[[Sequence[Round]], bool] | None = field(default=None, kw_only=True, metadata=_INTERNAL)


@dataclass(frozen=True, slots=True)
class Interrupt:
    """Not for plugins. A first round on fresh nodes, which is cut off after the step `at` as by a kill.

    With None it is played to its end, and `Round.stops` lists the steps at which another can be cut off.
    """

    at: Stop | None
    plan: Plan
    earlier: tuple[Plan, ...] = ()  # These are played whole before it.
    purpose: Purpose = Purpose.INTERRUPT
    label: str = ""
    when: Callable[[Sequence[Round]], bool] | None = None


@dataclass(frozen=True, slots=True)
class Query:
    """Runs a command as root on each node, at this point. It must only read, as other checks share the nodes."""

    argv: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Examine:
    """Not for plugins. Like `Query`, for what takes more than one command. The result is in `Trace.examined`.

    `look` is given the nodes by name, and the rounds that were played on them, which are not masked.
    """

    look: Callable[[Mapping[str, Node], Sequence[Round]], object]


Turn = Play | Reboot | Interrupt  # A request for a round.
Request = Fresh | Turn | Query | Examine


@dataclass(frozen=True)
class CheckContext:
    """What a check is asked about."""

    bundle: Bundle
    case: Case
    project: Project
    services: "Services" = field(kw_only=True, repr=False, metadata=_INTERNAL)

    @cached_property
    def schedule(self) -> tuple[Play, ...]:
        """The rounds of `apply` and `idempotent`: each scenario that the platform needs, and its second run."""
        return tuple(Play(plan=plan, purpose=purpose) for purpose, plan in self.platform.schedule())

    @cached_property
    def platform(self) -> Platform:
        """Not for plugins. The runner uses it for the first nodes, so a context serves one run."""
        return self.services.platform(self.bundle, self.case)


@dataclass(frozen=True, slots=True)
class Check:
    """`judge` is given the rounds and the answers that `rounds` asked for, if every such round succeeded."""

    name: str
    judge: Callable[[CheckContext, Trace], CheckResult]
    applies: Callable[[CheckContext], bool] = lambda context: True
    needs: tuple[Capability, ...] = ()
    rounds: Callable[[CheckContext], Iterable[Request]] = lambda context: context.schedule
    on_request: bool = field(default=False, kw_only=True)  # It is made only if the run asks for it.
    # A case may skip it, though it is not made on request.
    may_be_skipped: bool = field(default=False, kw_only=True, metadata=_INTERNAL)
    # Each asks for further rounds, on fresh nodes, once it has seen those that the check has had so far.
    follow_ups: tuple[Callable[[CheckContext, Trace], Iterable[Request]], ...] = field(
        default=(), kw_only=True, metadata=_INTERNAL
    )
    # Its judge is called whatever became of its rounds.
    judges_failures: bool = field(default=False, kw_only=True, metadata=_INTERNAL)
    # Its judge is given the rounds of every check.
    sees_all_rounds: bool = field(default=False, kw_only=True, metadata=_INTERNAL)
    # Gives the verdict if that is known without a run, and otherwise None.
    foregone: Callable[[CheckContext], CheckResult | None] = field(
        default=lambda context: None, kw_only=True, metadata=_INTERNAL
    )
    # Says whether a bundle that is only linted gets it all the same. It is then the only check of that run.
    needs_no_case: Callable[[CheckContext], bool] = field(
        default=lambda context: False, kw_only=True, metadata=_INTERNAL
    )
    # False: it is judged once for a bundle, even one that is only linted, and has no rounds.
    per_case: bool = field(default=True, kw_only=True, metadata=_INTERNAL)
