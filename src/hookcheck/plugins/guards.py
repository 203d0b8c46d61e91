"""Wraps what a third party provides, so that whatever goes wrong in it carries the plugin's name."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hookcheck.config.schema import vet_settings
from hookcheck.hookspecs import Claim, Format, Reporter
from hookcheck.model.bundle import Bundle
from hookcheck.model.cluster import ClusterSource
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.finding import Problem
from hookcheck.model.grammar import Outcome
from hookcheck.model.new_bundle import NewBundle
from hookcheck.model.node import Driver
from hookcheck.model.rule import Page, Rule
from hookcheck.model.validator import Validator
from hookcheck.plugins.blame import Part
from hookcheck.plugins.conformance import conforming, each_conforming
from hookcheck.plugins.drivers import guarded_cluster_source, guarded_driver
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError


@dataclass(frozen=True, slots=True)
class PluginGuard:
    """Each public method takes the answer to the hook of its name."""

    plugin: str
    rule_ids: Callable[[], Container[str]]

    def formats(self, answer: Iterable[Format]) -> list[Format]:
        return [self._format(kind) for kind in each_conforming(answer, Format)]

    def rules(self, answer: Iterable[Rule]) -> list[Rule]:
        return [self._rule(rule) for rule in each_conforming(answer, Rule)]

    def commands(self, answer: Any) -> dict[str, Callable[..., Any]]:
        grammars = conforming(answer or {}, Mapping[str, Callable[..., Any]])
        return {
            name: Part(self.plugin, f"the grammar of `{name}`", is_grammar=True).yielding(Outcome, grammar)
            for name, grammar in grammars.items()
        }

    modules = commands

    def reporters(self, answer: Iterable[Reporter]) -> list[Reporter]:
        return [
            replace(reporter, render=self._one(f"report format {reporter.id}", reporter.render, str))
            for reporter in each_conforming(answer, Reporter)
        ]

    def drivers(self, answer: Iterable[Driver]) -> list[Driver]:
        return [guarded_driver(self.plugin, driver) for driver in answer]

    def clusters(self, answer: Iterable[ClusterSource]) -> list[ClusterSource]:
        return [guarded_cluster_source(self.plugin, source) for source in answer]

    def checks(self, answer: Iterable[Any]) -> list[Any]:
        from hookcheck.plugins.checks import guarded_checks  # Loads what only a run needs.

        return guarded_checks(self.plugin, answer)

    def validators(self, answer: Iterable[Validator]) -> list[Validator]:
        validators = each_conforming(answer, Validator)
        for validator in validators:
            if not (validator.argv and validator.paths and all(path.startswith("/") for path in validator.paths)):
                raise HookcheckError(
                    f"the validator {validator.name} can judge nothing.", "Give it `argv`, and absolute `paths`."
                )
            re.compile(validator.faults)
            re.compile(validator.inconclusive)
        return validators

    def _format(self, kind: Format) -> Format:
        def load(claim: Claim, project: Project) -> Bundle:
            try:
                bundle = conforming(kind.load(claim, project), Bundle)
            except ParseError as error:  # A fault of the input, not of the plugin.
                return Bundle(claim.path, kind.id, problems=(error.as_problem(),))
            self._refuse_undefined(bundle.problems)
            return bundle

        def platform(bundle: Bundle, project: Project) -> Any:
            from hookcheck.plugins.platforms import guarded_platform  # Lint runs no platform.

            return guarded_platform(self.plugin, kind, bundle, project)

        part = f"format {kind.id}"
        refusing = Part(self.plugin, part, expected=(UsageError,))
        if kind.settings:
            vet_settings(kind.settings)
        return replace(
            kind,
            find=self._many(part, kind.find, Claim),
            load=self._one(part, load),
            platform=platform if kind.platform else None,
            inputs=self._many(part, kind.inputs, Path) if kind.inputs else None,
            template=refusing.returning(NewBundle, kind.template) if kind.template else None,
        )

    def _rule(self, rule: Rule) -> Rule:
        part = f"rule {rule.id}"

        def guarded(judge: Callable[[Any], Iterable[Problem]] | None) -> Callable[..., Any] | None:
            if judge is None:
                return None

            def conformed(subject: object) -> list[Problem]:
                problems = each_conforming(judge(subject), Problem)
                self._refuse_undefined(problems)
                return problems

            return self._one(part, conformed)

        page = self._one(part, rule.read_page, Page)
        return Rule(rule.id, page, guarded(rule.check), guarded(rule.inspect), rule.formats)

    def _refuse_undefined(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            if problem.rule not in self.rule_ids():
                raise HookcheckError(f"it reported the undefined rule {problem.rule}.", "Define it in hookcheck_rules.")

    def _one(self, part: str, function: Callable[..., Any], kind: Any = object) -> Callable[..., Any]:
        return Part(self.plugin, part).returning(kind, function)

    def _many(self, part: str, function: Callable[..., Any], kind: Any) -> Callable[..., Any]:
        return Part(self.plugin, part).yielding(kind, function)
