"""Whether a guard keeps its step from running a second time: only if the first run changes what it tests."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from hookcheck.effects.commands.experiment import MAX_LINE
from hookcheck.effects.commands.regex import compile_safe
from hookcheck.effects.paths import is_fixed, is_kernel
from hookcheck.model.effect import Change, Effect, Guard, Resource, Test, Verb
from hookcheck.model.holes import Hole, is_known

_MAKES = (Verb.CREATE, Verb.WRITE, Verb.APPEND, Verb.EDIT)
_ENDS = (Verb.DELETE, Verb.STOP, Verb.KILL, Verb.DISABLE, Verb.MASK)
_MAY_CHANGE_ANYTHING = (Resource.CODE, Resource.PACKAGE, Resource.UNIT)
# Programs keep these files, so they change with no step that names them.
_KEPT_BY_PROGRAMS = re.compile(
    r"/(run|var/(run|lib|spool|log))/|/etc/(kubernetes/|cni/|rancher/|(passwd|group|shadow|gshadow|mtab)$)"
)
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
        self._remade: set[str] = set()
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
            self._remade.update(self._removed.intersection(places(path)))
            if change.content is None and (change.verb is not Verb.CREATE or change.hazard):
                self._filled.add(path)

    def stops(self, guard: Guard, change: Change) -> bool:
        """Whether `guard` keeps `change` from being made again."""
        if guard.test is Test.PROBE and guard.found and change.verb is Verb.DELETE:
            return guard.of is not Resource.FILE or self.holds(guard)  # It removes what was listed.
        if guard.test is Test.EXISTS and Hole.VOLATILE.within(change.name) and guard.path in self._remade:
            return False  # It is set aside under a new name, and then made again.
        return self.holds(guard) or (guard.test is Test.EXISTS and _goes_with(guard.path, change))

    def holds(self, guard: Guard) -> bool:
        if guard not in self._verdicts:
            self._verdicts[guard] = self._decide(guard)
        return self._verdicts[guard]

    def _decide(self, guard: Guard) -> bool:
        path = posixpath.normpath(guard.path)
        if is_fixed(path) and path not in self._writes and path not in self._removed:
            return False
        guarded = self._guarded[guard]
        files = [change for change in guarded if change.resource is Resource.FILE]
        # A program, a package or a daemon may make or fill any file.
        opaque = len(files) < len(guarded)
        own = [change for change in files if _may_be(change.name, path)]
        match guard.test:
            case Test.MISSING:
                made = path in self._made or not self._filled.isdisjoint(places(path))
                beside = any(_is_companion(path, change) for change in files)
                return made or opaque or beside or is_kernel(path) or any(change.verb in _MAKES for change in own)
            case Test.EXISTS:
                edited = guard.pattern and any(_may_remove(change, guard.pattern) for change in own)
                removed = any(change.verb is Verb.DELETE for change in own)
                return bool(edited) or removed or not self._removed.isdisjoint(places(path))
            case Test.NO_MATCH:
                writes = [*own, *self._writes.get(path, [])[-_MOST_WRITES:]]
                return opaque or is_kernel(path) or any(may_write(change, guard.pattern) for change in writes)
            case Test.PROBE if guard.of is Resource.FILE:
                return self._changes_file(guard, path, own) or (opaque and bool(_KEPT_BY_PROGRAMS.match(path)))
            case Test.PROBE:
                return self._changes_subject(guard, guarded)
        return True

    def _changes_file(self, guard: Guard, path: str, own: Sequence[Change]) -> bool:
        if is_kernel(path) or not self._removed.isdisjoint(places(path)):
            return True
        # A name that is not known is far more likely another file than the one that holds the settings.
        named = [change for change in own if is_known(posixpath.basename(change.name)) or change.name == path]
        if guard.found:
            return any(change.verb in (Verb.EDIT, Verb.WRITE, Verb.DELETE) for change in named)
        return bool(named) or path in self._writes or not self._filled.isdisjoint(places(path))

    def _changes_subject(self, guard: Guard, guarded: Sequence[Change]) -> bool:
        if guard.found:
            # Only a block that starts by removing what was found, as a migration does.
            return any(change.resource is guard.of and change.verb in _ENDS for change in guarded[:1])
        if guard.of is None:
            return True
        return any(change.resource is guard.of or change.resource in _MAY_CHANGE_ANYTHING for change in guarded)


def _is_companion(path: str, change: Change) -> bool:
    """The program that makes `key` makes `key.pub` with it."""
    is_generated = change.verb is Verb.WRITE and change.content is None
    return is_generated and change.name == posixpath.splitext(path)[0]


def _goes_with(path: str, change: Change) -> bool:
    """Whether `path` vanishes with what `change` removes, as `/sys/class/net/br0` does with the bridge."""
    if change.verb is not Verb.DELETE or change.resource is Resource.FILE or is_fixed(path):
        return False
    is_state = is_kernel(path) or path.startswith(("/run/", "/var/run/", "/etc/mtab"))
    is_named_after = posixpath.basename(change.name) in path.split("/")
    return is_state or is_named_after or change.resource in (Resource.PACKAGE, Resource.ACCOUNT)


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
