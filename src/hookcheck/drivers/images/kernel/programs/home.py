"""Where the stand-in kernel keeps its state for one boot, and the real programs."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

STATE = Path("/run/hookcheck/kernel")
REAL = Path("/usr/libexec/hookcheck/kernel/real")


def read(name: str) -> dict[str, Any]:
    path = STATE / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


@contextmanager
def editing(name: str) -> Iterator[dict[str, Any]]:
    with (STATE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        record = read(name)
        yield record
        draft = STATE / f"{name}.new"
        draft.write_text(json.dumps(record))
        draft.replace(STATE / f"{name}.json")


def drop_ins(directory: str) -> list[Path]:
    """In systemd's order: by name, and a file in a later place replaces one of the same name."""
    places = ("/usr/lib", "/usr/local/lib", "/run", "/etc")
    found = {file.name: file for place in places for file in Path(place, directory).glob("*.conf")}
    return [found[name] for name in sorted(found) if found[name].is_file()]


def become_real(name: str, arguments: list[str]) -> int:
    os.execv(REAL / name, [name, *arguments])


def run_real(name: str, arguments: list[str]) -> tuple[int, str, str]:
    """Its exit status, output and complaints."""
    import subprocess  # It is slow to import, and most calls need none.

    done = subprocess.run([name, *arguments], executable=REAL / name, capture_output=True, errors="replace")
    return done.returncode, done.stdout, done.stderr
