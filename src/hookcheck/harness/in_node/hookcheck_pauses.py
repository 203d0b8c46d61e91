"""An Ansible callback that pauses after each task that may have changed something. See run/in_node/pauses.py."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.playbook.handler import Handler  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found, import-untyped, unused-ignore]

PAUSES = Path(__file__).parents[1] / "pauses"
ONLY_READS = re.compile(
    r"assert|debug|fail|find|getent|meta|ping|set_fact|setup|slurp|stat|(include|import).*|.*_facts"
)
ASKS_FOR_CHANGE = re.compile(r"""\.changed\b|\bis\s+changed?\b|\|\s*changed\b|[(\[]\s*\\?["']changed\\?["']""")
# What only puts changed settings in force. Other work behind `result.changed` can have a guard of its own.
REFRESHES = re.compile(
    r"(?i)restart|reload|reboot|\bupdate[-_]|mkconfig|sysctl|udevadm|modprobe|depmod|ldconfig|locale-gen|dracut"
    r"|netplan apply|mount -a|remount|tmpfiles|sysusers|(?:\b|SIG)HUP\b"
)
EXPRESSION = re.compile(r"\{[{%].*?[%}]\}", re.DOTALL)


def lineage(task: Any) -> Iterator[Any]:
    """A task, and the blocks and includes around it."""
    while task is not None:
        yield task
        task = getattr(task, "_parent", None)


def only_refreshes(action: str, arguments: dict[str, Any]) -> bool:
    return not arguments.get("enabled") and bool(REFRESHES.search(f"{action} {arguments}"))


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "hookcheck_pauses"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._flags: set[str] = set()  # The facts that say whether something has just changed.

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._note_flags(play.vars)

    def v2_runner_on_ok(self, result: Any) -> None:
        task = result._task
        action, follows_a_change = task.action.rpartition(".")[2], self._follows_a_change(task)
        is_handler = any(isinstance(each, Handler) for each in lineage(task))
        if (is_handler or follows_a_change) and action == "set_fact":
            self._flags.update(task.args)
        if ONLY_READS.fullmatch(action) or not (PAUSES / "on").exists():
            return
        details = {
            "name": task.get_name(),
            "is_notified": is_handler or (follows_a_change and only_refreshes(action, task.args)),
            "makes_drafts": action == "tempfile" or "mktemp" in str(task.args),
            "no_log": bool(task.no_log) or "censored" in result._result,
        }
        pause = [str(PAUSES / "pauses.py"), "pause", str(os.getpid()), task.get_path() or "?", json.dumps(details)]
        subprocess.run(["/usr/bin/python3", "-ISB", *pause], check=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.v2_runner_on_ok(result)

    def _note_flags(self, variables: Any) -> None:
        self._flags.update(name for name, value in variables.items() if ASKS_FOR_CHANGE.search(str(value)))

    def _follows_a_change(self, task: Any) -> bool:
        for each in lineage(task):
            self._note_flags(each.vars or {})
        conditions = [str(condition) for each in lineage(task) for condition in each.when or ()]
        expressions = " ".join([*conditions, *EXPRESSION.findall(f"{task.args} {task.loop}")])
        return bool(ASKS_FOR_CHANGE.search(expressions) or self._flags & set(re.findall(r"\w+", expressions)))
