"""Runs a playbook with the Ansible controller inside the node, on the node's copy of the bundle."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hookcheck.model.bundle import Playbook, Step
from hookcheck.model.node import Completed, Node
from hookcheck.model.source import Span
from hookcheck.run.trace import Status, StepRun, TaskRun
from hookcheck.run.volatile import WORKSPACE

_COPY = PurePosixPath(WORKSPACE, "bundle")
_CALLBACK = Path(__file__).parent / "in_node" / "hookcheck_events.py"
_VARIABLES = f"{WORKSPACE}/variables.json"
_INVENTORY = f"{WORKSPACE}/inventory.ini"
_EVENT_PREFIX = '{"hookcheck":'
_ENVIRONMENT = {
    "ANSIBLE_CALLBACK_PLUGINS": f"{WORKSPACE}/callbacks",
    "ANSIBLE_STDOUT_CALLBACK": _CALLBACK.stem,
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_PIPELINING": "1",
    "ANSIBLE_RETRY_FILES_ENABLED": "0",
}
_PREPARATORY = frozenset(
    {"setup", "include", "include_role", "include_tasks", "include_vars", "validate_argument_spec"}
)


class PlaybookRunner:
    """Runs the playbooks of the bundle in `root` on one node."""

    def __init__(self, node: Node, root: Path) -> None:
        self._node = node
        self._root = root
        node.put(root, str(_COPY))
        node.put(_CALLBACK, f"{WORKSPACE}/callbacks/{_CALLBACK.name}")
        self._write(_INVENTORY, "localhost ansible_connection=local ansible_python_interpreter=/usr/bin/python3\n")

    def run(self, step: Step, playbook: Playbook, variables: Mapping[str, object], timeout: float) -> StepRun:
        self._write(_VARIABLES, json.dumps(variables))
        copy = _COPY / playbook.path.relative_to(self._root).as_posix()
        done = self._node.run(
            ["ansible-playbook", "--inventory", _INVENTORY, "--extra-vars", f"@{_VARIABLES}", str(copy)],
            cwd=str(_COPY),  # Where Ansible looks for the bundle's own ansible.cfg.
            env=_ENVIRONMENT,
            timeout=timeout,
        )
        tasks = self._tasks(done.stdout.decode(errors="replace"), Span(playbook.path))
        return StepRun(step, tasks, _failure(done, timeout), self._as_written(done.stderr.decode(errors="replace")))

    def _write(self, destination: str, content: str) -> None:
        with TemporaryDirectory(prefix="hookcheck-") as directory:
            file = Path(directory, "content")
            file.write_text(content, encoding="utf-8")
            self._node.put(file, destination)

    def _tasks(self, stdout: str, fallback: Span) -> tuple[TaskRun, ...]:
        tasks: list[TaskRun] = []
        awaited = None
        for event in _events(stdout):
            action, status = event["action"].rpartition(".")[2], Status(event["status"])
            if action == "meta":  # An instruction to Ansible, which starts and never reports.
                continue
            if awaited == event["id"] and status is not Status.UNFINISHED:
                tasks.pop()
            awaited = event["id"] if status is Status.UNFINISHED else None
            preparatory = action in _PREPARATORY or action.endswith("_facts")
            span = self._span(event["where"]) or fallback
            tasks.append(TaskRun(event["name"], span, status, self._as_written(event["detail"]), preparatory))
        # An include may start and never report. Only the last task can have been cut short.
        return (*(task for task in tasks[:-1] if task.status is not Status.UNFINISHED), *tasks[-1:])

    def _span(self, where: str) -> Span | None:
        file, _, line = where.rpartition(":")
        if not (line.isdigit() and PurePosixPath(file).is_relative_to(_COPY)):
            return None
        return Span(self._root / PurePosixPath(file).relative_to(_COPY), int(line))

    def _as_written(self, message: str) -> str:
        return message.replace(str(_COPY), str(self._root)).strip()


def _events(stdout: str) -> Iterator[dict[str, str]]:
    for line in stdout.split("\n"):
        if line.startswith(_EVENT_PREFIX):
            with suppress(ValueError):  # Cut short by the deadline, or by the limit on output.
                yield json.loads(line)["hookcheck"]


def _failure(done: Completed, timeout: float) -> str:
    if done.timed_out:
        return f"did not finish in {timeout:g} s"
    return f"failed (ansible-playbook exited with {done.code})" if done.code else ""
