"""systemd-tmpfiles neither truncates what it writes nor waits for a lease. So its lines for settings are done here."""

from __future__ import annotations

import glob
import os
import re
import sys

from . import home, settings

_WRITE = re.compile(r"(?m)^[ \t]*w(\S*)[ \t]+(/(?:proc/)?sys/\S+)(?:[ \t]+\S+){4}[ \t]+(.*)")
_CANNOT_CREATE = 73


def main(arguments: list[str]) -> int:
    is_partial = any(each.startswith(("--prefix", "--root", "--user")) or each == "-" for each in arguments)
    if "--create" not in arguments or is_partial:
        return home.become_real("systemd-tmpfiles", arguments)
    named = tuple(f"/{each.rpartition('/')[2]}" for each in arguments if each.endswith(".conf"))
    files = re.split(r"(?m)^# (/\S+\.conf)$", home.run_real("systemd-tmpfiles", ["--cat-config"])[1])
    lines = [
        line
        for index in range(1, len(files), 2)
        if not named or files[index].endswith(named)
        for line in _WRITE.findall(files[index + 1])
        if "!" not in line[0] or "--boot" in arguments
    ]
    status, done = 0, []
    with home.editing("settings") as known:
        settings.settle(known)
        for modifiers, pattern, value in lines:
            for path in (each for each in glob.glob(pattern) if _real(each) in known):  # noqa: PTH207
                done.append(f"--exclude-prefix={pattern}")
                try:
                    settings.write(known, _real(path), value)
                except OSError as error:
                    print(f'Failed to write file "{path}": {error.strerror}', file=sys.stderr)
                    status = status if "-" in modifiers else _CANNOT_CREATE
    code, output, complaints = home.run_real("systemd-tmpfiles", [*done, *arguments])
    sys.stdout.write(output)
    sys.stderr.write(complaints)
    return code or status


def _real(path: str) -> str:
    directory, _, name = path.rpartition("/")
    return f"{os.path.realpath(directory)}/{name}"
