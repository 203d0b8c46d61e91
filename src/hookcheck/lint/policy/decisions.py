"""Applies the project's choices to what the rules found: severities, allowances and comments."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.lint.policy.comments import Comments
from hookcheck.lint.policy.selection import linter_of
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Finding, Problem, Severity, key_of
from hookcheck.model.fix import Fix
from hookcheck.model.report import Waived
from hookcheck.model.rule import Rule
from hookcheck.model.settings import Allowance, Config
from hookcheck.plugins import Plugins

_GRAVEST_FIRST = {Severity.ERROR: 0, Severity.WARNING: 1, Severity.NOTE: 2}


class Policy:
    def __init__(self, config: Config, plugins: Plugins, comments: Comments) -> None:
        self._config, self._comments = config, comments
        for name in (*config.severities, *(allowance.rule for allowance in config.allowances)):
            if linter_of(name):
                continue
            try:
                plugins.rule(name)
            except UsageError as error:
                raise UsageError(f"{config.file}: there is no rule `{name}`.", error.remedy) from None

    def judge(
        self, problems: Iterable[Problem], rules: Mapping[str, Rule]
    ) -> tuple[tuple[Finding, ...], tuple[Waived, ...]]:
        """The findings that stand and those that are waived, sorted, each once however often it was reached."""
        standing: dict[object, Finding] = {}
        waived: dict[object, Waived] = {}
        for finding in sorted((self._finding(problem, rules[problem.rule]) for problem in problems), key=_order):
            identity = key_of(finding)
            if allowance := next((entry for entry in self._config.allowances if self._covers(entry, finding)), None):
                waived.setdefault(identity, Waived(finding, "allow", allowance.reason))
            elif comments := self._comments.covering(finding.rule, finding.span):
                waived.setdefault(identity, Waived(finding, "comment", comments[0].reason or "no reason is given"))
            else:
                standing.setdefault(identity, finding)
        return tuple(standing.values()), tuple(entry for key, entry in waived.items() if key not in standing)

    def _finding(self, problem: Problem, rule: Rule) -> Finding:
        severity = self._config.severities.get(rule.id) or problem.severity or rule.severity
        remedy = problem.remedy or rule.remedy
        place = problem.span, problem.via, problem.stage
        return Finding(
            rule.id,
            severity,
            problem.message,
            remedy,
            *place,
            fixes=tuple(filter(_can_be_saved, problem.fixes)),
            causes=problem.causes,
            topics=problem.topics,
            is_concealed=problem.seal is not None,
            seal=problem.seal,
        )

    def _covers(self, allowance: Allowance, finding: Finding) -> bool:
        return (
            allowance.rule == finding.rule
            and (allowance.stage is None or fnmatchcase(finding.stage, allowance.stage))
            and (allowance.path is None or is_within(finding.span.path, allowance.path, self._config.directory))
        )


def _can_be_saved(fix: Fix) -> bool:
    """Not in a member of an archive, whose path leads through a file."""
    parents = {parent for edit in fix.edits for parent in edit.start.path.parents}
    return bool(fix.edits) and not any(map(os.path.isfile, parents))


def is_within(path: Path, glob: str, directory: Path) -> bool:
    """Whether `path`, or a directory that holds it, matches a glob that starts at `directory`."""
    if not path.is_relative_to(directory):
        return False
    relative = path.relative_to(directory)
    pattern = Path(glob).as_posix()
    # `**/` also stands for no directory at all.
    patterns = {pattern, pattern.replace("**/", "")}
    return any(fnmatchcase(part.as_posix(), each) for part in (relative, *relative.parents) for each in patterns)


def _order(finding: Finding) -> tuple[object, ...]:
    span = finding.span
    gravity = _GRAVEST_FIRST[finding.severity]
    return span.path.parts, span.line, span.column, finding.rule, gravity, len(finding.via), finding.message
