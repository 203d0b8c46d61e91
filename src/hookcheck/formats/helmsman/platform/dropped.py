"""Names what a DSF or its command line sets, and a run does not act on."""

from collections.abc import Iterator

from hookcheck.formats.helmsman.fields import value_of
from hookcheck.formats.helmsman.releases import Deployment

# Whatever is not listed here is named, so that no setting is dropped in silence.
_SETTINGS = ("globalHooks", "globalMaxHistory", "reverseDelete")
_SECTIONS = ("metadata", "settings", "namespaces", "apps", "appsTemplates")
_FLAGS = (
    *("f", "e", "spec", "target", "group", "exclude-target", "exclude-group", "ns-override", "no-ns", "apply"),
    *("always-upgrade", "destroy", "skip-validation", "update-deps", "force-upgrades", "parallel-files"),
    *("no-env-subst", "no-ssm-subst", "no-recursive-env-expand", "subst-env-values", "subst-ssm-values"),
)
_ONLY_PRINTING = (
    *("debug", "verbose", "no-banner", "no-color", "no-fancy", "show-diff", "show-secrets", "diff-context"),
    *("detailed-exit-code", "skip-ignored", "check-for-chart-updates"),
)
_DRIVERS = ("secret", "secrets", "configmap", "configmaps")


def storage_driver(deployment: Deployment) -> str:
    """For `HELM_DRIVER`. Records that would be kept outside the cluster are kept in Secrets."""
    wanted = _wanted_driver(deployment)
    return wanted if wanted in _DRIVERS else "secret"


def dropped_settings(deployment: Deployment) -> Iterator[str]:
    state, invocation = deployment.readings[0].state, deployment.invocation
    yield from (f"`{name}`" for name, each in state.sections.items() if each.value and name not in _SECTIONS)
    for name, each in state.settings.items():
        if each.value and name not in (*_SETTINGS, "storageBackend"):
            yield f"`settings.{name}`"
    if _wanted_driver(deployment) not in ("", *_DRIVERS):
        yield "`settings.storageBackend`" if value_of(state.settings, "storageBackend") else "`HELM_DRIVER`"
    if deployment.environment.get("KUBECONFIG"):
        yield "`KUBECONFIG`"
    for app in state.apps.values():
        if value_of(app.fields, "helmDiffFlags"):
            yield f"`helmDiffFlags` of {app.label}"
    for name in dict(invocation.flags):
        if invocation.has(name) and name not in (*_FLAGS, *_ONLY_PRINTING):
            yield f"`-{name}`" if len(name) == 1 else f"`--{name}`"


def _wanted_driver(deployment: Deployment) -> str:
    setting = value_of(deployment.readings[0].state.settings, "storageBackend")
    return str(setting or deployment.environment.get("HELM_DRIVER", ""))
