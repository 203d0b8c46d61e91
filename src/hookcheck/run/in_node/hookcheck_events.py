"""An Ansible stdout callback that prints one JSON object for each task's start and result."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found]

MAX_DETAIL = 2000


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

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._started = time.monotonic()
        self._emit(task, "unfinished")
        if file := os.environ.get("HOOKCHECK_TASK_FILE"):
            running = {"controller": os.getpid(), "since": time.time(), "action": task.action, "arguments": task.args}
            Path(file).write_text(json.dumps(running, default=str, skipkeys=True), encoding="utf-8")

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, is_conditional=False)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._emit(result._task, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._emit(result._task, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._emit(result._task, "ignored" if ignore_errors else "failed", explain(result._result))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._emit(result._task, "failed", explain(result._result))

    def _emit(self, task: Any, status: str, detail: str = "") -> None:
        event = {
            "id": task._uuid,
            "name": task.get_name(),
            "action": task.action,
            "where": task.get_path() or "",
            "status": status,
            "detail": detail,
            "started": self._started,
        }
        print("\n" + json.dumps({"hookcheck": event}), flush=True)
