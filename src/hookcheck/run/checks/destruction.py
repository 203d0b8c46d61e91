"""What a reset destroyed of that which the fresh node had and apply left alone."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from hookcheck.harness.state import Difference, Entry, Kind, Subject, is_installed, members
from hookcheck.model.settings import Preparation
from hookcheck.run.checks.structured import documents, leaves

_SCRATCH = ("/run/", "/tmp/", "/var/tmp/", "/dev/shm/")
_WORD = re.compile(r"""[^\s=,;"'{}\[\]]+""")

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Destruction:
    destroyed: Sequence[Difference]
    excused: Sequence[Difference]  # They belong, or may belong, to a prepared package that the bundle installs.


def destruction(
    applied: Iterable[Difference], left: Iterable[Difference], prepared: Preparation, installs: Callable[[str], bool]
) -> Destruction:
    """`applied` and `left` are from the fresh node, before and after the reset.

    `installs` says whether the bundle would have installed a package, had the node not had it.
    """
    before_reset = {change.subject: change.after for change in applied}
    lost = [
        change
        for change in left
        if _is_lost(change, before_reset.get(change.subject, change.before))
        and not _is_scratch(change.subject, prepared)
        and not _is_replaced_unit(change.subject, before_reset)
    ]
    own = [name for name in prepared.packages if installs(name)] if lost else []
    removed = {each.subject.target for each in lost if each.subject.kind is Kind.PACKAGE and _bare(each.subject) in own}

    def is_excused(subject: Subject) -> bool:
        if subject.target not in removed:
            return _is_unit_or_link(subject) and PurePosixPath(_bare(subject)).name in own
        # What goes with a package, by its scripts or as a dependency, cannot be told from the state.
        if subject.kind is Kind.PACKAGE:
            return _bare(subject) in own or _bare(subject) not in prepared.packages
        return any(name in subject.name for name in own) or not _is_prepared(subject, prepared)

    return Destruction(
        [change for change in lost if not is_excused(change.subject)],
        [change for change in lost if is_excused(change.subject)],
    )


def switches(unit: Entry | None) -> set[str]:
    return {state for state in unit.facts.values() if state.startswith(("enabled", "active"))} if unit else set()


def _is_lost(change: Difference, applied: Entry | None) -> bool:
    fresh, now = change.before, change.after
    if fresh is None or applied is None:
        return False
    match change.subject.kind:
        case Kind.FILE:
            return _file_is_lost(change.subject.name, fresh, applied, now)
        case Kind.UNIT:
            return bool((switches(fresh) & switches(applied)) - switches(now))
        case Kind.PACKAGE:
            return is_installed(fresh) and is_installed(applied) and not is_installed(now)
        case Kind.KERNEL_MODULE:  # modprobe -r takes unused dependencies along, and the kernel loads them on demand.
            return False
        case Kind.GROUP if now:
            return bool((members(fresh) & members(applied)) - members(now))
    return now is None


def _file_is_lost(path: str, fresh: Entry, applied: Entry, now: Entry | None) -> bool:
    if fresh.facts["type"] == "directory":  # Either it was empty, or the files in it answer for it.
        return False
    if now and (now.packaged or now.facts["type"] == "link"):
        return False
    if all(fresh.facts.get(key) == applied.facts.get(key) for key in ("type", "content", "target")):
        is_emptied = now is not None and _is_blank(now) and not _is_blank(fresh)
        if now is None or is_emptied:
            return True
    if fresh.text is None or applied.text is None or (now and now.text is None):
        return False
    texts = (fresh.text, applied.text, now.text or "" if now else "")
    data = documents(path, *texts)
    were, became, are = ([*leaves(each)] for each in data) if data else map(_settings, texts)
    kept = _among(were, became)
    return len(_among(kept, are)) < len(kept)


def _is_blank(file: Entry) -> bool:
    return file.text is not None and not file.text.strip()


def _among(settings: Sequence[Words], others: Sequence[Words]) -> list[Words]:
    """Those that are still there, perhaps with more words: `ARGS="quiet"` is in `ARGS="quiet nosmt"`."""
    same = set(others)
    by_key: dict[str, list[set[str]]] = {}
    for words in same:
        by_key.setdefault(words[0], []).append(set(words))
    return [words for words in settings if words in same or any(each >= {*words} for each in by_key.get(words[0], ()))]


def _settings(text: str) -> list[Words]:
    """Each as its words, so that a file which was only formatted anew has lost none."""
    settings = []
    for line in map(str.strip, text.splitlines()):
        words = tuple(word.rstrip(":") for word in _WORD.findall(line.partition(" #")[0]) if word != "-")
        sets_nothing = len(words) == 1 and (line.startswith("[") or "=" in line or line.endswith(":"))
        if words and not line.startswith(("#", ";")) and not sets_nothing:
            settings.append(words)
    return settings


def _is_scratch(subject: Subject, prepared: Preparation) -> bool:
    return subject.kind is Kind.FILE and subject.name.startswith(_SCRATCH) and subject.name not in prepared.files


def _is_replaced_unit(subject: Subject, applied: Collection[Subject]) -> bool:
    """A unit whose file apply wrote is the bundle's own, and so is the link that enables it."""
    if not _is_unit_or_link(subject):
        return False
    files = (PurePosixPath(each.name) for each in applied if each.target == subject.target and each.kind is Kind.FILE)
    return any(file.name == PurePosixPath(subject.name).name and file.parent.name == "system" for file in files)


def _is_unit_or_link(subject: Subject) -> bool:
    return subject.kind is Kind.UNIT or PurePosixPath(subject.name).parent.suffix in (".wants", ".requires")


def _is_prepared(subject: Subject, prepared: Preparation) -> bool:
    if subject.kind is Kind.UNIT:
        return subject.name in prepared.units or _bare(subject) in prepared.units
    return subject.name in prepared.files


def _bare(subject: Subject) -> str:
    """Without a package's architecture or a service's suffix."""
    return subject.name.partition(":")[0].removesuffix(".service")
