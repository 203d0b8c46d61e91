"""How much of its node a container can touch."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from hookcheck.kubernetes.objects import Object, dig, entries, pod_trail
from hookcheck.model.effect import Change, Resource
from hookcheck.model.holes import is_known

_SYSTEMD_SOCKETS = ("/run/systemd/private", "/run/dbus/system_bus_socket")
_KERNEL = ("/dev/", "/proc/sys/", "/proc/sysrq-trigger", "/sys/")  # A privileged container has the node's.


class Mount(NamedTuple):
    inside: str  # Both without a trailing slash, so the root is empty.
    outside: str | None  # None: a volume that is not on the node.
    writable: bool = True


@dataclass(frozen=True, slots=True)
class Reach:
    mounts: tuple[Mount, ...] = ()
    privileged: bool = False
    capabilities: frozenset[str] = frozenset()
    processes: bool = False
    network: bool = False

    @classmethod
    def of(cls, pod: Object, container: Object) -> Self:
        added = dig(container, "securityContext", "capabilities", "add")
        on_windows = (dig(each, "securityContext", "windowsOptions", "hostProcess") for each in (pod, container))
        reach = cls(
            tuple(_mounts(pod, container)),
            _may_hold(dig(container, "securityContext", "privileged")) or any(map(_may_hold, on_windows)),
            frozenset(str(name).upper().removeprefix("CAP_") for name in (added if isinstance(added, list) else ())),
            _may_hold(pod.get("hostPID")),
            _may_hold(pod.get("hostNetwork")),
        )
        if reach.processes and reach.can("SYS_PTRACE"):
            return replace(reach, mounts=(*reach.mounts, Mount("/proc/1/root", "")))
        return reach

    @property
    def is_confined(self) -> bool:
        writes = any(mount.outside is not None and mount.writable for mount in self.mounts)
        return not (writes or self.privileged or self.processes or self._configures_network or self._has_systemd)

    def can(self, capability: str) -> bool:
        return self.privileged or not self.capabilities.isdisjoint((capability, "ALL"))

    def on_node(self, path: str, *, writing: bool = False) -> str | None:
        """The node's name for a path in the container, if it has one."""
        holders = [mount for mount in self.mounts if not mount.inside or f"{path}/".startswith(f"{mount.inside}/")]
        if not holders:
            return path if self.privileged and path.startswith(_KERNEL) else None
        mount = max(holders, key=lambda each: len(each.inside))
        if mount.outside is None or (writing and not mount.writable):
            return None
        return mount.outside + path.removeprefix(mount.inside) or "/"

    def outside(self, change: Change) -> Change | None:
        """`change` as the node or the cluster sees it. None if it ends with the container."""
        if change.resource is Resource.FILE:
            path = self.on_node(change.name, writing=True)
            return None if path is None else replace(change, name=path)
        has_root = self.on_node("/etc/passwd", writing=True) == "/etc/passwd"
        escapes = {
            Resource.UNIT: self._has_systemd,
            Resource.MACHINE: self._has_systemd or (self.processes and self.can("SYS_BOOT")),
            Resource.PROCESS: self.processes,
            Resource.NETWORK: self._configures_network,
            Resource.FIREWALL: self._configures_network,
            Resource.DISK: self.privileged,
            Resource.ACCOUNT: has_root,
            Resource.PACKAGE: has_root,
            Resource.CODE: not self.is_confined,
        }
        return change if escapes.get(change.resource, True) else None

    @property
    def _configures_network(self) -> bool:
        return self.network and self.can("NET_ADMIN")

    @property
    def _has_systemd(self) -> bool:
        places = (prefix + socket for socket in _SYSTEMD_SOCKETS for prefix in ("", "/var"))
        return any((self.on_node(place) or "").removeprefix("/var") in _SYSTEMD_SOCKETS for place in places)


WHOLE_NODE = Reach((Mount("", ""),), privileged=True, processes=True, network=True)


def reaches_node(document: Object) -> bool:
    """Whether a container of the object's Pods can change its node."""
    pod = dig(document, *trail) if (trail := pod_trail(document)) else None
    containers = (*entries(pod, "initContainers"), *entries(pod, "containers"))
    return isinstance(pod, Mapping) and any(not Reach.of(pod, each).is_confined for each in containers)


def _may_hold(flag: object) -> bool:
    return flag is True or (isinstance(flag, str) and (flag.lower() == "true" or not is_known(flag)))


def _mounts(pod: Object, container: Object) -> Iterator[Mount]:
    sources = {str(volume.get("name")): dig(volume, "hostPath", "path") for volume in entries(pod, "volumes")}
    for mount in entries(container, "volumeMounts"):
        if not isinstance(inside := mount.get("mountPath"), str):
            continue
        source = sources.get(str(mount.get("name")))
        outside = _trimmed(f"{source}/{mount.get('subPath') or ''}") if isinstance(source, str) else None
        yield Mount(_trimmed(inside), outside, mount.get("readOnly") is not True)


def _trimmed(path: str) -> str:
    return posixpath.normpath(path).rstrip("/")
