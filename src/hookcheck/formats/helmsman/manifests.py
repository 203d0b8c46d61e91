"""A hook's manifest: its text after substitution, its objects, and what kubectl makes of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.formats.helmsman.environment import Environment
from hookcheck.formats.helmsman.fields import Field, is_open
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.substitution import DsfSubstitution, LeftPlaceholder
from hookcheck.kubernetes import object_problems
from hookcheck.kubernetes.objects import is_namespaced, written_objects
from hookcheck.kubernetes.readers import KUBECTL
from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop, Span, Text
from hookcheck.project import Project
from hookcheck.syntax import json, yaml
from hookcheck.syntax.data import Map, ParseError, span_of

_PLACEHOLDER = re.compile(r"(?<!\$)\$\{?([A-Za-z_]\w*)\}?|\{\{ssm: [^}]+\}\}")
# Under these keys, a `$NAME` is most likely meant for a program in the cluster.
_FREE_TEXT = {"command", "args", "data", "stringData", "annotations", "value", "description"}


@dataclass(frozen=True, slots=True)
class ManifestContent:
    text: Text | None = None
    objects: tuple[Map, ...] = ()


def read_manifest(
    path: Path,
    substitution: DsfSubstitution,
    environment: Environment,
    invocation: HelmsmanCommand,
    project: Project,
    *,
    is_verbatim: bool,
) -> ManifestContent:
    problems, is_yaml = substitution.problems, not is_verbatim
    try:
        text: Text = project.files.text(path)
        text = substitution.apply(text) if is_yaml else text
        documents = json.load_all(text) if path.suffix.lower() == ".json" else yaml.load_all(text)
        left = list(_left_as_written(documents, text, environment, substitution, is_yaml=is_yaml))
        encrypted = [value.span() for value, _ in _strings(documents, False) if "ENC[PKCS7," in value]
        substitution.log.left_in_manifests += left
        substitution.log.encrypted_in_manifests += encrypted
        if (left or encrypted) and is_yaml and not invocation.declared:
            # The deployer may well pass the flags, so the placeholders do not make the objects invalid.
            documents = yaml.load_all(DsfSubstitution(environment, {}, False, [], conceal=True).apply(text))
    except ParseError as error:
        problems.append(error.as_problem())
        return ManifestContent()
    documents = [document for document in documents if document is not None]
    if not documents:
        problems.append(_refused(f"{path.name} holds no object, so `kubectl apply` fails", Span(path), "Add one."))
    objects: list[Map] = []
    for document in documents:
        if isinstance(document, Map) and "kind" in document:
            objects += written_objects([document])
        else:
            message = f"this document of {path.name} has no `kind`, so `kubectl apply` fails"
            problems.append(_refused(message, span_of(document, Span(path)), "Name a file of Kubernetes objects."))
    for item in objects:
        metadata = section(item, "metadata")
        if isinstance(metadata, Map) and "generateName" in metadata and not metadata.get("name"):
            message = "`kubectl apply`, which Helmsman uses, refuses an object that has only a `generateName`"
            remedy = "Give it a `name`, and set `deleteOnSuccess` so that it can run again."
            problems.append(_refused(message, metadata.key_span("generateName"), remedy))
        problems += object_problems(KUBECTL.read(item), project)
    return ManifestContent(text, tuple(objects))


def namespace_problems(content: ManifestContent, hook: Field, app: str, namespace: str) -> Iterator[Problem]:
    for item in content.objects:
        metadata = section(item, "metadata")
        own = metadata.get("namespace")
        if not isinstance(metadata, Map) or not own or own == namespace or not is_namespaced(item):
            continue
        if namespace and not is_open(own) and not is_open(namespace) and "$" not in str(own):
            shown = Field(metadata, "namespace", own).written
            message = f"the namespace `{shown}` is not the one that `{app}` is installed in, so kubectl refuses it"
            problem = _refused(message, metadata.value_span("namespace"), "Remove `namespace`, or use a script.")
            yield replace(problem, via=(Hop(hook.span, f"the {hook.key} hook of {app}"),))


def section(item: Map, key: str) -> dict[str, object]:
    return part if isinstance(part := item.get(key), Map) else {}


def _left_as_written(
    documents: list[object], text: Text, environment: Environment, done: DsfSubstitution, *, is_yaml: bool
) -> Iterator[LeftPlaceholder]:
    seen = set()
    for value, is_free in _strings(documents, False):
        for match in _PLACEHOLDER.finditer(value):
            name = match[1]
            if match[0] in seen or (is_yaml and (done.environment if name else done.parameters) is not None):
                continue
            if (
                name
                and is_free
                and (name not in environment.written_at or re.search(rf"name\W+{name}\b|{name}=", text))
            ):
                continue
            seen.add(match[0])
            yield LeftPlaceholder(match[0], value.span(match.start()), bool(name), is_yaml)


def _strings(value: object, is_free: bool) -> Iterator[tuple[Text, bool]]:
    if isinstance(value, Text):
        yield value, is_free
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, is_free or key in _FREE_TEXT)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, is_free)


def _refused(message: str, span: Span, remedy: str) -> Problem:
    return Problem("refused-hook-manifest", message, span, remedy=remedy)
