"""The plan for people."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hookcheck.model.bundle import Plan, Step
from hookcheck.model.source import Span
from hookcheck.plan.schedule import Schedule, in_words
from hookcheck.project import Project
from hookcheck.report.escaping import inert, printable

_MOST_EFFECTS = 8


class _Branch(NamedTuple):
    label: str
    children: Sequence["_Branch"] = ()


def render(schedules: Sequence[Schedule], project: Project) -> str:
    trees = (_bundle(schedule, project) for schedule in schedules)
    return inert("\n".join("".join(f"{line}\n" for line in _lines(tree)) for tree in trees))


def _bundle(schedule: Schedule, project: Project) -> _Branch:
    def place(span: Span) -> str:
        return f"{project.display(span.path)}:{span.line}"

    bundle = schedule.bundle
    parts = [_scenario(plan, schedule) for plan in schedule.plans]
    if bundle.idle:
        idle = [_Branch(f"{hook.name} ({place(hook.span)}): {hook.reason}") for hook in bundle.idle]
        parts.append(_Branch("never fires", idle))
    for label, problems in (("cannot be planned", schedule.obstacles), ("may be incomplete", schedule.gaps)):
        if problems:
            parts.append(_Branch(label, [_Branch(f"{place(each.span)}: {each.message}") for each in problems]))
    title = f"{project.display(bundle.path)}{bundle.variant.suffix} ({bundle.format})"
    return _Branch(title, parts or [_Branch("has no hooks")])


def _scenario(plan: Plan, schedule: Schedule) -> _Branch:
    ties: dict[str, list[str]] = {}
    for number, step in enumerate(plan.steps, 1):
        ties.setdefault(step.tie, []).append(str(number))
    steps = []
    for number, step in enumerate(plan.steps, 1):
        tie = f" (steps {', '.join(ties[step.tie])} have no defined order)" if step.tie else ""
        label = f"{number}. {step.hook.stage}: {step.hook.name} on {step.target}{tie}"
        steps.append(_Branch(label, _effects(step, schedule)))
    return _Branch(plan.scenario, steps or [_Branch("no hook fires")])


def _effects(step: Step, schedule: Schedule) -> list[_Branch]:
    effects = schedule.effects_of(step)
    shown = [_Branch(in_words(effect)) for effect in effects[:_MOST_EFFECTS]]
    if len(effects) > _MOST_EFFECTS:
        shown.append(_Branch(f"and {len(effects) - _MOST_EFFECTS} more, which --format json lists"))
    return shown


def _lines(branch: _Branch) -> Iterator[str]:
    yield printable(branch.label)
    for index, child in enumerate(branch.children, 1):
        first, rest = ("└─ ", "   ") if index == len(branch.children) else ("├─ ", "│  ")
        for row, line in enumerate(_lines(child)):
            yield (rest if row else first) + line
