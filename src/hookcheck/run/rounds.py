"""Plays the rounds that the checks of one case ask for, on as few sets of nodes as will do.

A lane is the rounds of one set of fresh nodes. A check shares a lane if its rounds are the start of that lane's, or
go on from its end.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from hookcheck.checking import Fresh, Play, Query, Request
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.bundle import Plan
from hookcheck.model.node import Completed
from hookcheck.model.settings import Case
from hookcheck.run.cases import values
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.observe.snapshot import Snapshot


@dataclass(eq=False)
class _Slot:
    """One round of a lane, and what came of it."""

    plan: Plan
    values: Mapping[str, object]
    against: "_Slot | None"
    purpose: Purpose  # As the first check to ask for it says.
    refusal: str  # Why the platform would not take its values.
    askers: list[tuple["_Share", Play]] = field(default_factory=list)
    round: Round | None = None
    state: Mapping[str, Snapshot] = field(default_factory=dict)

    def is_like(self, other: "_Slot") -> bool:
        same_values = json.dumps(self.values) == json.dumps(other.values)  # In Python, 1 equals True.
        return same_values and self.plan == other.plan and self.against is other.against


@dataclass(eq=False)
class _Question:
    query: Query
    position: int  # How many rounds of its lane come before it.
    asker: "_Share"
    answer: Mapping[str, Completed] | None = None


@dataclass(eq=False)
class _Share:
    """What one check asked for."""

    slots: list[_Slot] = field(default_factory=list)
    questions: list[_Question] = field(default_factory=list)
    unplayed: str = ""

    @property
    def played(self) -> list[Round]:
        return [slot.round for slot in self.slots if slot.round]


@dataclass(eq=False)
class _Lane:
    slots: list[_Slot] = field(default_factory=list)
    questions: list[_Question] = field(default_factory=list)
    testbed: Testbed | None = None


class Rounds:
    """`chosen` are the values that the case runs with."""

    def __init__(self, platform: Platform, case: Case, chosen: Mapping[str, object]) -> None:
        self._platform, self._case, self._chosen = platform, case, chosen
        self._lanes: list[_Lane] = []
        self._shares: dict[str, _Share] = {}

    def add(self, check: str, requests: Iterable[Request]) -> None:
        share = self._shares[check] = _Share()
        for stretch in _stretches(requests):
            plays = [request for request in stretch if isinstance(request, Play)]
            lane = self._lane_for([self._slot(play, position, share) for position, play in enumerate(plays)])
            position = 0
            for request in stretch:
                if isinstance(request, Query):
                    share.questions.append(_Question(request, position, share))
                    lane.questions.append(share.questions[-1])
                else:
                    share.slots.append(lane.slots[position])
                    lane.slots[position].askers.append((share, request))
                    position += 1

    def play(self, new_testbed: Callable[[], Testbed | None]) -> None:
        """One lane after another, as they take turns with one cluster. `new_testbed` gives None if there is no more."""
        for lane in self._lanes:
            for position in range(len(lane.slots) + 1):
                is_sound = all(slot.round and slot.round.succeeded for slot in lane.slots[:position])
                for question in lane.questions:
                    is_due = is_sound and question.position == position
                    if is_due and (testbed := _nodes_for(lane, [question.asker], new_testbed)):
                        question.answer = testbed.ask(question.query.argv)
                if position < len(lane.slots):
                    slot = lane.slots[position]
                    askers = [by for by, play in slot.askers if (play.when(by.played) if play.when else is_sound)]
                    if askers and (testbed := _nodes_for(lane, askers, new_testbed)):
                        _play(slot, testbed)

    @property
    def played(self) -> list[Round]:
        return [slot.round for slot in self._played_slots() if slot.round]

    def shares(self, whole: Trace) -> dict[str, Trace]:
        """Each check's part of `whole`, whose rounds are those of `played`, masked."""
        masked = dict(zip(self._played_slots(), whole.rounds, strict=True))
        return {
            check: replace(
                whole,
                rounds=tuple(masked[slot] for slot in share.slots if slot in masked),
                answers=tuple(question.answer for question in share.questions if question.answer is not None),
                unplayed=share.unplayed,
            )
            for check, share in self._shares.items()
        }

    def _played_slots(self) -> list[_Slot]:
        return [slot for lane in self._lanes for slot in lane.slots if slot.round]

    def _slot(self, play: Play, position: int, share: _Share) -> _Slot:
        plan = play.plan or (self._platform.reset_plan() if position else self._platform.schedule()[0][1])
        against = None if play.against is None else share.slots[play.against]
        if play.values is None:
            return _Slot(plan, self._chosen, against, play.purpose, "")
        given = values.with_secrets(play.values, self._case)
        key = "reset" if play.purpose is Purpose.RESET else "values"
        refusal = values.refusal(self._platform.bundle.values_schema, given, key)
        return _Slot(plan, values.as_json(given), against, play.purpose, refusal)

    def _lane_for(self, slots: list[_Slot]) -> _Lane:
        for lane in self._lanes:
            if all(ours.is_like(theirs) for ours, theirs in zip(slots, lane.slots, strict=False)):
                lane.slots += slots[len(lane.slots) :]
                return lane
        self._lanes.append(_Lane(slots))
        return self._lanes[-1]


def _stretches(requests: Iterable[Request]) -> Iterator[list[Play | Query]]:
    """The requests between one `Fresh` and the next."""
    stretch: list[Play | Query] = []
    for request in (*requests, Fresh()):
        if not isinstance(request, Fresh):
            stretch.append(request)
        elif stretch:
            yield stretch
            stretch = []


def _nodes_for(lane: _Lane, askers: list[_Share], new_testbed: Callable[[], Testbed | None]) -> Testbed | None:
    """A lane's nodes are made when they are first needed."""
    lane.testbed = lane.testbed or new_testbed()
    if not lane.testbed:
        for share in askers:
            share.unplayed = "this machine cannot be renewed"
    return lane.testbed


def _play(slot: _Slot, testbed: Testbed) -> None:
    if slot.refusal:
        slot.round = Round(slot.purpose, fault=slot.refusal)
        return
    round_ = testbed.play(slot.purpose, slot.plan, slot.values)
    if round_.succeeded and slot.against and slot.against.round:
        # Two fresh nodes may differ in what no hook touched.
        touched = {change.subject for change in (*slot.against.round.drift, *round_.drift)}
        changes = (each for each in testbed.since(slot.against.state) if each.subject in touched)
        round_ = replace(round_, changes=tuple(changes))
    slot.round, slot.state = round_, testbed.state
