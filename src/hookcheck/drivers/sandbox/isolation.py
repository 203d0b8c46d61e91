"""Harmless probes that a node must pass before anything else runs in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.process import PACKAGED_PATH, last_lines
from hookcheck.drivers.sandbox.host import NAMESPACES, NEEDS_PRIVILEGES
from hookcheck.drivers.sandbox.ids import IdRange
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node


@dataclass(frozen=True, slots=True)
class Probe:
    breach: str
    holds: str  # A shell condition. It may only look.


def probes(ids: IdRange, host_path: Path) -> tuple[list[Probe], Mapping[str, str]]:
    """The probes, and the variables that they use."""
    variables = {kind: str(Path("/proc/self/ns", kind).readlink()) for kind in NAMESPACES}
    maps = " ".join([*ids.uid_map.split(), *ids.gid_map.split()])
    mapped = f'set -- $(cat /proc/self/uid_map /proc/self/gid_map); [ "$*" = "{maps}" ] && [ "$2" != 0 ]'
    return [
        *(
            Probe(f"it shares the {kind} namespace", f'own=$(readlink /proc/self/ns/{kind}) && [ "$own" != "${kind}" ]')
            for kind in NAMESPACES
        ),
        Probe("its root is not an unprivileged user outside", mapped),
        Probe("it sees this machine's files", '[ ! -e "$host_path" ]'),
        Probe("its init holds a way out", """[ -z "$(find /proc/1/fd/* -xtype d -o -lname 'mnt:*')" ]"""),
        Probe("its root file system is not an overlay", '[ "$(stat -fc %T /)" = overlayfs ]'),
        Probe("it has a block device", 'found=$(find /dev -type b) && [ -z "$found" ]'),
        Probe("it has a network", 'found=$(ip -o address show scope global && ip route) && [ -z "$found" ]'),
        Probe("/sys is writable", "grep -q '^[^ ]* /sys sysfs ro' /proc/self/mounts"),
        Probe("its host-wide sysctls are the kernel's", '[ "$(stat -fc %T /proc/sys/vm/swappiness)" != proc ]'),
        Probe("its settings under /sys are the kernel's", '[ "$(stat -fc %T /sys/kernel/mm 2>&1)" != sysfs ]'),
        Probe("it sees the kernel's modules", '! stat -fc %T /sys/module /proc/modules 2>&1 | grep -qxE "sysfs|proc"'),
        Probe("it has the kernel's sysrq-trigger", '[ "$(stat -fc %T /proc/sysrq-trigger 2>&1)" != proc ]'),
    ], {**variables, "host_path": str(host_path)}


def prove_isolation(node: Node, ids: IdRange, host_path: Path) -> None:
    """`host_path` exists on this machine and in no image."""
    checks, variables = probes(ids, host_path)
    script = "\n".join(f"{probe.holds} && echo {number}" for number, probe in enumerate(checks))
    result = node.run(["sh", "-c", script], env={**variables, "PATH": PACKAGED_PATH}, timeout=60)
    held = result.stdout.decode(errors="replace").split()
    if not held:
        raise RuntimeUnavailableError(f"Cannot enter the sandbox node:\n{last_lines(result.stderr)}", NEEDS_PRIVILEGES)
    if breaches := [probe.breach for number, probe in enumerate(checks) if str(number) not in held]:
        raise RuntimeUnavailableError(
            f"The sandbox node is not isolated, so nothing was run in it: {'; '.join(breaches)}.", NEEDS_PRIVILEGES
        )
