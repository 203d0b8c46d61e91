"""The state of one lane's nodes, and how it came about, as far as its rounds tell."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Round
from hookcheck.harness.volatile import REBOOT_REQUESTS
from hookcheck.run.checks.in_force import made_by_packages


class Lane:
    def __init__(self, rounds: Sequence[Round]) -> None:
        self.rounds = rounds
        self.drift = {change.subject: change for change in rounds[-1].drift}

    def differences(self, other: "Lane") -> Iterator[Difference]:
        """From this lane to the other. What a lane did not touch is as the other found it when fresh."""
        for subject in sorted(self.drift.keys() | other.drift.keys()):
            difference = Difference(subject, self._entry(subject, other), other._entry(subject, self))
            if not are_equal(difference):
                yield difference

    def had(self, subject: Subject) -> bool:
        """Whether the lane changed something that was there on fresh nodes."""
        return subject in self.drift and self.drift[subject].before is not None

    def asks_for_reboot(self, target: str) -> bool:
        return any(
            subject.target == target and change.after and REBOOT_REQUESTS.fullmatch(subject.name)
            for subject, change in self.drift.items()
        )

    def earlier_texts(self, subject: Subject) -> list[str]:
        changes = (change for round_ in self.rounds for change in round_.changes if change.subject == subject)
        return [change.before.text for change in changes if change.before and change.before.text]

    def packages_beside(self, subject: Subject) -> set[Subject]:
        """The packages that were installed in the round that first changed `subject`."""
        for round_ in self.rounds:
            changed = {change.subject for change in round_.changes}
            if subject in changed:
                return {each for each in changed if each.kind is Kind.PACKAGE and each.target == subject.target}
        return set()

    @cached_property
    def generated(self) -> set[Subject]:
        """The files that a package's scripts wrote, and that no later round changed."""
        generated: set[Subject] = set()
        for round_ in self.rounds:
            generated -= {change.subject for change in round_.changes}
            for target in {run.step.target for run in round_.steps}:
                generated |= made_by_packages(round_, target)
        return generated

    @cached_property
    def saved_copies(self) -> set[Subject]:
        """Backups by any name: each was given what another file held, in the round that edited that file."""
        saved: set[Subject] = set()
        for round_ in self.rounds:
            texts = {change.subject: (_text(change.before), _text(change.after)) for change in round_.changes}
            replaced = {old for old, new in texts.values() if old and new is not None and old != new}
            saved -= texts.keys()
            saved |= {subject for subject, (old, new) in texts.items() if new != old and new in replaced}
        return saved

    def _entry(self, subject: Subject, other: "Lane") -> Entry | None:
        if subject in self.drift:
            return self.drift[subject].after
        return other.drift[subject].before


def are_equal(difference: Difference) -> bool:
    old, new = difference.before, difference.after
    return (old and old.facts) == (new and new.facts)


def _text(entry: Entry | None) -> str | None:
    return entry.text if entry else None
