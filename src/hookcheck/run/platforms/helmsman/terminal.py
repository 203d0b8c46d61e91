"""Runs commands in the node as Helmsman does: without a shell, and with its environment and working directory."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hookcheck.model.node import Node
from hookcheck.run.cluster.access import Object

_KEPT_CHARACTERS = 4000


@dataclass(frozen=True, slots=True)
class Result:
    failure: str = ""  # Such as "exit status 1". Empty if it succeeded.
    output: str = ""


@dataclass(frozen=True, slots=True)
class Terminal:
    node: Node
    cwd: str
    environment: Mapping[str, str]
    seconds: float

    def run(self, argv: Sequence[str], *, stdin: str = "", seconds: float | None = None) -> Result:
        limit = min(seconds or self.seconds, self.seconds)
        done = self.node.run(argv, timeout=limit, stdin=stdin.encode(), env=self.environment, cwd=self.cwd)
        output = (done.stdout + done.stderr).decode(errors="replace")[-_KEPT_CHARACTERS:].strip()
        if done.timed_out:
            return Result(f"not finished in {limit:g} s", output)
        return Result(f"exit status {done.code}" if done.code else "", output)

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
