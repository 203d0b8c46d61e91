"""The report for people: each finding with its source line, its reason and its remedy."""

import textwrap
from collections.abc import Iterable, Iterator

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Report
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTE: "1;36"}
_BOLD, _DIM = "1", "2"
_PLAIN = Terminal()


def render(report: Report, project: Project, terminal: Terminal) -> str:
    if not (report.bundles or report.findings or report.untouched):
        return ""
    summary = "\n".join(_wrap(_summary(report), "", terminal))
    return f"{render_findings(report.findings, project, terminal)}{summary}\n"


def render_findings(findings: Iterable[Finding], project: Project, terminal: Terminal = _PLAIN) -> str:
    return "".join("\n".join(_lines(finding, project, terminal)) + "\n\n" for finding in findings)


def printable(text: str) -> str:
    """Input must not be able to move the cursor or start a line of its own."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _lines(finding: Finding, project: Project, terminal: Terminal) -> Iterator[str]:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if terminal.colour else text

    span, colour = finding.span, _COLOURS[finding.severity]
    place = printable(f"{project.display(span.path)}:{span.line}:{span.column}:")
    yield f"{paint(_BOLD, place)} {paint(colour, f'{finding.severity}[{finding.rule}]')}"
    yield from _wrap(finding.message, "  ", terminal)
    gutter = f"  {span.line} | "
    line, column = _excerpt(span, project, (terminal.width or 160) - len(gutter))
    if line:
        yield paint(_DIM, gutter) + line
        yield paint(_DIM, "| ".rjust(len(gutter))) + " " * column + paint(colour, "^")
    for hop in finding.via:
        trail = f"via {project.display(hop.span.path)}:{hop.span.line}: {hop.message}"
        yield from (paint(_DIM, part) for part in _wrap(trail, "  ", terminal, "    "))
    yield from _wrap(f"fix: {finding.remedy}", "  ", terminal, "     ")


def _wrap(text: str, indent: str, terminal: Terminal, hang: str = "") -> list[str]:
    if terminal.width is None:
        return [indent + printable(text)]
    wrapper = textwrap.TextWrapper(
        terminal.width, indent, indent + hang, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))


def _excerpt(span: Span, project: Project, room: int) -> tuple[str, int]:
    """The source line without its indentation, cut to `room`, and the offset of the span in it."""
    try:
        whole = printable(project.files.text(span.path).split("\n")[span.line - 1]).rstrip()
    except (ParseError, IndexError):
        return "", 0
    line = whole.lstrip()
    column = max(0, span.column - 1 - (len(whole) - len(line)))
    room = max(room, 20)
    if column > room - 10:
        line, column = "..." + line[column - 7 :], 10
    return (line if len(line) <= room else line[: room - 3] + "..."), column


def _summary(report: Report) -> str:
    counts = [counted(report.count(severity), severity) for severity in reversed(Severity) if report.count(severity)]
    if report.waived:
        counts.append(f"{len(report.waived)} waived")
    if report.failures:
        counts.append(counted(len(report.failures), "internal failure"))
    coverage = report.coverage
    analysed = f"Analysed {coverage.steps - coverage.unresolved} of {coverage.steps} tasks and commands in full."
    return f"Checked {counted(len(report.bundles), 'bundle')}: {', '.join(counts) or 'no findings'}. {analysed}"
