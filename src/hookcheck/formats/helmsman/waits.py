"""The three options of a hooks map, and the values that Helmsman or kubectl refuses."""

import re
from collections.abc import Iterator

from hookcheck.formats.helmsman.fields import Fields, is_open
from hookcheck.model.finding import Problem, Severity

_DURATION = re.compile(r"[-+]?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:ns|us|µs|ms|s|m|h))+)")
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
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity)
        elif name == "successTimeout" and not _DURATION.fullmatch(str(option.value)):
            message = f"kubectl refuses the `successTimeout` `{option.written}`, after the manifest has been applied"
            remedy = "Give a number and a unit (s, m or h), such as `90s`."
            yield Problem("invalid-hook", message, option.span, remedy=remedy, severity=severity)
