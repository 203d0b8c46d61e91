"""The machine from which an installer is run: a node that has kubectl and helm, and reaches the cluster."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from hookcheck.harness.cluster.access import ClusterAccess, Object
from hookcheck.harness.cluster.api import Reference
from hookcheck.harness.cluster.follower import Follower
from hookcheck.harness.cluster.workloads import Workloads
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import write
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node

_KEPT_CHARACTERS = 4000
_KEPT_OF_A_LINE = 400  # At each end.
_GAP = re.compile(r'[\s"]')
_POLL_SECONDS = 1
_CONTROLLER_SECONDS = 30
_PID_FILE = f"{WORKSPACE}/waiting.pid"
_IMAGE = re.compile(r"""\bimage"?:[ \t]*["']?(\w[\w./:@-]*)""")


@dataclass(frozen=True, slots=True)
class CommandResult:
    failure: str = ""  # Such as "exit status 1". Empty if it succeeded.
    output: str = ""


class Workstation:
    """Runs commands without a shell, in one environment and working directory. `ClusterPlatform` makes it."""

    def __init__(
        self,
        node: Node,
        cluster: ClusterAccess,
        cwd: str,
        environment: Mapping[str, str],
        seconds: float,
        asked_images: set[str],
    ) -> None:
        self.node, self.cwd, self.environment, self.seconds = node, cwd, environment, seconds
        self.api = cluster.api  # For looking at what the commands did.
        self._cluster, self._asked_images = cluster, asked_images

    def run(self, argv: Sequence[str], *, stdin: str = "", seconds: float | None = None) -> CommandResult:
        limit = min(seconds or self.seconds, self.seconds)
        done = self.node.run(argv, timeout=limit, stdin=stdin.encode(), env=self.environment, cwd=self.cwd)
        output = _shortened((done.stdout + done.stderr).decode(errors="replace"))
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
                if not running.done():  # Asked nicely, helm would first roll back, and wait again.
                    self.run(["sh", "-c", 'kill -KILL "$(cat "$0")"', _PID_FILE])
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

    def write(self, name: str, text: str) -> str:
        """Makes a file that is not state, and returns its path."""
        write(self.node, f"{WORKSPACE}/{name}", text)
        return f"{WORKSPACE}/{name}"

    def load_images(self, manifests: str) -> None:
        """Copies in those of the images in this text that the user's container engine has."""
        for image in sorted(set(_IMAGE.findall(manifests))):
            self._load_new_image(image)

    def make_namespace(self, name: str, metadata: Mapping[str, Any] | None = None) -> None:
        """Returns once it takes Pods. `metadata` may have labels and annotations."""
        if not metadata and self.api.find(Reference("v1", "Namespace", "", name)):
            return
        document = {"apiVersion": "v1", "kind": "Namespace", "metadata": {**(metadata or {}), "name": name}}
        result = self.run(["kubectl", "apply", "--server-side", "-f", "-"], stdin=json.dumps(document))
        if result.failure:
            raise HookcheckError(f"the namespace {name} could not be made: {result.output}")
        # The API server refuses Pods until a controller has made this account.
        self.await_controller(Reference("v1", "ServiceAccount", name, "default"), bool)

    def await_controller(self, subject: Reference, is_done: Callable[[Object], bool]) -> None:
        deadline = time.monotonic() + _CONTROLLER_SECONDS
        while not is_done(self.api.find(subject)) and time.monotonic() < deadline:
            time.sleep(0.05)

    @contextmanager
    def following(self, collection: str, written: Callable[[Mapping[str, Any]], None]) -> Iterator[None]:
        """Meanwhile, another thread calls `written` with each new version of an object at this path of the API."""
        with closing(Follower(self.api, collection, lambda _, after: written(after) if after else None)) as follower:
            yield
            follower.catch_up()
        if follower.fault:
            raise HookcheckError(f"{collection} could not be followed: {follower.fault}")

    @contextmanager
    def workloads(self, namespace: str) -> Iterator[Workloads]:
        """What becomes of the workloads that are made meanwhile. `namespace` is for those that name none."""
        with closing(Workloads(self.api, namespace, self._load_new_image)) as workloads:
            yield workloads

    def _load_new_image(self, image: str) -> bool:
        if image in self._asked_images:
            return False
        self._asked_images.add(image)
        return self._cluster.load_image(image)


def _shortened(output: str) -> str:
    """The API server quotes a whole Pod template between the field's name and the fault. helm joins such errors."""
    lines = output.replace(" && cannot ", "\ncannot ").splitlines()[-_KEPT_CHARACTERS:]
    ends = _KEPT_OF_A_LINE
    cut = (
        f"{_head(line, ends)} ... {_tail(line, ends)}" if " is invalid: " in line and line[3 * ends :] else line
        for line in lines
    )
    return _tail("\n".join(cut), _KEPT_CHARACTERS).strip()


def _head(text: str, length: int) -> str:
    return _tail(text[::-1], length)[::-1]


def _tail(text: str, length: int) -> str:
    """Cut between words, as half a secret would not be masked."""
    if len(text) <= length:
        return text
    gap = _GAP.search(text, len(text) - length - 1)
    return text[gap.end() :] if gap else f"({len(text)} characters without a space)"
