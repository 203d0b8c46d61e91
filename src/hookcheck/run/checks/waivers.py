"""Carries a waiver from the command that lint points at to the operation that a run saw it do."""

import re
from collections.abc import Callable

from hookcheck.model.bundle import Hook, Program, ShellScript
from hookcheck.model.finding import Finding
from hookcheck.model.report import Report, Waived
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.outline import outline_of

_WORD = re.compile(r"[\w/.@-]*\w")


def waiver_for(seen: Finding, hook: Hook, linted: Report, files: Files) -> Waived | None:
    """A run knows the task or the script, but not the command. So lint must have foreseen all that it saw there."""
    is_inside = _step(seen.span, hook, files)

    def is_there(finding: Finding) -> bool:
        return finding.rule == seen.rule and any(map(is_inside, (finding.span, *(hop.span for hop in finding.via))))

    waivers = [each for each in linted.waived if each.by != "allow" and is_there(each.finding)]
    if not waivers or any(map(is_there, linted.findings)):
        return None
    foreseen = {"and", *(word for each in waivers for word in _words(each.finding.message))}
    return Waived(seen, waivers[0].by, waivers[0].reason) if foreseen.issuperset(_words(seen.message)) else None


def _words(message: str) -> list[str]:
    return [word.removesuffix(".service") for word in _WORD.findall(message)]


def _step(span: Span, hook: Hook, files: Files) -> Callable[[Span], bool]:
    """Says whether a place belongs to the task or the script at `span`."""
    if isinstance(hook.code, ShellScript | Program):
        return lambda _: True
    first, last = _task(span, files)
    return lambda place: place.path == first.path and first.line <= place.line <= last.line


def _task(span: Span, files: Files) -> tuple[Span, Span]:
    try:
        outline = outline_of(files.text(span.path))
    except ParseError:
        return span, span
    path = outline.path_to(span)
    return (outline.first(path[-1]), outline.last(path[-1])) if path else (span, span)
