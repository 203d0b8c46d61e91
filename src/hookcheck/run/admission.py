"""Decides whether a case can be run at all, before any node is made."""

from collections.abc import Mapping

from hookcheck.harness.platform import Platform
from hookcheck.model.errors import HookcheckError
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.run.cases import values
from hookcheck.run.options import RunOptions
from hookcheck.run.report.masking import Mask


def admit(platform: Platform, case: Case, project: Project, options: RunOptions) -> tuple[Mapping[str, object], str]:
    """The values to run with, and why nothing would run."""
    bundle = platform.bundle
    if not bundle.plans:
        return {}, "the bundle is too broken to run: its lint item says why"
    if obstacle := platform.obstacle():
        return {}, Mask(case.secret_values).text(obstacle)
    if not any(plan.steps for plan in bundle.plans):
        refused = [f"  {run.step.hook.name} {run.failure}" for run in platform.refused()]
        idle = [f"  {hook.name}: {hook.reason}" for hook in bundle.idle]
        return {}, "\n".join(["nothing ran, as the platform calls no hook of this bundle", *(refused or idle)])
    if case.network and not options.allow_network:
        raise HookcheckError(
            f"the case {case.name!r} needs the network, and a node has none",
            "If you trust this code with it, pass --hookcheck-allow-network.",
        )
    chosen = values.for_case(bundle, case, project.config.directory)
    refusal = values.refusal(bundle.values_schema, chosen, "values")
    return values.as_json(chosen), Mask(case.secret_values).text(refusal)
