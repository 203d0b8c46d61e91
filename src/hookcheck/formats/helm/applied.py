"""Turns a rendered object into a hook that lint can analyse, whether lint rendered it or a run did."""

from collections.abc import Iterable

from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import SCENARIOS
from hookcheck.kubernetes.objects import dig, written_objects
from hookcheck.model.bundle import Hook, Manifest
from hookcheck.model.holes import show
from hookcheck.model.source import Hop
from hookcheck.syntax.data import Map

RELEASE = "release"  # The stage of an object that is no hook.

_ONCE = (*SCENARIOS["install"], *SCENARIOS["delete"])
_ACTING = ("Pod", "Job", "CronJob", "DaemonSet", "Deployment", "StatefulSet", "ReplicaSet", "Node")


def acts(document: Document) -> bool:
    """Whether it runs code, or changes a Node."""
    return any(each.get("kind") in _ACTING for each in written_objects([document.content]))


def mounted_by(document: Document, others: Iterable[Document]) -> tuple[Document, ...]:
    return tuple(each for each in others if each.kind == "ConfigMap" and each.name in document.text)


def as_hook(
    document: Document, stage: str, mounted: Iterable[Document], namespace: str, via: tuple[Hop, ...] = ()
) -> Hook:
    """`namespace` is that of the release."""
    metadata = document.content.get("metadata")
    span = metadata.value_span("name") if isinstance(metadata, Map) else document.content.span
    code = Manifest(
        document.source.partition("/")[2],
        document.text,
        document.namespace or namespace,
        objects=(document.content,),
        beside=tuple(each.content for each in mounted),
    )
    is_once = stage in _ONCE or (stage == RELEASE and document.kind == "Job")
    name = show(document.name or str(dig(metadata, "generateName") or document.kind))
    return Hook(name, stage, span, code, is_once, via)
