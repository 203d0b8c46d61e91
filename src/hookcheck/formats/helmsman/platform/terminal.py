"""Runs commands in the node as Helmsman does: without a shell, and with its environment and working directory."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.node import Node

_KEPT_CHARACTERS = 4000
_POLL_SECONDS = 1
_PID_FILE = f"{WORKSPACE}/waiting.pid"


@dataclass(frozen=True, slots=True)
class CommandResult:
    failure: str = ""  # Such as "exit status 1". Empty if it succeeded.
    output: str = ""


@dataclass(frozen=True, slots=True)
class Workstation:
    node: Node
    cwd: str
    environment: Mapping[str, str]
    seconds: float
    api: Api  # For looking at what the commands did.

    def run(self, argv: Sequence[str], *, stdin: str = "", seconds: float | None = None) -> CommandResult:
        limit = min(seconds or self.seconds, self.seconds)
        done = self.node.run(argv, timeout=limit, stdin=stdin.encode(), env=self.environment, cwd=self.cwd)
        output = (done.stdout + done.stderr).decode(errors="replace")[-_KEPT_CHARACTERS:].strip()
        if done.timed_out:
            return CommandResult(f"not finished in {limit:g} s", output)
        return CommandResult(f"exit status {done.code}" if done.code else "", output)

    def run_unless(self, argv: Sequence[str], dead_end: Callable[[], str]) -> tuple[CommandResult, str]:
        """Runs a command that waits, and stops it once `dead_end` gives a reason. Returns that reason too."""
        reason = ""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run, ["sh", "-c", 'echo $$ > "$0"; exec "$@"', _PID_FILE, *argv])
            try:
                while not reason and not wait([running], _POLL_SECONDS).done:
                    reason = dead_end()
            finally:
                if not running.done():
                    self.run(["sh", "-c", 'kill "$(cat "$0")"', _PID_FILE])
        return running.result(), reason

    def read(self, argv: Sequence[str]) -> str:
        """All of a command's standard output."""
        done = self.node.run(argv, timeout=self.seconds, env=self.environment, cwd=self.cwd)
        return done.stdout.decode(errors="replace")

    def get(self, *arguments: str) -> list[Object]:
        """The objects that `kubectl get` finds."""
        argv = ["kubectl", "get", *arguments, "--ignore-not-found", "-o", "json"]
        try:
            found = json.loads(self.read(argv))
        except ValueError:
            return []
        return list(found["items"] or ()) if found.get("kind") == "List" else [found]
