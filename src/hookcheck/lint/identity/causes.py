"""What an operation does and what sets it off, apart from the words of its finding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hookcheck.model.bundle import Hook
from hookcheck.model.effect import Effect
from hookcheck.model.finding import Finding, Problem
from hookcheck.model.rule import Activity
from hookcheck.model.source import Hop, Notification, Span

Trail = tuple[Hop, ...]


class Way(NamedTuple):
    """One effect behind a finding, and one trail from a hook to it."""

    hook: Hook
    effect: Effect
    trail: Trail


@dataclass(slots=True)
class Cause:
    ways: list[Way] = field(default_factory=list)
    # Only a forbidden operation has these.
    deeds: set[str] = field(default_factory=set)
    triggers: dict[Span, Trail] = field(default_factory=dict)  # Each call, include or notifier, and a trail through it.


def is_forbidden(rule: str) -> bool:
    return rule.startswith("forbidden-")


class Causes:
    def __init__(self) -> None:
        self._known: dict[tuple[str, Span, str], Cause] = defaultdict(Cause)

    def of(self, finding: Finding) -> Cause:
        return self._known.get((finding.rule, finding.span, finding.message), Cause())

    def overlaid(self, wider: "Causes", where: Callable[[Span], bool]) -> "Causes":
        """With the causes that a lint of more bundles has found for some places."""
        both = Causes()
        both._known.update(self._known)
        both._known.update((key, cause) for key, cause in wider._known.items() if where(key[1]))
        return both

    def note(
        self, problems: Sequence[Problem], activity: Activity, check: Callable[[Activity], Iterable[Problem]]
    ) -> None:
        """A problem sums up its place, so the rule is asked again about each effect there."""
        places: Mapping[Span, list[tuple[str, Cause]]] = defaultdict(list)
        for problem in problems:
            if is_forbidden(problem.rule) or problem.rule == "not-idempotent":
                places[problem.span].append((problem.rule, self._known[problem.rule, problem.span, problem.message]))
        for effect in activity.effects if places else ():
            if effect.span in places and any(check(replace(activity, effects=(effect,)))):
                ways = [Way(activity.hook, effect, trail) for trail in _trails(effect.via)]
                for rule, cause in places[effect.span]:
                    cause.ways += ways
                    if is_forbidden(rule):
                        _note_deed(cause, ways)


def _note_deed(cause: Cause, ways: Sequence[Way]) -> None:
    for hook, effect, trail in ways:
        change = effect.change
        cause.deeds.add(f"{change.verb} {change.resource} {change.name}{' later' * effect.deferred}")
        for hop in trail[len(hook.via) :]:
            cause.triggers.setdefault(hop.span, trail)


def _trails(via: Trail) -> Iterable[Trail]:
    yield via
    for index, hop in enumerate(via):
        for other in hop.others if isinstance(hop, Notification) else ():
            yield from ((*trail, *via[index + 1 :]) for trail in _trails(other))
