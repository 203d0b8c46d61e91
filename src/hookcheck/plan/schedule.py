"""A bundle's plans, with what each hook does put into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hookcheck.effects.analyser import Analyser
from hookcheck.model.bundle import Bundle, Hook, Plan, Step
from hookcheck.model.effect import Effect, Resource, Verb
from hookcheck.model.errors import UsageError, nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.gaps import is_gap
from hookcheck.model.holes import show
from hookcheck.model.rule import Rule
from hookcheck.project import Project
from hookcheck.secrets.concealing import Concealer

_NAMED_IN_WORDS = {Resource.NETWORK, Resource.FIREWALL, Resource.DISK, Resource.NODE_LABELS, Resource.MKE}


@dataclass(frozen=True, slots=True)
class Schedule:
    bundle: Bundle
    plans: tuple[Plan, ...]
    effects: Mapping[int, tuple[Effect, ...]]  # By the id of each hook.
    obstacles: tuple[Problem, ...]  # The errors that leave the bundle without any plan.
    gaps: tuple[Problem, ...] = ()  # What its loader could not read, so that steps may be missing.

    def effects_of(self, step: Step) -> tuple[Effect, ...]:
        return self.effects[id(step.hook)]


def schedules(
    bundles: Sequence[Bundle], scenario: str | None, analyser: Analyser, rules: Mapping[str, Rule], project: Project
) -> list[Schedule]:
    """Bundles whose format does not have `scenario` are left out."""
    found = []
    concealer = Concealer(project)
    for bundle in bundles:
        plans = tuple(plan for plan in bundle.plans if scenario in (None, plan.scenario))
        if plans or not bundle.plans:
            hooks = {id(step.hook): step.hook for plan in plans for step in plan.steps}
            effects = {key: _distinct_effects(hook, analyser, concealer) for key, hook in hooks.items()}
            errors = [
                each for each in bundle.problems if (each.severity or rules[each.rule].severity) is Severity.ERROR
            ]
            obstacles = [] if plans else errors
            gaps = [each for each in bundle.problems if is_gap(each) and each not in obstacles]
            found.append(Schedule(bundle, plans, effects, _safe(obstacles, concealer), _safe(gaps, concealer)))
    if bundles and not found:
        known = list(dict.fromkeys(plan.scenario for bundle in bundles for plan in bundle.plans))
        close = nearest(str(scenario), known)
        remedy = f"Did you mean `{close}`?" if close else f"Choose from: {', '.join(known)}."
        raise UsageError(f"No bundle here has the scenario `{scenario}`.", remedy)
    return found


def _safe(problems: Sequence[Problem], concealer: Concealer) -> tuple[Problem, ...]:
    return tuple(replace(each, message=concealer.text(each.message, each.span, each.via)) for each in problems)


def in_words(effect: Effect) -> str:
    change = effect.change
    name = show(change.name)
    if change.resource is Resource.CODE:
        words = f"run {name} (not analysed)"
    elif change.verb is Verb.REBOOT:
        words = "reboot the node"
    elif change.resource in _NAMED_IN_WORDS:
        words = f"{change.verb} {name}"
    else:
        words = f"{change.verb} {change.resource} {name}"
    return f"{words}, later" if effect.deferred else words


def _distinct_effects(hook: Hook, analyser: Analyser, concealer: Concealer) -> tuple[Effect, ...]:
    distinct: dict[str, Effect] = {}
    for effect in map(concealer.effect, analyser.analyse(hook).effects):
        distinct.setdefault(in_words(effect), effect)
    return tuple(distinct.values())
