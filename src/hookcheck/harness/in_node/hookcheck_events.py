"""An Ansible stdout callback that prints one JSON object for each task's start and result."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found, import-untyped, unused-ignore]

MAX_DETAIL = 2000
MAX_SECRET = 65536
# The arguments and results of a `no_log` task that carry data. The rest, such as `state: present`, is everywhere.
CARRIES_DATA = re.compile(
    r"pass|secret|token|key|auth|credential|content|^(line|block|replace|value|job|stdin|body|data|msg|json|stdout|stderr)$",
    re.IGNORECASE,
)
PATH = re.compile(r"(?<![\w/])/[\w./@+-]+")


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, (Mapping, list)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings(item)
    elif isinstance(value, (str, int)):
        yield str(value)[-MAX_SECRET:]


def secrets_in(value: Any, no_log: bool) -> Iterator[str]:
    """The data of the Secrets among a task's arguments or results, and under `no_log` all data."""
    if isinstance(value, list):
        for item in value:
            yield from secrets_in(item, no_log)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if (no_log and CARRIES_DATA.search(str(key))) or (key == "stringData" and value.get("kind") == "Secret"):
                yield from strings(item)
            else:
                yield from secrets_in(item, no_log)


def explain(result: dict[str, Any]) -> str:
    """What a failed task said about itself. Ansible has already censored `no_log` results."""
    failed_items = [item for item in result.get("results") or () if isinstance(item, dict) and item.get("failed")]
    if failed_items:
        return "\n".join(explain(item) for item in failed_items)
    keys = ("censored", "msg", "reason", "message", "stderr", "module_stderr", "stdout")
    parts = [str(result[key]).strip()[-MAX_DETAIL:] for key in keys if result.get(key)]
    if result.get("failed_when_result"):
        parts.insert(0, "its failed_when condition is true")
    if result.get("rc"):
        parts.append(f"exit status {result['rc']}")
    return "\n".join(parts)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "hookcheck_events"

    _started = 0.0
    _variables: Any = None

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Any] = []  # The results of the running task's loop.
        self._untold: set[str] = set()  # Secrets that go out with the next result.
        self._registered: list[tuple[str, str]] = []  # The hosts and variables that hold results of `no_log` tasks.

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._variables = play.get_variable_manager()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._started = time.monotonic()
        self._items = []
        self._untold.update(self._unlogged_results())
        self._emit(task, "unfinished", no_log=bool(task.no_log))
        if file := os.environ.get("HOOKCHECK_TASK_FILE"):
            running = {"controller": os.getpid(), "since": time.time(), "action": task.action, "arguments": task.args}
            Path(file).write_text(json.dumps(running, default=str, skipkeys=True), encoding="utf-8")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        print("\n" + json.dumps({"hookcheck": {"secrets": [*self._untold, *self._unlogged_results()]}}), flush=True)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, is_conditional=False)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._end(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._emit(result._task, "skipped", seconds=time.monotonic() - self._started)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._end(result, "ignored" if ignore_errors else "failed", explain(result._result))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._end(result, "failed", explain(result._result))

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._items.append(result)

    v2_runner_item_on_failed = v2_runner_item_on_ok

    def _end(self, result: Any, status: str, detail: str = "") -> None:
        task, results = result._task, [*self._items, result]
        no_log = any("censored" in each._result or each._task_fields.get("no_log") is True for each in results)
        arguments = [each._task_fields.get("args") or {} for each in self._items or results]  # With templates filled.
        secrets, self._untold = {*secrets_in(arguments, no_log), *self._untold}, set()
        if no_log and task.action.endswith("set_fact"):
            secrets.update(strings(arguments))
        if no_log and task.register:
            self._registered.append((result._host.name, task.register))
        places = [each.get(key) for each in arguments for key in ("dest", "path", "_raw_params", "cmd")]
        sealed = {path for text in strings(places) for path in PATH.findall(text)} if no_log else ()
        seconds = time.monotonic() - self._started
        self._emit(task, status, detail, seconds=seconds, no_log=no_log, secrets=list(secrets), sealed=list(sealed))

    def _unlogged_results(self) -> Iterator[str]:
        """A callback is given them censored, but later tasks are not, and may print them."""
        while self._registered:
            host, name = self._registered.pop()
            with suppress(KeyError):
                yield from secrets_in(self._variables._nonpersistent_fact_cache[host][name], no_log=True)

    def _emit(self, task: Any, status: str, detail: str = "", **more: object) -> None:
        event = {
            "id": task._uuid,
            "name": task.get_name(),
            "action": task.action,
            "where": task.get_path() or "",
            "status": status,
            "detail": detail,
            "started": self._started,
            **more,
        }
        print("\n" + json.dumps({"hookcheck": event}), flush=True)
