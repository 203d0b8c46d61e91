"""What differs on a machine that cannot be renewed: what it is spared, and what it cannot show."""

from dataclasses import replace

from hookcheck.harness.trace import Purpose, Trace
from hookcheck.model.errors import HookcheckError
from hookcheck.model.report import Report
from hookcheck.model.settings import Case, Preparation
from hookcheck.model.verdict import Outcome, Verdict
from hookcheck.run.checks.wording import Wording

_NOT_RENEWED = (
    "a real machine is not renewed, so these are left unjudged: `apply` from a fresh state, "
    "`reset` of what earlier runs left, and the reversed ties of `order`"
)
_UNSEEN = "on a real machine, writes to disks and calls that systemd refuses are not seen"


def admit(report: Report, wording: Wording) -> None:
    """Raises `HookcheckError` unless the bundle may run. Waivers do not count: a pull request can add them."""
    findings = (*report.findings, *(waived.finding for waived in report.waived))
    if forbidden := [f"  {wording.place(f.span)}: {f.rule}" for f in findings if f.rule.startswith("forbidden-")]:
        raise HookcheckError(
            "\n".join(["a bundle with forbidden operations is not run on a real machine:", *forbidden]),
            "Remove them, or run it on a throwaway node.",
        )


def unprepared(case: Case) -> Case:
    """Stand-ins would replace the machine's real commands and units for good."""
    return replace(case, prepare=Preparation())


def qualify(check: str, verdict: Verdict, case: Case, trace: Trace) -> Verdict:
    """Takes back a pass that only a fresh node could have earned."""
    if check == "apply":
        skipped = ("the case's `prepare` is not done on a real machine",) if case != unprepared(case) else ()
        return replace(verdict, notes=(*verdict.notes, _NOT_RENEWED, *skipped))
    if check == "forbidden":
        return replace(verdict, notes=(*verdict.notes, _UNSEEN))
    changed = any(round_.changes for round_ in trace.of(Purpose.APPLY))
    if check == "reset" and verdict.outcome is Outcome.PASSED and not changed:
        reason = "apply changed nothing on this machine, which an earlier run may have set up"
        return replace(verdict, outcome=Outcome.SKIPPED, message=f"not judged, because {reason}")
    return verdict
