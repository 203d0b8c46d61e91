import re
from collections.abc import Iterator
from dataclasses import replace

from hookcheck.api import Fix, Inspection, Map, Problem, TaskCall, edit_value, make_fix
from hookcheck_rules.repeats import once_each

_READ, _WRITE, _EXECUTE = 4, 2, 1
_ONE_VARIABLE = re.compile(r"\{\{\s*\w+\s*\}\}")  # Only this keeps a number's type in every release.


def inspect(inspection: Inspection) -> Iterator[Problem]:
    calls = (call for activity in inspection.activities for call in activity.calls if not call.is_kubernetes)
    return once_each(problem for call in calls for problem in _problems(call, inspection))


def _problems(call: TaskCall, inspection: Inspection) -> Iterator[Problem]:
    for name in ("mode", "directory_mode"):
        value, written = call.args.get(name), call.written.get(name)
        becomes_text = isinstance(written, str) and "{{" in written and not _ONE_VARIABLE.fullmatch(written)
        if not re.fullmatch("[1-9][0-9]{2,3}", digits := str(value)):
            continue
        as_decimal = int(digits)
        as_octal = int(digits, 8) if set(digits).isdisjoint("89") else None
        if isinstance(value, int) and as_octal and _is_sensible(as_octal) and not _is_sensible(as_decimal):
            if f"0{as_decimal:o}" in inspection.project.files.text(call.span.path):  # It was written in octal.
                continue
            message = f"`{name}: {digits}` is a decimal number, so it sets the mode {as_decimal:04o}"
            message += " from ansible-core 2.19 on" if becomes_text else ""
            problem = call.problem("decimal-mode", message, f'Write it as a string: "{as_octal:04o}".')
            is_literal = isinstance(written, int)
            yield replace(problem, fixes=_fixes(call, name, f'"{as_octal:04o}"', inspection) if is_literal else ())
        elif isinstance(value, int) and becomes_text and _is_sensible(as_decimal) and not _is_sensible(as_octal or 0):
            message = f"`{name}` is the unquoted number 0{as_decimal:o}, "
            message += f'which the template turns into the text "{digits}" before ansible-core 2.19'
            yield call.problem("decimal-mode", message, f'Write it as a string: "{as_decimal:04o}".')


def _fixes(call: TaskCall, name: str, mode: str, inspection: Inspection) -> tuple[Fix, ...]:
    task = next((task for task in inspection.tasks if task.span == call.span), None)
    holders = [task.node.get(key) for key in (task.action.written, "args")] if task and task.action else []
    holder = next((each for each in holders if isinstance(each, Map) and name in each), None)
    return make_fix(f"Write `{mode}`", edit_value(holder, name, mode), is_safe=True)


def _is_sensible(mode: int) -> bool:
    """Whether somebody may want it: the owner can read and has the most rights, and whoever can write has them all."""
    owner, *others = (mode >> 6) & 7, (mode >> 3) & 7, mode & 7
    if mode > 0o7777 or not owner & _READ or (mode > 0o777 and not owner & _EXECUTE):
        return False
    return all(each == owner if each & _WRITE else each | owner == owner for each in others)
