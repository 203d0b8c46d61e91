"""The objects of an inline, file or template definition, completed as the module completes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.kubernetes.discovery import discovered
from hookcheck.effects.ansible.kubernetes.request import DEFINITION, Object, copied
from hookcheck.effects.ansible.sources import DEFINITION_FILES
from hookcheck.effects.calls import TaskCall
from hookcheck.effects.documents import documents_in
from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.jinja.values import Unknown
from hookcheck.kubernetes.objects import known_text
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import FileText, located
from hookcheck.syntax.data import Map, ParseError, listed
from hookcheck.syntax.yaml import load_all

_HOLE_LINE = re.compile(rf"^[ \t]*[{''.join(Hole)}][^:\n]*$", re.MULTILINE)
_VARIABLE = re.compile(r"^[^#\n]*?\{\{\s*([A-Za-z_]\w*)", re.MULTILINE)
_METADATA = {"name": "name", "namespace": "namespace", "generate_name": "generateName"}


@dataclass(slots=True)
class Definitions:
    request: TaskCall
    context: Context
    evaluator: Evaluator
    problems: list[Problem] = field(default_factory=list)
    has_gaps: bool = False  # Whole lines of it are not known, so they may hold what seems to be absent.

    def objects(self) -> tuple[Object, ...]:
        args = self.request.args
        given = next((args[name] for name in (DEFINITION_FILES, *DEFINITION) if name in args), None)
        if given is None:
            is_elsewhere = self.request.is_open or {"src", "template", "file_reference"} & args.keys()
            return () if is_elsewhere else (self._completed({}),)
        documents = [each for part in listed(given) for each in self._documents(part)]
        return tuple(self._completed(each) for document in documents for each in _members(document))

    def _documents(self, part: object) -> Iterator[Object]:
        for document in self._parsed(part) if isinstance(part, str) else [part]:
            is_ambiguous = isinstance(document, Map) and any(
                key in ("kind", "apiVersion") for key, _ in document.duplicates
            )
            if isinstance(document, dict) and document and not (is_ambiguous and self.evaluator.shared.blended):
                yield _deduplicated(document) if self.evaluator.shared.blended else document

    def _parsed(self, text: str) -> list[object]:
        if self._reports_templating(text):
            return []
        self.has_gaps |= not is_known(text) and bool(_HOLE_LINE.search(text))
        if (documents := documents_in(located(text, self.request.span))) is not None:
            return documents
        try:
            return load_all(located(text, self.request.span))
        except ParseError as error:
            # What is rendered here is only close to what Ansible renders: `to_yaml`, for one, has another layout.
            if is_known(text) and (isinstance(text, FileText) or any(text is v for v in self.request.written.values())):
                self.problems.append(Problem(error.rule, error.message, error.span))
            return []

    def _reports_templating(self, text: str) -> bool:
        """Other tools' templates are often kept in a ConfigMap, so only the task's own variables count."""
        if not isinstance(text, FileText) or "template" in self.request.args:
            return False
        for use in _VARIABLE.finditer(text):
            is_set = not isinstance(self.evaluator.variable(self.context.scope, use[1]), Unknown)
            if is_set or text.path.suffix == ".j2":
                message = f"`src` is never templated, so `{use[1]}` in {text.path.name} is not filled in"
                problem = self.request.problem("invalid-kubernetes-task", message, "Use `template` in place of `src`.")
                is_data = ("ConfigMap" in text or "Secret" in text) and text.path.suffix != ".j2"
                self.problems.append(replace(problem, severity=Severity.WARNING) if is_data else problem)
                return True
        return False

    def _completed(self, document: Object) -> Object:
        """Parameters only fill gaps."""
        args, whole = self.request.args, copied(document, document)
        otherwise = Hole.UNKNOWN.named("arguments") if self.request.is_open else None
        if kind := args.get("kind", otherwise):
            whole.setdefault("kind", kind)
        if self.request.module == "kubernetes":  # It routes by kind alone.
            return whole
        version = next((args[name] for name in ("api_version", "api", "version") if name in args), otherwise or "v1")
        if known_text(whole.setdefault("apiVersion", version)) and known_text(whole.get("kind")):
            is_default = "apiVersion" not in document and "/" not in str(version)
            whole["apiVersion"], whole["kind"] = discovered(whole["apiVersion"], whole["kind"], is_default=is_default)
        if isinstance(metadata := whole.get("metadata", {}), dict):
            given = {key: str(args[name]) for name, key in _METADATA.items() if args.get(name)}
            given |= {key: args[name] for name, key in _METADATA.items() if known_text(args.get(name))}
            unseen = {"name": otherwise, "namespace": otherwise} if otherwise else {}
            whole["metadata"] = copied(metadata, {**unseen, **given, **metadata})
        return whole


def _members(document: Object) -> Iterator[Object]:
    kind = known_text(document.get("kind")) or ""
    if not kind.endswith("List") or "items" not in document:
        yield document
        return
    inherited = {"kind": kind.removesuffix("List"), "apiVersion": document.get("apiVersion")}
    for item in listed(document["items"]):
        if isinstance(item, dict):
            yield copied(item, {**{key: value for key, value in inherited.items() if value}, **item})


def _deduplicated(mapping: Object) -> Object:
    """Both sides of a condition may set a key, which is then neither a duplicate nor of a known value."""
    twice = {key for key, _ in mapping.duplicates} if isinstance(mapping, Map) else set()
    content = {key: Hole.UNKNOWN.named("either") if key in twice else _inside(item) for key, item in mapping.items()}
    return copied(mapping, content)


def _inside(value: object) -> object:
    if isinstance(value, list):
        return [_inside(item) for item in value]
    return _deduplicated(value) if isinstance(value, dict) else value
