"""Finds fault with the suppression comments themselves."""

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from hookcheck.lint.examination import Examination
from hookcheck.lint.partial.surroundings import Surroundings
from hookcheck.lint.policy.comment_fixes import with_rule_renamed, without_rule
from hookcheck.lint.policy.comments import Comment, Comments
from hookcheck.lint.policy.selection import linter_of
from hookcheck.model import limits
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem
from hookcheck.model.gaps import is_gap
from hookcheck.model.source import FileText, Span
from hookcheck.plugins import Plugins

# After one of these, the code that a comment covers may not have been looked at.
CUT_SHORT = ("syntax-error", "limit-exceeded", "unreadable-file")


class Audit:
    def __init__(
        self, comments: Comments, rest: Surroundings, plugins: Plugins, checked: Callable[[str], bool]
    ) -> None:
        self._comments, self._rest, self._plugins, self._checked = comments, rest, plugins, checked

    def problems(self, files: Iterable[Path], examined: Examination, is_whole: bool) -> Iterator[Problem]:
        for comment in (comment for file in files for comment in self._comments.of(file)):
            if comment.string is not None and not _is_code(comment.span.path, comment.string, examined):
                continue
            text = self._comments.files.text(comment.span.path)
            yield from _slips(comment, self._plugins.rules, text)
            known = (rule for rule in comment.rules if rule in self._plugins.rules or linter_of(rule))
            idle = [rule for rule in known if self._is_idle(comment, rule, examined, is_whole)]
            # Fixes are tried without the other linters.
            surely_idle = [rule for rule in idle if not linter_of(rule) and self._is_sure(comment, examined, is_whole)]
            is_safe = not any(self._may_be_misplaced(comment, rule, examined) for rule in idle)
            for rule in idle:
                fixes = without_rule(comment, rule, surely_idle, text, is_safe=is_safe) if rule in surely_idle else ()
                message = f"this comment covers no finding of `{rule}`"
                yield Problem("unused-suppression", message, comment.span, fixes=fixes)
        for path in sorted(self._comments.overfull):
            message = f"holds more than the limit of {limits.SUPPRESSIONS:,} suppression comments, so none counts"
            yield Problem("limit-exceeded", message, Span(path))

    def _may_be_misplaced(self, comment: Comment, rule: str, examined: Examination) -> bool:
        """Whether its file has a finding that it may have been meant for."""
        spans = (each.span for each in examined.problems if each.rule == rule and each.span.path == comment.span.path)
        return any(not self._comments.covering(rule, span) for span in spans)

    def _is_sure(self, comment: Comment, examined: Examination, is_whole: bool) -> bool:
        """Whether every use of the code that it covers was analysed. A run may need it for the others."""
        path = comment.span.path
        if not path.is_relative_to(self._rest.root) or _covers_a_gap(comment, examined):
            return False
        return is_whole or not _covers_a_gap(comment, self._rest.examination([path]))

    def _is_idle(self, comment: Comment, rule: str, examined: Examination, is_whole: bool) -> bool:
        if not self._checked(rule) or _may_be_needed(comment, rule, examined):
            return False
        if is_whole or linter_of(rule) or not comment.span.path.is_relative_to(self._rest.root):
            return True
        # A file may be shared with a bundle that is not being linted, and only that one may trip the rule.
        return not _may_be_needed(comment, rule, self._rest.examination([comment.span.path]))


def _slips(comment: Comment, rules: Collection[str], text: FileText) -> Iterator[Problem]:
    if not comment.rules:
        yield Problem(
            "malformed-suppression", "this comment names no rule in `ignore[...]`, so it has no effect", comment.span
        )
        return
    if not comment.reason:
        yield Problem(
            "unexplained-suppression", "this comment does not say why the finding is acceptable", comment.span
        )
    for rule in comment.rules:
        if rule not in rules and not linter_of(rule):
            close = nearest(rule, rules)
            remedy = f"Did you mean `{close}`?" if close else ""
            fixes = with_rule_renamed(comment, rule, close, text)
            yield Problem("unknown-suppression", f"there is no rule `{rule}`", comment.span, remedy=remedy, fixes=fixes)


def _may_be_needed(comment: Comment, rule: str, examined: Examination) -> bool:
    return bool(examined.failures) or any(
        (comment.covers(rule, problem.span) and problem.rule == rule)
        or (problem.rule in CUT_SHORT and problem.rule != rule and problem.span.path == comment.span.path)
        for problem in examined.problems
    )


def _covers_a_gap(comment: Comment, examined: Examination) -> bool:
    path, gaps = comment.span.path, list(filter(is_gap, examined.problems))
    if gaps and not any(span.path == path for span in examined.reached):  # Any of them may lead here.
        return True
    places = (span for gap in gaps for span in (gap.span, *(hop.span for hop in gap.via)))
    return any(span.path == path and span.line in comment.lines for span in places)


def _is_code(path: Path, lines: range, examined: Examination) -> bool:
    """A string is taken for a script only if lint has read it as one."""
    spans: Iterable[Span] = (*examined.reached, *(each.span for each in examined.problems if "/" not in each.rule))
    return any(span.line in lines and span.path == path for span in spans)
