import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from hookcheck.api import Change, Inspection, Problem, Resource, Verb, hole_names, is_known
from hookcheck_rules.node.conflicting_tasks.contents import WRITERS, clash
from hookcheck_rules.node.conflicting_tasks.timing import has_work, is_routine, run_together
from hookcheck_rules.node.permissions import Permission, permissions
from hookcheck_rules.node.steps import Step, is_scratch, sequences, tears_down
from hookcheck_rules.repeats import once_each

_MOST_STEPS = 200  # On one thing. They are compared in pairs.
_CONTENT = (Verb.WRITE, Verb.EDIT, Verb.APPEND)
_OPPOSITES = {
    (Resource.UNIT, Verb.START, Verb.STOP): "start and stop",
    (Resource.UNIT, Verb.ENABLE, Verb.DISABLE): "enable and disable",
    (Resource.UNIT, Verb.DISABLE, Verb.ENABLE): "disable and enable",
    (Resource.PACKAGE, Verb.CREATE, Verb.DELETE): "install and remove",
    (Resource.PACKAGE, Verb.DELETE, Verb.CREATE): "remove and install",
    (Resource.ACCOUNT, Verb.CREATE, Verb.DELETE): "create and delete",
    (Resource.ACCOUNT, Verb.DELETE, Verb.CREATE): "delete and create",
}


class Conflict(NamedTuple):
    blamed: int  # Indexes of steps.
    other: int
    deeds: str


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(problem for steps in inspection.shared(sequences) for problem in _problems(steps, inspection))


def _problems(steps: Sequence[Step], inspection: Inspection) -> Iterator[Problem]:
    for conflict in (*_over_things(steps), *_over_permissions(steps)):
        step, other = steps[conflict.blamed], steps[conflict.other]
        if tears_down(step, inspection) != tears_down(other, inspection):
            continue
        here, there = step.source.span, other.source.span
        if here == there:
            who = "two passes of this step"
        elif here.path == there.path:
            who = f"this step and that on line {there.line}"
        else:
            who = f"this step and that at {inspection.project.display(there.path)}:{there.line}"
        message = f"{who} undo each other on every run: they {conflict.deeds}"
        if handlers := [name for each in (step, other) if each.task for name in each.task.notifies]:
            message += f", and `{handlers[0]}` is notified each time"
        yield step.problem("conflicting-tasks", message)


def _is_definite(name: str) -> bool:
    """Whether it is the same thing wherever it is written."""
    is_per_item = any(hole.startswith("item") for hole in hole_names(name))
    return bool(name) and is_known(posixpath.basename(name)) and not is_per_item and not is_scratch(name)


def _over_things(steps: Sequence[Step]) -> Iterator[Conflict]:
    things: dict[tuple[Resource, str], list[tuple[int, Change]]] = defaultdict(list)
    for index, step in enumerate(steps):
        for change in _changes(step):
            name = change.name.removesuffix(".service") if change.resource is Resource.UNIT else change.name
            things[change.resource, name].append((index, change))
    for (resource, name), uses in things.items():
        routine = [use for use in uses if is_routine(steps[use[0]])][:_MOST_STEPS] if len(uses) > 1 else []
        if not routine or not _is_definite(name):
            continue
        judge = _over_file if resource is Resource.FILE else _over_state
        for first, second in combinations(routine, 2):
            if first[0] != second[0] and run_together(steps[first[0]], steps[second[0]]):
                yield from judge(steps, first, second, uses)


def _changes(step: Step) -> Iterator[Change]:
    yield from step.changes
    if step.module == "sysctl" and step.text("state") != "absent":
        path = step.text("name", "key").replace(".", "/")
        yield Change(Verb.WRITE, Resource.FILE, f"/proc/sys/{path}", step.text("value", "val"))


Use = tuple[int, Change]


def _over_state(steps: Sequence[Step], first: Use, second: Use, uses: Sequence[Use]) -> Iterator[Conflict]:
    (start, one), (end, other) = first, second
    deeds = _OPPOSITES.get((one.resource, one.verb, other.verb))
    is_put_back = any(at > end and change.verb in (one.verb, Verb.RESTART) for at, change in uses)
    modules = steps[start].module, steps[end].module
    if not deeds or is_put_back or (one.resource is Resource.ACCOUNT and modules[0] != modules[1]):
        return
    if one.verb in (Verb.DELETE, Verb.DISABLE):  # In a script, this is the usual way to start afresh.
        is_conflict = all(modules)
    else:
        is_conflict = not has_work(steps[start + 1 : _start_of(steps, end)])
    if is_conflict:
        yield Conflict(end, start, f"{deeds} {one.name}")


def _start_of(steps: Sequence[Step], index: int) -> int:
    """The command that has the effect at `index`, which is no work between that effect and an earlier one."""
    span = steps[index].source.span
    while index and steps[index - 1].source.span == span:
        index -= 1
    return index


