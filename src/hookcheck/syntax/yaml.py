"""YAML 1.1 with positions, on PyYAML's C composer."""

import re
from contextlib import suppress
from functools import lru_cache
from operator import is_
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from hookcheck.model import limits
from hookcheck.model.holes import Hole
from hookcheck.model.source import Span, Text, located
from hookcheck.syntax import json
from hookcheck.syntax.data import Map, ParseError, Seq, check_encoding, printable, too_deep, too_many_values
from hookcheck.syntax.scalar import Literal, Scalar

_CORE = "tag:yaml.org,2002:"
_STR, _MERGE = _CORE + "str", _CORE + "merge"
_TYPED = {_CORE + name for name in ("null", "bool", "int", "float")}
_CHARACTERS_PER_VALUE = 16  # An alias of a long string costs its length at each use.
_VAULTED = Hole.UNKNOWN.named("vault")
_NOWHERE = Span(Path())
_BARE_TEMPLATE = re.compile(r"[ \t]*(?:- +)*(?:[\w.-]+: +)?\{\{")


def load_all(text: str, *, merge_overrides: bool = False) -> list[Any]:
    """Every document of `text`. With `merge_overrides`, a `<<` overwrites the keys before it, as it does in Go."""
    check_encoding(text)
    source = located(text, _NOWHERE)
    try:
        return _load_yaml(source, merge_overrides)
    except ParseError as error:
        # Ansible and kubectl try JSON first. YAML 1.1 refuses some of it, such as a surrogate pair.
        if error.rule == "syntax-error" and source.lstrip().startswith(("{", "[")):
            with suppress(ParseError):
                return json.load_all(source)
        raise


def redefines_anchor(text: str) -> bool:
    """Whether it is YAML but for an anchor that is set twice. YAML allows that, and PyYAML does not."""
    anchors, is_redefined = set(), False
    try:
        for event in yaml.parse(text.encode(errors="replace"), Loader=yaml.CSafeLoader):
            if isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    return False
            elif isinstance(event, yaml.NodeEvent) and event.anchor:
                is_redefined |= event.anchor in anchors
                anchors.add(event.anchor)
    except yaml.YAMLError:
        return False
    return is_redefined


def _load_yaml(source: Text, merge_overrides: bool) -> list[Any]:
    try:
        loader = _CountingLoader if len(source) > limits.FILE_VALUES // 2 else _Loader
        builder = _Builder(source, merge_overrides)
        return list(map(builder.document, yaml.compose_all(source.encode(errors="replace"), Loader=loader)))
    except limits.LimitError:
        raise too_many_values(source.span()) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        message = " ".join(part for part in (error.problem, error.context) if part)
        offset = mark.index if mark else 0
        if "maximum nesting depth" in message:
            raise too_deep(source.span(offset)) from None
        if source.startswith("\t", offset):
            message = "a tab indents this line; YAML allows only spaces there"
        elif _BARE_TEMPLATE.match(source, source.rfind("\n", 0, offset) + 1):
            message += "; quote a value that starts with `{{`"
        raise ParseError(f"not valid YAML: {message}", source.span(offset)) from None
    except yaml.reader.ReaderError as error:
        offset = len(source.encode(errors="replace")[: error.position].decode(errors="ignore"))
        raise ParseError(f"not valid YAML: {error.reason}", source.span(offset)) from None
    except RecursionError:
        raise too_deep(source.span()) from None


class _Loader(yaml.CSafeLoader):
    """The composer is in C, but calls these for each node. Here they seldom lead back into Python."""

    resolve = staticmethod(lru_cache(maxsize=4096)(Resolver().resolve))
    descend_resolver: Any = staticmethod(is_)  # Only path resolvers need these two, so any built-in does.
    ascend_resolver: Any = staticmethod(tuple)


class _CountingLoader(_Loader):
    """Stops before millions of nodes are in memory."""

    _nodes = 0

    def descend_resolver(self, current_node: object, current_index: object) -> None:
        self._nodes += 1
        if self._nodes > limits.FILE_VALUES:
            raise limits.LimitError


