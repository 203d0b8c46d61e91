from collections.abc import Iterator
from pathlib import Path

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.helmsman.fields import value_of
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.reading import DsfReading
from hookcheck_rules.helmsman.conditions import faulty_wait
from hookcheck_rules.helmsman.dsf import readings

_LASTING = ("CustomResourceDefinition", "APIService", "Deployment")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        if dsf.is_whole:
            yield from _unwanted_apps(dsf, inspection.bundle.path)
        for app in dsf.apps:
            yield from _deleted_objects(app)


def _unwanted_apps(dsf: DsfReading, path: Path) -> Iterator[Problem]:
    state = dsf.state
    if not (value_of(state.sections, "apps") or state.apps or dsf.invocation.has("keep-untracked-releases")):
        span = state.sections["apps"].key_span if "apps" in state.sections else Span(path)
        message = "with no `apps`, Helmsman uninstalls each of its releases in these namespaces, and runs no hook"
        yield Problem("unintended-uninstall", message, span, remedy="List the apps.")
    for app in state.apps.values():
        if "enabled" not in app.fields:
            message = f"`{app.label}` has no `enabled`, which means false: it is never installed, or is uninstalled"
            yield Problem("unintended-uninstall", message, app.entry.key_span)


def _deleted_objects(app: AppHooks) -> Iterator[Problem]:
    for stage in app.manifest_stages() if app.deletes else ():
        lasting = [kind for item in app.content(stage).objects if (kind := item.get("kind")) in _LASTING]
        if lasting and not faulty_wait(app, stage):
            message = f"`deleteOnSuccess` removes the {lasting[0]} in `{app.fields[stage].written}` once it is ready"
            remedy = "Set `deleteOnSuccess: false` in this app's `hooks`."
            yield Problem("unintended-uninstall", message, app.fields["deleteOnSuccess"].key_span, remedy=remedy)
