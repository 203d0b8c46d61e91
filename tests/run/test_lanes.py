"""How checks' requests are laid out on sets of nodes: detours, tags, follow-ups, and when nodes are given up."""

import json
from contextlib import closing, contextmanager

import pytest

from hookcheck.checking import Check, Examine, Fresh, Play, Query, Reboot
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round
from hookcheck.hookspecs import hookimpl
from hookcheck.model.verdict import CheckResult
from hookcheck.run.actions import Playing, Rebooting
from hookcheck.run.options import RunOptions
from hookcheck.run.rounds import Rounds
from hookcheck.run.suite import Suite
from hookcheck.testing import FakeDriver
from trees import module, write

A, B, C, FAILING = (Play({"name": name}) for name in ("a", "b", "c", "failing"))
HISTORY = Examine(lambda nodes, rounds: " ".join(nodes["node"]))


class Actions:
    def of(self, request, *, is_first):
        return Rebooting() if isinstance(request, Reboot) else Playing(None, json.dumps(request.values))


class Bed:
    """Its one node is the list of what was done to it. A reboot loses the file `lost`."""

    throwaway = True

    def __init__(self, lost):
        self.done, self._lost, self.state = [], lost, {}
        self.nodes = {"node": self.done}

    def play(self, purpose, plan, values, *more):
        self.done.append(values["name"])
        return Round(purpose, values["name"], fault="no" if values["name"] == "failing" else "")

    def reboot(self, purpose):
        self.done.append("reboot")
        lost = [Difference(Subject("node", Kind.FILE, path), Entry({"type": "file"}), None) for path in self._lost]
        return Round(purpose, "reboot", changes=tuple(lost))

    def ask(self, argv):
        return {"node": " ".join(self.done)}


class Lanes:
    def __init__(self, lost=(), limit=9, **checks):
        self._lost, self._limit, self._beds, self.released = lost, limit, [], []
        self.rounds = Rounds(Actions(), self)
        self.play(**checks)

    def play(self, **checks):
        for name, requests in checks.items():
            self.rounds.add(name, requests)
        self.rounds.play()

    def open(self):
        assert self.released == self._beds, "a set of nodes is still in use"
        if len(self._beds) == self._limit:
            return None
        self._beds.append(Bed(self._lost))
        return self._beds[-1]

    def release(self, bed):
        self.released.append(bed)

    @property
    def done(self):
        return [" ".join(bed.done) for bed in self._beds]

    def seen_by(self, check):
        return [(round_.lane, round_.scenario) for round_ in self.rounds.so_far(check).rounds]


@pytest.mark.parametrize("lost", [(), ["/run/reboot-required"]])
def test_a_lane_goes_on_after_a_reboot_that_lost_nothing(lost):
    lanes = Lanes(lost, long=[A, B, HISTORY], boots=[A, HISTORY, Reboot(), HISTORY], also=[A, Reboot()])
    assert lanes.done == ["a reboot b"]
    assert lanes.seen_by("long") == [(0, "a"), (0, "b")]
    assert lanes.seen_by("also") == [(0, "a"), (0, "reboot")]
    assert lanes.rounds.so_far("boots").examined == ("a", "a reboot")


def test_those_who_wait_start_anew_after_a_reboot_that_lost_something():
    lanes = Lanes(
        ["/run/state"], short=[A], long=[A, HISTORY, B, Query(("x",)), C], boots=[A, Reboot()], late=[A, B, Reboot()]
    )
    assert lanes.done == ["a reboot", "a b reboot", "a b c"]
    assert lanes.seen_by("short") == [(0, "a")]
    assert lanes.seen_by("late") == [(1, "a"), (1, "b"), (1, "reboot")]
    assert lanes.seen_by("long") == [(2, "a"), (2, "b"), (2, "c")]
    long = lanes.rounds.so_far("long")
    assert (long.examined, long.answers) == (("a",), ({"node": "a b"},))


def test_a_loss_at_the_end_of_a_lane_costs_no_nodes():
    assert Lanes(["/run/state"], plain=[A], boots=[A, Reboot()]).done == ["a reboot"]


def test_a_machine_that_cannot_be_renewed_leaves_the_rest_unplayed():
    lanes = Lanes(["/run/state"], limit=1, long=[A, B], boots=[A, Reboot()])
    assert lanes.rounds.so_far("long").unplayed
    assert not lanes.rounds.so_far("boots").unplayed


def test_a_reboot_that_is_followed_by_a_round_is_no_detour():
    assert Lanes(long=[A, B], boots=[A, Reboot(), B]).done == ["a b", "a reboot b"]


def test_nothing_follows_a_failed_round_unless_it_asks_to():
    lanes = Lanes(boots=[FAILING, HISTORY, Reboot(), HISTORY], stubborn=[FAILING, Play(B.values, when=bool)])
    assert lanes.done == ["failing b"]
    assert lanes.rounds.so_far("boots").examined == ()


def test_only_rounds_under_one_tag_share_nodes():
    lanes = Lanes(plain=[A], one=[Fresh(tag="x"), A], other=[Fresh(tag="x"), A, B], untagged=[Fresh(), A])
    assert lanes.done == ["a", "a b"]


@pytest.mark.parametrize(
    ("later", "more"), [([A], []), ([A, B, C], ["a b c"]), ([A, HISTORY], ["a"]), ([A, Reboot()], ["a reboot"])]
)
def test_a_later_request_reuses_rounds_but_not_nodes_that_are_gone(later, more):
    lanes = Lanes(first=[A, B])
    lanes.play(later=later)
    assert lanes.done == ["a b", *more]
    assert lanes.seen_by("later")[0] == (len(more), "a")


def test_the_first_to_ask_names_a_round():
    lanes = Lanes(one=[Play(A.values, purpose=Purpose.APPLY, label="x")], other=[A, B])
    assert [(r.purpose, r.label, r.asker) for r in lanes.rounds.played] == [
        ("apply", "x", "one"),
        ("extra", "", "other"),
    ]


class Counting(FakeDriver):
    most = 0  # Of the nodes that ran at once.

    @contextmanager
    def node(self, spec, progress):
        with super().node(spec, progress) as node:
            self.most = max(self.most, sum(each.running for each in self.nodes))
            yield node


@pytest.mark.parametrize(("keep", "most", "kept"), [(False, 1, False), (True, 3, True)])
def test_follow_ups_see_what_was_played_and_nodes_are_held_only_to_be_kept(tmp_path, keep, most, kept):
    def follow_up(context, trace):
        return [Play({"seen": len(trace.rounds)}, label=f"after {len(trace.rounds)}")]

    def judge(context, trace):
        return CheckResult.of(", ".join(round_.label for round_ in trace.rounds))

    driver = Counting()

    class Plugin:
        @hookimpl
        def hookcheck_drivers(self):
            return [driver]

        @hookimpl
        def hookcheck_checks(self):
            return [Check("mine", judge, rounds=lambda context: [Play()], follow_ups=(follow_up, follow_up))]

    write(tmp_path, module("m"))
    with closing(Suite(tmp_path, [tmp_path], RunOptions("fake", 5, print, keep_failed=keep), [Plugin()])) as suite:
        assert suite.items(suite.bundles[0])["mine[default]"]().message == ", after 1, after 2"
    assert driver.most == most
    assert [node.is_kept for node in driver.nodes] == [kept] * 3
