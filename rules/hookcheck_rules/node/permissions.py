"""The modes and owners that steps give to paths."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hookcheck.api import Resource, Verb, is_known
from hookcheck_rules.node.steps import Step

_SETTERS = frozenset({"file", "copy", "template", "get_url", "lineinfile", "blockinfile", "replace", "ini_file"})


class Permission(NamedTuple):
    path: str
    kind: str  # "mode", "owner" or "group".
    value: str  # A numeric mode has four digits.
    is_recursive: bool = False


def permissions(step: Step) -> Iterator[Permission]:
    """Those whose value is known."""
    found = _of_task(step) if step.module in _SETTERS else _of_command(step)
    return (each for each in found if each.value and is_known(each.value))


def _of_task(step: Step) -> Iterator[Permission]:
    change = next((change for change in step.changes if change.resource is Resource.FILE), None)
    if change is None or change.verb is Verb.DELETE:
        return
    for kind in ("mode", "owner", "group"):
        if kind in step.args:
            yield Permission(change.name, kind, _spelt(kind, step.args[kind]), bool(step.flag("recurse")))


def _of_command(step: Step) -> Iterator[Permission]:
    if step.program not in ("chmod", "chown", "chgrp") or len(step.operands) < 2:
        return
    if any(re.match(r"--reference|-[rwx]", word) for word in step.words):
        return
    value, *paths = step.operands
    values = {"mode" if step.program == "chmod" else "group": value}
    if step.program == "chown":
        values = dict(zip(("owner", "group"), value.split(":"), strict=False))
    for path in paths:
        for kind, given in values.items():
            yield Permission(step.path(path), kind, _spelt(kind, given), step.has_option("R", "--recursive"))


def _spelt(kind: str, value: object) -> str:
    if kind != "mode":
        return "root" if str(value) == "0" else str(value)
    if isinstance(value, int):
        return f"{value:04o}"
    text = str(value)
    return f"{int(text, 8):04o}" if re.fullmatch("(0o)?[0-7]{1,5}", text) else text
