"""`accepted`: the API server takes the bundle's own objects. No cluster is started for that alone."""

import os
from dataclasses import replace

from hookcheck.checking import Check, CheckContext
from hookcheck.harness.trace import Trace
from hookcheck.model.verdict import CheckResult
from hookcheck.run.cluster import acceptance


def applies(context: CheckContext) -> bool:
    return bool(context.services.clusters() and acceptance.objects_of(context.bundle, context.project.files))


def judge(context: CheckContext, trace: Trace) -> CheckResult:
    bundle, project, clusters = context.bundle, context.project, context.services.clusters()
    assert clusters
    with clusters.lease() as lease:
        lease.renew()
        refused = list(acceptance.refusals(lease.api, acceptance.objects_of(bundle, project.files)))
    verdict = CheckResult.of("\n".join(f"{os.path.relpath(file, project.cwd)}: {why}" for file, why in refused))
    return replace(verdict, stand_ins=acceptance.stand_ins(bundle))


CHECK = Check("accepted", judge, applies, per_case=False)
