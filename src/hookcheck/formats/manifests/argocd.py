"""How Argo CD reads an object's annotations: `pkg/sync` of gitops-engine, and `controller/hook.go`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookcheck.formats.manifests.reading import is_placeholder
from hookcheck.kubernetes.objects import dig
from hookcheck.syntax.data import Map

Object = Mapping[str, Any]

PREFIX = "argocd.argoproj.io/"
HOOK, WAVE, DELETE_POLICY = f"{PREFIX}hook", f"{PREFIX}sync-wave", f"{PREFIX}hook-delete-policy"
SYNC_OPTIONS = f"{PREFIX}sync-options"
HELM_HOOK, HELM_WEIGHT, HELM_DELETE_POLICY = "helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"

SYNC_PHASES = ("PreSync", "Sync", "PostSync")
DELETE_PHASES = ("PreDelete", "PostDelete")
PHASES = (*SYNC_PHASES, "SyncFail", *DELETE_PHASES)
SKIP = "Skip"
HELM_PHASES = {
    **dict.fromkeys(("pre-install", "pre-upgrade"), "PreSync"),
    **dict.fromkeys(("post-install", "post-upgrade"), "PostSync"),
    "pre-delete": "PreDelete",
    "post-delete": "PostDelete",
}
HELM_ONLY = ("pre-rollback", "post-rollback", "test", "test-success", "test-failure", "crd-install")
HELM_POLICIES = {
    "before-hook-creation": "BeforeHookCreation",
    "hook-succeeded": "HookSucceeded",
    "hook-failed": "HookFailed",
}
POLICIES = tuple(HELM_POLICIES.values())

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
# Where else an author may put metadata, by what it is called in a message.
_ELSEWHERE = {
    "a label": ("metadata", "labels"),
    "an annotation of the Pod template": ("spec", "template", "metadata", "annotations"),
}


def annotations(document: Object) -> Object:
    found = dig(document, "metadata", "annotations")
    return found if isinstance(found, Mapping) else {}


def words(document: Object, key: str) -> list[str]:
    value = annotations(document).get(key)
    parts = () if value is None else map(str.strip, str(value).split(","))
    return list(dict.fromkeys(filter(None, parts)))


def is_hook(document: Object) -> bool:
    """Even if it names no phase."""
    found = annotations(document)
    return HOOK in found or found.get(HELM_HOOK, "crd-install") != "crd-install"


def is_skipped(document: Object) -> bool:
    return SKIP in words(document, HOOK) and not phases(document)


def phases(document: Object) -> list[str]:
    """When Argo CD applies the object. Helm's hooks count for a sync only if it has none of Argo CD's."""
    if not is_hook(document):
        return ["Sync"]
    own = set(words(document, HOOK))
    mapped = {HELM_PHASES.get(word, "") for word in words(document, HELM_HOOK)}
    if own.intersection((*SYNC_PHASES, "SyncFail", SKIP)):
        mapped.intersection_update(DELETE_PHASES)
    return [phase for phase in PHASES if phase in own | mapped]


def integer(value: object) -> int | None:
    return int(str(value)) if _INTEGER.fullmatch(str(value)) else None


def wave(document: Object) -> int:
    given = (integer(annotations(document).get(key)) for key in (WAVE, HELM_WEIGHT))
    return next((number for number in given if number is not None), 0)


def has_open_order(document: Object) -> bool:
    """Whether its phase or its wave is still to be filled in."""
    return any(is_placeholder(word) for key in (HOOK, HELM_HOOK, WAVE, HELM_WEIGHT) for word in words(document, key))


def delete_policies(document: Object) -> set[str]:
    own = {word for word in words(document, DELETE_POLICY) if word in POLICIES}
    mapped = {HELM_POLICIES[word] for word in words(document, HELM_DELETE_POLICY) if word in HELM_POLICIES}
    return own | mapped or {"BeforeHookCreation"}


def stray_hooks(document: Object) -> Iterator[tuple[Map, str, str]]:
    """Where an object that is no hook names a phase in vain: the mapping, the key, and what that is."""
    if is_hook(document):
        return
    for what, trail in {"an unknown annotation": ("metadata", "annotations"), **_ELSEWHERE}.items():
        if isinstance(found := dig(document, *trail), Map):
            for key, value in found.items():
                is_phase = str(value).split(",")[0].strip() in PHASES
                if is_phase and re.fullmatch(r"(?i)argo[\w.-]*/(?:[\w-]*hoo?ks?[\w-]*|[\w-]*phases?)", str(key)):
                    yield found, key, what


def is_meant_as_hook(document: Object) -> bool:
    """Helm's annotation alone does not show that Argo CD applies the object."""
    found = annotations(document)
    has_helm_hook = is_hook(document) and any(key in found for key in (WAVE, DELETE_POLICY, SYNC_OPTIONS))
    return HOOK in found or has_helm_hook or any(stray_hooks(document))
