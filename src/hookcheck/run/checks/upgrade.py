"""`upgrade`: nodes that had an earlier revision and then the work tree's are as nodes that only had the latter.

Helm releases are judged by `release_upgrade`.
"""

from dataclasses import replace

from hookcheck.checking import Check, CheckContext, Play
from hookcheck.harness.cluster.platform import ClusterPlatform
from hookcheck.harness.trace import Purpose
from hookcheck.hookspecs import traits_of
from hookcheck.run.checks import release_upgrade
from hookcheck.run.checks.changeover import Changeover, Past, first_plans
from hookcheck.run.report.masking import Mask

_REMEDY = (
    "Nodes that ran the earlier revision keep what it did. Remove what the bundle no longer writes or has renamed, "
    "give an edit a pattern that also matches the old line, and do not let a guard take old work for done."
)


def applies(context: CheckContext) -> bool:
    return traits_of(context.bundle).converges or _installs_releases(context)


def _installs_releases(context: CheckContext) -> bool:
    return isinstance(context.platform, ClusterPlatform)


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


_OF_NODES = Changeover(Purpose.UPGRADE, _past).check("upgrade", applies)


def _fitting(context: CheckContext) -> Check:
    return release_upgrade.CHECK if _installs_releases(context) else _OF_NODES


CHECK = replace(
    _OF_NODES,
    judge=lambda context, trace: _fitting(context).judge(context, trace),
    rounds=lambda context: _fitting(context).rounds(context),
    follow_ups=(
        lambda context, trace: _fitting(context).follow_ups[0](context, trace),
        lambda context, trace: _fitting(context).follow_ups[1](context, trace),
    ),
    foregone=lambda context: _fitting(context).foregone(context),
    needs_no_case=lambda context: traits_of(context.bundle).declares_releases and context.services.throwaway,
)
