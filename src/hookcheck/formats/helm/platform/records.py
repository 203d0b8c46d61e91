"""Helm's own record of a release, which it writes again whenever a hook starts."""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hookcheck.formats.helm.hooks import SCENARIOS

_MOST_BYTES = 32 * 2**20
_GZIP = zlib.MAX_WBITS | 16

Json = Mapping[str, Any]


def collection(namespace: str, driver: str) -> str:
    """Where the API has the records, given `HELM_DRIVER`."""
    return f"/api/v1/namespaces/{namespace}/{'configmaps' if driver.startswith('configmap') else 'secrets'}"


def is_record(item: Json) -> bool:
    metadata = item["metadata"]
    owner: str = metadata.get("labels", {}).get("owner", "")
    return owner == "helm" and str(metadata["name"]).startswith("sh.helm.release.v1.")


@dataclass(frozen=True, slots=True)
class Start:
    """One firing of a hook."""

    index: int  # In the record's hooks.
    event: str


class History:
    """What one command did to one release. Without a `scenario`, helm chooses between install and upgrade."""

    def __init__(self, release: str, scenario: str | None = None) -> None:
        self._release = release
        self._events: tuple[str, ...] = SCENARIOS[scenario] if scenario else ()
        self._name = ""
        self._moments: set[tuple[int, str]] = set()
        self.record: Json = {}
        self.starts: tuple[Start, ...] = ()

    def written(self, item: Json) -> None:
        metadata = item["metadata"]
        if not is_record(item) or metadata["labels"].get("name") != self._release:
            return
        # The first one that is written is the command's own. Others are superseded, or belong to a rollback.
        self._name = self._name or metadata["name"]
        if metadata["name"] == self._name and (record := _decoded(item)):
            is_install = record["info"]["status"] == "pending-install"
            self._events = self._events or SCENARIOS["install" if is_install else "upgrade"]
            self.record = record
            for index, hook in enumerate(self.hooks):
                last = hook.get("last_run") or {}
                if last.get("phase") == "Running" and (index, last["started_at"]) not in self._moments:
                    self._moments.add((index, last["started_at"]))
                    self._start(index)

    @property
    def hooks(self) -> list[Json]:
        return list(self.record.get("hooks") or ())

    def phase(self, start: Start) -> str:
        """Helm does not write down the end of a hook at once, so one that is `Running` may be over."""
        return str(self.hooks[start.index]["last_run"]["phase"]) if start == self.starts[-1] else "Succeeded"

    def still_to_come(self) -> list[Start]:
        events = self._remaining_events()
        starts = (Start(index, event) for event in events for index in range(len(self.hooks)))
        return [each for each in starts if each.event in self.hooks[each.index]["events"] and each not in self.starts]

    def _remaining_events(self) -> tuple[str, ...]:
        return self._events[self._events.index(self.starts[-1].event) :] if self.starts else self._events

    def _start(self, index: int) -> None:
        """A hook of no such event is part of the clean-up after `--atomic`."""
        self.starts += tuple(each for each in self.still_to_come() if each.index == index)[:1]


def _decoded(item: Json) -> Json:
    try:
        packed = base64.b64decode(item["data"]["release"])
        if item.get("type"):  # A Secret's data is encoded once more.
            packed = base64.b64decode(packed)
        record: Json = json.loads(zlib.decompressobj(_GZIP).decompress(packed, _MOST_BYTES))
    except (LookupError, ValueError, zlib.error):
        return {}
    return record
