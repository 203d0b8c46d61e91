"""What a machine that cannot be renewed is spared."""

from dataclasses import replace

from hookcheck.model.errors import HookcheckError
from hookcheck.model.report import Report
from hookcheck.model.settings import Case, Preparation
from hookcheck.run.checks.wording import Wording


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
