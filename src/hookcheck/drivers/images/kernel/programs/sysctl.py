"""The real sysctl parses and writes. Each value that it says it wrote is then judged, in the same order."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from . import home, settings

_FLAGS = re.compile(r"-[AaXbeNnqwoxdr]+")
_TERSE = {"--quiet": "q", "--values": "n", "--names": "N", "--binary": "b"}


def main(arguments: list[str]) -> int:
    if os.geteuid() or "--dry-run" in arguments or not any(map(_writes, arguments)):
        return home.become_real("sysctl", arguments)
    code, output, complaints = _run(arguments)
    sys.stdout.write(output)
    sys.stderr.write(complaints)
    return code


def apply_files(arguments: list[str]) -> int:
    """As systemd-sysctl, which passes over a key that is missing or read-only, and fails for a refused value."""
    if any(each in ("--cat-config", "--help", "-h", "--version") for each in arguments):
        return home.become_real("systemd-sysctl", arguments)
    # Not `--system`, which reads /etc/sysctl.conf last. A boot reads it as 99-sysctl.conf.
    by_name = {file.name: str(file) for file in home.drop_ins("sysctl.d")}
    files = [by_name.get(each, each) for each in arguments if each.endswith(".conf")] or by_name.values()
    complaints = _run(["--ignore", "--load", *files])[2]
    sys.stderr.write(complaints)
    return int("Invalid argument" in complaints)


def _writes(argument: str) -> bool:
    return bool(re.match(r"[^-].*=|-[a-zA-Z]*[pf]|--(?:load|system)", argument))


def _run(arguments: list[str]) -> tuple[int, str, str]:
    plain, terse = _without_terse_flags(arguments)
    shown = []
    with home.editing("settings") as known:
        settings.settle(known)
        code, output, complaints = home.run_real("sysctl", plain)
        for line in output.splitlines():
            key, equals, value = line.partition(" = ")
            path = f"/proc/sys/{key.replace('.', '/')}"
            try:
                if equals and path in known:
                    settings.write(known, path, value)
            except OSError as error:
                if not _may_fail(key, arguments):
                    code, complaints = 1, f'{complaints}sysctl: setting key "{key}": {error.strerror}\n'
                continue
            if equals and terse:
                line = key if "N" in terse else value
            shown.append(line)
    return code, "" if "q" in terse else "".join(f"{line}\n" for line in shown), complaints


def _without_terse_flags(arguments: list[str]) -> tuple[list[str], set[str]]:
    plain, terse = [], set()
    for argument in arguments:
        flags = _FLAGS.match(argument)
        if argument in _TERSE:
            terse.add(_TERSE[argument])
        elif flags:
            terse |= set(flags[0]) & set(_TERSE.values())
            rest = re.sub("[qnNb]", "", flags[0]) + argument[flags.end() :]
            plain += [rest] if rest != "-" else []
        else:
            plain.append(argument)
    return plain, terse


def _may_fail(key: str, arguments: list[str]) -> bool:
    """Whether a file that was loaded has a minus sign before the key."""
    if any("=" in each and not each.startswith("-") for each in arguments):
        return False
    files = [*home.drop_ins("sysctl.d"), *map(Path, arguments)]
    line = re.compile(rf"(?m)^\s*-\s*{'[./]'.join(map(re.escape, key.split('.')))}\s*=")
    return any(file.is_file() and line.search(file.read_text(errors="replace")) for file in files)
