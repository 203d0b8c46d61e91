"""GitLab's Code Quality report."""

import json

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding, Severity, digest
from hookcheck.model.report import Report
from hookcheck.project import Project
from hookcheck.report.escaping import markdown_message, printable
from hookcheck.report.places import Checkout
from hookcheck.report.summary import unread
from hookcheck.syntax.files import normal

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, project: Project, terminal: Terminal) -> str:
    checkout = Checkout(project)
    issues = [_issue(finding, checkout) for finding in report.findings]
    # Without these, a lint that crashed would show in a merge request as having mended everything.
    issues += [
        {
            "type": "issue",
            "check_name": "internal-failure",
            "description": printable(cause),
            "severity": "blocker",
            "fingerprint": digest(cause),
            "location": {"path": checkout.relative(project.config.file or project.cwd), "lines": {"begin": 1}},
        }
        for cause in dict.fromkeys(failure.cause for failure in report.failures)
    ]
    issues += [
        {
            "type": "issue",
            "check_name": "passed-over",
            "description": printable(unread(hooks)),
            "severity": "info",
            "fingerprint": digest(f"{checkout.relative(project.cwd)}\0{hooks.kind}"),
            "location": {"path": checkout.relative(normal(project.cwd / hooks.paths[0])), "lines": {"begin": 1}},
        }
        for hooks in report.passed_over.hooks
    ]
    return json.dumps(issues, indent=2) + "\n"


def _issue(finding: Finding, checkout: Checkout) -> dict[str, object]:
    place = checkout.place(finding.span)
    lines = {"begin": place.line}
    if place.end and place.end.line > place.line:
        lines["end"] = place.end.line
    return {
        "type": "issue",
        "check_name": finding.rule,
        "description": printable(f"{finding.rule}: {place.tell(finding.message)}. Fix: {finding.remedy}"),
        "content": {"body": "\n\n".join(map(markdown_message, checkout.account(finding)))},
        "severity": _SEVERITIES[finding.severity],
        # GitLab merges the reports of all jobs, and two directories may hold the same finding.
        "fingerprint": digest(f"{place.path}\0{finding.fingerprint or finding}"),
        "location": {"path": place.path, "lines": lines},
    }
