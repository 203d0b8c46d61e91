"""An Ansible callback that notes the edits which may have missed their mark. run/observe/edits.py reads the notes."""

from __future__ import annotations

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean  # type: ignore[import-not-found, import-untyped, unused-ignore]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-not-found, import-untyped, unused-ignore]

NOTES = Path("/var/lib/hookcheck/edits")
MAX_TEXT = 256 * 1024


def first(arguments: dict[str, Any], *names: str) -> str:
    return next((str(arguments[name]) for name in names if arguments.get(name) is not None), "")


def missed(module: str, arguments: dict[str, Any], text: str, is_changed: bool, message: str) -> dict[str, Any] | None:
    pattern = first(arguments, "regexp", "regex")
    line = first(arguments, "line", "value", "block", "content")
    if module == "replace" or boolean(arguments.get("backrefs", False)):
        if is_changed or re.search(pattern, text, re.MULTILINE):
            return None
        return {"pattern": pattern, "replacement": first(arguments, "replace") or line, "text": text}
    anchor = first(arguments, "insertafter", "insertbefore")
    # Under `no_log` there is no message.
    was_added = message in ("line added", "Block inserted") or (not message and text.rstrip().endswith(line.rstrip()))
    is_new_file = text.strip() == line.strip()
    if not is_changed or not was_added or is_new_file or anchor in ("", "EOF", "BOF"):
        return None
    is_there = re.search(anchor, text) or any(re.search(anchor, each) for each in text.splitlines(keepends=True))
    return None if is_there else {"anchor": anchor}


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "hookcheck_edits"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Any] = []

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._items.append(result)

    def v2_runner_on_ok(self, result: Any) -> None:
        """A loop's files are read once it is over: until then its next item is at work on them."""
        items, self._items = [each for each in self._items if each._task._uuid == result._task._uuid], []
        module = result._task.action.rpartition(".")[2]
        if module in ("replace", "lineinfile", "blockinfile"):
            for each in items or [result]:
                with suppress(OSError, TypeError, ValueError, re.error):
                    self._note(module, each)

    def _note(self, module: str, result: Any) -> None:
        arguments = result._task_fields.get("args") or {}
        path = Path(first(arguments, "path", "dest", "destfile", "name"))
        is_edit = arguments.get("state") != "absent" and not result._task_fields.get("check_mode")
        if not is_edit or not path.is_file() or path.stat().st_size > MAX_TEXT:
            return
        text = path.read_text(encoding="utf-8")
        if note := missed(module, arguments, text, result.is_changed(), result._result.get("msg", "")):
            NOTES.touch(mode=0o600)
            with NOTES.open("a", encoding="utf-8") as notes:
                print(json.dumps({"time": time.monotonic(), "path": str(path), **note}), file=notes)
