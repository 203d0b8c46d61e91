"""The three options of a hooks map, and the values that Helmsman or kubectl refuses."""

import re
from collections.abc import Iterator

from hookcheck.formats.helmsman.fields import Field, Fields, is_open
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.fix import Fix
from hookcheck.syntax.editing import edit_value, make_fix, unquote_value
from hookcheck.syntax.files import YAML_SUFFIXES

_DURATION = re.compile(r"[-+]?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:ns|us|µs|ms|s|m|h))+)")
_LOOSE_DURATION = re.compile(
    r"""(?P<quote>["']?)(?P<number>(?:0|[1-9]\d*)(?:\.\d+)?) ?"""
    r"(?P<unit>(?i:[smh]|(?:sec|second|min|minute|hr|hour)s?))?(?P=quote)"
)
_TYPES = {"successCondition": (str, "Complete"), "successTimeout": (str, '"90s"'), "deleteOnSuccess": (bool, "true")}


def option_problems(hooks: Fields, *, has_manifest: bool) -> Iterator[Problem]:
    waits = has_manifest and "successCondition" in hooks
    severity = None if waits else Severity.WARNING
    for name, (kind, example) in _TYPES.items():
        if (option := hooks.get(name)) is None or is_open(option.value):
            continue
        if not isinstance(option.value, kind):
            message = f"`{name}` has the wrong type, which passes a dry run and crashes Helmsman when it plans a wait"
            remedy = f"Write a value such as `{example}`."
            fixes = _with_unit(option) if name == "successTimeout" else ()
            if kind is bool and option.value in ("true", "false"):
                fixes = unquote_value(option.holder, option.key)
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity, fixes=fixes)
        elif name == "successTimeout" and not _DURATION.fullmatch(str(option.value)):
            message = f"kubectl refuses the `successTimeout` `{option.written}`, after the manifest has been applied"
            remedy = "Give a number and a unit (s, m or h), such as `90s`."
            fixes = _with_unit(option)
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity, fixes=fixes)


def _with_unit(timeout: Field) -> tuple[Fix, ...]:
    """A bare number means seconds, as it does in an app's `timeout`."""
    written = timeout.holder.written(timeout.key)
    if not (parts := _LOOSE_DURATION.fullmatch(written)):
        return ()
    duration = parts["number"] + (parts["unit"] or "s")[0].lower()
    quote = parts["quote"] or '"' * (timeout.span.path.suffix not in YAML_SUFFIXES)
    respelt = edit_value(timeout.holder, timeout.key, f"{quote}{duration}{quote}")
    return make_fix(f"Write `{duration}`", respelt, is_safe=True)
