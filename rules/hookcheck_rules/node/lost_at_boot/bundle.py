"""What a bundle does that may outlast a boot."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from hookcheck.api import Change, Inspection, Resource, Verb, fill, is_known
from hookcheck_rules.node.steps import Step, is_scratch, lines_of, sequences, starts_with_hole

_READ_AT_BOOT = re.compile(r"/systemd/|/rc\.(local|d/)|/init\.d/|/cron|/udev/|/tmpfiles\.d/|grub|/tuned/|/cloud/")
_UNSEEN_CODE = re.compile(r"script|include|role|playbook|tasks")


class Provisions:
    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self.steps: Sequence[Step] = [step for steps in inspection.shared(sequences) for step in steps]

    @cached_property
    def changes(self) -> list[Change]:
        """Also those that a setting switches off, as the deployer has then chosen."""
        activities = self._inspection.activities
        effects = [effect for activity in activities for effect in activity.effects]
        effects += (off.effect for activity in activities for off in activity.switched_off)
        return list(dict.fromkeys(effect.change for effect in effects))

    @cached_property
    def files(self) -> list[Change]:
        files = (each for each in self.changes if each.resource is Resource.FILE)
        stored = (each for each in files if not each.name.startswith(("/proc/", "/sys/", "/dev/")))
        return [each for each in stored if each.verb not in (Verb.DELETE, Verb.CHANGE) and not is_scratch(each.name)]

    @cached_property
    def has_unseen_code(self) -> bool:
        unseen = (each.name for each in self.changes if each.resource is Resource.CODE)
        return any(_UNSEEN_CODE.search(name) and "edit in place" not in name for name in unseen)

    @cached_property
    def unevaluated(self) -> str:
        """The tasks that the analysis passed over, as they are written."""
        reached = {step.source.span for step in self.steps if step.module}
        actions = (task.action for task in self._inspection.tasks if task.span not in reached)
        return "\n".join(f"{action.module} {action.args}" for action in actions if action)

    def runs(self, program: str, *words: str) -> bool:
        return any(step.program == program and set(words) <= set(step.words) for step in self.steps)

    def uses(self, module: str) -> bool:
        return any(step.module == module for step in self.steps)

    def writes(self, place: str) -> bool:
        return any(re.search(place, change.name) and change.content for change in self.files)

    def may_set(self, place: str, setting: str) -> bool:
        """Whether a file that matches `place`, or code that runs at boot, may hold `setting`. Both are patterns."""
        for change in self.files:
            content = change.content
            is_unknown = content is None and change.verb is not Verb.CREATE
            is_open = is_unknown or any(map(starts_with_hole, lines_of(content or "")))
            is_there = bool(re.search(place, change.name))
            is_anywhere = starts_with_hole(change.name)
            if is_open and (is_there or (is_anywhere and not is_known(posixpath.basename(change.name)))):
                return True
            is_code = bool(_READ_AT_BOOT.search(change.name)) or (content or "").startswith("#!")
            if is_unknown and is_code:
                return True
            if (is_there or is_anywhere or is_code) and re.search(setting, fill(content or "", "*")):
                return True
        later = (step.task for step in self.steps if step.module == "cron" and step.task)
        if any(re.search(setting, str(task.written)) for task in later):
            return True
        if any(step.is_deferred and re.search(setting, " ".join((step.program, *step.words))) for step in self.steps):
            return True
        return self.has_unseen_code or bool(re.search(place, self.unevaluated))
