"""Judges what was written to the plain files that stand in for sysctls and for settings under /sys."""

from __future__ import annotations

import errno
import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home, rules

_REFUSALS = home.STATE / "refusals"
_VM, _NETFILTER, _HUGE = "/proc/sys/vm", "/proc/sys/net/netfilter", "/sys/kernel/mm/hugepages/hugepages"
# One value with several names.
_TWINS = (
    {f"{_VM}/nr_hugepages", f"{_VM}/nr_hugepages_mempolicy", f"{_HUGE}-2048kB/nr_hugepages"},
    {f"{_VM}/nr_overcommit_hugepages", f"{_HUGE}-2048kB/nr_overcommit_hugepages"},
    {f"{_NETFILTER}/nf_conntrack_max", "/proc/sys/net/nf_conntrack_max"},
    {f"{_NETFILTER}/nf_conntrack_buckets", "/sys/module/nf_conntrack/parameters/hashsize"},
)
# Setting one puts the other to 0.
_RIVALS = (
    {f"{_VM}/dirty_bytes", f"{_VM}/dirty_ratio"},
    {f"{_VM}/dirty_background_bytes", f"{_VM}/dirty_background_ratio"},
    {f"{_VM}/overcommit_kbytes", f"{_VM}/overcommit_ratio"},
)


def write(known: dict[str, Any], path: str, written: str) -> None:
    """Raises the kernel's error, and then leaves the old value."""
    setting = known[path]
    try:
        value = rules.accepted(setting["rule"], written, setting["value"], is_sysctl=path.startswith("/proc/"))
    except OSError:
        _store(known, path, setting["value"])
        raise
    for rival in _partners(_RIVALS, path) if value != setting["value"] else ():
        _store(known, rival, "0")
    for each in (path, *_partners(_TWINS, path)):
        _store(known, each, value)


def _partners(groups: tuple[set[str], ...], path: str) -> list[str]:
    return [each for group in groups if path in group for each in group - {path}]


def _store(known: dict[str, Any], path: str, value: str) -> None:
    if path not in known:
        return
    known[path].setdefault("default", known[path]["value"])
    known[path]["value"] = value
    with suppress(OSError):  # A service may see the settings as read-only.
        is_choice = known[path]["rule"] == "choice"
        Path(path).write_text(f"{rules.selected(value) if is_choice else value}\n", errors="replace")
        if path == f"{_VM}/nr_hugepages":
            _show_huge_pages(value)


def _show_huge_pages(count: str) -> None:
    """In /proc/meminfo, which is not emptied first, as anything may be reading it."""
    with (home.STATE / "meminfo").open("r+") as file:
        shown = re.sub(r"(?m)^(HugePages_(?:Total|Free):).*", rf"\1 {count:>7}", file.read())
        file.seek(0)
        file.write(shown)
        file.truncate()


def restore(known: dict[str, Any], directory: str) -> None:
    """Gives the settings below it the values that they started with."""
    for path in (each for each in known if each.startswith(f"{directory}/")):
        _store(known, path, known[path].get("default", known[path]["value"]))


def note_refusal(path: str, written: str, error: OSError, modified: float) -> None:
    moment = modified - time.time() + time.monotonic()
    refusal = {"path": path, "value": written.strip()[:200], "reason": error.strerror, "time": moment}
    if setting := home.read("settings").get(path):
        refusal["takes"] = rules.described(setting["rule"], setting["value"])
    with _REFUSALS.open("a") as notes:
        print(json.dumps(refusal), file=notes)


def settle(known: dict[str, Any]) -> None:
    """Takes in the writes that no program of ours has seen."""
    changed = []
    for path, setting in known.items():
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (three times as fast)
            written = file.read(4096).decode(errors="replace")
            if written != f"{setting['value']}\n" and setting["rule"] != "choice":
                changed.append((os.fstat(file.fileno()).st_mtime, path, written))
    for modified, path, written in sorted(changed):
        try:
            write(known, path, written or known[path]["value"])
        except OSError as error:
            note_refusal(path, written, error, modified)
    for file_ in Path("/sys/module").glob("*/parameters/*"):
        if str(file_) not in known and file_.is_file() and (file_.parents[1] / "initstate").exists():
            written = file_.read_text(errors="replace")
            note_refusal(str(file_), written, rules.refusal(errno.EACCES), file_.stat().st_mtime)
            file_.unlink()


def report_refusals(_: list[str]) -> int:
    """Prints those since the last call, as lines of JSON."""
    with home.editing("settings") as known:
        settle(known)
    if _REFUSALS.exists():
        print(_REFUSALS.read_text(), end="")
        _REFUSALS.unlink()
    return 0
