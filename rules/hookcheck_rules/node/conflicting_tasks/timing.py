"""Whether two steps both happen on every run, and what happens between them."""

import re
from collections.abc import Sequence
from typing import Any

from hookcheck_rules.node.steps import RUNNERS, Step

# They make no use of a state that is only set for a while.
_IDLE = RUNNERS | frozenset(
    """
    file copy template lineinfile blockinfile replace ini_file sysctl service systemd systemd_service
    modprobe user group stat debug assert sudo tee cat chmod chown chgrp mkdir touch sed systemctl grep test [ true
    """.split()  # noqa: SIM905
)


def is_routine(step: Step) -> bool:
    """Whether it happens again on a node that it has set up. A path that must exist still does."""
    is_guarded = any(guard.test.name != "EXISTS" for guard in _guards(step))
    return not (is_guarded or step.is_deferred or step.is_handler)


def run_together(first: Step, second: Step) -> bool:
    """Whether one of them runs whenever the other does."""
    if _guards(first) != _guards(second) or first.is_local != second.is_local:
        return False
    is_one_loop = bool(first.module) and first.source.span == second.source.span  # It may have several lists.
    if not first.task or not second.task or is_one_loop:
        return first.source.certain and second.source.certain
    wider, narrower = sorted((first, second), key=lambda step: len(_conditions(step)))
    if not (_conditions(wider) <= _conditions(narrower) and _is_explained(wider) and _is_explained(narrower)):
        return False
    if any(each.startswith(("delegate_to: ", "entry: ")) for each in _conditions(narrower) - _conditions(wider)):
        return False
    is_per_item = any(re.search(r"\bitem\b", each) for each in _conditions(wider))
    is_nested = narrower.source.via[: len(wider.source.via)] == wider.source.via
    return wider.source.certain or (is_nested and not is_per_item)


def has_work(between: Sequence[Step]) -> bool:
    return any((step.module or step.program or "true") not in _IDLE for step in between)


def _guards(step: Step) -> list[Any]:
    """Without a search of the file that it changes, which holds again once another step has rewritten that file."""
    paths = {change.name for change in step.changes}
    return [guard for guard in step.source.guards if guard.test.name != "NO_MATCH" or guard.path not in paths]


def _conditions(step: Step) -> frozenset[str]:
    return step.task.conditions if step.task else frozenset()


def _is_explained(step: Step) -> bool:
    """Whether its conditions are all that may keep it from running. A `rescue` or a shell's `if` is not among them."""
    if step.source.certain:
        return True
    if step.task and step.task.certain and step.source.guards and not _guards(step):
        return True
    is_whole_task = step.task is not None and (step.module or (len(step.task.commands) <= 1 and not step.task.certain))
    return bool(is_whole_task) and any(each.startswith(("when: ", "values: ")) for each in _conditions(step))
