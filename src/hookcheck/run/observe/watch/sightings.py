"""From the lines of the watcher's log to effects: each deed once, at the task that was running."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import Self

from hookcheck.harness.trace import Status, StepRun
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.source import Span

# Ansible runs inside the node, where its reboot and shutdown modules refuse before the node hears of them.
_REFUSED_REBOOT = re.compile(r"with local connection would (reboot|shutdown) the control node")


class Shutdown(Enum):
    REBOOT = auto()
    POWER_OFF = auto()
    FORCED = auto()  # Init ended without being asked to.


@dataclass(frozen=True, slots=True)
class Sighting:
    time: float  # On the node's monotonic clock.
    change: Change
    deferred: bool = False
    consequence: bool = False  # A unit ended, which a request or a shutdown may explain.
    new: bool = False  # A file did not exist before.
    moved: bool = False  # A file lost its name in a rename.
    final: bool = False  # The machine is not to boot again.

    @classmethod
    def parse(cls, line: bytes) -> Self:
        seen = json.loads(line)
        name = seen.pop("name").encode(errors="backslashreplace").decode()
        change = Change(Verb(seen.pop("verb")), Resource(seen.pop("resource")), name, seen.pop("content", None))
        return cls(change=change, **seen)

    @property
    def is_shutdown(self) -> bool:
        return self.change.verb is Verb.REBOOT and not self.deferred


def effects(sightings: Sequence[Sighting], run: StepRun) -> tuple[Effect, ...]:
    stage = run.step.hook.stage
    found = [Effect(seen.change, _place(seen, run), stage=stage) for seen in _deeds(sightings)]
    reboot = Change(Verb.REBOOT, Resource.MACHINE)
    found += [Effect(reboot, task.span, stage=stage) for task in run.tasks if _REFUSED_REBOOT.search(task.detail)]
    return tuple(dict.fromkeys(found))


def _deeds(sightings: Sequence[Sighting]) -> Iterator[Sighting]:
    """Leaves out drafts, what a package ships, and what only follows from a request."""
    incidental = _drafts(sightings) | _unpacked(sightings)
    requested: set[tuple[Verb, str]] = set()
    for seen in sightings:
        verb, name = seen.change.verb, seen.change.name
        if seen.consequence:
            causes = (Verb.STOP, Verb.RESTART, Verb.KILL, Verb.RELOAD)
            is_explained = any((cause, name) in requested for cause in causes)
        elif seen.change.resource is Resource.UNIT:
            requested.add((verb, name))
            is_explained = False
        else:
            unit = posixpath.basename(name)
            is_unlinked = verb is Verb.DELETE and bool({(Verb.DISABLE, unit), (Verb.ENABLE, unit)} & requested)
            is_explained = name in incidental or is_unlinked
        if not is_explained:
            yield seen


def _drafts(sightings: Sequence[Sighting]) -> set[str]:
    """Files that were made only to be renamed, at once, over another in the same directory."""
    first: dict[str, Sighting] = {}
    drafts = set()
    for seen, following in pairwise(sightings):
        name = seen.change.name
        is_new = first.setdefault(name, seen).new
        if is_new and seen.moved and _is_draft_of(name, following.change.name):
            drafts.add(name)
    return drafts


def _unpacked(sightings: Sequence[Sighting]) -> set[str]:
    """Many packages ship a file such as /etc/ufw/applications.d/NAME, which changes no rule."""
    names = {seen.change.name for seen in sightings}
    shipped = {name.removesuffix(".dpkg-new") for name in names if name.endswith(".dpkg-new")}
    return {name for name in names if name in shipped or name.endswith((".dpkg-new", ".dpkg-tmp"))}


def _is_draft_of(name: str, final: str) -> bool:
    """A file that is renamed to a longer form of its name is being set aside, as `a.yaml` to `a.yaml.bak`."""
    return posixpath.dirname(name) == posixpath.dirname(final) and not final.startswith(name)


def _place(seen: Sighting, run: StepRun) -> Span:
    begun = [task for task in run.tasks if task.started <= seen.time and task.status is not Status.SKIPPED]
    if seen.change.verb is Verb.REBOOT:  # One that a task left in the background comes during a later task.
        begun = [task for task in begun if task.may_reboot] or begun
    return max(reversed(begun), key=lambda task: task.started).span if begun else run.step.hook.span
