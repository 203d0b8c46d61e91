"""`upgrade` for Helm releases: a cluster with the earlier revision takes the work tree's, and keeps its data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from hookcheck.checking import Check, CheckContext, Examine, Fresh, Play, Request
from hookcheck.harness.platform import Platform
from hookcheck.harness.releases import Comparable, Upgradable, Upgrade
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.errors import HookcheckError
from hookcheck.model.verdict import CheckResult
from hookcheck.run.checks import apply
from hookcheck.run.checks.changeover import fresh_apply
from hookcheck.run.checks.comparison import compare, control_run
from hookcheck.run.checks.release_upgrade import claims, immutable, inventory, objects
from hookcheck.run.checks.release_upgrade.gaps import Gaps, gaps
from hookcheck.run.checks.release_upgrade.losses import Losses
from hookcheck.run.checks.release_upgrade.offline import Comparison
from hookcheck.run.checks.release_upgrade.scripted import with_scripted
from hookcheck.run.checks.wording import Wording, headline
from hookcheck.run.report.masking import Mask
from hookcheck.run.revisions.earlier import Earlier

_ALL_COMPARED = "the hook manifests and local charts of the two revisions were compared without a cluster"
_HOOKS_COMPARED = "only hook manifests were compared without a cluster. For local charts, add `--hookcheck-with helm`"


@dataclass(frozen=True, slots=True)
class _Attempt:
    context: CheckContext
    earlier: Earlier
    upgrade: Upgrade

    @property
    def name(self) -> str:
        return f"the revision {self.earlier.revision}"

    @property
    def wording(self) -> Wording:
        return Wording(self.context.project.cwd)

    @property
    def only_uninstalls(self) -> bool:
        return bool(self.upgrade.departures) and not any(plan.steps for plan in self.context.platform.bundle.plans)

    @property
    def stands_for_apply(self) -> bool:
        """A DSF with no hook and no case has no other item that would tell of a failed install."""
        context = self.context
        return not context.platform.is_run(has_case=bool(context.project.config.cases_for(context.bundle)))

    def losses(self) -> Losses:
        """What the two revisions show without a run."""
        config, bundle = self.context.project.config, self.context.bundle
        losses = Losses([each for each in config.allowed_losses if each.serves(bundle)])
        if self.upgrade.refusal:
            losses.failures.append(self.upgrade.refusal)
        losses.failures += self.upgrade.faults
        for departure in self.upgrade.departures:
            losses.add_release(departure, self.wording.place(self.earlier.span(departure.span)))
        return losses

    def compared(self, losses: Losses, reason: str) -> CheckResult:
        """The verdict on an upgrade that cannot be run for this reason."""
        old, new, programs = self.earlier.platform, self.context.platform, self.context.services.programs
        if not (isinstance(old, Comparable) and isinstance(new, Comparable)):
            return self.verdict(losses, reason)
        now = {key: each for key, each in new.contents(programs).items() if key not in self.upgrade.untouched}
        plugins = self.context.services.plugins
        then = with_scripted(old.contents(programs), self.earlier.platform.project, plugins)
        Comparison(then, with_scripted(now, self.context.project, plugins)).add_to(losses)
        verdict = self.verdict(losses, reason)
        return replace(verdict, notes=(*verdict.notes, _ALL_COMPARED if programs else _HOOKS_COMPARED))

    def why_not_run(self) -> str:
        try:
            obstacle = self.context.platform.obstacle() or self.upgrade.obstacle
        except HookcheckError as error:
            obstacle = f"{error.cause}. {error.remedy}"
        if obstacle or self.earlier.obstacle or self.upgrade.refusal:
            return obstacle or self.earlier.obstacle or "the installer stops before its first step"
        return "nothing is installed any more" if self.only_uninstalls else ""

    def verdict(self, losses: Losses, unjudged: str = "", log: str = "") -> CheckResult:
        """`unjudged` says why the upgrade itself was not judged. A failure that is known without it stands."""
        warnings = tuple(losses.warnings)
        if losses.failures:
            failure = "\n".join([f"in the upgrade from {self.name}:", *losses.failures])
            notes = (f"the rest was not judged, because {unjudged}",) if unjudged else self.upgrade.notes
            return replace(CheckResult.of(failure, warnings, log), notes=notes)
        if unjudged:
            return replace(CheckResult.skipped(unjudged), warnings=warnings, log=log)
        return replace(CheckResult.of("", warnings, log), notes=self.upgrade.notes)


def _attempt(context: CheckContext) -> _Attempt | str:
    """Or else why there is nothing to compare."""
    revision = context.services.upgrade_from
    if revision is None or not context.platform.bundle.plans:
        return "the bundle is too broken to run" if revision else "no revision to start from was named"
    earlier = context.services.history.read(revision, context.bundle, context.case)
    if isinstance(earlier, str):
        return earlier
    upgrade = _upgrade(earlier.platform, context.platform)
    if earlier.is_unchanged and not (upgrade.departures or upgrade.refusal or upgrade.faults):
        return f"there is nothing to upgrade from: the bundle is unchanged since {revision}"
    return _Attempt(context, earlier, upgrade)


def _upgrade(old: Platform, new: Platform) -> Upgrade:
    if isinstance(new, Upgradable) and isinstance(old, Upgradable):
        return new.upgrade_from(old)
    (_, install), *_ = old.schedule()
    plan = next((plan for purpose, plan in new.schedule() if purpose is Purpose.REPEAT), None)
    if plan is None:
        return Upgrade((install,), install, obstacle="its platform has no upgrade")
    # A chart's test release is named after its directory.
    is_alike = {step.hook.name for step in install.steps} & {step.hook.name for step in plan.steps}
    return Upgrade((install,), plan, obstacle="" if is_alike else "it installs under another name than before")


def _foregone(context: CheckContext) -> CheckResult | None:
    attempt = _attempt(context)
    if isinstance(attempt, str):
        return Mask(context.case.secret_values).verdict(CheckResult.skipped(attempt))
    if not (reason := attempt.why_not_run()):
        return None
    mask = Mask([context.case.secret_values, attempt.earlier.platform.case.secret_values])
    is_all_known = attempt.only_uninstalls and not context.bundle.hooks
    losses = attempt.losses()
    return mask.verdict(attempt.verdict(losses) if is_all_known else attempt.compared(losses, reason))


def _reference(context: CheckContext) -> Sequence[Request]:
    attempt = _attempt(context)
    return () if isinstance(attempt, str) or attempt.why_not_run() else fresh_apply(context)


def _tried(context: CheckContext, trace: Trace) -> list[Request]:
    attempt = _attempt(context)
    if isinstance(attempt, str) or not trace.rounds:
        return []
    revision, upgrade = attempt.earlier.revision, attempt.upgrade
    label = f"of {attempt.name}"
    history: list[Request] = [
        Fresh(tag=Purpose.UPGRADE),
        *(Play(revision=revision, plan=plan, purpose=Purpose.EARLIER, label=label) for plan in upgrade.history),
    ]
    if apply.obstacle(trace, attempt.wording):
        return history if attempt.stands_for_apply else []
    return [
        *history,
        Examine(inventory.look),
        Play(plan=upgrade.plan, purpose=Purpose.UPGRADE, label=f"from {attempt.name}"),
        Examine(inventory.look),
    ]


def _control(context: CheckContext, trace: Trace) -> list[Request]:
    attempt = _attempt(context)
    if isinstance(attempt, str) or not any(round_.succeeded for round_ in trace.of(Purpose.UPGRADE)):
        return []
    return control_run(fresh_apply(context)) if _gaps(attempt, trace).may_be_random else []


def _gaps(attempt: _Attempt, trace: Trace, told_of: Sequence[claims.ClaimChange] = ()) -> Gaps:
    tried = (*trace.of(Purpose.EARLIER), *trace.of(Purpose.UPGRADE))
    found = compare(trace.of(Purpose.APPLY), tried, trace.of(Purpose.CONTROL))
    upgrade = attempt.upgrade
    releases = {*upgrade.untouched, *(each.release for each in upgrade.departures)}
    return gaps(found, releases, {f"PersistentVolumeClaim {each.claim}" for each in told_of})


def _judge(context: CheckContext, trace: Trace) -> CheckResult:
    attempt = _attempt(context)
    if isinstance(attempt, str):
        return CheckResult.skipped(attempt)
    losses, wording = attempt.losses(), attempt.wording
    log = wording.log([*trace.of(Purpose.EARLIER), *trace.of(Purpose.UPGRADE)])
    if broken := _newly_broken(attempt, trace):
        losses.failures += [broken, f"The work tree cannot be installed, while {attempt.name} can."]
        return attempt.verdict(losses, log=wording.log(trace.rounds))
    if obstacle := attempt.why_not_run() or _obstacle(attempt, trace):
        return replace(attempt.compared(losses, obstacle), log=log)
    [upgraded] = trace.of(Purpose.UPGRADE)
    if not upgraded.succeeded:
        return _judge_refusal(attempt, trace, upgraded, losses, log)
    before, after = cast("Sequence[inventory.Inventory | None]", trace.examined)
    if not (before and after):
        return attempt.verdict(losses, "the cluster's claims could not be listed", log)
    changed = list(claims.changes(before, after))
    losses.add_claims(changed)
    found = _gaps(attempt, trace, changed)
    losses.failures += found.failures
    losses.warnings += found.warnings
    return attempt.verdict(losses, log=log)


def _newly_broken(attempt: _Attempt, trace: Trace) -> str:
    """If neither revision installs, the test cluster may lack something that the real one has."""
    earlier = trace.of(Purpose.EARLIER)
    was_sound = bool(earlier) and all(round_.succeeded for round_ in earlier)
    return apply.failure_of(trace, attempt.wording) if was_sound else ""


def _obstacle(attempt: _Attempt, trace: Trace) -> str:
    failures = (attempt.wording.failure(round_) for round_ in trace.of(Purpose.EARLIER) if not round_.succeeded)
    earlier = next((f"{attempt.name} failed: {headline(failure)}" for failure in failures), "")
    return apply.obstacle(trace, attempt.wording) or earlier or trace.unplayed


def _judge_refusal(attempt: _Attempt, trace: Trace, upgraded: Round, losses: Losses, log: str) -> CheckResult:
    output = "\n".join(run.stdout for run in upgraded.steps if run.failure)
    installed, wanted = (objects.made_by(trace.of(purpose)[-1]) for purpose in (Purpose.EARLIER, Purpose.APPLY))
    refused = immutable.refused(output, installed, wanted)
    if refused and all(each.only_grows for each in refused):
        names = ", ".join(each.name for each in refused)
        return attempt.verdict(losses, f"{names} grows, which needs a storage class that can expand its volume", log)
    fields = [each.told for each in refused if each.fields and not each.only_grows]
    remedy = immutable.REMEDY if fields or "immutable" in output else "Let that step cope with what is already there."
    losses.failures += [*fields, attempt.wording.failure(upgraded), f"A fresh install succeeds. {remedy}"]
    return attempt.verdict(losses, log=log)


CHECK = Check("upgrade", _judge, rounds=_reference, follow_ups=(_tried, _control), foregone=_foregone)
