"""Plays the rounds that the checks of one case ask for, on as few sets of nodes as will do.

A lane is the rounds of one set of fresh nodes. A check shares a lane if its rounds are the start of that lane's, or
go on from its end. A reboot that ends a check's rounds is a detour: the lane goes on after it if it lost nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from hookcheck.checking import Examine, Fresh, Play, Query, Reboot, Request, Turn
from hookcheck.harness.trace import Round, Trace
from hookcheck.harness.volatile import REBOOT_REQUESTS
from hookcheck.model.node import Completed
from hookcheck.run.actions import Action, Actions
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.observe.snapshot import Snapshot


class Testbeds(Protocol):
    def open(self) -> Testbed | None:
        """None if the machine cannot be renewed."""

    def release(self, testbed: Testbed) -> None: ...


@dataclass(eq=False)
class _Slot:
    """One round of a lane, and what came of it."""

    action: Action
    against: "_Slot | None"
    askers: list[tuple["_Share", Turn]] = field(default_factory=list)
    round: Round | None = None
    state: Mapping[str, Snapshot] = field(default_factory=dict)

    def is_like(self, other: "_Slot") -> bool:
        return self.action == other.action and self.against is other.against


@dataclass(eq=False)
class _Question:
    request: Query | Examine
    position: int  # How many rounds of its lane come before it.
    asker: "_Share"
    answer: Mapping[str, Completed] | None = None
    findings: list[object] = field(default_factory=list)


@dataclass(eq=False)
class _Share:
    """What one check asked for."""

    check: str
    slots: list[_Slot] = field(default_factory=list)
    questions: list[_Question] = field(default_factory=list)
    unplayed: str = ""

    @property
    def played(self) -> list[Round]:
        return [slot.round for slot in self.slots if slot.round]


@dataclass(eq=False)
class _Lane:
    tag: str = ""
    slots: list[_Slot] = field(default_factory=list)
    questions: list[_Question] = field(default_factory=list)
    detours: dict[int, "_Lane"] = field(default_factory=dict)  # By how many rounds come before the reboot.
    testbed: Testbed | None = None
    is_over: bool = False


class Rounds:
    def __init__(self, actions: Actions, testbeds: Testbeds) -> None:
        self._actions, self._testbeds = actions, testbeds
        self._lanes: list[_Lane] = []
        self._shares: dict[str, _Share] = {}
        self._played: list[_Slot] = []

    def add(self, check: str, requests: Iterable[Request]) -> None:
        """If the check has asked before, these begin on fresh nodes."""
        share = self._shares.setdefault(check, _Share(check))
        for tag, stretch in _stretches(requests):
            turns = [request for request in stretch if isinstance(request, Turn)]
            slots = [self._slot(request, share, is_first=not index) for index, request in enumerate(turns)]
            detour = slots.pop() if turns and isinstance(turns[-1], Reboot) else None
            needs_nodes = len(slots) < len(stretch)
            lane, position = self._lane_for(tag, slots, needs_nodes=needs_nodes), 0
            for request in stretch:
                if isinstance(request, Query | Examine):
                    share.questions.append(_Question(request, position, share))
                    lane.questions.append(share.questions[-1])
                    continue
                if detour and position == len(slots):
                    lane, position, detour = lane.detours.setdefault(position, _Lane(slots=[detour])), 0, None
                share.slots.append(lane.slots[position])
                lane.slots[position].askers.append((share, request))
                position += 1

    def play(self) -> None:
        """What has been added since the last call. One lane after another, as they take turns with one cluster."""
        for lane in self._lanes:  # The list may grow meanwhile.
            if not lane.is_over:
                self._play_lane(lane)
                lane.is_over = True
                if lane.testbed:
                    self._testbeds.release(lane.testbed)

    @property
    def played(self) -> list[Round]:
        return [slot.round for slot in self._played if slot.round]

    def so_far(self, check: str) -> Trace:
        """A check's part of what has been played. It is not masked, so nothing in it may be told."""
        return self.shares(Trace(tuple(self.played)))[check]

    def shares(self, whole: Trace) -> dict[str, Trace]:
        """Each check's part of `whole`, whose rounds are those of `played`, masked."""
        masked = dict(zip(self._played, whole.rounds, strict=True))
        return {
            check: replace(
                whole,
                rounds=tuple(masked[slot] for slot in share.slots if slot in masked),
                answers=tuple(question.answer for question in share.questions if question.answer is not None),
                examined=tuple(finding for question in share.questions for finding in question.findings),
                unplayed=share.unplayed,
            )
            for check, share in self._shares.items()
        }

    def _slot(self, request: Turn, share: _Share, *, is_first: bool) -> _Slot:
        against = request.against if isinstance(request, Play) else None
        return _Slot(self._actions.of(request, is_first=is_first), None if against is None else share.slots[against])

    def _lane_for(self, tag: str, slots: list[_Slot], *, needs_nodes: bool) -> _Lane:
        for lane in self._lanes:
            is_alike = lane.tag == tag and all(map(_Slot.is_like, slots, lane.slots))
            was_played = not needs_nodes and len(slots) <= sum(1 for slot in lane.slots if slot.round)
            if is_alike and (was_played or not lane.is_over):
                lane.slots += slots[len(lane.slots) :]
                return lane
        self._lanes.append(_Lane(tag, slots))
        return self._lanes[-1]

    def _play_lane(self, lane: _Lane) -> None:
        for position in range(len(lane.slots) + 1):
            earlier = lane.slots[:position]
            self._ask(lane, [each for each in lane.questions if each.position == position], earlier)
            if detour := lane.detours.get(position):
                [reboot] = detour.slots
                self._take(lane, reboot, earlier)
                self._ask(lane, detour.questions, [*earlier, reboot])
                if reboot.round and position < len(lane.slots) and not _may_go_on(lane, reboot.round):
                    self._lanes.append(_remainder(lane, position))
                    return
            if position < len(lane.slots):
                self._take(lane, lane.slots[position], earlier)

    def _ask(self, lane: _Lane, questions: list[_Question], earlier: list[_Slot]) -> None:
        for question in questions:
            if _are_sound(earlier) and (testbed := self._nodes_for(lane, [question.asker])):
                if isinstance(question.request, Query):
                    question.answer = testbed.ask(question.request.argv)
                else:
                    rounds = [slot.round for slot in earlier if slot.round]
                    question.findings.append(question.request.look(testbed.nodes, rounds))

    def _take(self, lane: _Lane, slot: _Slot, earlier: list[_Slot]) -> None:
        asked = [(by, turn) for by, turn in slot.askers if (turn.when(by.played) if turn.when else _are_sound(earlier))]
        if not asked or not (testbed := self._nodes_for(lane, [by for by, _ in asked])):
            return
        first = slot.askers[0][1]  # It names the round.
        round_ = replace(slot.action.perform(testbed, first.purpose), label=first.label)
        round_ = replace(round_, lane=self._lanes.index(lane), asker=asked[0][0].check)
        if round_.succeeded and slot.against and slot.against.round:
            # Two fresh nodes may differ in what no hook touched.
            touched = {change.subject for change in (*slot.against.round.drift, *round_.drift)}
            changes = (each for each in testbed.since(slot.against.state) if each.subject in touched)
            round_ = replace(round_, changes=tuple(changes))
        slot.round, slot.state = round_, testbed.state
        self._played.append(slot)

    def _nodes_for(self, lane: _Lane, askers: list[_Share]) -> Testbed | None:
        """A lane's nodes are made when they are first needed."""
        lane.testbed = lane.testbed or self._testbeds.open()
        if not lane.testbed:
            for share in askers:
                share.unplayed = "this machine cannot be renewed"
        return lane.testbed


