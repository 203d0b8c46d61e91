"""Fixes that have Bash run what `sh` ran."""

import re

from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map
from hookcheck.syntax.editing import add_entry, edit_text, make_fix, mapping_at, replace_word
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import action_of

_SHEBANG = re.compile(r"#![ \t]*(?:/bin/|/usr/bin/env[ \t]+)(sh)(?!\S)")
_FLOW_END = re.compile(r"[\s,]*\}")
_EXECUTABLE = "executable: /bin/bash"


def by_shebang(script: Text) -> tuple[Fix, ...]:
    """Unsafe, as a script may run in an image without Bash."""
    shebang = _SHEBANG.match(script)
    return make_fix("Name Bash in the shebang", edit_text(script, *shebang.span(1), "bash")) if shebang else ()


def by_executable(task: Span, files: Files, *, is_safe: bool) -> tuple[Fix, ...]:
    node = mapping_at(task, files)
    action = action_of(node) if node else None
    if not node or not action or action.module != "shell":
        return ()
    if "executable" in action.args:  # The author has chosen `sh`, so this is a guess.
        return replace_word(action.args["executable"], "sh", "bash")
    return make_fix(f"Add `{_EXECUTABLE}`", _with_executable(node, action.written), is_safe=is_safe)


def _with_executable(task: Map, module: str) -> Edit | None:
    for options in (task.get(module), task.get("args")):
        if isinstance(options, Map):
            if options.source.startswith("&", options.start):  # Aliases share it.
                return None
            return _in_braces(options, _EXECUTABLE) or add_entry(options, next(iter(options), None), _EXECUTABLE)
    if "args" in task:
        return None
    return _in_braces(task, f"args: {{{_EXECUTABLE}}}") or add_entry(task, module, f"args:\n  {_EXECUTABLE}")


def _in_braces(mapping: Map, entry: str) -> Edit | None:
    """Puts `entry` last in a mapping of the flow style."""
    source = mapping.source
    if not mapping or not source.startswith("{", mapping.start):
        return None
    end = max(end for *_, end in mapping.places.values())
    return edit_text(source, end, end, f", {entry}") if _FLOW_END.match(source, end) else None
