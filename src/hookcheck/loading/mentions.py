"""Which task files nothing else leads to. The others are analysed where they are included."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.ya?ml\b")


def unmentioned(candidates: Sequence[Path], entries: Iterable[Path], files: Files) -> list[Path]:
    """The candidates from which, with `entries`, every candidate is reached by a chain of mentions."""
    if not candidates:
        return []
    by_name = defaultdict(list)
    for path in candidates:
        by_name[path.name].append(path)
    odd_names = _odd(by_name)
    leads = {path: _mentioned(path, by_name, odd_names, files) for path in (*entries, *candidates)}
    reached: set[Path] = set()

    def follow(starts: Iterable[Path]) -> None:
        pending = list(starts)
        while pending:
            if (path := pending.pop()) not in reached:
                reached.add(path)
                pending += leads[path]

    follow(leads.keys() - set(candidates))
    mentioned = {target for targets in leads.values() for target in targets}
    found = []
    # Files that only mention each other come last, and one of them stands for the rest.
    for path in sorted(candidates, key=lambda path: path in mentioned):
        if path not in reached:
            found.append(path)
            follow([path])
    return sorted(found)


def leads_to(path: Path, target: Path, files: Files) -> bool:
    return bool(_mentioned(path, {target.name: [target]}, _odd([target.name]), files))


def _odd(names: Iterable[str]) -> list[str]:
    """Those with a space or the like, whose start cannot be told in a text."""
    return [name for name in names if not _FILE_NAME.fullmatch(name)]


def _mentioned(path: Path, by_name: dict[str, list[Path]], odd_names: Iterable[str], files: Files) -> set[Path]:
    try:
        text = _COMMENT.sub("", files.text(path))
    except ParseError:
        return set()
    found = set()
    for name in {*_FILE_NAME.findall(text), *(name for name in odd_names if name in text)}:
        parts = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
        matches = [other for other in by_name.get(parts[-1], ()) if other.parts[-len(parts) :] == parts]
        # Of files with one name, a mention means the nearest.
        if matches:
            found.add(max(matches, key=lambda other: (_shared_depth(path, other), -len(other.parts))))
    return found - {path}


def _shared_depth(one: Path, other: Path) -> int:
    return sum(other.is_relative_to(parent) for parent in one.parents)
