"""The settings of the stand-in kernel, and the record of them that its programs in the node work from."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from . import linux

STATE = "/run/hookcheck/kernel"
_DEFAULT_COMMAND_LINE = "root=/dev/hookcheck-root ro\n"


class Setting(NamedTuple):
    rule: str
    value: str


def stock() -> dict[str, Setting]:
    """By path. To be read before entering the node's namespaces."""
    cpus = [path.name[3:] for path in Path("/sys/devices/system/cpu").glob("cpu[0-9]*")]
    found, directory = {}, ""
    for line in Path(__file__).with_name("settings.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("/"):
            directory = line
        elif line and not line.startswith("#"):
            name, rule, value = line.split(maxsplit=2)
            path = f"{directory}/{name}"
            setting = Setting(rule, value.replace(" ", "\t") if rule in ("int", "long") else value)
            found.update({path.format(cpu=cpu): setting for cpu in cpus} if "{" in path else {path: setting})
    found.pop("/sys/devices/system/cpu/cpu0/online", None)  # The boot processor cannot be taken offline.
    return found


def write(file: Path, setting: Setting) -> None:
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o444 if setting.rule == "fixed" else 0o644)
    os.write(descriptor, f"{setting.value}\n".encode())
    os.close(descriptor)


def seal(file_system: str) -> None:
    """With no inode to spare, a misspelt name fails as it does on a real node."""
    usage = os.statvfs(file_system)
    linux.mount("tmpfs", file_system, linux.REMOUNT, f"nr_inodes={usage.f_files - usage.f_ffree}")


def record(root: str, settings: dict[str, Setting]) -> None:
    """Also hides this machine's modules, command line and huge pages."""
    state = Path(root + STATE)
    state.mkdir(parents=True, exist_ok=True)
    (state / "settings.json").write_text(json.dumps({path: each._asdict() for path, each in settings.items()}))
    memory = re.sub(r"(?m)^(HugePages_\w+:).*", r"\1 0", Path(root, "proc/meminfo").read_text())
    for name, content in (("modules", ""), ("cmdline", _DEFAULT_COMMAND_LINE), ("meminfo", memory)):
        (state / name).write_text(content)
        if Path(root, "proc", name).exists():
            linux.bind(str(state / name), f"{root}/proc/{name}")
