"""Carries a waiver from the command that lint points at to the operation that a run saw it do."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

from hookcheck.model.bundle import Hook, Program, ShellScript
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.finding import Finding
from hookcheck.model.holes import hole_names, show
from hookcheck.model.report import Report, Waived
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.outline import outline_of

_WRITES = (Verb.CREATE, Verb.WRITE, Verb.APPEND, Verb.EDIT)
# These object to what follows from a write, such as a static Pod's restart, and not to the way the file was written.
_ABOUT_CONSEQUENCES = ("forbidden-node-labels", "forbidden-partition-change", "forbidden-service-restart")
_WORD = re.compile(r"[\w/.@-]*\w")


def waiver_for(seen: Finding, hook: Hook, linted: Report, files: Files) -> Waived | None:
    """A run knows the task or the script, but not the command. So lint must have predicted all that it saw there."""
    is_inside = _step(seen.span, hook, files)

    def is_there(finding: Finding) -> bool:
        return finding.rule == seen.rule and any(map(is_inside, (finding.span, *(hop.span for hop in finding.via))))

    waivers = [each for each in linted.waived if each.by != "allow" and is_there(each.finding)]
    if not waivers or any(map(is_there, linted.findings)):
        return None
    is_covered = _covers([each.finding for each in waivers], seen)
    return Waived(seen, waivers[0].by, waivers[0].reason) if is_covered else None


def _covers(waived: Sequence[Finding], seen: Finding) -> bool:
    """Whether the waived findings' causes have every verb and every name that those of `seen` have."""
    if not seen.causes:  # A rule that gives no causes can only be matched with the very same finding.
        return any(finding.message == seen.message for finding in waived)
    if _is_deferred(seen) and not any(map(_is_deferred, waived)):
        return False
    predicted = [effect.change for finding in waived for effect in finding.causes]
    verbs = {_verb(change, seen.rule) for change in predicted}
    names = {name for change in predicted for name in _names(change)}
    return all(_verb(effect.change, seen.rule) in verbs and _names(effect.change) <= names for effect in seen.causes)


def _is_deferred(finding: Finding) -> bool:
    return bool(finding.causes) and all(effect.deferred for effect in finding.causes)


def _verb(change: Change, rule: str) -> Verb:
    """For the other rules, a waiver for touching a file or adding to it does not excuse replacing it."""
    is_write = change.resource is Resource.FILE and change.verb in _WRITES
    return Verb.WRITE if is_write and rule in _ABOUT_CONSEQUENCES else change.verb


def _names(change: Change) -> set[str]:
    """A unit's name in an unresolved variable, as in `kubelet_service`, counts as it does for the rules."""
    if change.verb is Verb.REBOOT:
        return set()
    names = {word.removesuffix(".service") for word in _WORD.findall(show(change.name))}
    if change.resource is Resource.UNIT:
        for variable in hole_names(change.name):
            words = re.split(r"[_.]+", variable.lower())
            names.update("-".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))
    return names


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
