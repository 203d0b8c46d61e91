"""Learns the data of every Secret that the cluster holds, however briefly, so that reports can mask it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Key
from hookcheck.harness.cluster.follower import Follower
from hookcheck.run.cluster.lease import Lease
from hookcheck.secrets import secret_data


@contextmanager
def following_secrets(lease: Lease) -> Iterator[list[str]]:
    """Yields a list that grows meanwhile."""
    data: list[str] = []

    def learn(_: Object, secret: Object) -> None:
        data.extend(secret_data.of_object(secret))

    with closing(Follower(lease.api, "/api/v1/secrets", learn)) as secrets:
        for secret in secrets.first:  # The seeded ones.
            if Key("", "Secret", secret["metadata"]["namespace"], secret["metadata"]["name"]) not in lease.built_in:
                learn({}, secret)
        yield data
