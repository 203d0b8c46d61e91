"""Resolves paths, and keeps each link on the way: to point one elsewhere is a change too."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hookcheck.syntax.reads import name_digest

_LINK_HOPS = 40
_Way = tuple[Path, tuple[Path, ...]]  # Where a path ends, and the links that it passes.


class Links:
    """Bundles share most of their paths, so each is resolved once. The links that are met go into `passed`."""

    def __init__(self) -> None:
        self._way = cache(self._find_way)
        self._inside = cache(lambda root: tuple(_links_in(root)))
        self._by_name = cache(_links_by_name)

    def named(self, directory: Path, name: str) -> list[Path]:
        """The links in `directory` with this digest of a name. One that leads nowhere is recorded as absent."""
        return self._by_name(directory).get(name, [])

    def follow(self, path: Path, passed: set[Path]) -> Path:
        end, links = self._way(path, 0)
        passed.update(links)
        return end

    def trees(self, roots: Iterable[Path], passed: set[Path]) -> set[Path]:
        """The roots, and whatever the links in them lead to."""
        found: set[Path] = set()
        pending = list(roots)
        while pending:
            if (root := self.follow(pending.pop(), passed)) not in found:
                found.add(root)
                pending += self._inside(root)
        return found

    def _find_way(self, path: Path, hops: int) -> _Way:
        if path.parent == path:
            return path, ()
        parent, links = self._way(path.parent, hops)
        if path.name == "..":
            return parent.parent, links
        path = parent / path.name if links or parent != path.parent else path
        if hops < _LINK_HOPS and (target := _target(path)):
            end, further = self._way(parent / target, hops + 1)
            return end, tuple({*links, path, *further})
        return path, links


def _links_in(root: Path) -> Iterator[Path]:
    for directory, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name != ".git"]
        entries = (Path(directory, name) for name in (*inner, *names))
        # A link to an absolute path is meant for a node, and is not worth a walk of this machine.
        yield from (entry for entry in entries if (to := _target(entry)) and not _is_system(to, entry))


def _links_by_name(directory: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in filter(os.DirEntry.is_symlink, entries):
            found.setdefault(name_digest(entry.name), []).append(directory / entry.name)
    return found


def _target(path: Path) -> Path | None:
    try:
        return path.readlink()
    except (OSError, ValueError):
        return None


def _is_system(target: Path, link: Path) -> bool:
    return target.is_absolute() and target.parts[:3] != link.parts[:3]
