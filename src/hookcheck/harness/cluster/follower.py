"""Follows changes through the API, so that one that is undone again is still seen."""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, ApiError

_REQUEST_SECONDS = 5  # How long the thread may outlive `close`.
_CATCH_UP_SECONDS = 15
_PATIENCE_SECONDS = 60  # A hook on a kind node may restart the API server.


class Follower:
    """Calls `changed` with each object of a collection as it was and as it is. An absent one is empty."""

    def __init__(self, api: Api, path: str, changed: Callable[[Object, Object], None]) -> None:
        self.fault = ""
        # Objects that were written while the watch had expired, as they were and as they are. What lay between is lost.
        self.leaps: list[tuple[Object, Object]] = []
        self._api, self._path, self._changed = api, path, changed
        listed = api.call("GET", path)
        self._version: str = listed["metadata"]["resourceVersion"]
        self._known: dict[str, Object] = {_id(item): item for item in listed["items"]}
        self.first = tuple(self._known.values())  # Those that were there before it followed.
        self._closed = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def catch_up(self) -> None:
        """Returns when every change so far has been told, or `fault` says why not."""
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while not self.fault:
            try:
                if _versions(self._api.call("GET", self._path)["items"]) == _versions(list(self._known.values())):
                    return
                reason = "it fell behind"
            except ApiError as error:
                reason = error.cause
            if time.monotonic() > deadline:
                self.fault = reason
            time.sleep(0.05)

    def _follow(self) -> None:
        answered, has_expired = time.monotonic(), False
        while not self._closed.is_set():
            try:
                if has_expired:
                    self._list_again()
                    has_expired = False
                for event in self._api.watch(self._path, self._version, _REQUEST_SECONDS):
                    if self._closed.is_set():
                        return
                    self._take(event)
                answered = time.monotonic()
            except ApiError as error:
                has_expired |= error.status == HTTPStatus.GONE
                if time.monotonic() - answered > _PATIENCE_SECONDS:
                    self.fault = error.cause
                    return
                self._closed.wait(0.5)

    def _list_again(self) -> None:
        """The server no longer has the changes since our version, as after its restart."""
        listed = self._api.call("GET", self._path)
        now = {_id(item): item for item in listed["items"]}
        for name in sorted({*self._known, *now}):
            before, after = self._known.get(name, {}), now.get(name, {})
            if not (before and after) or _versions([before]) != _versions([after]):
                self._changed(before, after)
                self.leaps.append((before, after))
        self._known, self._version = now, listed["metadata"]["resourceVersion"]

    def _take(self, event: Object) -> None:
        metadata = event["object"]["metadata"]
        name, is_deleted = _id(event["object"]), event["type"] == "DELETED"
        self._changed(self._known.get(name, {}), {} if is_deleted else event["object"])
        others = {key: item for key, item in self._known.items() if key != name}
        self._known = others if is_deleted else {**others, name: event["object"]}
        self._version = metadata["resourceVersion"]


def _id(item: Object) -> str:
    return f"{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"


def _versions(items: list[Object]) -> set[str]:
    return {item["metadata"]["resourceVersion"] for item in items}
