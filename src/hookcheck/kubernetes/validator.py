"""Says what the API server would refuse in an object."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.kubernetes.objects import Object, objects_in, position
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.project import Project


def object_problems(
    document: Object, project: Project, *, partial: bool = False, fallback: Span | None = None
) -> list[Problem]:
    """See `Validator.problems`."""
    return Validator(project).problems(document, partial=partial, fallback=fallback)


class Validator:
    def __init__(self, project: Project) -> None:
        self._project = project

    def problems(self, document: Object, *, partial: bool = False, fallback: Span | None = None) -> list[Problem]:
        """The faults of one object, or of each in a `List`. Strings may hold holes.

        In a `partial` object, such as a patch, required fields may be absent. A value that does not know its own
        position is blamed on `fallback`.
        """
        at = fallback or Span(Path())
        return [problem for each in objects_in(document) for problem in self._problems(each, partial, at)]

    def _problems(self, document: Object, partial: bool, fallback: Span) -> Iterator[Problem]:
        for key in ("apiVersion", "kind"):
            if not partial and not document.get(key):
                yield Problem("invalid-object", f"this object has no `{key}`", position(document, (), fallback))
