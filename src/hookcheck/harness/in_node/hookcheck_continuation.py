"""An Ansible callback that lets a playbook outlive a reboot of the node that it runs in.

Each task's result is written to a journal as it ends. After the boot the playbook is started again, and is handed those
results in place of executing the tasks. Ansible then rebuilds its variables, handlers, blocks and includes by itself.
No plugin type can answer for a task, so three methods of `TaskExecutor` are wrapped. harness/continuation.py is the
other side.
"""

from __future__ import annotations

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.executor.task_executor import TaskExecutor  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.plugins.action import ActionBase  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found, import-untyped, unused-ignore]

# What executing a task settles about it, and Ansible reads afterwards.
SETTLED = (
    "action",
    "args",
    "delegate_facts",
    "delegate_to",
    "ignore_errors",
    "ignore_unreachable",
    "no_log",
    "run_once",
)
ON_CONTROLLER = ("add_host", "assert", "debug", "fail", "group_by", "include_vars", "set_fact", "set_stats")
COMMANDS = ("command", "raw", "shell")
LOCALHOST = ("localhost", "127.0.0.1", "::1")
ANY_DISTRIBUTION = {"name": "", "version": "", "family": ""}
PATIENCE_SECONDS = 30
CUT_OFF_SECONDS = 10
NOT_AWAITED = (
    "The node was rebooting. Put wait_for_connection, with a delay, before this task, or use the reboot module."
)
DIED = "This task never ran: Ansible runs on the node itself, and ended with the reboot. Make the reboot the last task."
DIVERGED = "After the reboot hookcheck could not bring the playbook back to this point, as it took another way."


class Journal:
    """One step's records. Each is whole or missing, whenever the node goes down."""

    def __init__(self, directory: str) -> None:
        self.directory = Path(directory)
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the results of `no_log` tasks.

    def has(self, name: str) -> bool:
        return (self.directory / name).exists()

    def read(self, name: str) -> Any:
        return pickle.loads((self.directory / name).read_bytes())

    def write(self, name: str, value: object = None) -> None:
        draft = self.directory / f"{name}.{os.getpid()}"
        with suppress(OSError):  # A hook that fills the disk is to fail in its own words.
            draft.write_bytes(pickle.dumps(value))
            draft.rename(self.directory / name)


