"""Finds what a file holds that no report may show."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from hookcheck.model.source import Span, Text
from hookcheck.secrets import secret_data
from hookcheck.secrets.credentials import Extent, credentials_in, is_credential, names_a_credential
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import KEYWORDS

_DATA_KEY = re.compile(r"(?i)(?:string_?)?data")
_VARIABLE = re.compile(r"\{\{-?\s*(\w+)")
_CARRY_ARGUMENTS = ("args", "action", "local_action", "environment", "vars", "loop", "module_defaults")
_FALSE = ("none", "false", "no", "off", "0")
_DEFINITIONS = ("definition", "resource_definition", "inline")
_HOLD_VARIABLES = ("vars", "set_fact", "ansible.builtin.set_fact")
_HOLD_TASKS = ("block", "rescue", "always", "tasks", "pre_tasks", "post_tasks", "handlers", "roles")


@dataclass
class Secrets:
    """Extents are offsets into `text`."""

    text: str = ""
    values: list[Extent] = field(default_factory=list)  # A Secret's data, and credentials.
    arguments: list[Extent] = field(default_factory=list)  # Of tasks with `no_log`.
    argument_values: set[str] = field(default_factory=set)  # The same, as they parse.
    unlogged: list[tuple[Span, Span]] = field(default_factory=list)  # From where to where `no_log` holds.
    words: set[str] = field(default_factory=set)  # The values, as a message might quote them.
    variables: set[str] = field(default_factory=set)  # Those that the values are made from.
    is_opaque: bool = False  # It may hold secrets, and does not parse, so there is no telling where.

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """Each with its offset."""
        lines = self.text.split("\n")
        return list(zip(accumulate((len(line) + 1 for line in lines), initial=0), lines, strict=False))

    def is_unlogged(self, span: Span) -> bool:
        return span.line in self._unlogged_by_line and any(
            start <= span <= end for start, end in self._unlogged_by_line[span.line]
        )

    @cached_property
    def _unlogged_by_line(self) -> dict[int, list[tuple[Span, Span]]]:
        found: dict[int, list[tuple[Span, Span]]] = {}
        for start, end in set(self.unlogged):
            for line in range(start.line, end.line + 1):
                found.setdefault(line, []).append((start, end))
        return found


def secrets_in(path: Path, files: Files, variables: Iterable[str] = ()) -> Secrets:
    """The structure is asked where there is one. The text is searched too, for templates and here-documents.

    `variables` are those that other files put into a Secret.
    """
    try:
        text = files.text(path)
    except ParseError:
        return Secrets()
    found = Secrets(text, variables=set(variables))
    has_secret = secret_data.mentions_one(text)
    if has_secret:
        found.values += secret_data.extents_in(text)
    names_one = names_a_credential(text)
    found.values += credentials_in(text)
    if has_secret or found.variables or found.values or "no_log" in text or names_one:
        try:
            _Walk(found, text).documents(files.documents(path))
        except ParseError:
            found.is_opaque = (has_secret or "no_log" in text) and path.suffix not in (".sh", ".toml")
    found.words |= {word for start, end in found.values for word in words_of(text[start:end].strip("\"', "))}
    return found


def scalars_in(value: object) -> Iterator[str]:
    """The strings and numbers in lists and mappings of any depth."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from scalars_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def words_of(value: object) -> set[str]:
    """Line by line, as a template may indent a key or a certificate."""
    return {line.strip() for scalar in scalars_in(value) for line in scalar.splitlines()} - {""}


class _Walk:
    def __init__(self, found: Secrets, text: Text) -> None:
        self._found = found
        self._text = text

    def documents(self, documents: list[object]) -> None:
        nodes = list(_mappings_in(documents))
        for node in nodes:
            if _is_unlogged(node):
                self._unlogged(node)
            if node.get("kind") == "Secret":
                # A Kubernetes task may give the kind beside the definition.
                for body in _maps(node, *map(node.get, _DEFINITIONS)):
                    for key in (key for key in body if _DATA_KEY.fullmatch(str(key))):
                        self._secret(body, key)
            for key, value in node.items():
                if key == "secret_values" or is_credential(key, value):
                    self._secret(node, key)
        self._found.variables |= {name for word in self._found.words for name in _VARIABLE.findall(word)}
        for holder in variable_holders(documents):
            for name in self._found.variables & holder.keys():
                self._secret(holder, name)

    def _secret(self, node: Map, key: object) -> None:
        self._found.values += _leaves(node, key)
        self._found.words.update(words_of(node[key]))

    def _unlogged(self, node: Map) -> None:
        """A play and a block hand `no_log` down to their tasks."""
        known = len(self._found.arguments)
        self._arguments(node)
        whole = node.start, max(max(offset + 1, end) for _, offset, _, end in node.places.values())
        for start, end in (whole, *self._found.arguments[known:]):  # An alias's value lies outside the task.
            while end > start and self._text[end - 1].isspace():  # A value ends where the next thing starts.
                end -= 1
            self._found.unlogged.append((self._text.span(start), self._text.span(end - 1)))

    def _arguments(self, node: Map) -> None:
        for key, value in node.items():
            if key in _HOLD_TASKS and isinstance(value, list):
                for task in value:
                    if isinstance(task, Map):
                        self._arguments(task)
            elif key in _CARRY_ARGUMENTS or (key not in KEYWORDS and key != "hosts"):
                self._found.arguments += _leaves(node, key)
                self._found.argument_values.update(values_in(value))


def variable_holders(documents: list[object]) -> list[Map]:
    return _maps(*documents, *(node.get(key) for node in _mappings_in(documents) for key in _HOLD_VARIABLES))


def values_in(value: object) -> Iterator[str]:
    """Without a literal `kind` of an object, which tells a reader what a finding is about."""
    if isinstance(value, Mapping):
        value = [item for key, item in value.items() if key != "kind" or "{{" in str(item)]
    if isinstance(value, list):
        for item in value:
            yield from values_in(item)
    else:
        yield from scalars_in(value)


def _is_unlogged(node: Map) -> bool:
    """A template may come out true. An include hands its `apply` to the tasks that it includes."""
    applied = (arguments.get("apply") for arguments in _maps(*node.values()))
    return any(str(each.get("no_log")).lower() not in _FALSE for each in _maps(node, *applied))


def _maps(*values: object) -> list[Map]:
    return [value for value in values if isinstance(value, Map)]


def _mappings_in(value: object) -> Iterator[Map]:
    if isinstance(value, Map):
        yield value
    if isinstance(value, Map | list):
        for item in value.values() if isinstance(value, Map) else value:
            yield from _mappings_in(item)


def _leaves(node: Map, key: object) -> Iterator[Extent]:
    """Keys stay visible: they are what most findings are about."""
    if isinstance(value := node[key], Map):
        for inner in value:
            yield from _leaves(value, inner)
    else:
        yield node.places[key][2:]
