"""What `transition` and `upgrade` share: nodes with a past must end as fresh nodes do."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from hookcheck.checking import Check, CheckContext, Examine, Fresh, Play, Request
from hookcheck.harness import volatile
from hookcheck.harness.platform import Platform
from hookcheck.harness.state import Difference, Kind
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.bundle import Plan
from hookcheck.model.node import Capability
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import apply
from hookcheck.run.checks.changeover import stale
from hookcheck.run.checks.comparison import Comparison, compare, control_run
from hookcheck.run.checks.in_force import still_live
from hookcheck.run.checks.wording import Wording, headline


@dataclass(frozen=True, slots=True)
class Past:
    """What the nodes had before the case's own apply."""

    name: str  # Completes "after ...".
    plays: tuple[Play, ...]
    remedy: str
    ignored: Collection[str] = ()  # Globs of further paths that are not state.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Changeover:
    purpose: Purpose
    past: Callable[[CheckContext], Past | str]  # Or else why there is none to try.

    def check(self, name: str, applies: Callable[[CheckContext], bool]) -> Check:
        return Check(
            name,
            self._judge,
            applies,
            (Capability.FRESH_NODES,),
            self._reference,
            on_request=True,
            follow_ups=(self._tried, self._control),
            judges_failures=True,
        )

    def _past(self, context: CheckContext) -> Past | str:
        return self.past(context) if context.bundle.plans else "the bundle is too broken to run"

    def _reference(self, context: CheckContext) -> list[Request]:
        if isinstance(self._past(context), str):
            return []
        return [*fresh_apply(context), Examine(stale.running_services)]

    def _tried(self, context: CheckContext, trace: Trace) -> list[Request]:
        past = self._past(context)
        if isinstance(past, str) or _obstacle(context, trace, past):
            return []
        label = f"from {past.name}"
        later = (Play(plan=plan, purpose=self.purpose, label=label) for plan in _later_plans(context.platform))
        return [Fresh(tag=self.purpose), *past.plays, *later, Examine(stale.running_services)]

    def _control(self, context: CheckContext, trace: Trace) -> list[Request]:
        past = self._past(context)
        is_played = trace.of(Purpose.EARLIER) and all(round_.succeeded for round_ in trace.rounds)
        if isinstance(past, str) or not is_played or not self._compare(trace, past).faults:
            return []
        return control_run(fresh_apply(context))

    def _compare(self, trace: Trace, past: Past) -> Comparison:
        is_ignored = volatile.files(past.ignored).fullmatch

        def counts(change: Difference) -> bool:
            return change.subject.kind is not Kind.FILE or not is_ignored(change.subject.name)

        def lane(*purposes: Purpose) -> list[Round]:
            rounds = (round_ for round_ in trace.rounds if round_.purpose in purposes)
            return [replace(round_, drift=tuple(filter(counts, round_.drift))) for round_ in rounds]

        return compare(lane(Purpose.APPLY, Purpose.REPEAT), lane(Purpose.EARLIER, self.purpose), lane(Purpose.CONTROL))

    def _judge(self, context: CheckContext, trace: Trace) -> CheckResult:
        past = self._past(context)
        if isinstance(past, str):
            return CheckResult.skipped(past)
        wording, later = Wording(context.project.cwd), trace.of(self.purpose)
        log = wording.log([*trace.of(Purpose.EARLIER), *later])
        if obstacle := _obstacle(context, trace, past):
            return replace(CheckResult.skipped(obstacle), notes=past.notes, log=log)
        if later and not later[-1].succeeded:
            failure = f"after {past.name}, {wording.failure(later[-1])}\n"
            failure += "It succeeds on a fresh node. Let that step cope with what is already there."
            return replace(CheckResult.of(failure, log=log), notes=past.notes)

        found = self._compare(trace, past)
        services = stale.services(context, trace.examined, found.reference, later) if later else []
        failures = [*_failure(found, past, wording, later), *(each.told for each in services if each.is_certain)]
        warnings = [*found.warnings, *(each.told for each in services if not each.is_certain)]
        verdict = CheckResult.of("\n".join(failures), tuple(warnings), log)
        return replace(verdict, notes=(*past.notes, *found.notes))


def first_plans(platform: Platform) -> list[Plan]:
    """Those that set up fresh nodes, without their second runs."""
    return [plan for purpose, plan in platform.schedule() if purpose is Purpose.APPLY]


def _later_plans(platform: Platform) -> list[Plan]:
    """Those that meet nodes which are already set up."""
    return [plan for purpose, plan in platform.schedule() if purpose is Purpose.REPEAT]


def fresh_apply(context: CheckContext) -> Sequence[Play]:
    """The start of the schedule, so that it is played only once."""
    applies = [index for index, play in enumerate(context.schedule) if play.purpose is Purpose.APPLY]
    return context.schedule[: max(applies, default=0) + 1]


def _obstacle(context: CheckContext, trace: Trace, past: Past) -> str:
    wording = Wording(context.project.cwd)
    if obstacle := apply.obstacle(trace, wording):
        return obstacle
    for purpose, what in ((Purpose.REPEAT, "the second run"), (Purpose.EARLIER, past.name)):
        for round_ in trace.of(purpose):
            if not round_.succeeded:
                return f"{what} failed: {headline(wording.failure(round_))}"
    return trace.unplayed


def _failure(found: Comparison, past: Past, wording: Wording, later: Sequence[Round]) -> list[str]:
    if not found.faults:
        return []
    again = {run.step.hook.name for round_ in later for run in round_.steps}
    hooks = (run.step.hook for round_ in found.reference for run in round_.steps)
    once = ", ".join(dict.fromkeys(wording.hook(hook) for hook in hooks if hook.name not in again))
    return [
        f"after {past.name}, {wording.hooks(later[-1]) if later else once} leaves another state than on a fresh node:",
        found.told(wording, "on a fresh node", f"after {past.name}"),
        past.remedy,
        *still_live(found.faults),
        *([f"An existing cluster does not fire {once}. Do what it needs in a stage of every run."] if once else []),
    ]
