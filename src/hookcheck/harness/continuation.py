"""Takes a playbook through the reboots that it makes. in_node/hookcheck_continuation.py is the other side."""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from hookcheck.harness.trace import Status, StepRun, TaskRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.source import Span

# Only a hint that a reboot may follow. The watcher says whether one did.
REBOOT_COMMAND = re.compile(
    r"""(?m)(^|[;&|({]|-c ["']?|\b(sudo|nohup|setsid|exec|then|else|do) |systemd-run( -\S+)* )[ \t]*(\S*/)?"""
    r"""(systemctl( -\S+)* (reboot|kexec)|reboot|shutdown( \S+)* (-r|--reboot)|(tel)?init 6)($|[\s;&|)"'])"""
)
_MOST_ATTEMPTS = 11


class Reboots(Protocol):
    """Carries out the reboots that the project allows. Each one is added to the step's `reboots`."""

    @property
    def is_remote(self) -> bool:
        """Whether the real installer calls hooks from another machine."""

    def follow(self, run: StepRun) -> StepRun:
        """Brings the node back, if the step has made it go down."""

    def grant(self, run: StepRun, asked_at: Span | None) -> StepRun:
        """Reboots the node for the task at `asked_at`, or else because the step has scheduled that."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One ansible-playbook."""

    run: StepRun
    asked_by: str = ""  # It stopped to have the node rebooted: "module" or "scheduled".


def through_reboots(attempt: Callable[[Mapping[str, str]], Attempt], reboots: Reboots) -> StepRun:
    """`attempt` starts the playbook with these further environment variables."""
    journal = f"{WORKSPACE}/journals/{secrets.token_hex(8)}"
    so_far: StepRun | None = None
    answer = ""
    for number in range(_MOST_ATTEMPTS):
        made = so_far.reboots if so_far else ()
        order = {
            "journal": journal,
            "attempt": number,
            "answer": answer,
            "has_rebooted": bool(made),
            "elapsed": round(made[-1].seconds or 0) if made else 0,
            "is_remote": reboots.is_remote,
            "reboot_command": REBOOT_COMMAND.pattern,
        }
        latest = attempt({"HOOKCHECK_CONTINUATION": json.dumps(order)})
        run = _joined(so_far, latest.run) if so_far else latest.run
        if latest.asked_by:
            so_far = reboots.grant(run, run.tasks[-1].span if latest.asked_by == "module" else None)
            answer = "rebooted" if so_far.reboots != made else "refused"
        elif run.failure:
            so_far, answer = reboots.follow(run), "went-down"
        else:
            return run
        if stayed_down(so_far) or (answer == "went-down" and so_far.reboots == made):
            return so_far
    assert so_far
    return replace(so_far, failure=f"was stopped after it had asked for {_MOST_ATTEMPTS} reboots")


def stayed_down(run: StepRun) -> bool:
    return any(reboot.status is Status.FAILED for reboot in run.reboots)


def _joined(earlier: StepRun, later: StepRun) -> StepRun:
    """The later attempt lists every task again. Those that it was only handed keep what was seen when they ran."""
    tasks = list(later.tasks)
    for index, (old, new) in enumerate(zip(earlier.tasks, later.tasks, strict=False)):
        if old.span != new.span:
            break
        tasks[index] = _continued(old, new) if old.status is Status.UNFINISHED else old
    return replace(
        later,
        tasks=(*tasks, *earlier.tasks[len(tasks) :]) if later.failure else tuple(tasks),
        observed=earlier.observed,
        reboots=earlier.reboots,
        secrets=(*earlier.secrets, *later.secrets),
    )


def _continued(old: TaskRun, new: TaskRun) -> TaskRun:
    # A real machine's clock starts again at its boot.
    seconds = None if new.seconds is None else new.seconds + max(new.started - old.started, 0)
    return replace(new, started=old.started, seconds=seconds, may_reboot=old.may_reboot or new.may_reboot)
