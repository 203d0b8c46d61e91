"""Kubernetes objects that no other bundle owns: Argo CD hooks, and workloads that reach their node."""

from collections.abc import Iterator

from hookcheck.hookspecs import Claim, Format, Search
from hookcheck.model.bundle import Bundle
from hookcheck.project import Project


def find(search: Search) -> Iterator[Claim]:
    if search.files:  # Other formats often own them all.
        from hookcheck.formats.manifests import recognition

        yield from recognition.find(search)


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.manifests import bundle  # Most trees have none.

    return bundle.load(claim, project)


FORMAT = Format("manifests", find, load, 85, is_fallback=True, completer=f"{__name__}.completion")
