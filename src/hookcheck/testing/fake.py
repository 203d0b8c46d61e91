"""A node that exists only in memory, and a driver that makes such nodes. Nothing is executed."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from hookcheck.harness import volatile
from hookcheck.harness.state import Kind
from hookcheck.model.node import Capability, Completed, NodeSpec, Progress, Rebooted
from hookcheck.run.in_node import health, probe
from hookcheck.run.observe.watch import program

Behaviour = Callable[["FakeNode", Sequence[str], Mapping[str, str]], Completed | None]

_SUCCESS = Completed(0, b"", b"")


class FakeNode:
    """Its whole state is `files`, and its watcher never sees anything.

    `behaviour(node, argv, env)` stands for the node's programs: it may change `node.files`, and says how the command
    ended. Where it returns None, `cat` prints a file and every other command succeeds in silence.
    """

    stand_ins = ("the node itself: no command is executed",)

    def __init__(self, spec: NodeSpec | None = None, behaviour: Behaviour | None = None) -> None:
        self.spec = spec or NodeSpec()
        self.files: dict[str, bytes] = {}  # By absolute path.
        self.commands: list[tuple[str, ...]] = []  # Without those of the state probe and the watcher.
        self.running = True
        self.is_kept = False
        self._behaviour = behaviour

    def run(
        self,
        argv: Sequence[str],
        *,
        timeout: float,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str = "/",
    ) -> Completed:
        if not self.running:
            return Completed(255, b"", b"the node is down")
        if tuple(argv) == program.START:
            return _SUCCESS
        if program.is_question(argv):
            return Completed(0, b"end\n", b"")
        if argv[-1] == Path(probe.__file__).read_text(encoding="utf-8"):
            return Completed(0, json.dumps(self._state(json.loads(stdin)["ignored"])).encode(), b"")
        if argv[-1] == Path(health.__file__).read_text(encoding="utf-8"):
            return Completed(0, json.dumps(_health(json.loads(stdin))).encode(), b"")
        self.commands.append(tuple(argv))
        if self._behaviour and (done := self._behaviour(self, argv, env or {})):
            return done
        return self._cat(argv[-1]) if argv[0] == "cat" else _SUCCESS

    def reboot(self, *, timeout: float, restore: Callable[[], None]) -> Rebooted:
        """It loses the files under /run, /tmp and /dev/shm. `behaviour` then stands for the boot, as `/sbin/init`."""
        self.running = True
        for path in [path for path in self.files if volatile.UNTIL_REBOOT.fullmatch(path)]:
            del self.files[path]
        restore()
        booted = self.run(["/sbin/init"], timeout=timeout)
        return Rebooted(f"the boot failed: {booted.stderr.decode(errors='replace')}" if booted.code else "")

    def put(self, source: Path, destination: str) -> None:
        for file in (source, *source.rglob("*")):
            if file.is_file() and not file.is_symlink():
                self.files[str(PurePosixPath(destination, file.relative_to(source).as_posix()))] = file.read_bytes()

    def touched_paths(self) -> Sequence[str]:
        return sorted(self.files)

    def original(self, path: str) -> Path:
        """The image is empty: nothing lies below the null device."""
        return Path(os.devnull, path.lstrip("/"))

    def keep(self) -> str:
        self.is_kept = True
        return f"(the fake node {self.spec.hostname} cannot be entered)"

    def _cat(self, path: str) -> Completed:
        if path not in self.files:
            return Completed(1, b"", f"cat: {path}: No such file or directory".encode())
        return Completed(0, self.files[path], b"")

    def _state(self, ignored: str) -> dict[str, dict[str, object]]:
        state: dict[str, dict[str, object]] = {kind: {} for kind in Kind}
        for path, content in self.files.items():
            if not re.fullmatch(ignored, path):
                facts = {"type": "file", "content": hashlib.sha256(content).hexdigest()}
                state[Kind.FILE][path] = {"facts": facts, "text": content.decode(errors="replace")}
        return state


def _health(request: Mapping[str, Sequence[object]]) -> dict[str, object]:
    """It has no units, and no validator is installed."""
    validated = [None for _ in request.get("commands", ())]
    loaded: dict[str, object] = {"units": {}, "verify": None}
    return {"unsound": [], "units": {}, "loaded": loaded, "validated": validated, "is_container": False}


class FakeDriver:
    """`nodes` holds every node that it has made, in order."""

    name = "fake"

    def __init__(self, behaviour: Behaviour | None = None, *, throwaway: bool = True) -> None:
        self.throwaway = throwaway
        self.hookcheck_capabilities = {Capability.REBOOT, *([Capability.CLUSTER_ACCESS] if throwaway else [])}
        self.nodes: list[FakeNode] = []
        self._behaviour = behaviour

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[FakeNode]:
        node = FakeNode(spec, self._behaviour)
        self.nodes.append(node)
        try:
            yield node
        finally:
            node.running = node.is_kept
