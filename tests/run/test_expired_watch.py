"""The API server answers 410 Gone when it no longer has the changes since a version."""

import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from hookcheck.harness.cluster.api import ApiError
from hookcheck.model.source import Span
from hookcheck.run.cluster.watch import LabelWatcher

RUN = SimpleNamespace(tasks=(), step=SimpleNamespace(hook=SimpleNamespace(span=Span(Path("hook")), stage="apply")))


def node(version, **labels):
    return {"metadata": {"name": "a", "resourceVersion": version, "labels": labels}}


class RestartedApi:
    """The first list is of version 1. From then on it knows only version 9."""

    def __init__(self, after):
        self._first, self._after = [node("1")], after

    def call(self, *_):
        if self._first:
            return {"metadata": {"resourceVersion": "1"}, "items": [self._first.pop()]}
        return {"metadata": {"resourceVersion": "9"}, "items": [self._after]}

    def watch(self, _, since, __):
        if since == "1":
            raise ApiError(410, "too old resource version")
        time.sleep(0.01)
        return []


@pytest.mark.parametrize(
    ("after", "names", "is_in_doubt"),
    [(node("5", zone="b"), ["Kubernetes node labels (zone)"], False), (node("5"), [], True)],
)
def test_it_lists_again_and_tells_what_it_can(after, names, is_in_doubt):
    with closing(LabelWatcher(RestartedApi(after))) as watcher:
        assert [effect.change.name for effect in watcher.seen(RUN)] == names
        assert "had expired" in watcher.fault if is_in_doubt else not watcher.fault
