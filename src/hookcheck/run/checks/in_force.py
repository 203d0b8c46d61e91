"""Whether a change that apply made is still in force after a reset."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable

from hookcheck.harness.state import Difference, Entry, Kind, Subject, is_held, is_installed, members
from hookcheck.harness.trace import Round
from hookcheck.harness.volatile import REBOOT_REQUESTS, any_of
from hookcheck.run.checks.structured import documents, leaves

_BACKUPS = any_of(
    (
        *("*~", "*.old", "*.original", "*.save", "*.dpkg-*", "*.ucf-*", "*/backup/*", "*/backups/*"),
        *(f"*.{suffix}{stamp}" for suffix in ("bak", "backup", "bkp", "orig") for stamp in ("", "[._0-9-]*")),
    )
)
_SECTION_HEAD = re.compile(r"\[[\w .:@-]+\]")
_STILL_LIVE = {
    Kind.SYSCTL: "A sysctl keeps its value when its line is removed. Set it back as well, or ask for a reboot.",
    Kind.KERNEL_MODULE: "A kernel module stays as it was loaded. Unload it as well, or ask for a reboot.",
    Kind.SETTING: "A setting under /sys keeps its value until the next boot. Set it back as well, or ask for a reboot.",
}


def is_exempt(left: Difference, applied: Iterable[Difference]) -> bool:
    """Whether this difference from a fresh node is of a kind that never counts."""
    _, kind, name = left.subject
    if kind is Kind.PACKAGE:
        if is_held(left.before) != is_held(left.after):  # A package may stay, but a hold keeps its updates away.
            return False
        return left.before is None or is_installed(left.after)
    if kind is Kind.KERNEL_MODULE:
        return is_only_a_dependency(left)
    if kind is not Kind.FILE or left.after is None:
        return False
    if left.after.packaged or REBOOT_REQUESTS.fullmatch(name):
        return True
    if left.before:
        return False
    # A new directory is either empty or answered for by the files in it.
    is_directory = left.after.facts["type"] == "directory"
    return is_directory or is_backup(name) or _is_saved_original(left.after, applied)


def is_only_a_dependency(change: Difference) -> bool:
    """A kernel module that came or went with another, which answers for it."""
    entries = [entry for entry in (change.before, change.after) if entry]
    return len(entries) == 1 and entries[0].implied


def is_backup(path: str) -> bool:
    return bool(_BACKUPS.fullmatch(path))


def _is_saved_original(file: Entry, applied: Iterable[Difference]) -> bool:
    """A backup by any name: it holds what some file held until apply edited that."""
    return bool(file.text) and any(
        change.before and change.before.text == file.text and (not change.after or change.after.text != file.text)
        for change in applied
    )


def made_by_packages(round_: Round, target: str) -> set[Subject]:
    """The files that packages' own scripts wrote: after one was unpacked, in the same task, and before dpkg ended."""
    now = {
        change.subject: change.after for change in round_.changes if change.after and change.subject.target == target
    }
    files = {subject: entry for subject, entry in now.items() if subject.kind is Kind.FILE}
    ended = max((entry.written for subject, entry in now.items() if subject.kind is Kind.PACKAGE), default=0)
    starts = sorted(task.started for run in round_.steps if run.step.target == target for task in run.tasks)
    unpacked = sorted(entry.written for entry in files.values() if entry.packaged and entry.facts["type"] == "file")
    first_in_task = {bisect(starts, moment): moment for moment in reversed(unpacked)}
    return {
        subject
        for subject, entry in files.items()
        if first_in_task.get(bisect(starts, entry.written), ended) < entry.written < ended
    }


def survives(applied: Difference, now: Entry | None) -> bool:
    """Whether any part of `applied` is still to be seen in `now`."""
    path, fresh, changed = applied.subject.name, applied.before, applied.after
    if changed is None or now is None:
        # What apply deleted is still gone, or what it made or edited is.
        return changed is None and now is None
    if fresh is None:
        return _content_survives(path, "", changed, now)
    return any(
        _content_survives(path, fresh.text, changed, now)
        if key == "content"
        else _fact_survives(key, fresh, changed, now)
        for key, value in changed.facts.items()
        if fresh.facts.get(key) != value
    )


def _fact_survives(key: str, fresh: Entry, changed: Entry, now: Entry) -> bool:
    if key == "members":
        were, became, are = map(members, (fresh, changed, now))
        return bool((became - were) & are or (were - became) - are)
    return now.facts.get(key) == changed.facts[key]


def _content_survives(path: str, fresh: str | None, changed: Entry, now: Entry) -> bool:
    """A text that the reset rewrote is judged setting by setting. Anything else that is still there survives."""
    if fresh is None or changed.text is None or now.text is None or now.text == changed.text:
        return True
    texts = (fresh, changed.text, now.text)
    data = documents(path, *texts)
    were, became, are = (Counter(map(str, leaves(each))) for each in data) if data else map(_settings, texts)
    return bool((became - were) & (are - were) or (were - became) & (were - are))


def _settings(text: str) -> Counter[str]:
    """The lines that set something, however they are spaced."""
    lines = (" ".join(line.replace("=", " = ").split()) for line in text.splitlines())
    return Counter(line for line in lines if line and line[0] not in "#;" and not _SECTION_HEAD.fullmatch(line))


def still_live(changes: Iterable[Difference]) -> list[str]:
    """The remedies for those that only the running kernel holds."""
    kinds = {change.subject.kind for change in changes}
    return [advice for kind, advice in _STILL_LIVE.items() if kind in kinds]
