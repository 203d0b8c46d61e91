"""GitHub Actions workflow commands, which become annotations on the lines of a pull request."""

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Report
from hookcheck.project import Project
from hookcheck.report.escaping import command_data, command_property, inert, printable
from hookcheck.report.places import Checkout
from hookcheck.report.summary import gravest_first, summary, waiver

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(report: Report, project: Project, terminal: Terminal) -> str:
    checkout = Checkout(project)
    lines = [f"::error title=hookcheck failed::{command_data(str(failure))}" for failure in report.failures]
    lines += [_annotation(_COMMANDS[finding.severity], finding, checkout) for finding in gravest_first(report)]
    if terminal.show_waived:
        lines += [_annotation("notice", entry.finding, checkout, waiver(entry)) for entry in report.waived]
    return "".join(f"{line}\n" for line in (*lines, inert(printable(summary(report)))))


def _annotation(command: str, finding: Finding, checkout: Checkout, *remarks: str) -> str:
    place = checkout.place(finding.span)
    properties = {"file": place.path, "line": place.line, "col": place.column}
    if place.end:
        properties["endLine"] = place.end.line
        if place.end.line == place.line:  # GitHub takes columns only within one line.
            properties["endColumn"] = place.end.column
    properties["title"] = finding.rule
    head = ",".join(f"{name}={command_property(str(value))}" for name, value in properties.items())
    # The log shows a command's message and none of its properties, so the place is said again.
    lines = (*checkout.account(finding), *remarks, f"at {place} [{finding.rule}]")
    message = "\n".join(map(printable, lines))
    return f"::{command} {head}::{command_data(message)}"
