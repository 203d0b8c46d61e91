"""Takes secrets out of findings, effects and source lines."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from hookcheck.model.effect import Effect
from hookcheck.model.finding import Finding, Problem
from hookcheck.model.fix import Fix
from hookcheck.model.gaps import ENCRYPTED, UNDECODED, topics_of
from hookcheck.model.report import Report
from hookcheck.model.rule import Rule
from hookcheck.model.source import Hop, Span
from hookcheck.project import Project
from hookcheck.secrets.finder import Secrets, secrets_in, words_of
from hookcheck.secrets.masker import MASK, SHORTEST, Masker, masked
from hookcheck.secrets.unlogged import DefinedVariables, Redaction, figures_of, keys_of, values_of
from hookcheck.syntax.files import Files

Fault = TypeVar("Fault", Problem, Finding)
_NONE = frozenset[str]()
_ARCHIVES = (".tgz", ".gz", ".tar", ".zip")
_QUOTE_NO_ARGUMENT = re.compile(r"plaintext-credential|.*-suppression|yamllint/.*")


def concealed(report: Report, project: Project) -> Report:
    concealer = Concealer(project)

    def safe(finding: Finding) -> Finding:
        return concealer.finding(finding, report.rules.get(finding.rule))

    return replace(
        report,
        findings=tuple(map(safe, report.findings)),
        waived=tuple(replace(entry, finding=safe(entry.finding)) for entry in report.waived),
    )


class Concealer:
    """`given` are the variables that a platform gives its hooks."""

    def __init__(self, project: Project, given: Iterable[Mapping[str, object]] = ()) -> None:
        self._files = project.files
        self._variables = DefinedVariables(project.files, given)
        self._configured = frozenset(word for case in project.config.cases for word in words_of(case.secret_values))

    def is_unlogged(self, span: Span, via: Sequence[Hop] = ()) -> bool:
        """`no_log` holds for what a task includes or runs, but not for a handler that it notifies."""
        start = max((index + 1 for index, hop in enumerate(via) if hop.notifies), default=0)
        return any(self._in(each).is_unlogged(each) for each in (span, *(hop.span for hop in via[start:])))

    def text(self, text: str, span: Span, via: Sequence[Hop] = ()) -> str:
        """`text` without the secrets of the files on its trail."""
        return _masker(self._words(span, via)).text(text)

    def masks_any(self, texts: Collection[str], problems: Iterable[Problem]) -> bool:
        """Whether one of the texts has a secret of the files on these problems' trails."""
        if not texts:
            return False
        masker = _masker(self._configured.union(*(self._words(each.span, each.via) for each in problems)))
        return any(masker.text(text) != text for text in texts)

    def finding(self, finding: Finding, rule: Rule | None = None) -> Finding:
        return finding if finding.is_concealed else replace(self.fault(finding, rule), is_concealed=True)

    def fault(self, fault: Fault, rule: Rule | None = None) -> Fault:
        """Without its causes, which hold values as they are, and without the fixes that would repeat a secret."""
        span, via = fault.span, fault.via
        masker = _masker(self._words(span, via))
        message, remedy, *topics = map(masker.text, (fault.message, fault.remedy, *topics_of(fault)))
        fixes = _without(fault.fixes, lambda text: masker.text(text) != text)
        if fault.rule == "syntax-error" and self._in(span).is_opaque:
            message = re.sub(r"`[^`]*`", _mask_unless_short, message)
        elif self.is_unlogged(span, via) and not _QUOTE_NO_ARGUMENT.fullmatch(fault.rule):
            redaction = self._redaction(fault, rule)
            message = redaction.message(message)
            remedy = remedy if rule and fault.remedy == rule.remedy else redaction.remedy(remedy, message)
            topics = [topic if topic in (ENCRYPTED, UNDECODED) else redaction.message(topic) for topic in topics]
            fixes = _without(fixes, redaction.is_value)
        trail = self.trail(span, via)
        return replace(fault, message=message, remedy=remedy, via=trail, fixes=fixes, causes=(), topics=tuple(topics))

    def trail(self, span: Span, via: Sequence[Hop]) -> tuple[Hop, ...]:
        masker = _masker(self._words(span, via))
        return tuple(
            Hop(hop.span, "through this task")
            if not hop.notifies and self.is_unlogged(hop.span, via[:index])
            else Hop(hop.span, masker.text(hop.message), notifies=hop.notifies)
            for index, hop in enumerate(via)
        )

    def _redaction(self, fault: Problem | Finding, rule: Rule | None) -> Redaction:
        spans = (fault.span, *(hop.span for hop in fault.via))
        keys = (key for span in spans for key in self._files.remembered(keys_of, span.path))
        written = (value for span in spans for value in self._in(span).argument_values)
        manual = f"{rule.summary} {rule.remedy} {rule.page.body}" if rule else ""
        values = (*self._variables.behind(written), *values_of(fault.causes))
        return Redaction(keys, values, manual, figures_of(fault))

    def effect(self, effect: Effect) -> Effect:
        name, place = effect.change.name, (effect.span, effect.via)
        safe = MASK if name and self.is_unlogged(*place) else self.text(name, *place)
        return replace(effect, change=replace(effect.change, name=safe))

    def line(self, finding: Finding) -> tuple[str, int]:
        """The finding's source line and its offset in it. The line is empty if it cannot be shown."""
        span = finding.span
        secrets = self._in(span, finding.via)
        is_inherited = not secrets.is_unlogged(span) and self.is_unlogged(span, finding.via)
        if secrets.is_opaque or is_inherited or not 0 < span.line <= len(secrets.lines):
            return "", 0
        base, line = secrets.lines[span.line - 1]
        if span.path.name.endswith(_ARCHIVES) or "\0" in line:
            return "", 0
        first, last = base + len(line) - len(line.lstrip()), base + len(line.rstrip())
        extents = [
            (max(start, first) - base, min(end, last) - base) for start, end in (*secrets.values, *secrets.arguments)
        ]
        extents += _masker(self._configured | secrets.words).extents(line)
        return masked(line, extents, span.column - 1)

    def _words(self, span: Span, via: Sequence[Hop]) -> frozenset[str]:
        return self._configured.union(self._in(span, via).words, *(self._in(hop.span).words for hop in via))

    def _in(self, span: Span, via: Sequence[Hop] = ()) -> Secrets:
        key = span.path, frozenset[str]().union(*[self._in(hop.span).variables for hop in via]) if via else _NONE
        return self._files.remembered(_secrets, key)


def _secrets(files: Files, file_and_variables: tuple[Path, frozenset[str]]) -> Secrets:
    return secrets_in(file_and_variables[0], files, file_and_variables[1])


@lru_cache(maxsize=256)
def _masker(words: frozenset[str]) -> Masker:
    return Masker(list(words), for_source=True)


def _without(fixes: Iterable[Fix], is_secret: Callable[[str], bool]) -> tuple[Fix, ...]:
    return tuple(fix for fix in fixes if not any(map(is_secret, (fix.title, *(edit.text for edit in fix.edits)))))


def _mask_unless_short(quoted: re.Match[str]) -> str:
    return quoted[0] if len(quoted[0].strip("`")) < SHORTEST else f"`{MASK}`"
