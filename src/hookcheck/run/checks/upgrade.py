"""`upgrade`: nodes that had an earlier revision and then the work tree's are as nodes that only had the latter."""

from hookcheck.checking import CheckContext, Play
from hookcheck.harness.trace import Purpose
from hookcheck.hookspecs import traits_of
from hookcheck.run.checks.changeover import Changeover, Past, first_plans
from hookcheck.run.report.masking import Mask

_REMEDY = (
    "Nodes that ran the earlier revision keep what it did. Remove what the bundle no longer writes or has renamed, "
    "give an edit a pattern that also matches the old line, and do not let a guard take old work for done."
)


def applies(context: CheckContext) -> bool:
    return traits_of(context.bundle).converges


def _past(context: CheckContext) -> Past | str:
    revision = context.services.upgrade_from
    if revision is None:
        return "no revision to start from was named"
    earlier = context.services.history.earlier(revision, context.bundle, context.case)
    if isinstance(earlier, str):
        return Mask(context.case.secret_values).text(earlier)
    if earlier.is_unchanged:
        return f"there is nothing to upgrade from: the bundle is unchanged since {revision}"
    if earlier.platform.needs_cluster() and not context.platform.needs_cluster():
        return f"at {revision} the bundle needs a cluster, which its nodes no longer get"
    plans = first_plans(earlier.platform)
    targets = {step.target for plan in plans for step in plan.steps}
    served = {target for machine in context.platform.machines() for target in machine.targets}
    if not targets & served:
        return f"at {revision}, no hook fires on the nodes that the bundle has hooks for now"
    name = f"the revision {revision}"
    notes = [f"{name} ran with {earlier.origin}"]
    if left_out := sorted(targets - served):
        notes.append(f"not tried, as the bundle no longer has hooks there: what {name} did on {', '.join(left_out)}")
    plays = tuple(Play(revision=revision, plan=plan, purpose=Purpose.EARLIER, label=f"of {name}") for plan in plans)
    return Past(name, plays, _REMEDY, notes=tuple(notes))


CHECK = Changeover(Purpose.UPGRADE, _past).check("upgrade", applies)
