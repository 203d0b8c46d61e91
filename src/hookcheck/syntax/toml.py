"""TOML with positions. The standard library decides what is valid; tree-sitter says where things are."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

from hookcheck.model import limits
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, ParseError, Seq, check_encoding, printable, too_deep
from hookcheck.syntax.scalar import Scalar
from hookcheck.syntax.toml_limits import check_toml

_Address = tuple[str | int, ...]
_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


def load(text: Text) -> Map:
    check_encoding(text)
    check_toml(text)
    try:
        values = printable(tomllib.loads(text))
        document: Map = _Places(text).attach(values, (), (0, 0, 0))
    except ValueError as error:
        raise _refusal(str(error), text) from None
    except RecursionError:
        raise too_deep(text.span()) from None
    return document


def syntax_tree(text: str) -> Node:
    """One byte for each character makes tree-sitter's offsets those of the text."""
    return Parser(Language(tree_sitter_toml.language())).parse(text.encode("ascii", errors="replace")).root_node


def _refusal(message: str, text: Text) -> ParseError:
    offset = len(text)
    if (place := _PLACE.search(message)) and place[1]:
        offset = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    reason = _PLACE.sub("", message).replace("Cannot overwrite a value", "a key is repeated")
    return ParseError(f"not valid TOML: {reason[0].lower()}{reason[1:]}", text.span(offset))


def _end_of(node: Node) -> int:
    """A table and a pair take in the comments after them."""
    while node.type in ("table", "table_array_element", "pair"):
        node = [child for child in node.children if child.type != "comment"][-1]
    return node.end_byte


class _Places:
    """For the address of each value: the offset of its key, and its own extent."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._places: dict[_Address, tuple[int, int, int]] = {}
        self._last_item: dict[_Address, int] = {}
        root = syntax_tree(text)
        self._pairs(root, ())
        for node in root.named_children:
            if node.type in ("table", "table_array_element"):
                self._pairs(node, self._header(node))

    def attach(self, value: Any, address: _Address, around: tuple[int, int, int]) -> Any:
        if len(address) > limits.NESTING:
            raise RecursionError
        _, start, end = place = self._places.get(address, around)
        if isinstance(value, dict):
            table = Map(self._text, start)
            table.end = end
            for key, item in value.items():
                table[key] = self.attach(item, (*address, key), place)
                table.places[key] = (self._text, *self._places.get((*address, key), place))
            return table
        if isinstance(value, list):
            items = Seq(self._text, start)
            items.end = end
            for index, item in enumerate(value):
                items.append(self.attach(item, (*address, index), place))
                items.offsets.append(self._places.get((*address, index), place)[1])
            return items
        return Scalar(value, self._text, start, end) if isinstance(value, str) else value

    def _header(self, table: Node) -> _Address:
        address: _Address = ()
        keys = list(self._keys(table.named_children[0]))
        for count, (key, offset) in enumerate(keys, 1):
            address = (*address, key)
            place = (offset, table.start_byte, _end_of(table))
            self._places.setdefault(address, place)
            if count == len(keys) and table.type == "table_array_element":
                self._last_item[address] = self._last_item.get(address, -1) + 1
            if address in self._last_item:
                address = (*address, self._last_item[address])
                self._places.setdefault(address, place)
        return address

    def _pairs(self, table: Node, base: _Address) -> None:
        for pair in (node for node in table.named_children if node.type == "pair"):
            address, value = base, pair.named_children[1]
            for key, offset in self._keys(pair.named_children[0]):
                address = (*address, key)
                self._places.setdefault(address, (offset, value.start_byte, value.end_byte))
            self._inside(value, address)

    def _inside(self, value: Node, address: _Address) -> None:
        if value.type == "inline_table":
            self._pairs(value, address)
        elif value.type == "array":
            for index, item in enumerate(node for node in value.named_children if node.type != "comment"):
                self._places[*address, index] = (item.start_byte, item.start_byte, item.end_byte)
                self._inside(item, (*address, index))

    def _keys(self, node: Node) -> Iterator[tuple[str, int]]:
        if node.type == "dotted_key":
            for part in node.named_children:
                yield from self._keys(part)
            return
        key = self._text[node.start_byte : node.end_byte]
        yield (tomllib.loads(f"key = {key}")["key"] if node.type == "quoted_key" else key), node.start_byte
