"""Prints, as JSON, how a node's units are doing and what validators say of its files. It changes nothing.

Reads the arguments of `examine` from standard input. Times are seconds on the node's monotonic clock.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

STEADY_SECONDS = 3  # A service that has run this long has started well.
RECOVERY_SECONDS = 8  # A restart that is due within this time is waited for.
STARTING_SECONDS = 10
MOST_SECONDS = 30
LOOP_RESTARTS = 3
COMMAND_SECONDS = 30
JOURNAL_LINES = 15
PROPERTIES = (
    "Id,LoadState,ActiveState,SubState,Result,Type,User,NRestarts,RestartUSec,MainPID,ControlGroup,FragmentPath,"
    "Triggers,ExecMainCode,ExecMainStatus,StateChangeTimestampMonotonic"
)
UNIT_DIRECTORIES = ("/usr/lib/systemd/system", "/run/systemd/system", "/etc/systemd/system")
ENABLED_BY_PACKAGES = Path("/var/lib/systemd/deb-systemd-helper-enabled")
SPANS = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}
BIND = 'until [ "$1" = -- ]; do mount -n --bind "$1" "$2" || exit; shift 2; done; shift; exec "$@"'

if TYPE_CHECKING:
    Unit = dict[str, Any]  # Its properties, and what this program adds in lower case.


def run(argv: list[str]) -> tuple[int | None, str]:
    """The status is None if it did not end."""
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "LC_ALL": "C.UTF-8"},
            timeout=COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None, ""
    except OSError as error:
        return None, str(error)
    return done.returncode, done.stdout.decode(errors="replace")


def read(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def validate(argv: list[str], earlier: dict[str, str]) -> dict[str, Any] | None:
    """None if the program is not installed. `earlier` holds what the files that it reads held before apply."""
    if not shutil.which(argv[0]):
        return None
    code, output = run(argv)
    earlier_code, earlier_output = run_with(earlier, argv) if earlier and (code or output) else (0, "")
    return {"code": code, "output": output, "earlier_code": earlier_code, "earlier_output": earlier_output}


def run_with(texts: dict[str, str], argv: list[str]) -> tuple[int | None, str]:
    """Only this command sees the files with these texts."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hookcheck-") as directory:
        pairs = []
        for index, (path, text) in enumerate(texts.items()):
            if Path(path).is_file():
                copy = Path(directory, str(index))
                copy.write_bytes(text.encode())
                shutil.copymode(path, copy)
                pairs += [str(copy), path]
        return run(["unshare", "--mount", "sh", "-c", BIND, "sh", *pairs, "--", *argv])


def systemctl(*arguments: str) -> str:
    argv = ["systemctl", "--no-legend", "--plain", "--full", *arguments]
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, errors="replace").stdout


def show(names: set[str]) -> dict[str, Unit]:
    """By the names that were asked for, which may be aliases."""
    blocks = systemctl("show", "-p", PROPERTIES, "--", *sorted(names)).split("\n\n") if names else []
    shown = [dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks]
    return {name: shown[index] for index, name in enumerate(sorted(names))}


def started_since(moment: float) -> set[str]:
    """systemd makes a link for each unit when it starts."""
    names = set()
    for link in Path("/run/systemd/units").glob("invocation:*.service"):
        with suppress(OSError):
            if link.lstat().st_ctime - time.time() + time.monotonic() >= moment:
                names.add(link.name.partition(":")[2])
    return names


def troubled() -> set[str]:
    return {line.split()[0] for line in systemctl("list-units", "--state=failed,auto-restart").splitlines() if line}


def seconds_of(span: str) -> float:
    parts = re.findall(r"([\d.]+)([a-z]+)", span)
    return sum(float(number) * SPANS.get(unit, 86400) for number, unit in parts)


def starved(unit: Unit) -> float:
    """How long its processes have waited for a processor, which must not count as having run."""
    cgroup = f"/sys/fs/cgroup{unit.get('ControlGroup')}"
    pressure = re.search(r"total=(\d+)", read(f"{cgroup}/cpu.pressure"))
    if pressure:
        return int(pressure[1]) / 1e6
    processes = {unit.get("MainPID"), *read(f"{cgroup}/cgroup.procs").split()}
    return sum(int(delay) for pid in processes for delay in read(f"/proc/{pid}/schedstat").split()[1:2]) / 1e9


def only_sleeps(unit: Unit) -> bool:
    """As a stand-in does. It cannot end by itself."""
    program, *arguments = read(f"/proc/{unit.get('MainPID')}/cmdline").split("\0")
    return arguments == ["infinity", ""] and (Path(program).name == "sleep" or "/hookcheck/" in program)


