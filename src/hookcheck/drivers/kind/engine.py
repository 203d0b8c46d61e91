"""The container engine that holds one cluster, and how to run commands on it."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Completed

_RECORD = "engine.json"


@dataclass(frozen=True, slots=True)
class Engine:
    program: str  # "podman" or "docker".
    cluster: str  # The name of the cluster, and of its network and its cgroup.
    env: Mapping[str, str]
    entrance: Sequence[str] = ()  # Goes before a command, to put it in the engine's namespaces.

    @property
    def container(self) -> str:
        """The cluster's one node."""
        return f"{self.cluster}-control-plane"

    def beside(self, argv: Sequence[str | Path], *, timeout: float, stdin: bytes = b"") -> Completed:
        """Runs a program of this machine, such as kind, where it finds the engine."""
        return execute([*self.entrance, *argv], timeout=timeout, env=self.env, stdin=stdin)

    def run(self, arguments: Sequence[str | Path], *, timeout: float, stdin: bytes = b"") -> Completed:
        return self.beside([self.program, *arguments], timeout=timeout, stdin=stdin)

    def run_on(self, files: Sequence[Path], arguments: Sequence[str], *, timeout: float) -> Completed:
        """With large files as its input. Through a pipe: a snap's Docker may read neither the cache nor /tmp."""
        pipeline = f'command -p cat {shlex.join(map(str, files))} | "$@"'
        return self.beside(["/bin/sh", "-c", pipeline, "sh", self.program, *arguments], timeout=timeout)

    def in_node(
        self, argv: Sequence[str], *, timeout: float, env: Mapping[str, str] | None = None, stdin: bytes = b""
    ) -> Completed:
        """Runs a command in the node with all of its privileges, so never code under test without a guard."""
        variables = [f"--env={name}={value}" for name, value in (env or {}).items()]
        options = ["--interactive", "--workdir=/", *variables]
        return self.run(["exec", *options, self.container, *argv], timeout=timeout, stdin=stdin)

    def save(self, directory: Path) -> None:
        unfinished = directory / f".{_RECORD}"
        unfinished.write_text(json.dumps(asdict(self)))
        unfinished.rename(directory / _RECORD)

    @classmethod
    def load(cls, directory: Path) -> "Engine":
        return cls(**json.loads((directory / _RECORD).read_text()))


def succeeded(result: Completed, purpose: str) -> str:
    """The output of a step that the cluster cannot do without."""
    if result.code:
        reason = "It took too long." if result.timed_out else ""
        raise RuntimeUnavailableError(
            f"Cannot {purpose}. {reason}".strip() + f"\n{last_lines(result.stderr or result.stdout, 25)}",
            "To see what this machine lacks, run: hookcheck doctor --driver kind",
        )
    return result.stdout.decode(errors="replace")
