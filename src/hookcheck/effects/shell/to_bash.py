"""Fixes that have Bash run what `sh` ran."""

import re

from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map
from hookcheck.syntax.editing import add_entry, edit_text, make_fix, mapping_at
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import action_of

_SHEBANG = re.compile(r"#![ \t]*(?:/bin/|/usr/bin/env[ \t]+)(sh)(?!\S)")
_EXECUTABLE = "executable: /bin/bash"


def by_shebang(script: Text) -> tuple[Fix, ...]:
    """Unsafe, as a script may run in an image without Bash."""
    shebang = _SHEBANG.match(script)
    return make_fix("Name Bash in the shebang", edit_text(script, *shebang.span(1), "bash")) if shebang else ()


def by_executable(task: Span, files: Files, *, is_safe: bool) -> tuple[Fix, ...]:
    node = mapping_at(task, files)
    return make_fix(f"Add `{_EXECUTABLE}`", _with_executable(node), is_safe=is_safe) if node else ()


def _with_executable(task: Map) -> Edit | None:
    action = action_of(task)
    if not action or action.module != "shell" or "executable" in action.args:
        return None
    for options in (task.get(action.written), task.get("args")):
        if isinstance(options, Map):
            is_shared = options.source.startswith("&", options.start)
            return None if is_shared else add_entry(options, next(iter(options), None), _EXECUTABLE)
    return None if "args" in task else add_entry(task, action.written, f"args:\n  {_EXECUTABLE}")
