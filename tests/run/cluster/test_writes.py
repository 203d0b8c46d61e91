from queue import SimpleQueue

import pytest

from hookcheck.harness.cluster import writes
from hookcheck.harness.cluster.api import ApiError


@pytest.fixture
def told():
    """Makes a log whose watches tell of these revisions, by collection, and then fail."""

    def make(**revisions):
        ended = SimpleQueue()

        def watch(collection, since, seconds):
            yield from ({"object": {"metadata": {"resourceVersion": str(each)}}} for each in revisions[collection])
            ended.put(collection)
            raise ApiError(410, "too old")

        log = writes.WriteLog(watch)
        log.follow(revisions, 10)
        for _ in revisions:
            ended.get(timeout=60)
        return log

    return make


def test_it_names_the_collections_of_the_revisions_asked_for(told):
    log = told(pods=[11, 13], secrets=[12], jobs=[14])
    assert log.between(10, 13) == {"pods", "secrets"}
    assert log.between(12, 14) == {"pods", "jobs"}


@pytest.mark.parametrize(("earlier", "later"), [(10, 13), (9, 11), (12, 14), (13, 11)])
def test_it_does_not_know_if_a_revision_was_not_told(told, earlier, later):
    assert told(pods=[11, 13]).between(earlier, later) is None
