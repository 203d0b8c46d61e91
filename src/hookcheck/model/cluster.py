"""The Kubernetes cluster that hooks run against, and what provides it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, runtime_checkable

from hookcheck.model.node import Progress, Relay


class Cluster(Protocol):
    @property
    def kubeconfig(self) -> Path:
        """An administrator's. Its server is `127.0.0.1:PORT`: on this machine, and on a node that has `relay`."""

    @property
    def relay(self) -> Relay: ...

    @property
    def programs(self) -> Path:
        """The directory that holds kubectl and helm."""

    @property
    def directory(self) -> Path:
        """A private place for what belongs to this cluster. It goes when the cluster does."""

    @property
    def stand_ins(self) -> Sequence[str]: ...

    def load_image(self, name: str) -> bool:
        """Copies an image in from the user's container engine. False if that does not have it."""


VOLUMES = "/var/lib/hookcheck-volumes"  # On the cluster's own node. The guard admits volumes here.


@runtime_checkable
class VolumeStore(Protocol):
    """A cluster that has no provisioner, and leaves its claims to the run."""

    def make_volume(self, name: str) -> str:
        """Makes a directory in `VOLUMES` that any user can write, and returns its path."""

    def remove_volumes(self) -> None: ...


@runtime_checkable
class ClusterSource(Protocol):
    @property
    def name(self) -> str: ...

    def cluster(self, progress: Progress, *, keep: bool) -> AbstractContextManager[Cluster]:
        """The running cluster, started if there is none. Unless it is kept, it goes when its last user has left.

        It must be a throwaway one: a run changes its admission rules, and deletes objects between cases.
        Raises `RuntimeUnavailableError` if this machine cannot provide one.
        """
