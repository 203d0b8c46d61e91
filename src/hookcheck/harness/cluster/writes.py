"""Knows which collections were written between two revisions of a cluster, so that only those are listed again.

Each write has a revision of its own. An answer is given only if a watch has told of every one of them.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from hookcheck.harness.cluster.access import Object
from hookcheck.model.errors import HookcheckError

_WATCH_SECONDS = 60
_LAG_SECONDS = 0.03  # Some writes are never told, such as the API server's note of its own address.

Watch = Callable[[str, str, int], Iterator[Object]]


class WriteLog:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._collections: dict[int, str] = {}  # By revision.
        self._watched: set[str] = set()
        self._told = threading.Condition()
        self._is_wanted = False

    def rest(self) -> None:
        """Lets the watches run out, unless `follow` is called first."""
        self._is_wanted = False

    def follow(self, collections: Iterable[str], since: int) -> None:
        """Starts the watches that are not running. One ends with its first error."""
        self._is_wanted = True
        with self._told:
            for collection in set(collections) - self._watched:
                self._watched.add(collection)
                threading.Thread(target=self._follow, args=(collection, since), daemon=True).start()

    def between(self, earlier: int, later: int) -> set[str] | None:
        """The collections written after the one revision and up to the other. None if that is not known."""
        if later < earlier:  # Another thread has read the cluster meanwhile.
            return None
        revisions = range(earlier + 1, later + 1)
        with self._told:
            if self._told.wait_for(lambda: all(each in self._collections for each in revisions), _LAG_SECONDS):
                return {self._collections[each] for each in revisions}
        return None

    def _follow(self, collection: str, since: int) -> None:
        with suppress(HookcheckError):
            while self._is_wanted:
                for event in self._watch(collection, str(since), _WATCH_SECONDS):
                    since = int(event["object"]["metadata"]["resourceVersion"])
                    with self._told:
                        self._collections[since] = collection
                        self._told.notify_all()
        with self._told:
            self._watched.remove(collection)