def is_settled(unit: Unit, began: float, since: float) -> bool:
    changed = int(unit["StateChangeTimestampMonotonic"]) / 1e6
    age = time.monotonic() - changed
    if unit["loops"]:
        return True
    if unit["SubState"].startswith("auto-restart"):
        return changed + seconds_of(unit["RestartUSec"]) > began + RECOVERY_SECONDS
    if unit["ActiveState"] in ("activating", "deactivating", "reloading"):
        return age - starved(unit) >= STARTING_SECONDS
    if unit["SubState"] == "running" and unit["Id"].endswith(".service"):
        return changed < since or only_sleeps(unit) or age - starved(unit) >= STEADY_SECONDS
    return True


def watch(names: set[str], since: float) -> dict[str, Unit]:
    """Until each has run for a while, has failed for good, or is seen to loop."""
    began = time.monotonic()
    first_restarts: dict[str, int] = {}
    while True:
        units = show(names)
        for name, unit in units.items():
            restarts = int(unit.get("NRestarts") or 0)
            unit["loops"] = restarts - first_restarts.setdefault(name, restarts) >= LOOP_RESTARTS
        if time.monotonic() - began > MOST_SECONDS or all(is_settled(unit, began, since) for unit in units.values()):
            return units
        time.sleep(0.25)


def journal(name: str, since: float) -> dict[str, Any]:
    """Its last lines, and the time of the first."""
    entries = []
    for line in run(["journalctl", "-b", "-u", name, "-n", "500", "-o", "json", "--all"])[1].splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            message, moment = entry["MESSAGE"], int(entry["__MONOTONIC_TIMESTAMP"]) / 1e6
            if moment >= since:
                entries.append((moment, message if isinstance(message, str) else bytes(message).decode("latin-1")))
    return {"journal": [text for _, text in entries[-JOURNAL_LINES:]], "began": entries[0][0] if entries else 0}


def text_on_disk(name: str, unit: Unit) -> str:
    drop_ins = [path for directory in UNIT_DIRECTORIES for path in sorted(Path(directory, f"{name}.d").glob("*.conf"))]
    return "\n".join(map(read, [unit.get("FragmentPath", ""), *drop_ins]))


def is_enabled(name: str) -> bool:
    """A package that was removed but not purged leaves its links, which do no harm."""
    top = Path(UNIT_DIRECTORIES[-1])
    links = [directory / name for kind in ("wants", "requires") for directory in top.glob(f"*.{kind}")]
    return any(
        link.is_symlink() and (link.exists() or not (ENABLED_BY_PACKAGES / link.relative_to(top)).exists())
        for link in links
    )


def load(names: set[str], earlier: dict[str, str]) -> dict[str, Any]:
    """What systemd would make of these units' files, and of those that they trigger, if it read them now."""
    units = show(names)
    units.update(show({name for unit in units.values() for name in unit.get("Triggers", "").split()} - names))
    for name, unit in units.items():
        text = text_on_disk(name, unit)
        conditions = re.findall(r"(?m)^Condition\w+=\S.*", text)
        unit["starts"] = re.findall(r"(?m)^\s*ExecStart\w*\s*=.*", text)
        unit["enabled"] = is_enabled(name)
        unit["has_file"] = Path(unit.get("FragmentPath", "")).is_file()
        unit["unmet"] = (
            bool(conditions) and "Conditions failed" in run(["systemd-analyze", "condition", *conditions])[1]
        )
    verdict = validate(["systemd-analyze", "verify", "--man=no", "--", *units], earlier) if units else None
    return {"units": units, "verify": verdict}


def examine(
    since: float | None, named: list[str], to_load: list[str], earlier: dict[str, str], commands: list[dict[str, Any]]
) -> dict[str, Any]:
    """Watches the `named` units, and the services that have started `since`."""
    validated = [validate(**command) for command in commands]
    loaded = load(set(to_load), earlier)
    started = set() if since is None else started_since(since)
    units = watch({*named, *started, *loaded["units"], *troubled()}, since or 0)
    if units:  # One unit can bring down another.
        units.update(watch(troubled() - set(units), since or 0))
    ailing = [unit for unit in units.values() if unit["ActiveState"] not in ("active", "inactive") or unit["loops"]]
    if ailing:
        run(["journalctl", "--sync"])
    for unit in ailing:
        unit.update(journal(unit["Id"], since or 0))
    for name, unit in (*units.items(), *loaded["units"].items()):
        unit["stand_in"] = "Description=Stand-in for" in read(f"{UNIT_DIRECTORIES[0]}/{name}")
    is_container = Path("/run/systemd/container").exists()
    return {"units": units, "loaded": loaded, "validated": validated, "is_container": is_container}


def unsound() -> list[str]:
    """Without waiting. A unit that loops may be running at this moment."""
    recent = show(started_since(time.monotonic() - STEADY_SECONDS))
    return sorted({*troubled(), *(name for name, unit in recent.items() if int(unit.get("NRestarts") or 0))})


if __name__ == "__main__":
    request = json.load(sys.stdin)
    json.dump(examine(**request) if request else {"unsound": unsound()}, sys.stdout)
