"""The annotations that make an object of a chart a hook, and their words."""

from collections.abc import Iterator

from hookcheck.formats.helm.hooks import DELETE_POLICY, EVENTS, HOOK, POLICIES, WEIGHT
from hookcheck.formats.helm.recognition import METADATA
from hookcheck.model.completion import Completion, Cursor, completions
from hookcheck.project import Project


def complete(cursor: Cursor, project: Project) -> Iterator[Completion]:
    if cursor.names_stage or cursor.is_value_of(HOOK):
        yield from completions(dict.fromkeys(EVENTS.values()), "Helm hook")
    elif cursor.is_value_of(DELETE_POLICY):
        yield from completions(POLICIES, "Helm deletion policy")
    elif cursor.is_key and cursor.keys == ("metadata", "annotations"):
        is_in_chart = any(project.files.is_file(place / METADATA) for place in cursor.path.parents)
        yield from completions((HOOK, WEIGHT, DELETE_POLICY) if is_in_chart else (), "Helm annotation")
