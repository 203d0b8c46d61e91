"""The report for people: the gravest findings first, each with its source line and its remedy, and notes folded."""

import textwrap
from collections.abc import Iterable, Iterator
from unicodedata import combining, east_asian_width

from hookcheck.hookspecs import Terminal
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Report, Waived
from hookcheck.project import Project
from hookcheck.report.escaping import inert, printable
from hookcheck.report.notes import folded
from hookcheck.report.summary import counted, fails, gravest_first, is_empty, summary_lines, waiver
from hookcheck.secrets.concealing import Concealer

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.NOTE: "1;36"}
_BOLD, _DIM = "1", "2"
_MOST_TOPICS = 5
_TOPIC_INDENT = " " * 7
_PLAIN = Terminal()


def render(report: Report, project: Project, terminal: Terminal) -> str:
    if is_empty(report) and not report.findings:
        return ""  # The command says so, on standard error.
    waived = render_waived(report.waived, project, terminal) if terminal.show_waived else ""
    listed: list[Finding] = []
    notes: list[Finding] = []
    for finding in gravest_first(report):
        is_folded = finding.severity is Severity.NOTE and not terminal.show_notes and not fails(finding, report)
        (notes if is_folded else listed).append(finding)
    folds = _paragraphs([_folded(notes, report, project, terminal)]) if notes else ""
    closing = inert("\n".join(line for part in summary_lines(report) for line in _wrap(part, "", terminal)))
    return f"{render_findings(listed, project, terminal)}{folds}{waived}{closing}\n"


def render_findings(findings: Iterable[Finding], project: Project, terminal: Terminal = _PLAIN) -> str:
    concealer = Concealer(project)
    return _paragraphs(_lines(concealer.finding(finding), project, terminal, concealer) for finding in findings)


def render_waived(waived: Iterable[Waived], project: Project, terminal: Terminal = _PLAIN) -> str:
    return _paragraphs(
        [
            *_heading(entry.finding, f"waived {entry.finding.severity}", _DIM, project, terminal),
            *_wrap(entry.finding.message, "  ", terminal),
            *_wrap(waiver(entry), "  ", terminal, "  "),
        ]
        for entry in waived
    )


def _folded(notes: list[Finding], report: Report, project: Project, terminal: Terminal) -> Iterator[str]:
    for fold in folded(notes):
        label = printable(f"note[{fold.rule}]")
        files = counted(len({note.span.path for note in fold.notes}), "file")
        rule = report.rules.get(fold.rule)
        heading = _wrap(
            f"{label} {len(fold.notes)} in {files}{f': {rule.summary}' if rule else ''}", "", terminal, "  "
        )
        yield heading[0].replace(label, _paint(_COLOURS[Severity.NOTE], label, terminal), 1)
        yield from heading[1:]
        for topic, own in fold.by_topic[:_MOST_TOPICS]:
            place = f"{'first at ' if own[1:] else ''}{project.display(own[0].span.path)}:{own[0].span.line}"
            first, *rest = _wrap(f"{topic} ({place})", _TOPIC_INDENT, terminal)
            yield from (f"{len(own)}  ".rjust(len(_TOPIC_INDENT)) + first.lstrip(), *rest)
        if others := fold.by_topic[_MOST_TOPICS:]:
            yield f"{_TOPIC_INDENT}and {counted(len(others), 'other cause')}"
    yield from _wrap("--show-notes lists each note, with its source line and its fix.", "", terminal)


def _paragraphs(paragraphs: Iterable[Iterable[str]]) -> str:
    return inert("".join("\n".join(lines) + "\n\n" for lines in paragraphs))


def _lines(finding: Finding, project: Project, terminal: Terminal, concealer: Concealer) -> Iterator[str]:
    colour = _COLOURS[finding.severity]
    yield from _heading(finding, finding.severity, colour, project, terminal)
    yield from _wrap(finding.message, "  ", terminal)
    gutter = f"  {finding.span.line} | "
    line, column = _excerpt(*concealer.line(finding), (terminal.width or 160) - len(gutter))
    if line:
        yield _paint(_DIM, gutter, terminal) + line
        yield _paint(_DIM, "| ".rjust(len(gutter)), terminal) + " " * column + _paint(colour, "^", terminal)
    for hop in finding.via:
        trail = f"via {project.display(hop.span.path)}:{hop.span.line}: {hop.message}"
        yield from (_paint(_DIM, part, terminal) for part in _wrap(trail, "  ", terminal, "    "))
    yield from _wrap(f"fix: {finding.remedy}", "  ", terminal, "     ")


def _heading(finding: Finding, kind: str, colour: str, project: Project, terminal: Terminal) -> list[str]:
    """The place is never broken, so that it can be clicked."""
    span = finding.span
    place = printable(f"{project.display(span.path)}:{span.line}:{span.column}:")
    label = printable(f"{kind}[{finding.rule}]")
    parts = _paint(_BOLD, place, terminal), _paint(colour, label, terminal)
    if terminal.width and _cells(f"{place} {label}") > terminal.width:
        return [parts[0], f"  {parts[1]}"]
    return [" ".join(parts)]


def _paint(style: str, text: str, terminal: Terminal) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if terminal.colour else text


def _wrap(text: str, indent: str, terminal: Terminal, hang: str = "") -> list[str]:
    if terminal.width is None:
        return [indent + printable(text)]
    wrapper = textwrap.TextWrapper(
        terminal.width, indent, indent + hang, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))


def _excerpt(source: str, offset: int, room: int) -> tuple[str, int]:
    """The line without its indentation, cut to `room` cells, and the cell that `offset` is in."""
    whole = printable(source).rstrip()
    line = whole.lstrip()
    column = max(0, min(offset - (len(whole) - len(line)), len(line)))
    room = max(room, 20)
    if _cells(line) > room and _cells(line[:column]) > room - 10 and column > 10:
        line, column = "..." + line[column - 7 :], 10
    if _cells(line) > room:
        line = line[:room]
        while _cells(line) > room - 3:
            line = line[:-1]
        line += "..."
    return line, _cells(line[:column])


def _cells(text: str) -> int:
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)
