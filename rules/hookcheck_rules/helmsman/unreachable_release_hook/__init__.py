from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
from hookcheck.formats.helmsman.firing import why_idle
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.releases import Deployment
from hookcheck_rules.helmsman.dsf import deployment_of, readings
from hookcheck_rules.helmsman.stages import meant_to_fire, repeats


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for app in dsf.apps:
            for stage in meant_to_fire(app, dsf):
                if not repeats(app, stage):
                    yield from _problems(app, stage, deployment_of(inspection))


def _problems(app: AppHooks, stage: str, deployment: Deployment) -> Iterator[Problem]:
    release, is_own = app.release, stage in app.app.hooks
    if release.tracked and not deployment.invocation.has("destroy") and not (release.protected and is_own):
        return
    if reason := why_idle(release, stage, deployment):
        severity = Severity.ERROR if is_own and not release.tracked else Severity.WARNING
        message = f"`{stage}` of `{app.app.label}` never fires: {reason}"
        yield Problem("unreachable-release-hook", message, app.fields[stage].key_span, severity=severity, stage=stage)