class Continuation:
    """Ansible forks a worker for each task, so whatever one task tells the next goes through the journal."""

    def __init__(self, order: dict[str, Any]) -> None:
        self.journal = Journal(order["journal"])
        self.turn = ""  # The running task's host and number.
        self._is_remote = order["is_remote"]
        self._reboot_command = re.compile(order["reboot_command"])
        self._answer = order["answer"]  # Why the last attempt ended: "rebooted", "refused" or "went-down".
        self._elapsed = order["elapsed"]
        self._has_rebooted = order["has_rebooted"]
        self._answered, self._expected = (f"{name}-{order['attempt']}" for name in ("answered", "expected"))
        self._item = 0
        self._is_local = False

    def loop_items(self, executor: Any, original: Callable[[], Any]) -> Any:
        """A lookup may give other items the second time."""
        name = f"{self.turn}-items"
        if self.journal.has(name):
            executor._job_vars["ansible_search_path"] = [
                *executor._task.get_search_path(),
                executor._loader.get_basedir(),
            ]
            return self.journal.read(name)
        items = original()
        if items is not None:
            self.journal.write(name, items)
        return items

    def execute(self, executor: Any, original: Callable[..., Any], variables: Any = None) -> Any:
        """Called for a task, or for each item of its loop."""
        task = executor._task
        self._item += 1
        name = f"{self.turn}-{self._item}"
        if self.journal.has(name):
            return hand_back(self.journal.read(name), task, executor._job_vars if variables is None else variables)
        self._is_local = task.connection == "local" or task.delegate_to in LOCALHOST
        record: dict[str, Any] = {"where": task.get_path()}
        try:
            record["result"] = original(variables)
        except AnsibleError as error:
            hold_if_stopping()
            self.journal.write(name, {**record, "error": str(error)})
            raise
        if record["result"].get("failed") and not self._reboots(task):
            hold_if_stopping()  # The shutdown may be what made it fail.
        self.journal.write(name, {**record, "settled": {key: getattr(task, key) for key in SETTLED}})
        return record["result"]

    def act(self, handler: Any, original: Callable[..., Any], task_vars: Any = None) -> Any:
        """Called in place of an action, once its condition holds and its arguments are filled in."""
        task = handler._task
        action, run = action_of(task), partial(original, task_vars=task_vars)
        begun = f"{self.turn}-{self._item}-begun"
        was_cut_short = self._pending == "went-down" and self.journal.has(begun)
        if was_cut_short and self._reboots(task):
            task.async_val = 0  # It set the reboot off, and was ended before it could say so.
            return {"changed": True, "rc": 0, "stdout": "", "stderr": "", "stdout_lines": [], "stderr_lines": []}
        if self._pending and not self._is_remote:
            raise AnsibleConnectionFailure(DIED)
        if self._is_remote and (
            action in ("pause", "wait_for_connection") or (action == "wait_for" and self._is_local)
        ):
            return self._wait(task, run)
        if self._is_remote and action in ON_CONTROLLER:
            return run()
        self.journal.write(begun)
        if self._is_remote and self._is_local and not (was_cut_short or self._reboots(task)):
            return run()
        if self._is_remote and action == "reboot" and not handler._play_context.check_mode:
            return self._reboot(handler, run, task_vars)
        if self._take_answer() == "went-down":
            raise AnsibleConnectionFailure(NOT_AWAITED)
        if self.journal.has(self._expected):
            hold_if_stopping()
        if self._reboots(task):
            self.journal.write(self._expected)
            tell(may_reboot=task.get_path())
        return run()

    def await_reboot(self) -> None:
        """Does not return if an earlier task has left a reboot under way in the background."""
        if not self.journal.has(self._expected):
            return
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self._is_in_background():
            time.sleep(0.1)
        hold_if_stopping()

    def _wait(self, task: Any, run: Callable[[], Any]) -> Any:
        action, answer = action_of(task), self._take_answer()
        if answer in ("rebooted", "went-down") and action == "pause":
            task.args = {"seconds": 1}
        if self._has_rebooted and action == "wait_for_connection":
            task.args.pop("delay", None)
        if self._has_rebooted and action == "wait_for" and not self.journal.has(self._expected) and is_for_ssh(task):
            return {"changed": False, "elapsed": self._elapsed, "state": task.args.get("state", "started")}
        self.await_reboot()
        if self.journal.has(self._expected) and is_scheduled():
            halt("scheduled")
        result = run()
        hold_if_stopping()
        return result

    def _reboot(self, handler: Any, refuse: Callable[[], Any], task_vars: Any) -> Any:
        answer = self._take_answer()
        if answer == "refused":
            return refuse()
        if answer == "went-down":
            raise AnsibleConnectionFailure(NOT_AWAITED)
        result = ActionBase.run(handler, None, task_vars)  # Checks the arguments.
        if not answer:
            if handler._task.args.keys() & {"reboot_command", "search_paths"}:
                handler.get_shutdown_command(task_vars, ANY_DISTRIBUTION)
            halt("module")
        result.update(changed=True, rebooted=True, elapsed=self._elapsed)
        seconds = int(handler._task.args.get("reboot_timeout", handler.DEFAULT_REBOOT_TIMEOUT))
        try:
            handler.do_until_success_or_timeout(
                handler.run_test_command, seconds, "post-reboot test command", ANY_DISTRIBUTION
            )
        except Exception as error:  # The action keeps the class of its time-out to itself.
            result.update(changed=False, failed=True, msg=str(error))
        return result

    @property
    def _pending(self) -> str:
        return "" if not self._answer or self.journal.has(self._answered) else str(self._answer)

    def _take_answer(self) -> str:
        """It is for the first task that would notice a reboot."""
        if answer := self._pending:
            self.journal.write(self._answered)
        return answer

    def _reboots(self, task: Any) -> bool:
        words = task.args.get("_raw_params") or task.args.get("cmd") or task.args.get("argv") or ""
        command = " ".join(map(str, words)) if isinstance(words, list) else str(words)
        return action_of(task) in COMMANDS and bool(self._reboot_command.search(command))

    def _is_in_background(self) -> bool:
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                command = file.read_bytes().replace(b"\0", b" ").decode(errors="replace")
                if "async_wrapper" in command or self._reboot_command.search(command):
                    return True
        return False


