"""One bundle in, problems out: the effects of each hook, and what the rules make of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.lint.identity.causes import is_forbidden
from hookcheck.lint.identity.sealing import Offence
from hookcheck.model.bundle import Bundle, Hook, Manifest
from hookcheck.model.effect import Effect
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.model.rule import Activity, Rule
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.effects.analyser import Analyser
    from hookcheck.effects.focus import Focus


def analyser_for(project: Project, plugins: Plugins, focus: "Focus | None" = None) -> "Analyser":
    # A lint that finds every bundle in the cache needs neither.
    from hookcheck.effects.analyser import Analyser
    from hookcheck.kubernetes import Validator

    return Analyser(project.files, plugins.commands, plugins.modules, Validator(project), focus)


class Judgement:
    """Its problems are as the rules gave them, secrets and all."""

    def __init__(self, bundle: Bundle, project: Project, plugins: Plugins, analyser: "Analyser") -> None:
        self._project, self._analyser = project, analyser
        self.problems: list[Problem] = []
        self.failures: list[PluginError] = []
        self.reached: set[Span] = set()
        self.applied: set[Path] = set()
        self.offences: list[Offence] = []
        self.owners: dict[Path, Path] = {}
        self.activities: list[Activity] = []

        rules = [rule for rule in plugins.rules.values() if rule.applies_to(bundle.format)]
        analyser.begin_bundle()
        for hook in bundle.hooks:
            where = project.display(hook.span.path)
            with self._surviving(f"the analysis of {where}"):
                self.activities.append(self._analyse(hook))
                self._check(self.activities[-1], rules, where)
        self._inspect(bundle, rules)

    @contextmanager
    def _surviving(self, part: str) -> Iterator[None]:
        """A part that fails shows in the report, and the others go on."""
        try:
            with blaming(part):
                yield
        except PluginError as error:
            self.failures.append(error)

    def _analyse(self, hook: Hook) -> Activity:
        analysis = self._analyser.analyse(hook)
        self.problems += analysis.problems
        self.reached |= analysis.reached
        if not isinstance(hook.code, Manifest):
            self.applied.update(span.path for span in (*analysis.reached, *(each.span for each in analysis.effects)))
        steps = (analysis.calls, analysis.commands, analysis.script_runs, analysis.file_uses)
        return Activity(hook, analysis.effects, self._project.config.protected, analysis.switched_off, *steps)

    def _check(self, activity: Activity, rules: Sequence[Rule], where: str) -> None:
        for rule in rules:
            if rule.check:
                with self._surviving(f"rule {rule.id}, on {where},"):
                    found = _with_causes(rule.check(activity), activity)
                    self.problems += found
                    self.offences += _offences(found, activity, rule.check)

    def _inspect(self, bundle: Bundle, rules: Sequence[Rule]) -> None:
        from hookcheck.inspection import Inspection

        inspection, where = Inspection(bundle, self._project, self.activities), self._project.display(bundle.path)
        for rule in rules:
            if rule.inspect:
                with self._surviving(f"rule {rule.id}, on {where},"):
                    found = list(rule.inspect(inspection))
                    self.problems += found
                    self.owners |= {problem.span.path: bundle.path for problem in found}


def _with_causes(problems: Iterable[Problem], activity: Activity) -> list[Problem]:
    """Where a rule names no causes, any effect at the problem's place may be one."""
    found = list(problems)
    at: dict[Span, list[Effect]] = {problem.span: [] for problem in found if not problem.causes}
    for effect in activity.effects if at else ():
        if effect.span in at:
            at[effect.span].append(effect)
    return [problem if problem.causes else replace(problem, causes=tuple(at[problem.span])) for problem in found]


def _offences(
    problems: Sequence[Problem], activity: Activity, check: Callable[[Activity], Iterable[Problem]]
) -> Iterator[Offence]:
    """A problem sums up its place, so the rule is asked again about each effect there."""
    places = defaultdict(list)
    for problem in problems:
        if is_forbidden(problem.rule) or problem.rule == "not-idempotent":
            places[problem.span].append(problem)
    for effect in activity.effects if places else ():
        if effect.span in places and any(check(replace(activity, effects=(effect,)))):
            yield from (Offence(problem, activity.hook, effect) for problem in places[effect.span])
