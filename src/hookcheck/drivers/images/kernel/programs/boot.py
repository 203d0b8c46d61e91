"""What the kernel does before systemd starts: it takes its command line, and gets the modules of a Kubernetes node."""

from __future__ import annotations

import fnmatch
import re
from contextlib import suppress
from pathlib import Path

from . import choices, home, kmod, modules, settings

_MENU_ENTRY = re.compile(r"(?m)^\s*linux\s+(\S+)[ \t]*(.*)")
_CPU = "/sys/devices/system/cpu"
_PARAMETERS = {
    "transparent_hugepage": "/sys/kernel/mm/transparent_hugepage/enabled",
    "cpufreq.default_governor": f"{_CPU}/cpufreq/*/scaling_governor",
    "numa_balancing": "/proc/sys/kernel/numa_balancing",
    "nmi_watchdog": "/proc/sys/kernel/nmi_watchdog",
    "panic": "/proc/sys/kernel/panic",
}


def main(_: list[str]) -> int:
    known = home.read("settings")
    choices.serve_in_background({path: each["value"] for path, each in known.items() if each["rule"] == "choice"})
    if (home.STATE / "booted").exists():
        return 0
    (home.STATE / "booted").touch()
    with suppress(OSError):
        if entry := _MENU_ENTRY.search(Path("/boot/grub/grub.cfg").read_text(errors="replace")):
            _take_command_line([f"BOOT_IMAGE={entry[1]}", *entry[2].split()])
    if (home.REAL / "modprobe").exists():
        names = modules.AT_BOOT.split()
        kmod.carry_out(["--all", "--use-blacklist"], names, names)
    return 0


def _take_command_line(words: list[str]) -> None:
    Path("/proc/cmdline").write_text(" ".join(words) + "\n")
    with home.editing("settings") as known:
        for pattern, value in _settings(words):
            for path in fnmatch.filter(known, pattern):
                with suppress(OSError):
                    settings.write(known, path, value)


def _settings(words: list[str]) -> list[tuple[str, str]]:
    """Each as a glob of paths and a value. modprobe reads the parameters of modules by itself."""
    pairs = [word.partition("=")[::2] for word in words]
    size = dict(pairs).get("default_hugepagesz", "2M")
    found = []
    for key, value in pairs:
        if key == "hugepagesz":
            size = value
        elif key == "hugepages":
            kilobytes = 1048576 if size.upper().startswith(("1G", "1024M")) else 2048
            found.append((f"/sys/kernel/mm/hugepages/hugepages-{kilobytes}kB/nr_hugepages", value))
        elif key == "nosmt" or (key == "mitigations" and "nosmt" in value):
            found.append((f"{_CPU}/smt/control", "off"))
        elif key in _PARAMETERS:
            found.append((_PARAMETERS[key], {"enable": "1", "disable": "0"}.get(value, value)))
        elif key.startswith("sysctl."):
            found.append((f"/proc/sys/{key.partition('.')[2].replace('.', '/')}", value))
        elif "." in key:
            found.append((f"/sys/module/{key.replace('.', '/parameters/')}", value))
    return found
