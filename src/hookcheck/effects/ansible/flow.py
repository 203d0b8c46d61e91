"""What a host carries from task to task, and how that is put together again after branches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from hookcheck.effects.ansible.deferred import UNSET, PlaySetting
from hookcheck.effects.ansible.layers import Layer, one_of
from hookcheck.effects.ansible.scope import UNNAMED_FACTS
from hookcheck.effects.jinja.values import Guards
from hookcheck.effects.record import Site
from hookcheck.effects.worlds import Choice


@dataclass(frozen=True, slots=True, eq=False)
class Notice:
    """A notification that waits for the next flush."""

    name: str
    site: Site
    known_handlers: int  # How many were defined when it was sent.
    switched_off: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class State:
    facts: Layer = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    has_ended: bool = False  # By `meta: end_play` or its kin.
    ended_by: tuple[str, ...] = ()  # The settings that end the play here, and without which it would go on.
    has_failed: bool = False  # By `fail`. What follows is analysed all the same, as such a task is often a lock.


Outcome = tuple[State, Guards]


class Flow:
    """Within a branch, what a task sets is certain. Where branches meet, a variable gets the value of each."""

    def __init__(self) -> None:
        self.state = State()
        self._assigned: list[object] = []
        self._failures: list[list[State]] = []

    def mark(self) -> int:
        return len(self._assigned)

    def assigned_since(self, mark: int) -> list[object]:
        return list(dict.fromkeys(self._assigned[mark:]))

    def assign(self, values: Layer) -> None:
        self._assigned += values
        self.state = replace(self.state, facts={**self.state.facts, **values})

    def notify(self, notice: Notice) -> None:
        self.state = replace(self.state, notices=(*self.state.notices, notice))

    def take_notices(self) -> tuple[Notice, ...]:
        notices, self.state = self.state.notices, replace(self.state, notices=())
        return notices

    def may_fail(self, states: Sequence[State] = ()) -> None:
        """Tells the nearest block with a `rescue` or an `always` that it may be left here, or in one of `states`."""
        if self._failures:
            self._failures[-1] += states or [self.state]

    @contextmanager
    def catching(self) -> Iterator[list[State]]:
        self._failures.append([])
        try:
            yield self._failures[-1]
        finally:
            self._failures.pop()

    @contextmanager
    def maybe(self, guards: Guards) -> Iterator[dict[object, object]]:
        """A branch that may not be taken. What is put into the mapping is set if it is not."""
        before, mark = self.state, self.mark()
        otherwise: dict[object, object] = {}
        try:
            yield otherwise
        finally:
            if self.state is not before:
                skipped = replace(before, facts={**before.facts, **otherwise}) if otherwise else before
                self.join([(self.state, guards), (skipped, ())], mark)

    @contextmanager
    def aside(self, setting: str) -> Iterator[None]:
        """A branch that `setting` switches off. What it sets shows only to other code that is switched off."""
        before, mark = self.state, self.mark()
        try:
            with self.catching():
                yield
        finally:
            facts = dict(before.facts)
            for name in self.assigned_since(mark):
                if name != UNNAMED_FACTS and name in self.state.facts:
                    earlier = _without(setting, before.facts.get(name, UNSET))
                    facts[name] = PlaySetting(setting, earlier, (_without(setting, self.state.facts[name], on=True),))
            self.state = replace(before, facts=facts, notices=_all_notices([before, self.state]))

    def join(self, outcomes: Sequence[Outcome], mark: int) -> None:
        """`mark` is from before the branches parted."""
        going_on = [outcome for outcome in outcomes if not outcome[0].has_ended] or list(outcomes)
        going_on = [outcome for outcome in going_on if not outcome[0].has_failed] or going_on
        first, distinct = (
            going_on[0][0],
            list({id(state.facts): (state, guards) for state, guards in going_on}.values()),
        )
        facts = first.facts
        if len(distinct) > 1:
            choice = Choice()
            facts = {**facts, **{name: _joined(name, distinct, choice) for name in self.assigned_since(mark)}}
            facts = {name: value for name, value in facts.items() if value is not UNSET}
        ended_by = first.ended_by if all(state.ended_by for state, _ in going_on) else ()
        notices = _all_notices([state for state, _ in outcomes])
        self.state = replace(first, facts=facts, notices=notices, ended_by=ended_by)


def _joined(name: object, outcomes: Sequence[Outcome], choice: Choice) -> object:
    if name == UNNAMED_FACTS:
        return frozenset(pattern for state, _ in outcomes for pattern in state.facts.get(name, ()))
    return one_of([(state.facts.get(name, UNSET), guards) for state, guards in outcomes], choice)


def _all_notices(states: Sequence[State]) -> tuple[Notice, ...]:
    if all(state.notices is states[0].notices for state in states):
        return states[0].notices
    return tuple(dict.fromkeys(notice for state in states for notice in state.notices))


def _without(setting: str, value: object, *, on: bool = False) -> object:
    """`value` with that setting left as it is, or switched on. It keeps such values from nesting."""
    if isinstance(value, PlaySetting) and value.name == setting and value.otherwise:
        return value.otherwise[0] if on else value.value
    return value
