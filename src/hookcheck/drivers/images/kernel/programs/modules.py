"""The kernel's side of modules: which are loaded, and how that shows in /proc/modules and /sys/module."""

from __future__ import annotations

import errno
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home, rules, settings

LIST = home.STATE / "modules"
_SYS = Path("/sys/module")
_SIZE = 16384
_RULES = {"bool": "bool", "int": "int", "uint": "0..4294967295", "long": "any", "ulong": "long", "ushort": "0..65535"}
_BLANK = {"bool": "N", "text": ""}
# A module's file does not tell its defaults. The others start as 0, N or empty.
_DEFAULTS = {
    "bonding": {"max_bonds": "1"},
    "dummy": {"numdummies": "1"},
    "ip_vs": {"conn_tab_bits": "12"},
    "kvm_amd": {"nested": "1", "npt": "Y"},
    "kvm_intel": {"nested": "Y", "ept": "Y"},
    "loop": {"max_loop": "8"},
    "nbd": {"nbds_max": "16", "max_part": "16"},
    "nf_conntrack": {"hashsize": "262144", "expect_hashsize": "4096"},
    "nvme_core": {"io_timeout": "30", "admin_timeout": "60", "max_retries": "5", "multipath": "Y"},
    "sunrpc": {"tcp_slot_table_entries": "2", "tcp_max_slot_table_entries": "65536"},
}
# A real kernel has these keys only while it has the module, so their values go with it.
_SYSCTLS = {"br_netfilter": "bridge", "ip_vs": "ipv4/vs", "mpls_router": "mpls", "sctp": "sctp"}
# What the runtime and a Pod network use, and what Ubuntu builds in.
AT_BOOT = "overlay bridge veth nf_conntrack nf_nat nf_tables ip_tables ext4 configfs dm_mod fuse loop tun"


def name_of(word: str) -> str:
    return word.rpartition("/")[2].partition(".ko")[0].replace("-", "_")


def users(loaded: dict[str, Any], name: str) -> list[str]:
    return [other for other, module in loaded.items() if name in module["needs"]]


def insert(file: str, options: list[str], *, is_implied: bool) -> None:
    """Raises the kernel's error. A module `is_implied` if it comes only with another."""
    content = Path(file).read_bytes()
    _require_permission()
    if not content.startswith(b"\x7fELF"):
        raise rules.refusal(errno.ENOEXEC)
    name, text = name_of(file), content.decode("latin-1")
    needs = [name_of(each) for found in re.findall(r"\0depends=([^\0]+)", text) for each in found.split(",")]
    parameters = _parameters(name, dict(re.findall(r"\0parmtype=(\w+):([^\0]+)", text)))
    defaults = {key: parameter["value"] for key, parameter in parameters.items()}
    given = {
        key.replace("-", "_"): value if equals else "1" for key, equals, value in (o.partition("=") for o in options)
    }
    given = {key: value.strip('"') for key, value in given.items() if key in parameters}  # The others are ignored.
    for key, value in given.items():
        rules.accepted(parameters[key]["rule"], value, defaults[key], is_sysctl=False)
    with home.editing("modules") as loaded, home.editing("settings") as known:
        if name in loaded:
            raise rules.refusal(errno.EEXIST)
        if not loaded.keys() >= set(needs):
            raise OSError(errno.ENOENT, "Unknown symbol in module")
        (_SYS / name / "holders").mkdir(parents=True, exist_ok=True)
        (_SYS / name / "initstate").write_text("live\n")
        (_SYS / name / "coresize").write_text(f"{_SIZE}\n")
        for key, parameter in parameters.items():
            path = _SYS / name / "parameters" / key
            path.parent.mkdir(exist_ok=True)
            known[str(path)] = parameter
            settings.write(known, str(path), given.get(key, defaults[key]))
        loaded[name] = {"needs": needs, "defaults": defaults, "is_implied": is_implied}
        for need in needs:
            (_SYS / need / "holders" / name).symlink_to(f"../../{name}")
        _publish(loaded, [name, *needs])


def remove(name: str) -> list[str]:
    """Returns the modules that it needed and that nothing needs any more."""
    import shutil  # It is slow to import, and a boot needs none.

    _require_permission()
    with home.editing("modules") as loaded, home.editing("settings") as known:
        if name not in loaded:
            raise rules.refusal(errno.ENOENT)
        if users(loaded, name):
            raise rules.refusal(errno.EAGAIN)
        module = loaded.pop(name)
        for key in module["defaults"]:
            del known[f"{_SYS}/{name}/parameters/{key}"]
        shutil.rmtree(_SYS / name)
        if name in _SYSCTLS:
            settings.restore(known, f"/proc/sys/net/{_SYSCTLS[name]}")
        for need in module["needs"]:
            (_SYS / need / "holders" / name).unlink()
        _publish(loaded, module["needs"])
        return [need for need in module["needs"] if not users(loaded, need) and need not in AT_BOOT.split()]


def _parameters(name: str, types: dict[str, str]) -> dict[str, dict[str, str]]:
    defaults = _DEFAULTS.get(name, {})
    found = {key: _RULES.get(kind, "text") for key, kind in {**dict.fromkeys(defaults, "uint"), **types}.items()}
    return {key: {"rule": rule, "value": defaults.get(key, _BLANK.get(rule, "0"))} for key, rule in found.items()}


def _require_permission() -> None:
    is_disabled = False
    with suppress(OSError):
        is_disabled = Path("/proc/sys/kernel/modules_disabled").read_text().strip() == "1"
    if os.geteuid() or is_disabled:
        raise rules.refusal(errno.EPERM)


def _publish(loaded: dict[str, Any], changed: list[str]) -> None:
    for name in changed:
        (_SYS / name / "refcnt").write_text(f"{len(users(loaded, name))}\n")
    lines = []
    for name in reversed(list(loaded)):
        holders = users(loaded, name)
        used_by = "".join(f"{each}," for each in holders) or "-"
        lines.append(f"{name} {_SIZE} {len(holders)} {used_by} Live 0x{0:016x}\n")
    LIST.write_text("".join(lines))
