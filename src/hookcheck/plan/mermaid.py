"""The plan as a Mermaid flowchart."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product

from hookcheck.model.bundle import Plan
from hookcheck.plan.schedule import Schedule, in_words
from hookcheck.project import Project
from hookcheck.report.escaping import mermaid

_MOST_EFFECTS = 3


def render(schedules: Sequence[Schedule], project: Project) -> str:
    lines = ["flowchart TD"]
    for number, schedule in enumerate(schedules):
        bundle = project.display(schedule.bundle.path) + schedule.bundle.variant.suffix
        for index, plan in enumerate(schedule.plans):
            prefix = f"b{number}p{index}"
            lines += _subgraph(prefix, f"{bundle}: {plan.scenario}", list(_steps(prefix, plan, schedule)))
        notes = {
            "never fires": [_label(hook.name, hook.reason) for hook in schedule.bundle.idle],
            "cannot be planned": [_label(problem.message) for problem in schedule.obstacles],
        }
        for index, (title, labels) in enumerate(notes.items()):
            prefix = f"b{number}n{index}"
            if labels:
                nodes = [f"{prefix}s{row}[{label}]" for row, label in enumerate(labels)]
                lines += _subgraph(prefix, f"{bundle}: {title}", nodes)
    return "\n".join(lines) + "\n"


def _steps(prefix: str, plan: Plan, schedule: Schedule) -> Iterator[str]:
    """Tied steps stand side by side."""
    for index, step in enumerate(plan.steps):
        effects = [in_words(effect) for effect in schedule.effects_of(step)]
        shown = effects[:_MOST_EFFECTS] + ["..."] * (len(effects) > _MOST_EFFECTS)
        yield f"{prefix}s{index}[{_label(f'{step.hook.stage}: {step.hook.name} on {step.target}', *shown)}]"
    grouped = groupby(range(len(plan.steps)), lambda index: plan.steps[index].tie or index)
    for earlier, later in pairwise([list(indexes) for _, indexes in grouped]):
        yield from (f"{prefix}s{start} --> {prefix}s{end}" for start, end in product(earlier, later))
    if not plan.steps:
        yield f"{prefix}s0[{_label('no hook fires')}]"


def _subgraph(name: str, title: str, body: Sequence[str]) -> list[str]:
    return [f"  subgraph {name} [{_label(title)}]", *(f"    {line}" for line in body), "  end"]


def _label(*lines: str) -> str:
    return f'"{"<br>".join(map(mermaid, lines))}"'
