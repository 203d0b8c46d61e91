"""Decides which of a hook's changes a second run really breaks or makes again."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from hookcheck.effects.commands.kubeadm import MEMBERSHIP
from hookcheck.effects.guards import Guards, may_write, places
from hookcheck.effects.paths import is_kernel, is_temporary
from hookcheck.model.effect import Change, Effect, Hazard, Resource, Test, Verb
from hookcheck.model.holes import Hole, is_known, sole_hole

_NAMED = (Resource.FILE, Resource.OBJECT, Resource.ACCOUNT, Resource.PACKAGE)
_LOG = re.compile(r"(?i)(?<![a-z])(?:logs?|logfile|logdir)(?![a-z]|\.(?:conf|rules|sh|ya?ml|json|service))")
_BACKUP = re.compile(r"[._-](bak|backup|bk|old|orig|original|save)$")
_NAMESPACE = re.compile(r" (?:-n|--namespace)[ =](\S+)")
_NO_CLOBBER = re.compile(r"-[a-zA-Z]*n[a-zA-Z]*|--no-clobber|--update=none")
_ALTERS = (Verb.WRITE, Verb.APPEND, Verb.EDIT)
_PIPED_OBJECT = "manifest/-"  # What kubectl reads from a pipe whose text is not known.
_ON_THE_NODE = (MEMBERSHIP, "container/", "network/", "volume/", "mount/", "swap/", "crontab")
_MOST_SETTERS = 200
_NEIGHBOURS = 16  # How many changes of one name are looked at, at each end of the run.


def weigh(effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """The same effects, with a hazard on exactly those that a second run breaks or changes."""
    run = _Run(effects)
    return tuple(_with_hazard(effect, run.remaining(index, effect)) for index, effect in enumerate(effects))


def _with_hazard(effect: Effect, hazard: Hazard | None) -> Effect:
    return effect if hazard == effect.change.hazard else replace(effect, change=replace(effect.change, hazard=hazard))


class _Run:
    def __init__(self, effects: Sequence[Effect]) -> None:
        self._effects = effects
        self._guards = Guards([effect for effect in effects if not effect.deferred])
        self._by_name: dict[tuple[Resource, str], list[tuple[int, Effect]]] = defaultdict(list)
        self._setters = [index for index, effect in enumerate(effects) if _sets_fields(effect.change)]
        for index, effect in enumerate(effects):
            if not effect.deferred:
                self._by_name[effect.change.resource, effect.change.name.rstrip("/")].append((index, effect))

    def remaining(self, index: int, effect: Effect) -> Hazard | None:
        change = effect.change
        volatile = _volatility(change)
        hazard = volatile or change.hazard or _growth(change) or self._spoilt_backup(index, change)
        if hazard is None or effect.deferred or _is_no_state(change, hazard) or (hazard.fails and effect.tolerated):
            return None
        if any(self._guards.stops(guard, change) for guard in effect.guards) or self._recreates(index, effect):
            return None
        if hazard.fails and change.resource is Resource.OBJECT and self._is_restored(index, effect):
            return None
        doubtful = False
        for at, other in self._related(change):
            undoes = _erases(other.change, change) if at > index else not volatile and _prepares(other.change, change)
            if at != index and undoes and self._accompanies(other, effect):
                if other.certain or not _may_exclude(other, effect, later=at > index):
                    return None
                doubtful = True
        return replace(hazard, certain=False) if doubtful else hazard

    def _spoilt_backup(self, index: int, change: Change) -> Hazard | None:
        """A file is copied aside and then changed, so the next copy is of the changed file."""
        original = _BACKUP.sub("", change.name)
        if change.verb is not Verb.WRITE or original == change.name or is_temporary(change.name):
            return None
        operands = self._effects[index].operands
        if original not in operands or any(map(_NO_CLOBBER.fullmatch, operands)):
            return None
        changes = self._by_name.get((Resource.FILE, original), ())
        is_fresh = any(at < index and other.change.verb is Verb.WRITE for at, other in changes)
        if not is_fresh and any(at > index and other.change.verb in _ALTERS for at, other in changes):
            return Hazard("replaces the backup with the changed file", certain=False)
        return None

    def _recreates(self, index: int, effect: Effect) -> bool:
        """An object of unknown name, created right after one is deleted, is taken to be that one."""
        if effect.change.name != _PIPED_OBJECT:
            return False
        earlier = reversed(self._effects[max(index - _NEIGHBOURS, 0) : index])
        last = next((other for other in earlier if other.span != effect.span), None)
        if last is None or last.via != effect.via:
            return False
        return last.change.resource is Resource.OBJECT and last.change.verb is Verb.DELETE

    def _is_restored(self, index: int, effect: Effect) -> bool:
        """Whether earlier steps set again the fields that a patch removes, or empty the namespace or the cluster."""
        change = effect.change
        namespaces = (f"namespace/{name}" for name in _NAMESPACE.findall(" ".join(effect.operands)))
        holders = (self._by_name.get((Resource.OBJECT, name), ()) for name in (MEMBERSHIP, *namespaces))
        resets = (other for changes in holders for at, other in changes[:_NEIGHBOURS] if at < index)
        if not change.name.startswith(_ON_THE_NODE) and any(self._resets(other, effect) for other in resets):
            return True
        if change.verb is not Verb.CHANGE or not change.parts:
            return False
        end = bisect(self._setters, index)
        earlier = (self._effects[at] for at in self._setters[max(end - _MOST_SETTERS, 0) : end])
        fields = [
            field
            for other in earlier
            if _may_be_one_object(other.change.name, change.name) and self._accompanies(other, effect)
            for field in other.change.parts
        ]
        return all(any(_share(field, f"{removed}/*") for field in fields) for removed in change.parts)

    def _resets(self, other: Effect, effect: Effect) -> bool:
        is_reset = other.change.verb is Verb.DELETE and effect.change.verb is Verb.CREATE
        return is_reset and (other.certain or not _may_exclude(other, effect, later=False))

    def _related(self, change: Change) -> Iterator[tuple[int, Effect]]:
        for name in places(change.name) if change.resource is Resource.FILE else (change.name,):
            found = self._by_name.get((change.resource, name), [])
            if change.parts:  # Rules all have one name, so the nearest ones may be about something else.
                found = [each for each in found[:_MOST_SETTERS] if _overlap(each[1].change, change)]
            yield from found if len(found) <= 2 * _NEIGHBOURS else found[:_NEIGHBOURS] + found[-_NEIGHBOURS:]

    def _accompanies(self, other: Effect, effect: Effect) -> bool:
        """Whether `other` also happens on the second run: a file that is written only if missing is not reset."""
        if other.span == effect.span and other.via == effect.via and other.change.verb is effect.change.verb:
            return False  # Another possible value of the same step.
        return effect.change.verb is Verb.DELETE or not any(
            guard.test in (Test.MISSING, Test.NO_MATCH, Test.CHANGED) and self._guards.holds(guard)
            for guard in other.guards
        )


def _sets_fields(change: Change) -> bool:
    return change.resource is Resource.OBJECT and bool(change.parts) and not (change.hazard and change.hazard.fails)


def _may_be_one_object(first: str, second: str) -> bool:
    pairs = zip(first.partition("/")[::2], second.partition("/")[::2], strict=True)
    return all(one == other or one in ("", "object") or not is_known(one + other) for one, other in pairs)


def _overlap(one: Change, other: Change) -> bool:
    if not (one.parts and other.parts) or one.resource is Resource.OBJECT:
        return True
    return any(_share(first, second) for first in one.parts for second in other.parts)


def _share(first: str, second: str) -> bool:
    """Whether two paths of `Change.parts` may have a field or a rule in common."""
    for one, other in zip_longest(first.split("/"), second.split("/"), fillvalue=""):
        if "*" in (one, other):
            return True
        if one != other and is_known(one + other):
            return False
    return True


def _may_exclude(other: Effect, effect: Effect, *, later: bool) -> bool:
    """Whether a run may well have `effect` without `other`, which is behind a condition."""
    change = effect.change
    is_lasting = change.resource is Resource.ACCOUNT or (change.name.startswith("/") and not is_temporary(change.name))
    if later and is_lasting and change.verb is not Verb.DELETE:
        return True  # Most likely the branch that uninstalls.
    return effect.certain and not other.guards


def _volatility(change: Change) -> Hazard | None:
    if change.resource not in (Resource.FILE, Resource.OBJECT, Resource.ACCOUNT) or change.verb is Verb.DELETE:
        return None
    if change.resource is Resource.FILE and change.verb is Verb.CHANGE:
        return None
    own = change.hazard if change.hazard and not change.hazard.fails else None
    if Hole.VOLATILE.within(change.name):
        return own or Hazard("leaves another one, as the name is random or holds the time")
    if Hole.VOLATILE.within(change.content or ""):
        return own or Hazard("writes something else, as the content is random or holds the time")
    return None


def _growth(change: Change) -> Hazard | None:
    if change.verb is Verb.WRITE and change.resource is Resource.FILE:
        before, old, after = (change.content or "").partition(Hole.PROBED.named(change.name))
        return Hazard("adds to what the file held again") if old and (before + after).strip() else None
    if change.verb is not Verb.APPEND or change.content == "":
        return None
    # A file whose whole name is unknown may be a log, and a program may print nothing.
    certain = sole_hole(change.name) is None and change.content is not None
    return Hazard("appends to the file again", certain=certain)


def _is_no_state(change: Change, hazard: Hazard) -> bool:
    if Hole.SCRATCH.within(change.name):
        return True
    if change.resource is not Resource.FILE or hazard.fails:
        return False
    is_scratch = is_temporary(change.name) and Hole.VOLATILE.within(change.name)
    return is_scratch or is_kernel(change.name) or bool(_LOG.search(change.name))


def _prepares(earlier: Change, change: Change) -> bool:
    """Whether `earlier` gives `change` the same start on each run."""
    if change.verb is Verb.DELETE:
        return _brings_back(earlier, change)
    if earlier.verb is Verb.DELETE:
        return True
    if change.verb is Verb.CREATE or (earlier.hazard and not earlier.hazard.fails):
        return False
    if earlier.verb is Verb.WRITE:
        return change.verb is not Verb.WRITE or change.resource is not Resource.FILE
    deletes_lines = earlier.verb is Verb.EDIT and earlier.content == ""
    return deletes_lines and (not earlier.removes or may_write(change, earlier.removes))


def _erases(later: Change, change: Change) -> bool:
    """Whether `later` leaves nothing of what `change` did."""
    if change.verb is Verb.DELETE:
        return _brings_back(later, change)
    if later.verb is Verb.DELETE:
        return change.resource in _NAMED  # The other names are too coarse to mean the same thing.
    if later.removes:
        return change.verb is Verb.APPEND and may_write(change, later.removes)
    overwrites = later.verb is Verb.WRITE and later.resource is Resource.FILE and later.name == change.name
    return overwrites and not change.hazard


def _brings_back(other: Change, deletion: Change) -> bool:
    if other.name == deletion.name:
        return other.verb in (Verb.CREATE, Verb.WRITE, Verb.APPEND) or (
            other.verb is Verb.CHANGE and other.resource in (Resource.OBJECT, Resource.ACCOUNT, Resource.PACKAGE)
        )
    return other.verb in (Verb.WRITE, Verb.EDIT)  # A directory is copied or unpacked.
