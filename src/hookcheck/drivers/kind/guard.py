"""Harmless probes of whether root on a kind node can act on the machine that runs it.

They ask what the node's init may do, not what one command may. A hook can have systemd, containerd or the kubelet act
for it, so taking privileges from the hook's own process guards nothing.
"""

from collections.abc import Callable, Sequence

from hookcheck.drivers.process import last_lines
from hookcheck.drivers.sandbox.isolation import Probe
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Completed

Enter = Callable[[Sequence[str]], Completed]  # Runs a command as the node's root.

_END = "end"
_REMEDY = "Leave out --hookcheck-driver=kind."
# A capability reaches the machine only from the first user namespace, whose map is the whole range.
_FUNCTIONS = """
mapped() { set -- $(cat /proc/1/uid_map) && [ "$1" = 0 ] && [ "$2" != 0 ]; }
lacks() {
    mapped && return
    held=$(sed -n 's/^CapBnd:[[:space:]]*//p' /proc/1/status) && [ -n "$held" ] && [ $((0x$held >> $1 & 1)) = 0 ]
}
shut() { [ ! -w "$1" ] || { kind=$(stat -fc %T "$1") && [ "$kind" != proc ]; }; }
shut_afresh() {
    unshare --mount-proc sh -c 'for key in sys/vm/swappiness sys/kernel/core_pattern sysrq-trigger; do
        [ ! -w "/proc/$key" ] || exit; done'
}
"""
_PROBES = (
    Probe("it has this machine's block devices", 'found=$(find /dev -type b) && [ -z "$found" ]'),
    Probe("it can make device files (CAP_MKNOD)", "lacks 27"),
    Probe("it can mount this machine's disks, or a fresh /proc (CAP_SYS_ADMIN)", "lacks 21"),
    Probe("it can write host-wide sysctls", "shut /proc/sys/vm/swappiness && shut /proc/sys/kernel/core_pattern"),
    Probe("it can write /proc/sysrq-trigger", "shut /proc/sysrq-trigger"),
    Probe("it can write the kernel's settings in a fresh /proc, as a Pod gets", "shut_afresh"),
    Probe("it can load kernel modules (CAP_SYS_MODULE)", "lacks 16"),
    Probe("it can reach the hardware (CAP_SYS_RAWIO)", "lacks 17"),
    Probe("it can load another kernel (CAP_SYS_BOOT)", "lacks 22"),
    Probe("it can set the clock (CAP_SYS_TIME)", "lacks 25"),
)


def prove_guard(enter: Enter) -> None:
    if found := breaches(enter):
        reasons = "".join(f"\n  {breach}" for breach in found)
        raise RuntimeUnavailableError(f"The kind node is not guarded, so no hook was run on it:{reasons}", _REMEDY)


def breaches(enter: Enter) -> list[str]:
    """Each way to this machine that the probes could not prove shut."""
    lines = [f"{probe.holds} && echo {number}" for number, probe in enumerate(_PROBES)]
    done = enter(["sh", "-c", "\n".join([_FUNCTIONS, *lines, f"echo {_END}"])])
    held = done.stdout.decode(errors="replace").split()
    if _END not in held:
        raise RuntimeUnavailableError(
            f"Cannot probe the kind node, so no hook was run on it:\n{last_lines(done.stderr)}",
            _REMEDY,
        )
    return [probe.breach for number, probe in enumerate(_PROBES) if str(number) not in held]
