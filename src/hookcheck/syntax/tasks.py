"""Every way to write an Ansible task, brought to one form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hookcheck.model.source import Piece, SplicedText, Text
from hookcheck.syntax.data import Map, mappings

KEYWORDS = frozenset(
    """
    action always any_errors_fatal args async become become_exe become_flags become_method become_user block
    changed_when check_mode collections connection debugger delay delegate_facts delegate_to diff environment
    failed_when ignore_errors ignore_unreachable listen local_action loop loop_control module_defaults name no_log
    notify poll port register remote_user rescue retries run_once tags throttle timeout until vars when
    always_run static sudo sudo_user su su_user
    """.split()  # noqa: SIM905
)
SECTIONS = ("block", "rescue", "always")
COMMANDS = frozenset({"command", "shell", "raw", "script"})
FREE_FORM = "_raw_params"
_COMMAND_OPTIONS = frozenset(
    {"chdir", "creates", "executable", "removes", "stdin", "stdin_add_newline", "strip_empty_ends", "warn"}
)
_WORD = re.compile(r"""(?:\{\{.*?\}\}|\{%.*?%\}|\\.|"(?:\{\{.*?\}\}|\\.|[^"\\])*+"|'[^']*+'|\S)++""", re.DOTALL)
_SETTING = re.compile(r"(\w+)=")
_FACTS = {"true": True, "yes": True, "false": False, "no": False}  # The words that `set_fact` makes booleans of.
_ESCAPES = {"\\n": "\n", "\\t": "\t", '\\"': '"', "\\'": "'", "\\\\": "\\"}


@dataclass(frozen=True, slots=True)
class Action:
    written: str  # The module's name as the task gives it.
    args: dict[str, Any]  # Before templating. What is not `key=value` is under FREE_FORM.

    @property
    def module(self) -> str:
        return short_name(self.written)


def short_name(module: str) -> str:
    return module.rpartition(".")[2]


def action_of(task: Map) -> Action | None:
    """None for a block, and for a task that names no module."""
    key = next((key for key in task if key not in KEYWORDS and not str(key).startswith("with_")), None)
    key = next((spelling for spelling in ("action", "local_action") if spelling in task), key)
    if key is None or is_block(task):
        return None
    name, given, inline = str(key), task[key], None
    if key in ("action", "local_action"):
        line = given.get("module") if isinstance(given, dict) else given
        if not isinstance(line, str) or not (word := _WORD.search(line)):
            return None
        name, inline = word[0].removeprefix("module="), _cut(line, word.end(), len(line))
        given = {key: value for key, value in given.items() if key != "module"} if isinstance(given, dict) else None
        if given and isinstance(nested := given.get("args"), dict):
            given |= nested
    args: dict[str, Any] = {}
    for part in (task.get("args"), inline, given):
        if isinstance(part, dict):
            args |= part
        elif isinstance(part, str):
            args |= key_values(part, is_command=short_name(name) in COMMANDS and part is not task.get("args"))
        elif isinstance(part, bool | int | float):
            args[FREE_FORM] = str(part).lower()
    if short_name(name) == "set_fact":
        args = {
            key: _FACTS.get(value.lower(), value) if isinstance(value, str) else value for key, value in args.items()
        }
    return Action(name, args)


def is_block(task: Map) -> bool:
    return any(section in task for section in SECTIONS)


def flattened(tasks: object) -> Iterator[Map]:
    """The tasks of a list, with blocks opened."""
    for task in mappings(tasks):
        if is_block(task):
            yield from (inner for section in SECTIONS for inner in flattened(task.get(section)))
        else:
            yield task


def key_values(line: str, *, is_command: bool = False) -> dict[str, str]:
    args: dict[str, str] = {}
    kept: list[tuple[int, int]] = []
    cursor = 0
    for word in _WORD.finditer(line) if "=" in line else ():
        setting = _SETTING.match(word[0])
        if setting and (not is_command or setting[1] in _COMMAND_OPTIONS):
            args[setting[1]] = _unquoted(_cut(line, word.start() + setting.end(), word.end()))
            kept.append((cursor, word.start()))
            cursor = word.end()
    rest = [_cut(line, start, end) for start, end in (*kept, (cursor, len(line)))]
    if "".join(rest).strip():
        pieces = [Piece(part, part) for part in rest if isinstance(part, Text)]
        joined = line if not kept else SplicedText(pieces) if pieces else "".join(rest)
        args[FREE_FORM] = joined if is_command else _unquoted(joined.strip())
    return args


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = _cut(value, 1, len(value) - 1)
    return re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), value) if "\\" in value else value


def _cut(text: str, start: int, end: int) -> str:
    return text.cut(start, end) if isinstance(text, Text) else text[start:end]