def action_of(task: Any) -> str:
    return str(task.action).rpartition(".")[2]


def hand_back(record: dict[str, Any], task: Any, variables: Any) -> Any:
    if record["where"] != task.get_path():
        return {"unreachable": True, "msg": DIVERGED}
    if "error" in record:
        raise AnsibleError(record["error"])
    for key, value in record["settled"].items():
        setattr(task, key, value)
    result = record["result"]
    # The loop's later items see these.
    variables.update(result.get("ansible_facts") or {})
    if task.register:
        variables[task.register] = result
    return result


def is_for_ssh(task: Any) -> bool:
    """Or for nothing but time to pass. A node has no sshd."""
    return str(task.args.get("port") or 22) == "22" and not task.args.get("path")


def is_scheduled() -> bool:
    timed = [timer.with_suffix(".service") for timer in Path("/run/systemd/transient").glob("*.timer")]
    files = [Path("/run/systemd/shutdown/scheduled"), *timed]
    return any(file.exists() and re.search(r'[="/]reboot\b|"-r"', file.read_text()) for file in files)


def hold_if_stopping() -> None:
    """Waits to be killed, so that where the playbook stops does not depend on how fast the shutdown is."""
    with suppress(OSError):
        state = subprocess.run(["systemctl", "is-system-running"], capture_output=True, check=False)
        is_cut_off = state.stdout.strip() in (b"", b"unknown", b"offline")
        if state.stdout.strip() == b"stopping" or state.returncode < 0:
            signal.pause()
        elif is_cut_off:  # The bus stops early in a shutdown, but a hook may have stopped it too.
            time.sleep(CUT_OFF_SECONDS)


def tell(**event: object) -> None:
    os.write(1, f"\n{json.dumps({'hookcheck': event})}\n".encode())


def halt(asked_by: str) -> None:
    """Ends the controller at once: a failure would start `rescue` and `always` before the reboot."""
    tell(asked_by=asked_by)
    os.kill(os.getppid(), signal.SIGKILL)
    os._exit(0)


def wrap_executor(continuation: Continuation) -> None:
    loop_items, execute = TaskExecutor._get_loop_items, TaskExecutor._execute
    find_handler = TaskExecutor._get_action_handler_with_module_context

    def wrapped_handler(executor: Any, *arguments: Any, **named: Any) -> Any:
        handler, context = find_handler(executor, *arguments, **named)
        handler.run = partial(continuation.act, handler, handler.run)
        return handler, context

    TaskExecutor._get_loop_items = lambda self: continuation.loop_items(self, partial(loop_items, self))
    TaskExecutor._execute = lambda self, variables=None: continuation.execute(self, partial(execute, self), variables)
    TaskExecutor._get_action_handler_with_module_context = wrapped_handler


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "hookcheck_continuation"

    def __init__(self) -> None:
        super().__init__()
        order = os.environ.pop("HOOKCHECK_CONTINUATION", "")  # It is not for a playbook that a task starts.
        self.disabled = not order or not hasattr(TaskExecutor, "_get_action_handler_with_module_context")
        if not self.disabled:
            self._turns: Counter[str] = Counter()
            self._continuation = Continuation(json.loads(order))
            wrap_executor(self._continuation)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        """Called just before the task's worker is forked."""
        self._turns[host.name] += 1
        self._continuation.turn = f"{host.name.replace('/', '_')}-{self._turns[host.name]}"

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._continuation.await_reboot()
        shutil.rmtree(self._continuation.journal.directory, ignore_errors=True)
