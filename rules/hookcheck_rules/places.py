"""Paths on a node, and the sets of files that a rule protects."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from functools import lru_cache

from hookcheck.api import Change, Hole, Resource, Verb, fill

WRITES = frozenset({Verb.WRITE, Verb.APPEND, Verb.EDIT})

_UNKNOWN = "\0"
# How a privileged container or a script with a `$ROOT` reaches the node's own files.
_ROOT = re.compile(rf"^({_UNKNOWN}|/host|/rootfs|/proc/1/root)(?=/(etc|proc|sys|dev|run|var|lib|usr)/)")
_BACKUP = re.compile(rf"(~|[._-](bak|bk|bkp|backup|orig|old|save|disabled|sample|example)([._-]?[\d{_UNKNOWN}]+)?)$")


def node_path(change: Change) -> str:
    """The path that `change` is about, spelt in one way, or nothing if it is not a lasting file."""
    if change.resource is not Resource.FILE or not change.name or Hole.SCRATCH.within(change.name):
        return ""
    return _respelt(change.name)


@lru_cache(maxsize=4096)
def _respelt(path: str) -> str:
    return _ROOT.sub("", posixpath.normpath(re.sub("/+", "/", fill(path, _UNKNOWN))))


def matches(path: str, globs: Iterable[str]) -> bool:
    return bool(_any_of(tuple(globs)).match(path))


@lru_cache(maxsize=512)
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)) or "(?!)")


@dataclass(frozen=True, slots=True)
class Configuration:
    """The files that configure something."""

    directories: tuple[str, ...] = ()  # All that is in them counts.
    files: tuple[str, ...] = ()  # Globs.

    def is_changed_by(self, change: Change) -> bool:
        """A new mode, an empty directory and a backup copy configure nothing."""
        path = node_path(change)
        if not path or change.verb is Verb.CHANGE or _BACKUP.search(path):
            return False
        if change.verb is Verb.CREATE and change.content is None and self._is_directory(path):
            return False
        return (
            any(f"{path}/".startswith(f"{directory}/") for directory in self.directories)
            or matches(path, self.files)
            or (change.verb is Verb.DELETE and any(fnmatchcase(file, f"{path}*") for file in self._selected(path)))
        )

    def _is_directory(self, path: str) -> bool:
        return path.endswith(".d") or ("." not in posixpath.basename(path) and not matches(path, self.files))

    def _selected(self, path: str) -> tuple[str, ...]:
        """What a glob such as `/etc/sysconfig/network-scripts/*` may take with it."""
        return self.files if path.endswith("/*") else ()
