"""Says what the API server would refuse in an object. Schemas are loaded when the first object needs them."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.kubernetes.objects import Fault, Object, Stray, dig, known_text, objects_in, position
from hookcheck.kubernetes.serving import configured_minor
from hookcheck.model.finding import Problem
from hookcheck.model.holes import show
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import Map

if TYPE_CHECKING:
    from hookcheck.kubernetes.custom import Definition


def object_problems(
    document: Object, project: Project, *, partial: bool = False, fallback: Span | None = None
) -> list[Problem]:
    """See `Validator.problems`."""
    return Validator(project).problems(document, partial=partial, fallback=fallback)


class Validator:
    def __init__(self, project: Project) -> None:
        self._project = project
        # The schemas of the CustomResourceDefinitions that have passed through, by group and kind.
        self._applied: dict[tuple[str, str], list[Definition]] = {}
        self._verdicts: dict[Hashable, bool] = {}
        self._in_tree: dict[tuple[Path | None, str, str], list[Definition]] = {}

    def is_valid(self, document: Object, *, fallback: Span) -> bool:
        """Whether the whole object has no fault. A template gives the same one in many worlds, so that is kept."""
        origin = (hash(document.source), document.start) if isinstance(document, Map) else None
        key = (hash(repr(document)), origin, fallback, sum(map(len, self._applied.values())))
        if key not in self._verdicts:
            self._verdicts[key] = not self.faults(document, fallback=fallback)
        return self._verdicts[key]

    def problems(self, document: Object, *, partial: bool = False, fallback: Span | None = None) -> list[Problem]:
        """The faults of one object, or of each in a `List`. Strings may hold holes.

        In a `partial` object, such as a patch, required fields may be absent. A value that does not know its own
        position is blamed on `fallback`.
        """
        return [problem for _, problem in self.faults(document, partial=partial, fallback=fallback)]

    def faults(
        self, document: Object, *, partial: bool = False, fallback: Span | None = None
    ) -> list[tuple[Fault, Problem]]:
        """The same problems, each after the fault that it reports."""
        at = fallback or Span(self._project.cwd / "-")
        found = []
        for each in objects_in(document):
            for fault in _one_each(list(self._faults(each, partial, position(each, (), at).path))):
                span = position(each, fault.trail, at, at_key=fault.at_key)
                message, kind = _title(each) + fault.message, show(f"the kind `{each.get('kind')}`")
                topic = kind if fault.rule == "unknown-custom-resource" else fault.message
                found.append((fault, Problem(fault.rule, message, span, remedy=fault.remedy, topics=(topic,))))
        return found

    def _faults(self, document: Object, partial: bool, path: Path) -> Iterator[Fault]:
        from hookcheck.kubernetes import checks, custom

        if document.get("kind") == "CustomResourceDefinition":
            known = self._applied.setdefault(custom.defined_by(document), [])
            if (definition := custom.Definition(custom.served_schemas(document))) not in known:
                known.append(definition)
        yield from checks.identity_faults(document, partial=partial)
        api_version, kind = known_text(document.get("apiVersion")), known_text(document.get("kind"))
        if not api_version or not kind:
            return
        if checks.is_built_in(api_version):
            yield from checks.built_in_faults(document, configured_minor(self._project), partial=partial)
        else:
            served = self._definitions(api_version.rpartition("/")[0], kind, path)
            yield from checks.custom_faults(document, served, partial=partial)

    def _definitions(self, group: str, kind: str, path: Path) -> "list[Definition]":
        """Each one once: a tree may hold many copies."""
        from hookcheck.kubernetes import custom

        files = self._project.files
        root = custom.tree_of(path, files)
        if (key := (root, group, kind)) not in self._in_tree:
            near = custom.definitions_in(root, files, group)
            own = (custom.served_schemas(each) for each in near if custom.defined_by(each) == (group, kind))
            self._in_tree[key] = list({repr(schemas): custom.Definition(schemas) for schemas in own}.values())
        return [*self._applied.get((group, kind), ()), *self._in_tree[key]]


def _title(document: Object) -> str:
    kind, name = document.get("kind"), dig(document, "metadata", "name")
    if not isinstance(kind, str) or not kind:
        return ""
    return show(f"{kind} `{name[:80]}`: " if isinstance(name, str) and name else f"{kind}: ")


def _one_each(faults: list[Fault]) -> list[Fault]:
    """A misspelt or misplaced field also shows as a missing one, and one place needs one finding."""
    strays = [fault for fault in faults if fault.at_key and fault.stray is not Stray.REPEATED]
    explained = {name for fault in strays for name in (fault.trail[-1], fault.meant)}
    kept: dict[object, Fault] = {}
    for fault in faults:
        if fault.absent is None or fault.absent not in explained:
            kept.setdefault((fault.trail, fault.absent, fault.at_key, fault.rule), fault)
    return list(kept.values())
