"""What a forbidden operation does and what sets it off, apart from the words of its finding."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hookcheck.model.finding import Finding, Problem
from hookcheck.model.rule import Activity
from hookcheck.model.source import Hop, Notification, Span

Trail = tuple[Hop, ...]


@dataclass(slots=True)
class Cause:
    deeds: set[str] = field(default_factory=set)
    triggers: dict[Span, Trail] = field(default_factory=dict)  # Each call, include or notifier, and a trail through it.


class Causes:
    def __init__(self) -> None:
        self._known: dict[tuple[str, Span, str], Cause] = defaultdict(Cause)

    def of(self, finding: Finding) -> Cause:
        return self._known.get((finding.rule, finding.span, finding.message), Cause())

    def note(
        self, problems: Sequence[Problem], activity: Activity, check: Callable[[Activity], Iterable[Problem]]
    ) -> None:
        """A problem sums up its place, so the rule is asked again about each effect there."""
        places: Mapping[Span, list[Cause]] = defaultdict(list)
        for problem in problems:
            if problem.rule.startswith("forbidden-"):
                places[problem.span].append(self._known[problem.rule, problem.span, problem.message])
        for effect in activity.effects if places else ():
            if effect.span in places and any(check(replace(activity, effects=(effect,)))):
                change = effect.change
                for cause in places[effect.span]:
                    cause.deeds.add(f"{change.verb} {change.resource} {change.name}{' later' * effect.deferred}")
                    for trail in _trails(effect.via):
                        for hop in trail[len(activity.hook.via) :]:
                            cause.triggers.setdefault(hop.span, trail)


def _trails(via: Trail) -> Iterable[Trail]:
    yield via
    for index, hop in enumerate(via):
        for other in hop.others if isinstance(hop, Notification) else ():
            yield from ((*trail, *via[index + 1 :]) for trail in _trails(other))
