"""Paths on the node."""

import posixpath
import re

from hookcheck.model.holes import Hole, is_known, sole_hole

# They tell which distribution or hardware this is.
_FIXED = re.compile(
    r"/etc/((os|lsb|system|redhat|centos|fedora|rocky|almalinux|oracle|SuSE|alpine|arch|openEuler|kylin)-release"
    r"|debian_version|issue|apt|yum\.conf|yum\.repos\.d|dnf|zypp|sysconfig)/?"
    r"|/usr/lib/os-release|/proc/(cpuinfo|version|device-tree/.*)|/sys/(class/dmi|firmware)/.*|/\.dockerenv"
    r"|/run/systemd/system/?"
    r"|(/usr)?/s?bin/(apt|apt-get|dpkg|yum|dnf|tdnf|microdnf|rpm|rpm-ostree|zypper|apk|pacman|brew|systemctl)"
)


def is_fixed(path: str) -> bool:
    """Whether no program changes what is at `path` in passing."""
    return bool(_FIXED.fullmatch(path))


def is_kernel(path: str) -> bool:
    """Whether `path` shows the state of the running system, and is no stored file."""
    return path.startswith(("/dev/", "/proc/", "/sys/"))


def is_temporary(path: str) -> bool:
    return path.startswith(("/tmp/", "/var/tmp/")) or Hole.SCRATCH.within(path)


def absolute(path: str, cwd: str) -> str:
    """As far as it can be told: a path that starts with a hole or `~` is left alone."""
    if not path:
        return path
    # In a scratch directory, `$name.pem` is a file of its own.
    is_scratch_file = Hole.SCRATCH.within(cwd) and "/" not in path and sole_hole(path) is None
    relative = (path[0] not in "".join(Hole) or is_scratch_file) and not path.startswith(("/", "~"))
    joined = f"{cwd}/{path}" if relative and cwd else path
    return posixpath.normpath(joined) if is_known(joined) or "/.." not in joined else joined
