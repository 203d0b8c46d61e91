"""User and group ids that the system allocated. They depend on which accounts came first, so they are no fault."""

from dataclasses import replace

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.run.checks.comparison.lane import Lane

_ID = {Kind.USER: "uid", Kind.GROUP: "gid"}
_RANGES = ("/etc/subuid", "/etc/subgid")  # Each line is NAME:FIRST:COUNT, and FIRST is allocated.


class Ids:
    def __init__(self, expected: Lane, found: Lane) -> None:
        # An id in the tried lane, and the one that the same account has in the reference lane.
        self._twins: dict[Subject, str] = {}
        for difference in expected.differences(found):
            subject, wanted, actual = difference.subject, difference.before, difference.after
            if subject.kind in _ID and wanted and actual and not found.had(subject):
                there, here = (entry.facts.get(_ID[subject.kind], "") for entry in (wanted, actual))
                if _was_crowded_out(subject, found, here, there) or _was_crowded_out(subject, expected, there, here):
                    self._twins[subject._replace(name=here)] = there

    def aligned(self, difference: Difference) -> Difference:
        """With the reference lane's ids in place of the tried lane's."""
        subject, wanted, actual = difference.subject, difference.before, difference.after
        if not wanted or not actual:
            return difference
        facts = dict(actual.facts)
        for kind, key in _ID.items():
            if key in facts:
                facts[key] = self._twin(subject.target, kind, facts[key])
        if subject.kind is Kind.FILE and "owner" in facts:
            user, _, group = facts["owner"].partition(":")
            facts["owner"] = f"{self._twin(subject.target, Kind.USER, user)}:"
            facts["owner"] += self._twin(subject.target, Kind.GROUP, group)
        if subject.name in _RANGES and "content" in wanted.facts and _holders(wanted) == _holders(actual):
            facts["content"] = wanted.facts["content"]
        return replace(difference, after=replace(actual, facts=facts))

    def _twin(self, target: str, kind: Kind, number: str) -> str:
        return self._twins.get(Subject(target, kind, number), number)


def _was_crowded_out(account: Subject, lane: Lane, got: str, instead_of: str) -> bool:
    """Whether another account of the lane had the id, or the one after which `got` is the next."""
    taken = {
        change.after.facts.get(_ID[change.subject.kind])
        for round_ in lane.rounds
        for change in round_.drift
        if change.subject.kind in _ID and change.after
        if change.subject.target == account.target and change.subject.name != account.name
    }
    return instead_of in taken or (got.isdigit() and str(int(got) - 1) in taken)


def _holders(ranges: Entry) -> list[list[str]]:
    return sorted(line.split(":")[::2] for line in (ranges.text or "").splitlines())
