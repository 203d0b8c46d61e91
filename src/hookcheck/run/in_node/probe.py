"""Prints a node's state as JSON: `{kind: {name: {"facts": {...}}}}`.

Reads `{"paths": [...], "trees": [...], "ignored": REGEX}` from standard input. A path that does not exist is null.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_TEXT = 256 * 1024
SETTLE_SECONDS = 10
DPKG = Path("/var/lib/dpkg")
FILE_TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}


def describe_file(path: Path, first_uid: int = 0, first_gid: int = 0) -> dict[str, Any] | None:
    try:
        status = path.lstat()
        facts = {
            "type": FILE_TYPES.get(stat.S_IFMT(status.st_mode), "special file"),
            "mode": f"{stat.S_IMODE(status.st_mode):04o}",
            "owner": f"{status.st_uid - first_uid}:{status.st_gid - first_gid}",
        }
        if facts["type"] == "link":
            facts["target"] = str(path.readlink())
        if facts["type"] != "file":
            return {"facts": facts}
        facts["content"] = f"{status.st_size} bytes, sha256 {digest(path, 'sha256')[:16]}"
        return {"facts": facts, "text": text_of(path) if status.st_size <= MAX_TEXT else None}
    except (FileNotFoundError, NotADirectoryError):
        return None


def digest(path: Path, algorithm: str) -> str:
    hasher = hashlib.new(algorithm)
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def text_of(path: Path) -> str | None:
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text


def lines_of(path: Path) -> list[str]:
    return path.read_text(errors="replace").splitlines() if path.is_file() else []


def output_of(*argv: str) -> list[str]:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, errors="replace").stdout.splitlines()


def walk(tree: str) -> Iterator[str]:
    for directory, subdirectories, names in os.walk(tree):
        yield from (f"{directory}/{name}" for name in subdirectories + names)


def files(paths: list[str], trees: list[str], ignored: str) -> dict[str, Any]:
    is_ignored = re.compile(ignored).fullmatch
    wanted = [*paths, *(path for tree in trees for path in walk(tree))]
    found = {path: describe_file(Path(path)) for path in wanted if not is_ignored(path)}
    for path, checksum in shipped_files(paths).items():
        entry = found.get(path)
        if entry and (entry["facts"]["type"] != "file" or digest(Path(path), "md5") == checksum):
            entry.update(packaged=True, text=entry.get("text") if path.startswith("/etc/") else None)
    return found


def shipped_files(touched: list[str]) -> dict[str, str]:
    """The paths of the packages that were installed on this node, each with the MD5 sum that it was shipped with."""
    listings = [Path(path) for path in touched if path.startswith(f"{DPKG}/info/") and path.endswith(".list")]
    if not listings:
        return {}
    conffiles = (line.split() for line in output_of("dpkg-query", "-W", "-f", "${Conffiles}\n"))
    checksums = {fields[0]: fields[1] for fields in conffiles if len(fields) > 1}
    shipped = {}
    for listing in listings:
        checksums.update({f"/{line[34:]}": line[:32] for line in lines_of(listing.with_suffix(".md5sums"))})
        for name in lines_of(listing):
            # Packages still list /lib and /bin, which are links into /usr.
            shipped[str(Path(name).parent.resolve() / Path(name).name)] = checksums.get(name, "")
    return shipped


def systemctl(*arguments: str) -> list[list[str]]:
    return [line.split() for line in output_of("systemctl", "--no-legend", "--plain", "--full", *arguments) if line]


def settle() -> None:
    """Give jobs that a hook queued without waiting the time to finish."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while systemctl("list-jobs") and time.monotonic() < deadline:
        time.sleep(0.1)


def units() -> dict[str, Any]:
    """Only units that are switched on or masked: a stopped, disabled unit is the same as none."""
    facts: dict[str, dict[str, str]] = {}
    for name, state, *_ in systemctl("list-unit-files"):
        if state.startswith(("enabled", "masked")):
            facts.setdefault(name, {})["at boot"] = state
    # Instances of a template have no unit file of their own, so they are not listed above.
    for link in Path("/etc/systemd/system").glob("*.wants/*@?*.*"):
        facts.setdefault(link.name, {}).setdefault("at boot", "enabled")
    for name, _, state, *_ in systemctl("list-units"):
        if state in ("active", "activating", "reloading"):
            facts.setdefault(name, {})["now"] = "active"
    return {name: {"facts": {"at boot": "disabled", "now": "inactive", **known}} for name, known in facts.items()}


def accounts(database: str, shadow: str, fields: tuple[str, ...]) -> dict[str, Any]:
    """The entries of /etc/passwd or /etc/group, without the date of the last password change."""
    secrets = {row[0]: row[1:] for row in (line.split(":") for line in lines_of(Path(shadow)))}
    found: dict[str, Any] = {}
    for name, *values in (line.split(":") for line in lines_of(Path(database)) if line):
        facts = {field: value for index, value in enumerate(values[1:]) for field in fields[index : index + 1]}
        password, *ageing = secrets.get(name) or [""]
        facts["password"] = f"sha256 {hashlib.sha256(password.encode()).hexdigest()[:8]}"
        if "uid" in fields:
            facts["ageing"] = ":".join(ageing[1:])
        facts["entries"] = str(int(found[name]["facts"]["entries"]) + 1 if name in found else 1)
        found[name] = {"facts": facts}
    return found


def packages() -> dict[str, Any]:
    if not DPKG.is_dir():
        return {}
    rows = output_of("dpkg-query", "-W", "-f", "${binary:Package}\t${Version}\t${Status}\n")
    return {
        name: {"facts": {"version": version, "status": status}}
        for name, version, status in (row.split("\t") for row in rows)
    }


def sysctls() -> dict[str, Any]:
    """Only the keys that this node can write: the others are the host's, and change without it."""
    found = {}
    for path in walk("/proc/sys"):
        if os.access(path, os.W_OK):
            try:
                value = " ".join(Path(path).read_text(errors="replace").split())
            except OSError:  # A directory, or a trigger that has no value.
                continue
            found[path[len("/proc/sys/") :].replace("/", ".")] = {"facts": {"value": value}}
    return found


def main() -> None:
    if sys.argv[1:] == ["settle"]:
        settle()
        return
    state = {
        "file": files(**json.load(sys.stdin)),
        "unit": units(),
        "user": accounts("/etc/passwd", "/etc/shadow", ("uid", "gid", "comment", "home", "shell")),
        "group": accounts("/etc/group", "/etc/gshadow", ("gid", "members")),
        "package": packages(),
        "sysctl": sysctls(),
    }
    json.dump(state, sys.stdout)


if __name__ == "__main__":
    main()
