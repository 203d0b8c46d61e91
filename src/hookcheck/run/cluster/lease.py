"""One cluster for a whole run, lent to one case at a time."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from hookcheck.drivers.kind.local_images import full_name
from hookcheck.drivers.locks import locked
from hookcheck.harness.cluster.access import ClusterAccess
from hookcheck.harness.cluster.api import Api, ApiError
from hookcheck.model.cluster import Cluster, ClusterSource, VolumeStore
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.run.cluster import account, guard, image_map, log_tails, sweep, volumes
from hookcheck.run.options import RunOptions


@dataclass(frozen=True, slots=True)
class Lease:
    """The sole use of the cluster."""

    api: Api
    access: ClusterAccess
    built_in: sweep.Objects
    allow_privileged: bool
    _images: dict[str, bool] = field(default_factory=dict)  # Whether the cluster has each that was asked for.

    def open_account(self) -> str:
        """Returns a kubeconfig for hooks. None may run until `renew` has returned."""
        opening = partial(account.open_account, self.api, self.access.provided, unlimited=self.allow_privileged)
        try:
            return opening()
        except ApiError:  # An earlier case's webhook or quota may be in the way.
            sweep.sweep(self.api, self.built_in)
            return opening()

    def renew(self, images: Mapping[str, str] | None = None) -> None:
        """Clears the cluster, proves its guard and has it map these images."""
        sweep.sweep(self.api, self.built_in)
        cluster = self.access.provided
        if isinstance(cluster, VolumeStore):
            cluster.remove_volumes()
        log_tails.keep(self.api)
        has_provisioner = not isinstance(cluster, VolumeStore)
        guard.enforce(self.api, allow_privileged=self.allow_privileged, has_provisioner=has_provisioner)
        self._map(images or {})

    def has_image(self, name: str) -> bool:
        """Loads it from the user's container engine, if that has it."""
        if name not in self._images:
            nodes = (stored.body for key, stored in self.built_in.items() if key.kind == "Node")
            own = {each for node in nodes for image in node["status"].get("images", ()) for each in image["names"]}
            self._images[name] = full_name(name) in own or self.access.load_image(name)
        return self._images[name]

    def _map(self, images: Mapping[str, str]) -> None:
        for local in images.values():
            if not self.has_image(local):
                cause = f"`prepare.images` names the image {local}, which your container engine does not have"
                raise HookcheckError(cause, "Build or pull it first.")
        pods = (stored.body for key, stored in self.built_in.items() if key.kind == "Pod")
        image_map.enforce(self.api, images, {each["image"] for pod in pods for each in pod["spec"]["containers"]})

    def check_guard(self) -> None:
        if not self.allow_privileged and (admitted := guard.admitted(self.api)):
            raise HookcheckError(f"the cluster's guard against {', '.join(admitted)} can no longer be proved")


class Clusters:
    """Starts the cluster when it is first needed, and holds on to it until `close`."""

    def __init__(self, source: ClusterSource, options: RunOptions) -> None:
        self._source = source
        self._options = options
        self._stack = ExitStack()
        self._started: tuple[Cluster, Api] | HookcheckError | None = None
        self._is_lent = False

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def lease(self) -> Iterator[Lease]:
        if self._is_lent:  # Waiting for the lock would never end.
            raise UsageError("another case of this run holds the cluster", "Use one case in each test.")
        cluster, api = self._cluster()
        waiting = partial(self._options.progress, "waiting for another case to finish with the cluster")
        with locked(cluster.directory / "case.lock", create=True, wait=waiting):
            built_in = sweep.baseline(api, cluster.directory / "baseline.json")
            self._is_lent = True
            try:
                with account.rights_kept_current(api), ExitStack() as stack:
                    if isinstance(cluster, VolumeStore):
                        stack.enter_context(volumes.provisioned(api, cluster))
                    yield Lease(api, ClusterAccess(api, cluster), built_in, self._options.allow_privileged)
            finally:
                api.rest()
                self._is_lent = False

    def _cluster(self) -> tuple[Cluster, Api]:
        """A start that failed is not tried again for every case."""
        if self._started is None:
            try:
                self._started = self._start()
            except HookcheckError as error:
                self._started = error
        if isinstance(self._started, HookcheckError):
            raise self._started
        return self._started

    def _start(self) -> tuple[Cluster, Api]:
        started = self._source.cluster(self._options.progress, keep=self._options.keep_cluster)
        cluster = self._stack.enter_context(started)
        for name in self._options.images:
            if not cluster.load_image(name):
                raise UsageError(f"your container engine has no image {name}", "Build or pull it first.")
        api = Api(cluster)
        gc.freeze()  # The client's classes would hold up each full collection for a tenth of a second.
        return cluster, api