class _Builder:
    def __init__(self, source: Text, merge_overrides: bool) -> None:
        self._source = source
        self._merge_overrides = merge_overrides
        self._constructor = SafeConstructor()
        self._built: dict[int, tuple[Any, int]] = {}
        self._expanded = 0  # Values so far, counting each alias in full.

    def document(self, node: Any) -> Any:
        """Its nodes are freed before the next one is composed, so their ids may come again."""
        self._built.clear()
        return self.build(node, 0)

    def build(self, node: Any, depth: int) -> Any:
        if isinstance(node, yaml.ScalarNode):
            self._count(1 + len(node.value) // _CHARACTERS_PER_VALUE, node)
            return self._scalar(node)
        if id(node) in self._built:
            value, size = self._built[id(node)]
            self._count(size, node)
            return value
        if depth > limits.NESTING:  # Also ends an alias that contains itself.
            raise too_deep(self._span(node))
        before = self._expanded
        value = self._mapping(node, depth) if isinstance(node, yaml.MappingNode) else self._sequence(node, depth)
        if isinstance(value, Map) and value.keys() == {"__ansible_vault"}:  # How JSON spells `!vault`.
            value = _VAULTED
        self._expanded += 1
        self._built[id(node)] = (value, self._expanded - before)
        return value

    def _count(self, values: int, node: Any) -> None:
        self._expanded += values
        if self._expanded > limits.ALIAS_EXPANSION:
            message = f"aliases expand past the limit of {limits.ALIAS_EXPANSION:,} values"
            raise ParseError(message, self._span(node), "limit-exceeded")

    def _span(self, node: Any) -> Span:
        return self._source.span(node.start_mark.index)

    def _scalar(self, node: Any) -> Any:
        if node.tag == _STR:
            return Scalar(node.value, self._source, node.start_mark.index, node.end_mark.index)
        if node.tag in _TYPED:
            try:
                return printable(self._constructor.yaml_constructors[node.tag](self._constructor, node))
            except (ValueError, LookupError, OverflowError, yaml.YAMLError):
                raise ParseError(f"not valid YAML: `{node.value[:40]}` is out of range", self._span(node)) from None
        if node.tag in ("!vault", "!vault-encrypted"):
            return _VAULTED
        kind = Literal if node.tag == "!unsafe" else Scalar
        return kind(node.value, self._source, node.start_mark.index, node.end_mark.index)

    def _sequence(self, node: Any, depth: int) -> Seq:
        items = Seq(self._source, node.start_mark.index)
        for item in node.value:
            items.append(self.build(item, depth + 1))
            items.offsets.append(item.start_mark.index)
        items.end = _end_of(node)
        return items

    def _mapping(self, node: Any, depth: int) -> Map:
        mapping = Map(self._source, node.start_mark.index)
        explicit = set()
        for key_node, value_node in node.value:
            value = self.build(value_node, depth + 1)
            if key_node.tag == _MERGE:
                self._merge(mapping, value, self._span(key_node))
                continue
            if not isinstance(key_node, yaml.ScalarNode):
                message = "not valid YAML: a key is not a plain value; quote a value that starts with `{{`"
                raise ParseError(message, self._span(key_node))
            key = key_node.value if key_node.tag == _STR else self._scalar(key_node)
            if key in explicit:
                mapping.duplicates += ((key, self._span(key_node)),)
            explicit.add(key)
            mapping[key] = value
            mapping.places[key] = (
                self._source,
                key_node.start_mark.index,
                value_node.start_mark.index,
                value_node.end_mark.index,
            )
        mapping.end = _end_of(node)
        return mapping

    def _merge(self, mapping: Map, merged: object, span: Span) -> None:
        kept = set() if self._merge_overrides else set(mapping)
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, Map):
                raise ParseError("not valid YAML: `<<` needs a mapping or a list of mappings", span)
            for key in other:
                if key not in kept:
                    mapping[key], mapping.places[key] = other[key], other.places[key]
            kept.update(other)


def _end_of(node: Any) -> int:
    """A block collection ends with its last value, before any comment. Returns 0 if that value is an alias."""
    while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
        if isinstance(node, yaml.MappingNode):
            before, last = node.value[-1][0].end_mark, node.value[-1][1]
        else:
            before, last = node.value[-2].end_mark if len(node.value) > 1 else node.start_mark, node.value[-1]
        if last is node or last.start_mark.index < before.index:  # An alias has the marks of its anchor.
            return 0
        node = last
    end: int = node.end_mark.index
    return end
