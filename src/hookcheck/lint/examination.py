"""What the analysis and the rules have found in some bundles, before the project's policy is applied."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.lint.identity.causes import Causes, is_forbidden
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.gaps import STEP_RULES, SWITCHED_OFF, leaves_file_unread
from hookcheck.model.report import Coverage
from hookcheck.model.source import Span
from hookcheck.syntax.reads import Reads

if TYPE_CHECKING:
    from hookcheck.effects.scripts import ScriptRun


@dataclass(frozen=True, slots=True)
class Examination:
    problems: tuple[Problem, ...] = ()
    reached: frozenset[Span] = frozenset()  # The tasks and commands that can run.
    failures: tuple[PluginError, ...] = ()
    causes: Causes = field(default_factory=Causes)
    owners: Mapping[Path, Path] = field(default_factory=dict)  # See `Report.owners`.
    scripts: Mapping[Path, Sequence["ScriptRun"]] = field(default_factory=dict)  # Each bundle's, if they are kept.
    # Only that of a single bundle has these.
    applied: frozenset[Path] = frozenset()  # The files in which its hooks, other than manifests, do something.
    reads: Reads = field(default_factory=Reads)

    @property
    def coverage(self) -> Coverage:
        unresolved = {problem.span for problem in self.problems if problem.rule in STEP_RULES}
        return Coverage(
            len(self.reached | unresolved),
            len(unresolved),
            switched_off=len({problem.span for problem in self.problems if problem.rule == SWITCHED_OFF}),
            unread_files=len({problem.span.path for problem in self.problems if leaves_file_unread(problem)}),
            files=frozenset(span.path for span in (*self.reached, *(problem.span for problem in self.problems))),
        )


def joined(parts: Sequence[Examination], rule_ids: Collection[str]) -> Examination:
    problems = [problem for part in parts for problem in part.problems]
    failures = [failure for part in parts for failure in part.failures]
    for rule_id in sorted({problem.rule for problem in problems}.difference(rule_ids)):
        failures.append(
            PluginError(f"A plugin reported the undefined rule {rule_id}.", "Define it in hookcheck_rules.")
        )
    # What one play switches off, another may run.
    live = {problem.span for problem in problems if is_forbidden(problem.rule)}
    problems = [problem for problem in problems if problem.rule != SWITCHED_OFF or problem.span not in live]
    scripts: dict[Path, list[ScriptRun]] = {}
    for path, runs in (entry for part in parts for entry in part.scripts.items()):
        scripts.setdefault(path, []).extend(runs)
    return Examination(
        tuple(problem for problem in problems if problem.rule in rule_ids),
        frozenset[Span]().union(*(part.reached for part in parts)),
        tuple(failures),
        Causes.joined(part.causes for part in parts),
        {file: bundle for part in parts for file, bundle in part.owners.items()},
        scripts,
    )
