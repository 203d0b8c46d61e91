"""Tells a failure that comes from what a test node lacks from one that a real node would have too."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any

# Real nodes have these, and a test node at most stand-ins that answer questions.
_PROGRAMS = "containerd|ctr|crictl|nerdctl|runc|docker|dockerd|kubelet|kubeadm|kubectl"
_OF_PACKAGES = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")
_NO_PROGRAM = re.compile(r"(?:Failed to (?:locate executable|execute)|spawning|Command) (\S+?):? .*No such file")
_OF_KUBERNETES = re.compile(
    rf"\b(?:{_PROGRAMS}): (?:command )?not found"
    r"|(?:(?:containerd|docker)\.sock|/(?:admin|kubelet)\.conf)\b.*No such file"
    rf"|\b(?:{_PROGRAMS}): the test node has only a stand-in"
    r"|Unit docker\.socket not found"
)
_REFUSED_MOUNT = r"mount: (?:.*(?:permission denied|loop device)|/sys/\S+ mount point not mounted)"
_OF_KERNEL = re.compile(
    r"(?:/sys/|/proc/|/dev/)\S+ .*(?:Read-only file system|Permission denied|No such file|does not exist|nonexistent)"
    r"|Cannot find device|[Nn]o such device|Protocol not supported|Operation not supported"
    r"|Failed at step \w+ .*(?:Operation not permitted|Function not implemented)"
    r"|Failed at step (?:NICE|OOM_ADJUST|IOPRIO|SETSCHEDULER|CPUAFFINITY|LIMITS|CGROUP|APPARMOR)"
    r"|(?:adjtime|settime|rlimit|sched_set|mlock|bpf|capset|netlink).*Operation not permitted"
    rf"|{_REFUSED_MOUNT}|mount: .*(?:unknown filesystem type|can't find (?:UUID|LABEL))"
)
_OF_NETWORK = re.compile(
    r"(?i)network is unreachable|temporary failure (?:in name resolution|resolving)|could not resolve host"
)


def _is_real_program(path: str, unit: Mapping[str, Any], written: Sequence[str]) -> bool:
    """Whether a real node has this program, though the test node does not."""
    directory, name = posixpath.split(path)
    if any(each.endswith(f"bin/{name}") for each in written):  # apply installed it, in another place.
        return False
    if re.fullmatch(_PROGRAMS, name):
        return directory in ("", "/usr/local/bin", *_OF_PACKAGES)
    is_of_case = unit["stand_in"] and not re.fullmatch(rf"(?:{_PROGRAMS})\.service", unit["Id"])
    return is_of_case and directory in _OF_PACKAGES


def refuses_mounts(said: str) -> bool:
    """Whether each mount that failed is one that a container may not make."""
    complaints = re.findall(r"(?<!\S)mount: .*", said)
    return bool(complaints) and all(re.match(_REFUSED_MOUNT, each) for each in complaints)


def lack(said: str, unit: Mapping[str, Any], written: Sequence[str]) -> str:
    """What a container lacks that explains these messages about a unit. Empty if nothing does."""
    if missing := _NO_PROGRAM.findall(said):
        return f"the real {posixpath.basename(missing[-1])}" if _is_real_program(missing[-1], unit, written) else ""
    if _OF_KUBERNETES.search(said):
        return "a real container runtime and kubelet"
    if _OF_NETWORK.search(said):
        return "a network"
    is_root_refused = unit.get("User", "") in ("", "root") and "Operation not permitted" in said
    return "a kernel and devices of its own" if is_root_refused or _OF_KERNEL.search(said) else ""
