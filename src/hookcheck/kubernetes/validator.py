"""Says what the API server would refuse in an object. Schemas are loaded when the first object needs them."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.kubernetes.objects import Fault, Object, Stray, dig, known_text, objects_in, position
from hookcheck.kubernetes.readers import Reader
from hookcheck.kubernetes.serving import configured_minor
from hookcheck.model.finding import Problem
from hookcheck.model.fix import Fix
from hookcheck.model.holes import show
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import Map
from hookcheck.syntax.editing import quote_value, rename_key, replace_word, unquote_value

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
        self.applied: tuple[Definition, ...] = ()  # The CustomResourceDefinitions that have passed through.
        self._by_origin: dict[Hashable, Definition] = {}
        self._by_content: dict[int, Definition] = {}
        self._verdicts: dict[Hashable, bool] = {}

    def is_valid(
        self,
        document: Object,
        *,
        partial: bool = False,
        fallback: Span,
        is_as_parsed: bool = False,
        reader: Reader | None = None,
    ) -> bool:
        """Whether the object has no fault. A template gives the same one in many worlds, so that is kept.

        `is_as_parsed` says that nothing has changed it, so that its place in its text tells what it holds.
        """
        origin = _origin(document)
        content = None if origin and is_as_parsed else hash(repr(document))
        served = tuple(self._served(each, position(each, (), fallback).path) for each in objects_in(document))
        if (key := (content, origin, partial, served, reader)) not in self._verdicts:
            self._verdicts[key] = not self.faults(document, partial=partial, fallback=fallback, reader=reader)
        return self._verdicts[key]

    def problems(self, document: Object, *, partial: bool = False, fallback: Span | None = None) -> list[Problem]:
        """The faults of one object, or of each in a `List`. Strings may hold holes.

        In a `partial` object, such as a patch, required fields may be absent. A value that does not know its own
        position is blamed on `fallback`.
        """
        return [problem for _, problem in self.faults(document, partial=partial, fallback=fallback)]

    def faults(
        self, document: Object, *, partial: bool = False, fallback: Span | None = None, reader: Reader | None = None
    ) -> list[tuple[Fault, Problem]]:
        """The same problems, each after the fault that it reports. Without a `reader`, PyYAML's types hold."""
        at = fallback or Span(self._project.cwd / "-")
        found = []
        for each in objects_in(reader.read(document) if reader else document):
            for fault in _one_each(list(self._faults(each, partial, position(each, (), at).path))):
                span = position(each, fault.trail, at, at_key=fault.at_key)
                message, kind = _title(each) + fault.message, show(f"the kind `{each.get('kind')}`")
                topic = kind if fault.rule == "unknown-custom-resource" else fault.message
                problem = Problem(
                    fault.rule, message, span, (), fault.remedy, fixes=_fixes(each, fault), topics=(topic,)
                )
                found.append((fault, problem))
        return found

    def _faults(self, document: Object, partial: bool, path: Path) -> Iterator[Fault]:
        from hookcheck.kubernetes import checks

        served = self._served(document, path)
        yield from checks.identity_faults(document, partial=partial)
        api_version, kind = known_text(document.get("apiVersion")), known_text(document.get("kind"))
        if not api_version or not kind:
            return
        if checks.is_built_in(api_version):
            yield from checks.built_in_faults(document, configured_minor(self._project), partial=partial)
        else:
            yield from checks.custom_faults(document, served, partial=partial)

    def _served(self, document: Object, path: Path) -> "tuple[Definition, ...]":
        """The definitions of a custom resource's kind. If `document` is a definition, it counts from now on."""
        from hookcheck.kubernetes import checks, custom

        if document.get("kind") == custom.DEFINITION and (passing := self._definition(document)) not in self.applied:
            self.applied += (passing,)
        api_version, kind = known_text(document.get("apiVersion")), known_text(document.get("kind"))
        if not api_version or not kind or checks.is_built_in(api_version):
            return ()
        files, group = self._project.files, api_version.rpartition("/")[0]
        in_tree = files.remembered(custom.definitions_of, (files.tree_of(path), group, kind))
        return (*(each for each in self.applied if each.defines == (group, kind)), *in_tree)

    def _definition(self, document: Object) -> "Definition":
        """The same one for all documents that define the same."""
        from hookcheck.kubernetes import custom

        origin = _origin(document) or hash(repr(document))
        if origin not in self._by_origin:
            parts = custom.defined_by(document), custom.served_schemas(document)
            self._by_origin[origin] = self._by_content.setdefault(hash(repr(parts)), custom.Definition(*parts))
        return self._by_origin[origin]


def _origin(document: Object) -> tuple[int, int] | None:
    return (hash(document.source), document.start) if isinstance(document, Map) else None


def _fixes(document: Object, fault: Fault) -> tuple[Fix, ...]:
    if not fault.trail:
        return ()
    *way, key = fault.trail
    holder, value = dig(document, *way), dig(document, *fault.trail)
    if fault.meant:
        return rename_key(holder, key, fault.meant, is_safe=str(key).lower() == fault.meant.lower())
    if fault.is_misquoted and key not in ("mode", "defaultMode"):  # "400" is meant as octal.
        return unquote_value(holder, key) if isinstance(value, str) else quote_value(holder, key)
    return replace_word(value, str(value), fault.right_value)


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
