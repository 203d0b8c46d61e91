"""`reset`: after the reset values, nothing that apply changed is still in force, and all else is still there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hookcheck.checking import Check, CheckContext, Play, Request
from hookcheck.harness.state import ABANDONED, OF_THE_KERNEL, Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, Status, Trace
from hookcheck.harness.volatile import REBOOT_REQUESTS
from hookcheck.model.effect import Resource, Verb
from hookcheck.model.holes import is_known
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks import apply
from hookcheck.run.checks.comparison.lane import Lane
from hookcheck.run.checks.culprits import Culprits, is_named
from hookcheck.run.checks.destruction import Destruction, destruction, switches
from hookcheck.run.checks.in_force import is_exempt, still_live, survives
from hookcheck.run.checks.wording import Wording, differences, is_ansible, names
from hookcheck.secrets.finder import scalars_in

_DESTRUCTIVE = (Verb.DELETE, Verb.STOP, Verb.DISABLE, Verb.MASK, Verb.KILL)
_MAX_SUSPECTS = 3
_REMOVE_ONLY_YOURS = (
    "Remove only what apply added: its own files by name, and its own lines in a shared file. "
    "Leave a package, an account or a unit that was there before."
)
_SURVIVE_A_REPEAT = (
    "Reset values stay in place and are run again. Skip what is already gone: "
    "look for a unit or a file before you stop or edit it, and use `rm -f` or `state: absent`."
)


def applies(context: CheckContext) -> bool:
    return context.case.reset is not None


def rounds(context: CheckContext) -> list[Request]:
    def is_reset(played: Sequence[Round]) -> bool:
        return any(round_.purpose is Purpose.RESET and round_.succeeded for round_ in played)

    return [*first_reset(context), Play(context.case.reset, purpose=Purpose.RESET_AGAIN, when=is_reset)]


def first_reset(context: CheckContext) -> list[Request]:
    """A second run that failed does not keep the reset from being tried."""

    def is_applied(played: Sequence[Round]) -> bool:
        return all(round_.succeeded for round_ in played if round_.purpose is Purpose.APPLY)

    return [*context.schedule, Play(context.case.reset, purpose=Purpose.RESET, when=is_applied)]


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    wording = Wording(context.project.cwd)
    if trace.unplayed:
        return CheckResult.skipped(trace.unplayed)
    if obstacle := apply.obstacle(trace, wording):
        return CheckResult.skipped(obstacle)
    verdict = _judge_resets(context, trace, wording)
    changed = any(round_.changes for round_ in trace.of(Purpose.APPLY))
    if verdict.outcome is CheckStatus.PASSED and not changed and not context.services.throwaway:
        skipped = CheckResult.skipped("apply changed nothing on this machine, which an earlier run may have set up")
        return replace(skipped, warnings=verdict.warnings, log=verdict.log)
    return verdict


def _judge_resets(context: CheckContext, trace: Trace, wording: Wording) -> CheckResult:
    if not trace.of(Purpose.RESET):
        return CheckResult.skipped("the run ended before the reset")
    reset = trace.of(Purpose.RESET)[-1]
    earlier = (*trace.of(Purpose.APPLY), *trace.of(Purpose.REPEAT))
    log = wording.log([reset, *trace.of(Purpose.RESET_AGAIN)])
    if not reset.succeeded:
        return CheckResult.of(f"on reset, {wording.failure(reset)}", log=log)

    failures, warnings = _judge_state(context, trace, earlier, reset)
    for again in trace.of(Purpose.RESET_AGAIN):
        if not again.succeeded:
            failures.append(f"on a second reset, {wording.failure(again)}\n{_SURVIVE_A_REPEAT}")
        elif again.changes:
            failures = failures or _judge_state(context, trace, earlier, again)[0]
            changes = differences(again.changes, "after the reset", "after the second reset", wording.writers([again]))
            warnings.append(f"a second reset of {wording.hooks(again)} left a different state:\n{changes}")
    return CheckResult.of("\n".join(failures), tuple(warnings), log)


def _judge_state(
    context: CheckContext, trace: Trace, earlier: Sequence[Round], reset: Round
) -> tuple[list[str], list[str]]:
    """The failures and the warnings for the state that one reset left."""
    wording, culprits = Wording(context.project.cwd), Culprits(context)
    which = "second reset" if reset.purpose is Purpose.RESET_AGAIN else "reset"
    lost = _destruction(culprits, trace, reset)
    told = {change.subject for change in (*lost.destroyed, *lost.excused)}
    applied = [change for round_ in earlier for change in round_.drift]
    left = {change.subject: change for change in reset.drift if not is_exempt(change, applied)}
    surviving = {c.subject for c in applied if c.subject in left and survives(c, left[c.subject].after)}
    # While they had an owner, it stood for them.
    surviving |= {subject for subject, change in left.items() if change.after and ABANDONED in change.after.facts}
    in_force = [change for subject, change in left.items() if subject in surviving]

    warnings = []
    if others := [change for subject, change in left.items() if subject not in surviving | told]:
        warnings.append(f"not as apply left them, but not as on a fresh node either: {names(others)}")
    generated = Lane(earlier).generated
    if files := [change for change in in_force if change.subject in generated]:
        warnings.append(f"not counted, as they were written while packages were being installed: {names(files)}")
        in_force = [change for change in in_force if change.subject not in generated]
    if _switched_off(applied, left) and (files := [change for change in in_force if _is_file_left_behind(change)]):
        warnings.append(f"the reset stopped and disabled every unit, but left behind: {names(files)}")
        in_force = [change for change in in_force if not _is_file_left_behind(change)]
    if live := [change for change in in_force if change.subject.kind in OF_THE_KERNEL]:
        rebooting = _asked_to_reboot(culprits, earlier[-1], trace.of(Purpose.RESET)[-1])
        if passing := [change for change in live if change.subject.target in rebooting]:
            warnings.append(f"in force until the reboot that the reset asked for: {names(passing)}")
            in_force = [change for change in in_force if change not in passing]

    if lost.excused:
        warnings.append(f"not counted, as the bundle itself installs a package of `prepare`: {names(lost.excused)}")

    failures = []
    if in_force:
        found = differences(in_force, "before apply", f"after the {which}", wording.writers([*earlier, reset]))
        heading = f"still in force after the {which} of {wording.hooks(reset)}:"
        failures.append("\n".join([heading, found, *still_live(in_force)]))
    if lost.destroyed:
        found = differences(
            lost.destroyed,
            "before apply",
            f"after the {which}",
            lambda change: _destroyer(change, reset, culprits),
            "by",
        )
        heading = f"the {which} of {wording.hooks(reset)} destroyed what the node had before and apply left alone:"
        failures.append("\n".join([heading, found, _REMOVE_ONLY_YOURS]))
    return failures, warnings


def _asked_to_reboot(culprits: Culprits, before: Round, reset: Round) -> set[str]:
    """The targets. A request that only apply made does not count, as a real node has rebooted since."""
    old = {change.subject: change.after for change in before.drift}

    def is_renewed(request: Subject, now: Entry) -> bool:
        then = old.get(request)
        if then is None or then != now or then.written != now.written:
            return True
        # A task that finds its line in apply's request writes nothing. Of a script, lint cannot say which lines ran.
        return all(map(is_ansible, reset.steps)) and bool(culprits.steps(request, (Verb.WRITE, Verb.EDIT), reset))

    requests = (change for change in reset.drift if REBOOT_REQUESTS.fullmatch(change.subject.name))
    return {each.subject.target for each in requests if each.after and is_renewed(each.subject, each.after)}


def _destruction(culprits: Culprits, trace: Trace, reset: Round) -> Destruction:
    context = culprits.context
    if not context.services.throwaway:  # What a real machine had before may be the work of an earlier run.
        return Destruction((), ())
    observed = [each for each in trace.rounds if each.purpose in (Purpose.APPLY, Purpose.REPEAT) and not each.fault]

    def installs(package: str) -> bool:
        changes = (each.change for hook in context.bundle.hooks for each in culprits.expected(hook))
        # A name that lint does not know comes from the values.
        is_given = package in scalars_in([context.case.values])
        return any(
            is_named(change, Subject("", Kind.PACKAGE, package)) or (is_given and not is_known(change.name))
            for change in changes
            if change.resource is Resource.PACKAGE and change.verb is not Verb.DELETE
        )

    return destruction(observed[-1].drift, reset.drift, context.case.prepare, installs)


def _destroyer(change: Difference, reset: Round, culprits: Culprits) -> str:
    wording = Wording(culprits.context.project.cwd)
    if change.subject.kind is Kind.FILE and (writer := wording.writers([reset])(change)):
        edits = culprits.steps(change.subject, (Verb.WRITE, Verb.EDIT), reset)
        return edits[0] if len(edits) == 1 else writer
    changed = (t for run in reset.steps if is_ansible(run) for t in run.tasks if t.status is Status.CHANGED)
    suspects = culprits.steps(change.subject, _DESTRUCTIVE, reset) or list(dict.fromkeys(map(wording.task, changed)))
    return " or ".join(suspects) if 0 < len(suspects) <= _MAX_SUSPECTS else wording.hooks(reset)


def _switched_off(applied: Iterable[Difference], left: Mapping[Subject, Difference]) -> bool:
    """Whether apply started units, and the reset stopped and disabled each of them."""
    started = [c for c in applied if c.subject.kind is Kind.UNIT and switches(c.after) - switches(c.before)]
    ends = (left[change.subject].after if change.subject in left else change.before for change in started)
    return bool(started) and not any(map(switches, ends))


def _is_file_left_behind(change: Difference) -> bool:
    return change.subject.kind is Kind.FILE and change.after is not None


CHECK = Check("reset", judge, applies, rounds=rounds, judges_failures=True)
