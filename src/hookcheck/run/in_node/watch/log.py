"""What has been seen. Each line also goes to standard output at once, which outlives the node."""

from __future__ import annotations

import json
import time

MAX_LINES = 400_000  # A new file takes two, and each rewrite one.
SAME_DEED_SECONDS = 0.05


class Log:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._latest: dict[tuple[object, ...], float] = {}

    def since(self, number: int) -> list[str]:
        """What comes after this belongs to the next step, however soon it repeats a deed."""
        self._latest.clear()
        return self.lines[number:]

    def add(self, verb: str, resource: str, name: str = "", **more: object) -> None:
        now = time.monotonic()
        deed = (verb, resource, name, *more.values())
        # A file that is written piece by piece is one deed. The two halves of a rename must both be kept.
        if not more.keys() & {"new", "moved"} and now - self._latest.get(deed, -1) < SAME_DEED_SECONDS:
            return
        if len(self.lines) >= MAX_LINES:
            raise SystemExit(f"more than {MAX_LINES} changes were made")
        self._latest[deed] = now
        self.lines.append(json.dumps({"time": now, "verb": verb, "resource": resource, "name": name, **more}) + "\n")
        print(self.lines[-1], end="", flush=True)
