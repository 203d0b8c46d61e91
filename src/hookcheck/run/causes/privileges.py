"""The hook wanted what only a machine of its own has: the whole kernel, or block devices."""

import re

from hookcheck.run.causes.commands import replacing
from hookcheck.run.causes.failure import Failure

REAL_MACHINE = "use a test machine with --hookcheck-driver=ssh --hookcheck-ssh=HOST"
# Programs that need a capability in the first user namespace. Any other's refusal may be the hook's own doing.
_PRIVILEGED = "chattr|chrt|date|dmesg|dmsetup|hwclock|ionice|kexec|mknod|mount|prlimit|renice"
_REFUSED = re.compile(
    rf"(?im)\b({_PRIVILEGED}|ulimit): .*(?:operation not permitted|cannot access the hardware clock)"
    r"|\b(mount): .*permission denied"
)
_DEVICE = re.compile(r"/dev/(?:(?:sd|vd|xvd)[a-z]+\d*|nvme\d\w*|md\d+|loop[\w-]*|mapper/control)\b")
_ABSENT = re.compile(r"(?i)no such (?:file|device)|does not exist|not found|not a block device|could not stat")
_NO_LOOP = re.compile(r"cannot find an unused loop device|failed to set ?up loop device")
_PROGRAM = re.compile(r"(?m)^([a-z][\w.-]+): ")
_WHOLE_RANGE = "4294967295"


def explain_refusal(failure: Failure) -> str:
    found = _REFUSED.search(failure.last_words)
    if not found or not _is_in_user_namespace(failure):
        return ""
    program = found[1] or found[2]
    cause = f"The sandbox is the cause: the kernel refuses this `{program}` to a user namespace."
    if program == "ulimit":  # A part of the shell, which no file replaces.
        return f"{cause} Raise that limit for pytest, or {REAL_MACHINE}."
    return f"{cause} To try it, {REAL_MACHINE}. To pass over it, {failure.paste(replacing(program))}"


def explain_devices(failure: Failure) -> str:
    said = failure.last_words
    wants_disk = any(_DEVICE.search(line) and _ABSENT.search(line) for line in said.splitlines())
    if not (wants_disk or _NO_LOOP.search(said)) or not _is_in_user_namespace(failure):
        return ""
    cause = (
        "The sandbox is the cause: a node has no block devices. "
        f"Give the hook the file /dev/hookcheck-disk as its disk, or {REAL_MACHINE}."
    )
    program = _PROGRAM.search(said)
    if program and failure.ask("sh", "-c", 'command -v "$1"', "sh", program[1]).startswith(("/usr/sbin/", "/sbin/")):
        return f"{cause} To pass over it, {failure.paste(replacing(program[1]))}"
    return cause


def _is_in_user_namespace(failure: Failure) -> bool:
    mapping = failure.ask("cat", "/proc/self/uid_map")
    return bool(mapping) and _WHOLE_RANGE not in mapping