def _stretches(requests: Iterable[Request]) -> Iterator[tuple[str, list[Turn | Query | Examine]]]:
    """The requests between one `Fresh` and the next, each with the tag of its nodes."""
    tag = ""
    stretch: list[Turn | Query | Examine] = []
    for request in (*requests, Fresh()):
        if isinstance(request, Fresh):
            if stretch:
                yield tag, stretch
            tag, stretch = request.tag, []
        else:
            stretch.append(request)


def _are_sound(slots: list[_Slot]) -> bool:
    return all(slot.round and slot.round.succeeded for slot in slots)


def _may_go_on(lane: _Lane, reboot: Round) -> bool:
    """A real machine goes on whatever it lost, as there is no other."""
    is_real = lane.testbed is not None and not lane.testbed.throwaway
    return reboot.succeeded and (is_real or _lost_nothing(reboot))


def _lost_nothing(reboot: Round) -> bool:
    """A request for a reboot is meant to go, and so is the directory that was made for it."""
    names = {change.subject.name for change in reboot.changes}
    requests = set(filter(REBOOT_REQUESTS.fullmatch, names))
    return names <= requests | {request.rpartition("/")[0] for request in requests}


def _remainder(lane: _Lane, position: int) -> _Lane:
    """A lane for those who still wait on this one after `position` rounds. They get those rounds anew."""
    later = lane.slots[position:]
    waiting = {share for slot in later for share, _ in slot.askers}
    again = {
        slot: _Slot(slot.action, slot.against, [(share, turn) for share, turn in slot.askers if share in waiting])
        for slot in lane.slots[:position]
    }
    for share in waiting:
        share.slots = [again.get(slot, slot) for slot in share.slots]
    del lane.slots[position:]
    return _Lane(
        lane.tag,
        [*again.values(), *later],
        [question for question in lane.questions if question.position > position],
        {place: detour for place, detour in lane.detours.items() if place > position},
    )
