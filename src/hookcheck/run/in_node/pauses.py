"""Both ends of a hook's pauses. They talk through files beside this one.

pause PID KEY [JSON]    The hook, after a step. It returns when hookcheck lets it go on.
listen [go [KEY]]       Ends the last pause, then prints the next, or nothing once the hook has ended.
                        The step with this KEY no longer pauses.
kill PID                Ends a paused hook and all that it started, so that no trap or handler runs.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

HOME = Path(__file__).parent
ON, PAUSED = HOME / "on", HOME / "paused"
POLL_SECONDS = 0.01


def pause(pid: str, key: str, details: str = "{}") -> None:
    import fcntl  # hookcheck imports this file too, also on Windows, which has none.

    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The stages of a pipeline run at once.
        draft = HOME / "draft"
        draft.write_text(json.dumps({"pid": pid, "key": key, **json.loads(details)}))
        draft.rename(PAUSED)
        while ON.exists() and PAUSED.exists():
            time.sleep(POLL_SECONDS)


def listen(answer: str = "", silenced: str = "") -> None:
    if silenced:
        (HOME / f"off-{silenced}").touch()
    if answer:
        PAUSED.unlink()
    while ON.exists():
        if PAUSED.exists():
            print(PAUSED.read_text())
            return
        time.sleep(POLL_SECONDS)


def kill(pid: str) -> None:
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = int(status.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.parent.name))
    doomed = [int(pid)]
    for process in doomed:  # Parents first, so that none sees its child end.
        doomed += children.get(process, [])
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
