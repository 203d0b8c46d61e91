"""What is in force on one lane's nodes, and differs from a reference lane. It is worked out from the rounds alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from hookcheck.checking import Fresh, Play, Request
from hookcheck.harness.state import OF_THE_KERNEL, Difference, Kind, is_held, is_installed
from hookcheck.harness.trace import Purpose, Round
from hookcheck.harness.volatile import REBOOT_REQUESTS, any_of
from hookcheck.run.checks.comparison.cosmetic import is_cosmetic, sets_nothing
from hookcheck.run.checks.comparison.ids import Ids
from hookcheck.run.checks.comparison.lane import Lane, are_equal
from hookcheck.run.checks.comparison.variation import Variation
from hookcheck.run.checks.in_force import is_backup, is_only_a_dependency
from hookcheck.run.checks.wording import Wording, differences, names

_TEMPORARY = any_of(("/tmp/*", "/var/tmp/*"))
_FIRST_HUMAN_ID = 1000


class Excuse(Enum):
    """Why a difference is only a warning."""

    COSMETIC = "different only in comments, blank lines, layout or the order of independent settings"
    TEMPORARY = "temporary files that only one of the two nodes has"
    DIRECTORY = "directories that are missing"
    PACKAGE = "not counted, as they come with installed packages"
    REBOOT = "different until the reboot that was asked for"


@dataclass(frozen=True, slots=True)
class Comparison:
    """In each difference, `before` is the reference lane's entry and `after` is the tried lane's."""

    faults: tuple[Difference, ...]
    excused: tuple[tuple[Excuse, Difference], ...]
    varying: tuple[Difference, ...]  # All or part of each was left out, as it differs between two fresh runs too.
    reference: Sequence[Round]
    tried: Sequence[Round]

    @property
    def warnings(self) -> tuple[str, ...]:
        groups = {excuse: [each for why, each in self.excused if why is excuse] for excuse in Excuse}
        return tuple(f"{excuse.value}: {names(found)}" for excuse, found in groups.items() if found)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.varying:
            return ()
        return (f"what differs between any two fresh runs was left out of: {names(self.varying)}",)

    def told(self, wording: Wording, reference: str, tried: str) -> str:
        """The faults, each with its step and its diff, whose sides are labelled `reference` and `tried`."""

        def writer(fault: Difference) -> str:
            step = wording.writers(self.tried)(fault)
            wanted = wording.writers(self.reference)(replace(fault, after=fault.before))
            if step or not wanted:
                return step
            return f"{wanted}, but only {reference}"

        return differences(self.faults, reference, tried, writer, of_two_nodes=True)


def control_run(plays: Iterable[Play]) -> list[Request]:
    """The reference lane's rounds once more, for `follow_ups` to ask for if there are faults. Checks share it."""
    return [Fresh(tag="control"), *(replace(play, purpose=Purpose.CONTROL, label="") for play in plays)]


def compare(
    reference: Sequence[Round], tried: Sequence[Round], control: Sequence[Round] = (), *, is_same_work: bool = False
) -> Comparison:
    """Each lane is given as all its rounds since its nodes were fresh, and is judged as the last of them left it.

    A `control` that failed is not used. `is_same_work` says that both lanes had only the same code and values.
    """
    expected, found = Lane(reference), Lane(tried)
    has_control = bool(control) and all(round_.succeeded for round_ in control)
    variation = Variation(expected, Lane(control) if has_control else expected)
    ids = Ids(expected, found)
    faults, excused, varying = [], [], []
    for difference in expected.differences(found):
        whole = ids.aligned(difference)
        is_lost_work = is_same_work and _is_lost_work(whole, found)
        if are_equal(whole) or (not is_lost_work and _never_counts(whole, expected, found)):
            continue
        steady = variation.subtracted(whole)
        if steady != whole:
            varying.append(whole)
        if are_equal(steady):
            continue
        excuse = _excuse(steady, expected, found)
        if excuse and not (is_same_work and excuse is Excuse.DIRECTORY):
            excused.append((excuse, steady))
        else:
            faults.append(steady)
    if any(fault.subject.kind is Kind.PACKAGE for fault in faults):  # A missing package stands for its files.
        faults = [fault for fault in faults if fault.after or not (fault.before and fault.before.packaged)]
    return Comparison(tuple(faults), tuple(excused), tuple(varying), reference, tried)


def _is_lost_work(difference: Difference, found: Lane) -> bool:
    """A request for a reboot that was never made, or a backup that no longer holds the original."""
    subject = difference.subject
    if subject.kind is not Kind.FILE or not difference.before:
        return False
    if REBOOT_REQUESTS.fullmatch(subject.name):
        return not found.asks_for_reboot(subject.target)
    return difference.after is not None and is_backup(subject.name)


def _never_counts(difference: Difference, expected: Lane, found: Lane) -> bool:
    subject, wanted, actual = difference.subject, difference.before, difference.after
    if subject.kind is Kind.PACKAGE:
        return not is_installed(wanted) and is_held(wanted) == is_held(actual)
    if subject.kind is Kind.KERNEL_MODULE:
        return is_only_a_dependency(difference)
    if subject.kind is not Kind.FILE:
        return False
    if REBOOT_REQUESTS.fullmatch(subject.name):
        return True
    if actual and actual.packaged and (wanted is None or wanted.packaged):
        return True
    if expected.had(subject) or found.had(subject):
        return False
    if wanted is None and actual and actual.facts["type"] == "directory":
        return True  # It is empty, or the files in it answer for it.
    holders = [lane for lane, entry in ((expected, wanted), (found, actual)) if entry]
    return is_backup(subject.name) or all(subject in lane.saved_copies for lane in holders)


def _excuse(difference: Difference, expected: Lane, found: Lane) -> Excuse | None:
    subject, wanted, actual = difference.subject, difference.before, difference.after
    if subject.kind is Kind.FILE:
        return _file_excuse(difference, expected, found)
    if subject.kind in OF_THE_KERNEL and found.asks_for_reboot(subject.target):
        return Excuse.REBOOT
    if subject.kind is Kind.PACKAGE and wanted and actual and wanted.facts["status"] == actual.facts["status"]:
        return Excuse.PACKAGE
    if subject.kind in (Kind.USER, Kind.GROUP) and actual and not wanted:
        number = actual.facts.get("uid") or actual.facts.get("gid", "")
        is_system_account = number.isdigit() and int(number) < _FIRST_HUMAN_ID
        if is_system_account and found.packages_beside(subject) - expected.drift.keys():
            return Excuse.PACKAGE
    return None


def _file_excuse(difference: Difference, expected: Lane, found: Lane) -> Excuse | None:
    subject, wanted, actual = difference.subject, difference.before, difference.after
    if subject in found.generated and (subject in expected.generated or subject not in expected.drift):
        return Excuse.PACKAGE
    if wanted and actual:
        rest_is_equal = {**wanted.facts, "content": ""} == {**actual.facts, "content": ""}
        if rest_is_equal and wanted.text is not None and actual.text is not None:
            return Excuse.COSMETIC if is_cosmetic(subject.name, wanted.text, actual.text) else None
        return None
    if _TEMPORARY.fullmatch(subject.name) and not found.had(subject):
        return Excuse.TEMPORARY
    if wanted and wanted.facts["type"] == "directory" and not found.had(subject):
        return Excuse.DIRECTORY
    if actual and actual.text is not None and sets_nothing(actual.text):
        # A file that never set anything may be a flag. One whose settings were taken out is an empty shell.
        was_emptied = any(not sets_nothing(text) for text in found.earlier_texts(subject))
        return Excuse.COSMETIC if was_emptied else None
    return None