def _over_file(steps: Sequence[Step], first: Use, second: Use, uses: Sequence[Use]) -> Iterator[Conflict]:
    (start, one), (end, other) = first, second
    earlier, later, path = steps[start], steps[end], one.name
    if any(at > end and change.verb is Verb.DELETE for at, change in uses):
        return
    if one.verb is Verb.DELETE and earlier.module == "file" and later.module in WRITERS:
        yield Conflict(end, start, f"delete and write {path}")
    if one.verb not in _CONTENT or other.verb not in _CONTENT or path.startswith(("/dev/", "/sys/", "/var/log/")):
        return
    if path.startswith("/proc/"):
        deeds = _over_setting(one, other)
    else:
        deeds = f"{deeds} {path}" if (deeds := clash(earlier, one, later, other)) else ""
    if not deeds:
        return
    is_scripted = not earlier.module and not later.module
    may_be_temporary = is_scripted or other.content == "" or (path.startswith("/proc/") and not later.module)
    if may_be_temporary and (has_work(steps[start + 1 : _start_of(steps, end)]) or _is_read(path, steps[start:end])):
        return
    if is_scripted and (earlier.source.span == later.source.span or not one.content or path in (other.content or "")):
        return
    # A file with several possible contents is at odds with the other step only if each of them is.
    variants = [(at, each) for at, each in uses if at != start and steps[at].source.span == earlier.source.span]
    if earlier.module in WRITERS and not all(
        at == end or clash(steps[at], each, later, other) for at, each in variants
    ):
        return
    is_edit_first = one.verb is not Verb.WRITE and other.verb is Verb.WRITE and bool(earlier.module)
    yield Conflict(start, end, deeds) if is_edit_first else Conflict(end, start, deeds)


def _is_read(path: str, steps: Sequence[Step]) -> bool:
    readers = (step for step in steps if step.program not in ("tee", "sudo", "chmod", "chown"))
    return any(path in step.words or step.program in ("systemctl", "cat") for step in readers if step.words)


def _over_setting(one: Change, other: Change) -> str:
    values = [" ".join((change.content or "").split()) for change in (one, other)]
    is_plain = all(value and is_known(value) and value not in ("True", "False") for value in values)
    if not is_plain or values[0] == values[1] or not one.name.startswith("/proc/sys/") or "drop_caches" in one.name:
        return ""
    return f"set {one.name.removeprefix('/proc/sys/').replace('/', '.')} to {values[0]} and to {values[1]}"


def _over_permissions(steps: Sequence[Step]) -> Iterator[Conflict]:
    given: dict[tuple[str, str], list[tuple[int, Permission]]] = defaultdict(list)
    for index, step in enumerate(steps):
        if step.module or step.program in ("chmod", "chown", "chgrp"):
            for each in permissions(step):
                if _is_definite(each.path) and is_routine(step) and step.text("state") != "link":
                    given[each.kind, each.path].append((index, each))
    for (kind, path), uses in given.items():
        parents = (path[:at] for at, character in enumerate(path) if character == "/")
        above = [use for parent in parents for use in given.get((kind, parent), ()) if use[1].is_recursive]
        for (start, one), (end, other) in combinations(sorted((*uses, *above))[:_MOST_STEPS], 2):
            if path in (one.path, other.path) and _are_at_odds(steps, start, one, end, other):
                yield Conflict(end, start, f"give {path} the {kind} {one.value} and the {kind} {other.value}")


def _are_at_odds(steps: Sequence[Step], start: int, one: Permission, end: int, other: Permission) -> bool:
    earlier, later = steps[start], steps[end]
    if not _contradict(one, other) or not run_together(earlier, later):
        return False
    if one.path == other.path and _may_be_directory(earlier, later):
        return False
    if earlier.module:
        return True
    # A script may set a whole tree and then make an exception, or open a file for some work.
    is_exception = one.is_recursive and (one.path != other.path or not other.is_recursive)
    return bool(later.module) or not (is_exception or "+" in other.value or end - start > len(earlier.words) + 2)


def _contradict(one: Permission, other: Permission) -> bool:
    if one.kind != "mode":
        return one.value != other.value and one.value.isdigit() == other.value.isdigit()
    if one.value.isdigit() and re.fullmatch(r"[ua]?\+x", other.value):
        return not int(one.value[-3]) % 2
    return one.value.isdigit() and other.value.isdigit() and one.value != other.value


def _may_be_directory(*steps: Step) -> bool:
    """Whether the `dest` of one is the directory that its file goes into."""
    placing = [step for step in steps if step.module in ("copy", "template", "get_url") and "content" not in step.args]
    if placing and any(step.text("state") == "directory" for step in steps):
        return True
    return len(placing) == len(steps) and "." not in posixpath.basename(placing[0].changes[0].name)
