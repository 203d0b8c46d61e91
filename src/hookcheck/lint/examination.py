"""Bundles in, problems out: the effects of each hook, and what the rules make of them."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace

from hookcheck.effects.analyser import Analyser
from hookcheck.effects.focus import Focus
from hookcheck.kubernetes import Validator
from hookcheck.lint.causes import Causes, is_forbidden
from hookcheck.model.bundle import Bundle
from hookcheck.model.effect import Effect
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.frozen import frozen
from hookcheck.model.gaps import STEP_RULES, SWITCHED_OFF, leaves_file_unread
from hookcheck.model.report import Coverage
from hookcheck.model.rule import Activity
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project


@frozen
class Examination:
    problems: tuple[Problem, ...]
    reached: frozenset[Span]  # The tasks and commands that can run.
    failures: tuple[PluginError, ...]
    causes: Causes = field(default_factory=Causes)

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


def analyser_for(project: Project, plugins: Plugins, focus: Focus | None = None) -> Analyser:
    return Analyser(project.files, plugins.commands, plugins.modules, Validator(project), focus)


def examine(
    bundles: Sequence[Bundle], project: Project, plugins: Plugins, analyser: Analyser | None = None
) -> Examination:
    analyser = analyser or analyser_for(project, plugins)
    checks = [(rule.id, rule.check) for rule in plugins.rules.values() if rule.check]
    problems = [problem for bundle in bundles for problem in bundle.problems]
    failures, causes = [], Causes()
    reached: set[Span] = set()
    for hook in (hook for bundle in bundles for hook in bundle.hooks):
        where = project.display(hook.span.path)
        try:
            with blaming(f"the analysis of {where}"):
                analysis = analyser.analyse(hook)
        except PluginError as error:
            failures.append(error)
            continue
        problems += analysis.problems
        reached |= analysis.reached
        activity = Activity(hook, analysis.effects, project.config.protected, analysis.switched_off)
        for rule_id, rule_check in checks:
            try:
                with blaming(f"rule {rule_id}, on {where},"):
                    found = _with_causes(rule_check(activity), activity)
                    problems += found
                    causes.note(found, activity, rule_check)
            except PluginError as error:
                failures.append(error)
    for rule_id in sorted({problem.rule for problem in problems} - plugins.rules.keys()):
        failures.append(
            PluginError(f"A plugin reported the undefined rule {rule_id}.", "Define it in hookcheck_rules.")
        )
    # What one play switches off, another may run.
    live = {problem.span for problem in problems if is_forbidden(problem.rule)}
    problems = [problem for problem in problems if problem.rule != SWITCHED_OFF or problem.span not in live]
    defined = tuple(problem for problem in problems if problem.rule in plugins.rules)
    return Examination(defined, frozenset(reached), tuple(failures), causes)


def _with_causes(problems: Iterable[Problem], activity: Activity) -> list[Problem]:
    """Where a rule names no causes, any effect at the problem's place may be one."""
    found = list(problems)
    at: dict[Span, list[Effect]] = {problem.span: [] for problem in found if not problem.causes}
    for effect in activity.effects if at else ():
        if effect.span in at:
            at[effect.span].append(effect)
    return [problem if problem.causes else replace(problem, causes=tuple(at[problem.span])) for problem in found]
