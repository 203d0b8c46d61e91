"""Bundles in, problems out: the effects of each hook, and what the rules make of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.lint.identity.causes import Causes, is_forbidden
from hookcheck.model.bundle import Bundle, Hook
from hookcheck.model.effect import Effect
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.gaps import STEP_RULES, SWITCHED_OFF, leaves_file_unread
from hookcheck.model.report import Coverage
from hookcheck.model.rule import Activity, Rule
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.effects.analyser import Analyser, Analysis
    from hookcheck.effects.focus import Focus
    from hookcheck.effects.scripts import ScriptRun


@dataclass(frozen=True, slots=True)
class Examination:
    problems: tuple[Problem, ...]
    reached: frozenset[Span]  # The tasks and commands that can run.
    failures: tuple[PluginError, ...]
    causes: Causes = field(default_factory=Causes)
    owners: Mapping[Path, Path] = field(default_factory=dict)  # See `Report.owners`.
    scripts: Mapping[Path, Sequence["ScriptRun"]] = field(default_factory=dict)  # Of each bundle, if they are kept.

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


def analyser_for(project: Project, plugins: Plugins, focus: "Focus | None" = None) -> "Analyser":
    from hookcheck.effects.analyser import Analyser  # A lint that is answered from the cache does without it.
    from hookcheck.kubernetes import Validator

    return Analyser(project.files, plugins.commands, plugins.modules, Validator(project), focus)


def activity_of(hook: Hook, analysis: "Analysis", project: Project) -> Activity:
    protected = project.config.protected
    steps = (analysis.calls, analysis.commands, analysis.script_runs, analysis.file_uses)
    return Activity(hook, analysis.effects, protected, analysis.switched_off, *steps)


def examine(
    bundles: Sequence[Bundle],
    project: Project,
    plugins: Plugins,
    analyser: "Analyser | None" = None,
    *,
    keeps_scripts: bool = False,
) -> Examination:
    examiner = _Examiner(project, plugins, analyser or analyser_for(project, plugins))
    examiner.problems += (problem for bundle in bundles for problem in bundle.problems)
    scripts: dict[Path, list[ScriptRun]] = {}
    for bundle in bundles:
        activities = examiner.examine(bundle)
        if keeps_scripts:
            scripts.setdefault(bundle.path, []).extend(script for each in activities for script in each.script_runs)
    problems, failures = examiner.problems, examiner.failures
    for rule_id in sorted({problem.rule for problem in problems} - plugins.rules.keys()):
        failures.append(
            PluginError(f"A plugin reported the undefined rule {rule_id}.", "Define it in hookcheck_rules.")
        )
    # What one play switches off, another may run.
    live = {problem.span for problem in problems if is_forbidden(problem.rule)}
    problems = [problem for problem in problems if problem.rule != SWITCHED_OFF or problem.span not in live]
    defined = tuple(problem for problem in problems if problem.rule in plugins.rules)
    return Examination(defined, frozenset(examiner.reached), tuple(failures), examiner.causes, examiner.owners, scripts)


class _Examiner:
    def __init__(self, project: Project, plugins: Plugins, analyser: "Analyser") -> None:
        self._project, self._plugins, self._analyser = project, plugins, analyser
        self.problems: list[Problem] = []
        self.failures: list[PluginError] = []
        self.reached: set[Span] = set()
        self.causes = Causes()
        self.owners: dict[Path, Path] = {}

    def examine(self, bundle: Bundle) -> list[Activity]:
        from hookcheck.inspection import Inspection

        rules = [rule for rule in self._plugins.rules.values() if rule.applies_to(bundle.format)]
        activities: list[Activity] = []
        self._analyser.begin_bundle()
        for hook in bundle.hooks:
            where = self._project.display(hook.span.path)
            with self._surviving(f"the analysis of {where}"):
                activities.append(self._analyse(hook))
                self._check(activities[-1], rules, where)
        inspection = Inspection(bundle, self._project, activities)
        for rule in rules:
            if rule.inspect:
                with self._surviving(f"rule {rule.id}, on {self._project.display(bundle.path)},"):
                    found = list(rule.inspect(inspection))
                    self.problems += found
                    self.owners |= {problem.span.path: bundle.path for problem in found}
        return activities

    def _analyse(self, hook: Hook) -> Activity:
        analysis = self._analyser.analyse(hook)
        self.problems += analysis.problems
        self.reached |= analysis.reached
        return activity_of(hook, analysis, self._project)

    def _check(self, activity: Activity, rules: Sequence[Rule], where: str) -> None:
        for rule in rules:
            if rule.check:
                with self._surviving(f"rule {rule.id}, on {where},"):
                    found = _with_causes(rule.check(activity), activity)
                    self.problems += found
                    self.causes.note(found, activity, rule.check)

    @contextmanager
    def _surviving(self, part: str) -> Iterator[None]:
        """A part that fails shows in the report, and the others go on."""
        try:
            with blaming(part):
                yield
        except PluginError as error:
            self.failures.append(error)


def _with_causes(problems: Iterable[Problem], activity: Activity) -> list[Problem]:
    """Where a rule names no causes, any effect at the problem's place may be one."""
    found = list(problems)
    at: dict[Span, list[Effect]] = {problem.span: [] for problem in found if not problem.causes}
    for effect in activity.effects if at else ():
        if effect.span in at:
            at[effect.span].append(effect)
    return [problem if problem.causes else replace(problem, causes=tuple(at[problem.span])) for problem in found]
