"""The parts of a tree that something depends on, and whether a change meets them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.lint.partial.changes.change import ChangeSet
from hookcheck.syntax.reads import Scan

# Such a file matters to what reads it, but not to what lists its directory in search of something else.
_PROSE = (".md", ".rst", ".adoc", ".txt", ".png", ".jpg", ".svg", ".pdf", "LICENSE", ".gitignore")


@dataclass(slots=True)
class Footprint:
    paths: set[Path] = field(default_factory=set)  # Read or looked for.
    absent: set[tuple[Path, str]] = field(default_factory=set)  # As in `Reads`.
    trees: set[Path] = field(default_factory=set)  # With all that is in them.
    listed: set[Path] = field(default_factory=set)  # Only the names in them matter.
    searched: set[Path] = field(default_factory=set)  # Listed too, but a new file that mattered would be in `paths`.
    picked: set[tuple[Path, re.Pattern[str]]] = field(default_factory=set)  # Only the names that match matter.
    scans: set[Scan] = field(default_factory=set)
    code: list[str] = field(default_factory=list)  # It may name a file by a path that analysis did not follow.

    def meets(self, change: ChangeSet) -> bool:
        links, passed = change.links, set[Path]()
        trees = links.trees(self.trees, passed)
        listed = {links.follow(path, passed) for path in self.listed}
        searched = {links.follow(path, passed) for path in self.searched}
        picked = {(links.follow(path, passed), pattern) for path, pattern in self.picked}
        absent = {(links.follow(path, passed), name) for path, name in self.absent}
        dangling = (link for place, name in absent for link in links.named(place, name))
        paths = {links.follow(path, passed) for path in (*self.paths, *dangling)} | trees | listed | passed
        lacking = {place for place, _ in absent} if change.directories else ()
        come_or_gone = [
            path for path in change.paths - change.edited | change.vanished if not path.name.endswith(_PROSE)
        ]
        return (
            not paths.isdisjoint(change.paths | change.vanished)
            or not absent.isdisjoint(change.lost_names)
            or any(not change.directories.isdisjoint((place, *place.parents)) for place in lacking)
            or _any_inside(change.paths, trees)
            or _any_inside(paths, change.directories)
            or any(path.parent in listed for path in come_or_gone)
            or any(
                path.parent == place and names.fullmatch(path.name) for path in come_or_gone for place, names in picked
            )
            or any(path.parent in searched and not os.path.lexists(path) for path in come_or_gone)
            or any(self._is_scanned(path, change) or self._is_mentioned(path) for path in change.paths)
        )

    def _is_scanned(self, path: Path, change: ChangeSet) -> bool:
        return any(
            (change.dropped if scan.is_former else change.involves)(path, scan.word)
            for scan in self.scans
            if path.name.endswith(scan.suffixes)
        )

    def _is_mentioned(self, path: Path) -> bool:
        """As in `$WORKDIR/utils/copy.sh`, unless that was found to mean another file."""
        tail = "/".join(path.parts[-2:])
        if not any(tail in text for text in self.code):
            return False
        return not any(other.parts[-2:] == path.parts[-2:] and os.path.lexists(other) for other in self.paths)


def _any_inside(paths: Iterable[Path], directories: set[Path] | frozenset[Path]) -> bool:
    return bool(directories) and any(not directories.isdisjoint(path.parents) for path in paths)
