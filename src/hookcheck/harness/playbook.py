"""Runs a playbook with the Ansible controller inside the node, on the node's copy of the bundle."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hookcheck.harness.continuation import Attempt, Reboots, through_reboots
from hookcheck.harness.trace import Status, StepRun, TaskRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.harness.workspace import COPY, Workspace, write
from hookcheck.model.bundle import Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Completed, Node
from hookcheck.model.source import Span

SCAFFOLD = f"{WORKSPACE}/scaffold"  # Plays and roles that stand for the platform's own.
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3"}
_PLUGINS = Path(__file__).parent / "in_node"
_VARIABLES = f"{WORKSPACE}/variables.json"
_EVENT_PREFIX = '{"hookcheck":'
_HOST_FAILED = 2  # The exit status of an ansible-playbook that came to its end.
_ENVIRONMENT = {
    "ANSIBLE_CALLBACK_PLUGINS": f"{WORKSPACE}/callbacks",
    "ANSIBLE_STDOUT_CALLBACK": "hookcheck_events",
    "ANSIBLE_INVENTORY_ENABLED": "yaml",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_PIPELINING": "1",
    "ANSIBLE_RETRY_FILES_ENABLED": "0",
}
_WARM = {"HOOKCHECK_BYTECODE": "1", "HOOKCHECK_WARM": "1"}  # See drivers/images/ansible_*.py.
_PREPARATORY = frozenset(
    {"setup", "include", "include_role", "include_tasks", "include_vars", "validate_argument_spec"}
)


@dataclass(frozen=True, slots=True)
class Invocation:
    """One call of ansible-playbook. Its paths are the node's."""

    playbook: str
    variables: Mapping[str, object]
    inventory: Mapping[str, object] = field(default_factory=lambda: {"all": {"hosts": {"localhost": LOCAL}}})
    inventory_directory: str = WORKSPACE
    environment: Mapping[str, str] = field(default_factory=dict)
    reboots: Reboots | None = None


def install(node: Node, workspace: Workspace) -> None:
    workspace.copy_to(node)
    install_callbacks(node)


def install_callbacks(node: Node) -> None:
    with TemporaryDirectory(prefix="hookcheck-") as directory:
        staged = Path(directory, "callbacks")
        staged.mkdir()
        for name in ("continuation", "edits", "events", "handover"):
            shutil.copy(_PLUGINS / f"hookcheck_{name}.py", staged)
        node.put(staged, f"{WORKSPACE}/callbacks")


def install_historic_kubernetes(node: Node) -> None:
    """Among Ansible's own modules, where it once was: the bundle's ansible.cfg may replace every other search path."""
    found = node.run(["python3", "-Bc", "import ansible.modules as m; print(*m.__path__)"], timeout=60)
    if found.code:
        raise HookcheckError("The node's python3 cannot import Ansible.", "Run the case on a sandbox node.")
    node.put(_PLUGINS / "hookcheck_kubernetes.py", f"{found.stdout.decode().strip()}/kubernetes.py")


def scaffold(node: Node, name: str, content: object) -> str:
    """Writes a YAML file of ours, and returns its path."""
    write(node, f"{SCAFFOLD}/{name}", f"---\n{json.dumps(content, ensure_ascii=False)}")  # Plain JSON has no positions.
    return f"{SCAFFOLD}/{name}"


def run(node: Node, workspace: Workspace, step: Step, call: Invocation, timeout: float) -> StepRun:
    def attempt(further: Mapping[str, str]) -> Attempt:
        return _attempt(node, workspace, step, replace(call, environment={**call.environment, **further}), timeout)

    return through_reboots(attempt, call.reboots) if call.reboots else attempt({}).run


def _attempt(node: Node, workspace: Workspace, step: Step, call: Invocation, timeout: float) -> Attempt:
    inventory = f"{call.inventory_directory}/hookcheck-inventory.json"
    write(node, inventory, json.dumps(call.inventory, default=str))
    write(node, _VARIABLES, json.dumps(call.variables))
    warm = {} if os.environ.get("HOOKCHECK_COLD_ANSIBLE") else _WARM
    done = node.run(
        ["ansible-playbook", "--inventory", inventory, "--extra-vars", f"@{_VARIABLES}", call.playbook],
        cwd=str(COPY),  # Where Ansible looks for the bundle's own ansible.cfg.
        env={**_ENVIRONMENT, **warm, **call.environment},
        timeout=timeout,
    )
    stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    secrets = tuple(secret for event in _events(stdout) for secret in event.get("secrets", ()))
    tasks = _tasks(stdout, workspace, step.hook.span)
    if done.code == _HOST_FAILED and not (done.timed_out or done.truncated):
        tasks = without_announcements(tasks)
    ran = StepRun(step, tasks, _failure(done, timeout), workspace.as_written(stderr), secrets=secrets)
    return Attempt(ran, next((event["asked_by"] for event in _events(stdout) if "asked_by" in event), ""))


def without_announcements(tasks: tuple[TaskRun, ...]) -> tuple[TaskRun, ...]:
    """After a failure Ansible still announces the handlers that were notified, and runs none."""
    has_failed = any(task.status is Status.FAILED for task in tasks)
    return tasks[:-1] if has_failed and tasks[-1].status is Status.UNFINISHED else tasks


def _tasks(stdout: str, workspace: Workspace, fallback: Span) -> tuple[TaskRun, ...]:
    tasks: list[TaskRun] = []
    awaited = None
    rebooting = {event["may_reboot"] for event in _events(stdout) if "may_reboot" in event}
    for event in _events(stdout):
        if "action" not in event:
            continue
        action, status = event["action"].rpartition(".")[2], Status(event["status"])
        if action == "meta":  # An instruction to Ansible, which starts and never reports.
            continue
        if awaited == event["id"] and status is not Status.UNFINISHED:
            tasks.pop()
        awaited = event["id"] if status is Status.UNFINISHED else None
        file, _, line = event["where"].rpartition(":")
        if file.startswith(SCAFFOLD) and status in (Status.OK, Status.SKIPPED):
            continue
        preparatory = action in _PREPARATORY or action.endswith("_facts")
        span = (workspace.span(file, int(line)) if line.isdigit() else None) or fallback
        detail = workspace.as_written(event["detail"])
        task = TaskRun(event["name"], span, status, detail, preparatory, event["started"], event.get("seconds"))
        task = replace(task, may_reboot=event["where"] in rebooting)
        tasks.append(replace(task, no_log=event.get("no_log", False), sealed=tuple(event.get("sealed", ()))))
    # An include may start and never report. Only the last task can have been cut short.
    return (*(task for task in tasks[:-1] if task.status is not Status.UNFINISHED), *tasks[-1:])


def _events(stdout: str) -> Iterator[dict[str, Any]]:
    for line in stdout.split("\n"):
        if line.startswith(_EVENT_PREFIX):
            with suppress(ValueError):  # Cut short by the deadline, or by the limit on output.
                yield json.loads(line)["hookcheck"]


def _failure(done: Completed, timeout: float) -> str:
    if done.timed_out:
        return f"did not finish in {timeout:g} s"
    return f"failed (ansible-playbook exited with {done.code})" if done.code else ""
