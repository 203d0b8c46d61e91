"""Reads a cluster's objects as state, and compares two readings."""

import hashlib
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import yaml

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Key, Stored
from hookcheck.harness.state import ABANDONED, CLUSTER, Difference, Entry, Kind, Subject
from hookcheck.run.background import in_background
from hookcheck.run.cluster import image_map
from hookcheck.run.cluster.normalise import is_automatic, is_held, is_transient, normalise, outlives_its_maker
from hookcheck.run.cluster.sweep import is_standing
from hookcheck.run.observe.snapshot import Snapshot

_SETTLE_SECONDS = 10
_PAUSE_SECONDS = 0.2
_LONGEST_PREFIX = 58  # The server cuts a longer `generateName`.

_Described = tuple[str, Entry]  # With the name that a report gives it.


class _Reading(NamedTuple):
    found: Mapping[Key, Stored]
    state: Snapshot
    is_waiting: bool  # A finalizer still holds something.
    began: float
    ended: float


class ObjectObserver:
    target = CLUSTER

    def __init__(self, api: Api, built_in: Collection[Key], ignores: Callable[[Object], bool]) -> None:
        self._api, self._built_in, self._ignores = api, built_in, ignores
        self._early: Future[_Reading] | None = None
        self._known: dict[Key, tuple[Stored, _Described]] = {}

    def read_early(self) -> None:
        """Begins the next snapshot's first reading, so that other work can go on until the second."""
        self._early = self._early or in_background(self._read)

    def snapshot(self) -> Snapshot:
        """Once two readings agree across a pause. What never comes to rest is taken as it is, and shows as a change."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        early, self._early = self._early, None
        earlier = early.result() if early else self._read()
        pause_from = earlier.began
        while True:
            time.sleep(max(0, pause_from + _PAUSE_SECONDS - time.monotonic()))
            latest = self._read()
            if time.monotonic() > deadline:
                return latest.state
            if latest.state != earlier.state or latest.is_waiting:
                earlier, pause_from = latest, latest.ended
            # If nothing at all has been written since the earlier one began, its own time counts towards the pause.
            elif latest.found is earlier.found or latest.began >= earlier.ended + _PAUSE_SECONDS:
                return latest.state
            else:
                pause_from = earlier.ended

    def compare(self, before: Snapshot, after: Snapshot) -> list[Difference]:
        pairs = ((subject, before.get(subject), after.get(subject)) for subject in sorted({*before, *after}))
        return [Difference(subject, old, new) for subject, old, new in pairs if old != new]

    def _read(self) -> _Reading:
        began = time.monotonic()
        found = self._api.everything()
        ended = time.monotonic()
        leaving = _leaving(found)
        held = {key for key in leaving if is_held(found[key])}
        staying = (stored for key, stored in found.items() if key in held or key not in leaving)
        state = dict(_entries(self._describe(stored) for stored in staying if self._is_state(stored)))
        return _Reading(found, state, bool(held), began, ended)

    def _describe(self, stored: Stored) -> _Described:
        """Most objects never change, and writing them all as YAML takes as long as listing them."""
        known = self._known.get(stored.key)
        if not known or known[0] != stored:
            known = self._known[stored.key] = stored, _described(stored)
        return known[1]

    def _is_state(self, stored: Stored) -> bool:
        if is_transient(stored) or is_standing(stored.key) or image_map.owns(stored.key) or self._ignores(stored.body):
            return False
        return stored.key in self._built_in or not is_automatic(stored) or outlives_its_maker(stored)


def _leaving(found: Mapping[Key, Stored]) -> set[Key]:
    deleted = {key for key, stored in found.items() if "deletionTimestamp" in stored.metadata}
    return {key for key in found if key in deleted or Key("", "Namespace", "", key.namespace) in deleted}


def _entries(objects: Iterable[_Described]) -> Iterator[tuple[Subject, Entry]]:
    """Objects whose names the server drew are told apart by their content, and by their number."""
    counts: Counter[str] = Counter()
    for name, each in sorted(objects, key=lambda pair: sorted(pair[1].facts.items())):
        counts[name] += 1
        yield Subject(CLUSTER, Kind.OBJECT, name if counts[name] == 1 else f"{name} (number {counts[name]})"), each


def _described(stored: Stored) -> _Described:
    key, body = stored.key, normalise(stored)
    prefix = stored.metadata.get("generateName", "")[:_LONGEST_PREFIX]
    if prefix and re.fullmatch(rf"{re.escape(prefix)}\w{{5}}", key.name):
        body = json.loads(json.dumps(body).replace(key.name, f"{prefix}*"))  # A Job repeats its name in labels.
        key = key._replace(name=f"{prefix}*")
    described = entry(body)
    if is_automatic(stored) and outlives_its_maker(stored):
        described = replace(described, facts={**described.facts, ABANDONED: "yes"})
    return _name(key), described


def entry(body: Object) -> Entry:
    """A Secret's values stay out of the text. Each is a fact of its own, which is compared and never shown."""
    facts = {}
    if (body["apiVersion"], body["kind"]) == ("v1", "Secret"):
        facts = {f"data.{name}": _digest(value) for name, value in body.get("data", {}).items()}
        body = {**body, "data": dict.fromkeys(body.get("data", ()), "(not shown)")}
    text = yaml.dump(body, Dumper=_Dumper, width=1000, allow_unicode=True)
    return Entry({"content": _digest(body), **facts}, text)


class _Dumper(yaml.CSafeDumper):
    """Writes a text of many lines as such, so that a diff shows the line that changed."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def _name(key: Key) -> str:
    is_custom = "." in key.group and not key.group.endswith(".k8s.io")
    return str(key._replace(kind=f"{key.kind}.{key.group}") if is_custom else key)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
