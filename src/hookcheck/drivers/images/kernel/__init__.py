"""Two layers: the files of a kernel's modules, and the programs that act on the stand-in kernel."""

import json
import platform
from pathlib import Path

from hookcheck.drivers.images.steps import build_step
from hookcheck.model.node import Node
from hookcheck.model.stand_in import KERNEL_SETTINGS, StandIn

_HOME = Path(__file__).parent
_UNPACK = """
import json, pathlib, sys
for name, text in json.load(sys.stdin).items():
    path = pathlib.Path("/usr/libexec/hookcheck/kernel", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
"""
STAND_INS = (
    StandIn(
        "kernel modules, which are listed as loaded but do not reach the kernel",
        subjects=("kernel module:*",),
        words=r"\b(?:modprobe|insmod|rmmod|lsmod|modinfo|depmod)(?![\w.])|/proc/modules|/sys/module/|/boot/config-",
    ),
    StandIn(
        "host-wide sysctls, which keep their values but do not reach the kernel",
        subjects=(
            *(f"sysctl:{group}.*" for group in ("vm", "fs", "dev", "net.bridge", "net.ipv4.vs", "net.*.neigh.default")),
            *("sysctl:kernel.[!h]*", "sysctl:kernel.h[!o]*", "sysctl:net.*nf_conntrack_[mb]*", "sysctl:net.core.[!s]*"),
            *("sysctl:net.sctp.*", "sysctl:net.mpls.*", "sysctl:net.ipv4.tcp_congestion_control"),
        ),
        words=r"\b(?:fs|kernel|vm|net[./]core)[./]\w+_|/proc/sys/(?:vm|fs)/|\bnet[./]bridge[./]",
    ),
    StandIn(
        "the settings under /sys, which keep their values but do not reach the kernel",
        subjects=("setting:*",),
        mark=KERNEL_SETTINGS,
        words=r"/sys/(?:kernel/mm|block|devices/system/(?:cpu|node))\b",
    ),
)


def modules_recipe() -> list[str]:
    """The files are named after this machine's kernel, as `uname -r` cannot be changed."""
    return [platform.release(), *map(_read, ("module_files.py", "modules.tsv", "ubuntu_modules.tsv", "config.txt"))]


def install_modules(node: Node) -> None:
    tables = {"modules": _read("modules.tsv") + _read("ubuntu_modules.tsv"), "config": _read("config.txt")}
    argv = ["python3", "-ISB", "-c", _read("module_files.py")]
    build_step(node, "add the kernel's modules", argv, json.dumps(tables).encode())


def programs_recipe() -> list[object]:
    return [_programs(), _read("install.sh"), Path("/proc/modules").exists()]


def install_programs(node: Node) -> None:
    build_step(node, "add the kernel's programs", ["python3", "-ISBc", _UNPACK], json.dumps(_programs()).encode())
    build_step(node, "set up the kernel's programs", ["sh", "-euc", _read("install.sh")])


def _programs() -> dict[str, str]:
    return {f"programs/{path.name}": path.read_text(encoding="utf-8") for path in sorted(_HOME.glob("programs/*.py"))}


def _read(name: str) -> str:
    return (_HOME / name).read_text(encoding="utf-8")
