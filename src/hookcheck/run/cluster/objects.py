"""Reads a cluster's objects as state, and compares two readings."""

import hashlib
import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import yaml

from hookcheck.run.cluster import guard
from hookcheck.run.cluster.access import Object
from hookcheck.run.cluster.api import Api, Key, Stored
from hookcheck.run.cluster.essence import essence, is_automatic, is_transient
from hookcheck.run.snapshot import Snapshot
from hookcheck.run.state import CLUSTER, Difference, Entry, Kind, Subject

_SETTLE_SECONDS = 10
_PAUSE_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class ObjectObserver:
    target: ClassVar[str] = CLUSTER

    api: Api
    built_in: Collection[Key]
    ignores: Callable[[Object], bool]

    def snapshot(self) -> Snapshot:
        """Once two readings agree. What never comes to rest is taken as it is, and shows as a difference."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        earlier, latest = None, self._read()
        while earlier != latest and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
            earlier, latest = latest, self._read()
        return {Subject(CLUSTER, Kind.OBJECT, _name(key)): entry(body) for key, body in latest.items()}

    def compare(self, before: Snapshot, after: Snapshot) -> list[Difference]:
        pairs = ((subject, before.get(subject), after.get(subject)) for subject in sorted({*before, *after}))
        return [Difference(subject, old, new) for subject, old, new in pairs if old != new]

    def _read(self) -> dict[Key, dict[str, Any]]:
        found = self.api.everything()
        going = {key for key, stored in found.items() if "deletionTimestamp" in stored.metadata}
        return {
            key: essence(stored)
            for key, stored in found.items()
            if going.isdisjoint((key, Key("", "Namespace", "", key.namespace))) and self._is_state(stored)
        }

    def _is_state(self, stored: Stored) -> bool:
        if is_transient(stored) or guard.owns(stored.key) or self.ignores(stored.body):
            return False
        return stored.key in self.built_in or not is_automatic(stored)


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
