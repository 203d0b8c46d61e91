"""`order`: hooks run in the declared order, and those whose order is undefined do not depend on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from hookcheck.checking import Check, CheckContext, Fresh, Play, Request
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.hookspecs import traits_of
from hookcheck.model.bundle import Step
from hookcheck.model.errors import nearest
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import apply
from hookcheck.run.checks.wording import Wording, differences


def applies(context: CheckContext) -> bool:
    bundle, case = context.bundle, context.case
    if traits_of(bundle).has_ties(bundle):
        return True
    return bool(case.order) or any(step.tie for plan in bundle.plans for step in plan.steps)


def rounds(context: CheckContext) -> list[Request]:
    """The schedule, and then on fresh nodes the schedule as far as its last tie, with each tie reversed."""
    platform = context.platform
    schedule = platform.schedule()
    tied = [
        index
        for index, (purpose, plan) in enumerate(schedule)
        if purpose is not Purpose.REPEAT and any(step.tie for step in plan.steps)
    ]
    requests: list[Request] = [*context.schedule, Fresh()]
    for index in range(max(tied, default=-1) + 1):
        plan = platform.with_ties_reversed(schedule[index][1])
        when = partial(_is_comparable, stands_alone=index == 0 and index in tied)
        requests.append(Play(plan=plan, purpose=Purpose.REVERSE, against=index, when=when))
    return requests


def _is_comparable(played: Sequence[Round], *, stands_alone: bool) -> bool:
    """If any round fails or ends in another state, only a tie in the very first can still be judged."""
    if stands_alone:
        return played[0].succeeded
    should_change_nothing = (Purpose.REPEAT, Purpose.REVERSE)
    return all(each.succeeded and not (each.purpose in should_change_nothing and each.changes) for each in played)


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    rounds = (*trace.of(Purpose.APPLY), *trace.of(Purpose.REPEAT))
    failures = list(_never_ran(context.case.order, rounds))
    inverted: dict[tuple[str, str], str] = {}
    by_chance = []
    for round_ in rounds:
        for (place, early), (later_place, late) in _declared_pairs(context.case.order, round_):
            if place > later_place:
                inverted.setdefault(
                    (early.hook.name, late.hook.name),
                    f"{wording.hook(late.hook)} ran before {wording.hook(early.hook)}, against the declared order "
                    f"(scenario {round_.scenario}, on {early.target})",
                )
            elif early.tie and early.tie == late.tie and early.id != late.id:
                by_chance.append(
                    f"{wording.hook(early.hook)} ran before {wording.hook(late.hook)} only by chance: they are tied, "
                    "so the platform may break the declared order. Give each an order of its own."
                )
    failures += inverted.values()
    failures += filter(None, (_reversal(round_, wording) for round_ in trace.of(Purpose.REVERSE)))
    if trace.unplayed and not failures:
        return CheckResult(CheckStatus.SKIPPED, f"ties were not reversed, because {trace.unplayed}")
    return CheckResult.of("\n".join(failures), tuple(dict.fromkeys(by_chance)), wording.log(trace.of(Purpose.REVERSE)))


def _never_ran(declared: Sequence[str], rounds: Sequence[Round]) -> Iterator[str]:
    ran = dict.fromkeys(step.hook.name for round_ in rounds for step in _steps(round_))
    for name in declared:
        if name not in ran:
            close = nearest(name, ran.keys() - declared)
            remedy = f"Did you mean {close}?" if close else "Use the names that `hookcheck plan` prints."
            yield f"{name} is in the declared order, but no hook of that name ran. {remedy}"


def _declared_pairs(declared: Sequence[str], round_: Round) -> Iterator[tuple[tuple[int, Step], tuple[int, Step]]]:
    """Neighbours in the declared order, each as its first step on one target, with that step's place."""
    firsts: dict[str, dict[str, tuple[int, Step]]] = {}
    for place, step in enumerate(_steps(round_)):
        firsts.setdefault(step.target, {}).setdefault(step.hook.name, (place, step))
    for by_name in firsts.values():
        yield from pairwise(by_name[name] for name in dict.fromkeys(declared) if name in by_name)


def _steps(round_: Round) -> Iterator[Step]:
    """With the hooks that a step ran itself, which share its tie. Steps that keep their order in a tie get one id."""
    for run in round_.steps:
        step = replace(run.step, id=run.step.hook.name)
        yield from (replace(step, hook=each.hook) for each in run.nested if each.is_early)
        yield step
        yield from (replace(step, hook=each.hook) for each in run.nested if not each.is_early)


def _reversal(round_: Round, wording: Wording) -> str:
    if round_.succeeded and not round_.changes:
        return ""
    tied = ", ".join(dict.fromkeys(wording.hook(run.step.hook) for run in round_.steps if run.step.tie))
    if round_.succeeded:
        finding = f"tied hooks leave a different state when they run as {tied} (scenario {round_.scenario}):\n"
        finding += differences(round_.changes, "as listed", "reversed")
    else:
        finding = f"with tied hooks reversed, {wording.failure(round_)}"
    return f"{finding}\nThe platform may run them either way. Give each an order of its own."


CHECK = Check("order", judge, applies, rounds=rounds, judges_failures=True)
