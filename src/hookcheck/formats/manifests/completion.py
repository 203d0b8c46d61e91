"""The annotations that make an object an Argo CD hook, and their words."""

from collections.abc import Iterator

from hookcheck.formats.manifests.argocd import DELETE_POLICY, HOOK, PHASES, POLICIES, SKIP, WAVE
from hookcheck.model.completion import Completion, Cursor, completions
from hookcheck.project import Project


def complete(cursor: Cursor, _: Project) -> Iterator[Completion]:
    if cursor.names_stage:
        yield from completions(PHASES, "Argo CD phase")
    elif cursor.is_value_of(HOOK):
        yield from completions((*PHASES, SKIP), "Argo CD phase")
    elif cursor.is_value_of(DELETE_POLICY):
        yield from completions(POLICIES, "Argo CD deletion policy")
    elif cursor.is_key and cursor.keys == ("metadata", "annotations"):
        yield from completions((HOOK, WAVE, DELETE_POLICY), "Argo CD annotation")
