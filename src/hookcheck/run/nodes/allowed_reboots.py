"""Carries out the reboots that hooks make and the project allows."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hookcheck.harness.continuation import REBOOT_COMMAND, stayed_down
from hookcheck.harness.platform import Platform
from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.trace import Status, StepRun, TaskRun, reboots_in
from hookcheck.harness.volatile import UNTIL_REBOOT
from hookcheck.model.bundle import ShellScript, Step
from hookcheck.model.effect import Change, Effect, Resource, Verb
from hookcheck.model.node import Node, Rebooted
from hookcheck.model.source import Span
from hookcheck.run.observe.watch import Watcher
from hookcheck.run.observe.watch.sightings import Shutdown

Allowance = Callable[[StepRun], bool]  # Whether the policy lets a step do all that it was seen to do.

_REBOOT = Change(Verb.REBOOT, Resource.MACHINE)
_BACKGROUND_SECONDS = 30
_IS_SCHEDULED = r"""
cat /run/systemd/shutdown/scheduled $(ls /run/systemd/transient/*.timer | sed 's/timer$/service/') |
    grep -Eq '[="/]reboot\b|"-r"'
"""
_AWAIT_SLEEPERS = "sleep 0.2; while pgrep -f '^sleep [0-9]'; do sleep 0.2; done; sleep 1"
_UNHEARD = re.compile(r"&\s*(#.*)?$| -f| --force")
_POWERS_OFF = re.compile(r"(?m)^[^#\n]*\b(poweroff|halt)\b")
_NO_WORK = re.compile(r"\s*(#.*|fi|esac|done|;;|[})]|exit( 0)?|sleep \w+)?\s*")
_ENDED = "ended with its reboot, so the rest of it never ran: make the reboot its last command"
_POWERED_OFF = "powered the node off, and nothing turns it on again"


@dataclass(frozen=True, slots=True)
class AllowedReboots:
    """`watched` adds to a step what its node's watcher has seen since. `boot` reboots a node, even one that is down."""

    platform: Platform
    nodes: Mapping[str, Node]
    watchers: Mapping[str, Watcher]
    allowance: Allowance
    watched: Callable[[StepRun], StepRun]
    boot: Callable[[str], Rebooted]

    @property
    def is_remote(self) -> bool:
        return not self.platform.runs_on_node

    def follow(self, run: StepRun) -> StepRun:
        return self._if_going_down(self.watched(run))

    def grant(self, run: StepRun, asked_at: Span | None) -> StepRun:
        run = self.watched(run)
        asked = [Effect(_REBOOT, asked_at, stage=run.step.hook.stage)] if asked_at else []
        wanted = replace(run, observed=(*run.observed, *asked))
        return self._rebooted(wanted) if self._allows(wanted) else run

    def after(self, run: StepRun, later: Sequence[Step]) -> StepRun:
        """For a step that has ended and has been watched. `later` are the steps of the round that are still to come."""
        later = [step for step in later if step.target == run.step.target]
        before, script = run.reboots, _script(run)
        if not run.failure and _outlives(script) and self._allows(replace(run, observed=_own(run))):
            self.nodes[run.step.target].run(["sh", "-c", _AWAIT_SLEEPERS], timeout=_BACKGROUND_SECONDS)
            run = self.watched(run)
        run = self._if_going_down(run)
        if run.reboots != before and script and run.failure and not stayed_down(run):
            run = _killed(run, script)
        if self._is_scheduled(run) and not later:
            run = self._rebooted(run)
        cut_off = [step.hook.name for step in later if step.hook.stage == run.step.hook.stage]
        if run.reboots and cut_off and not (self.is_remote or run.failure):
            lost = f"so it does not go on to {', '.join(cut_off)}: make this the last hook of its stage"
            return replace(run, failure=f"rebooted the node. The installer's agent ends with it, {lost}")
        return run

    def _if_going_down(self, run: StepRun) -> StepRun:
        watcher = self.watchers[run.step.target]
        if not watcher.shutdown or stayed_down(run) or not self._allows(run):
            return run
        if watcher.shutdown is Shutdown.POWER_OFF or (watcher.shutdown is Shutdown.FORCED and self._may_be_off(run)):
            return replace(run, failure=_POWERED_OFF)
        return self._rebooted(run)

    def _is_scheduled(self, run: StepRun) -> bool:
        if run.failure or not self._allows(run):
            return False
        return not self.nodes[run.step.target].run(["sh", "-c", _IS_SCHEDULED], timeout=30).code

    def _may_be_off(self, run: StepRun) -> bool:
        """Nothing tells `poweroff -f` from `reboot -f` but the hook's own words."""
        files = self.platform.project.files
        text = _script(run) or "\n".join(files.text(effect.span.path) for effect in reboots_in(run))
        return bool(_POWERS_OFF.search(text)) or "reboot" not in text

    def _allows(self, run: StepRun) -> bool:
        return bool(reboots_in(run)) and self.allowance(replace(run, observed=reboots_in(run)))

    def _rebooted(self, run: StepRun) -> StepRun:
        began = time.monotonic()
        booted = self.boot(run.step.target)
        last_began = max((task.started for task in run.tasks), default=0)
        seconds = time.monotonic() - began
        reboot = TaskRun("(the node reboots)", reboots_in(run)[-1].span, Status.OK, started=last_began, seconds=seconds)
        if booted.failure:
            run, reboot = (
                replace(run, failure=f"rebooted the node, and {booted.failure}"),
                replace(reboot, status=Status.FAILED),
            )
        return replace(run, reboots=(*run.reboots, reboot))


def without_wiped(
    changes: Sequence[Difference], steps: Sequence[StepRun], earlier: Sequence[StepRun]
) -> Iterator[Difference]:
    """Leaves out what a reboot among `steps` wiped, and what they only put back after one among the `earlier` steps."""
    now, before = ({run.step.target for run in runs if run.reboots} for runs in (steps, earlier))
    for change in changes:
        target, kind, name = change.subject
        is_explained = target in now or (target in before and change.before is None)
        if not (is_explained and kind is Kind.FILE and UNTIL_REBOOT.fullmatch(name)):
            yield change


def _own(run: StepRun) -> tuple[Effect, ...]:
    return (Effect(_REBOOT, run.step.hook.span, stage=run.step.hook.stage),)


def _script(run: StepRun) -> str:
    code = run.step.hook.code
    return code.text if isinstance(code, ShellScript) else ""


def _outlives(script: str) -> bool:
    """Whether it may end before its reboot shows: one in the background, or one that goes past systemd."""
    return any(REBOOT_COMMAND.search(line) and _UNHEARD.search(line) for line in script.splitlines())


def _killed(run: StepRun, script: str) -> StepRun:
    """A script that had nothing left to do is not at fault for being slower than the shutdown."""
    if re.search(r"exit status (\d\d?|1[01]\d|12[0-8])\)", run.failure):  # Its own failure, not a signal.
        return run
    lines = script.splitlines()
    last = max((index for index, line in enumerate(lines) if REBOOT_COMMAND.search(line)), default=None)
    if last is None or not all(map(_NO_WORK.fullmatch, lines[last + 1 :])):
        return replace(run, failure=_ENDED)
    return replace(run, failure="", tasks=tuple(replace(task, status=Status.OK, detail="") for task in run.tasks))
