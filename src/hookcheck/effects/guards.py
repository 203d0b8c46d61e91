"""Whether a guard keeps its step from running a second time: only if the first run changes what it tests."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from hookcheck.effects.commands.experiment import MAX_LINE
from hookcheck.effects.commands.regex import compile_safe
from hookcheck.model.effect import Change, Effect, Guard, Resource, Test, Verb
from hookcheck.model.holes import is_known

_MAKES = (Verb.CREATE, Verb.WRITE, Verb.APPEND, Verb.EDIT)
_MOST_WRITES = 64


def places(path: str) -> Iterator[str]:
    """`path`, the directories above it, and the usual globs that select one of them."""
    path = path.rstrip("/")
    while path:
        yield path
        parent = path.rpartition("/")[0]
        yield f"{parent}/*"
        if suffix := posixpath.splitext(path)[1]:
            yield f"{parent}/*{suffix}"
        path = parent


class Guards:
    def __init__(self, effects: Sequence[Effect]) -> None:
        self._guarded: dict[Guard, list[Change]] = defaultdict(list)
        self._writes: dict[str, list[Change]] = defaultdict(list)
        self._made: set[str] = set()
        self._filled: set[str] = set()  # Directories that are copied, cloned or unpacked.
        self._removed: set[str] = set()
        self._verdicts: dict[Guard, bool] = {}
        for effect in effects:
            for guard in effect.guards:
                self._guarded[guard].append(effect.change)
            if effect.change.resource is Resource.FILE:
                self._note(effect.change)

    def _note(self, change: Change) -> None:
        path = change.name.rstrip("/")
        if change.verb is Verb.DELETE:
            self._removed.add(path)
        elif change.verb in _MAKES:
            self._writes[path].append(change)
            self._made.update(places(path))
            if change.content is None and (change.verb is not Verb.CREATE or change.hazard):
                self._filled.add(path)

    def holds(self, guard: Guard) -> bool:
        if guard not in self._verdicts:
            self._verdicts[guard] = self._decide(guard)
        return self._verdicts[guard]

    def _decide(self, guard: Guard) -> bool:
        path = posixpath.normpath(guard.path)
        guarded = self._guarded[guard]
        files = [change for change in guarded if change.resource is Resource.FILE]
        # A program, a package or a daemon may make or fill any file.
        opaque = len(files) < len(guarded)
        own = [change for change in files if _may_be(change.name, path)]
        match guard.test:
            case Test.MISSING:
                made = path in self._made or not self._filled.isdisjoint(places(path))
                return made or opaque or any(change.verb in _MAKES for change in own)
            case Test.EXISTS:
                edited = guard.pattern and any(_may_remove(change, guard.pattern) for change in own)
                removed = any(change.verb is Verb.DELETE for change in own)
                return bool(edited) or removed or not self._removed.isdisjoint(places(path))
            case Test.NO_MATCH:
                writes = [*own, *self._writes.get(path, [])[-_MOST_WRITES:]]
                kernel = path.startswith(("/proc/", "/sys/"))
                return opaque or kernel or any(may_write(change, guard.pattern) for change in writes)
        return True


def _may_be(name: str, tested: str) -> bool:
    if name == tested or ("*" in tested and fnmatchcase(name, tested)):
        return True
    if all(path.startswith("/") and is_known(path) for path in (name, tested)):
        return False
    first, second = posixpath.basename(name), posixpath.basename(tested)
    return first == second or not is_known(first + second)


def _matches(pattern: str, content: str) -> bool:
    compiled = compile_safe(pattern)
    return not compiled or any(compiled.search(line[:MAX_LINE]) for line in content.split("\n"))


def may_write(change: Change, pattern: str) -> bool:
    """Whether the file may have a line that matches `pattern` after `change`."""
    content = change.content
    if change.verb not in _MAKES or content == "" or (change.verb is Verb.CREATE and content is None):
        return False
    if content is None or not is_known(content + pattern) or _matches(pattern, content):
        return True
    # An edit may write only part of a line.
    words = re.findall(r"\w{2,}", content)
    return change.verb is Verb.EDIT and (not words or any(word in pattern for word in words))


def _may_remove(change: Change, pattern: str) -> bool:
    """Whether `change` may do away with the lines that match `pattern`."""
    keeps = bool(change.content) and (_matches(pattern, change.content or "") or "&" in (change.content or ""))
    return change.verb in (Verb.EDIT, Verb.WRITE) and not keeps
