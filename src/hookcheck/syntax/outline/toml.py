"""The outline of TOML."""

from collections.abc import Iterator

from tree_sitter import Node

from hookcheck.model.source import Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.outline.blocks import Extent, Section, Structure
from hookcheck.syntax.toml import load, syntax_tree


def outline(text: Text) -> Structure | None:
    try:
        load(text)
    except ParseError:
        return None
    root = syntax_tree(text)
    return Structure(text, list(_blocks(root, text)), list(_comments(root)), is_data=True)


def _blocks(parent: Node, text: Text) -> Iterator[Section]:
    for node in parent.named_children:
        if node.type in ("pair", "table", "table_array_element"):
            key = node.named_children[0]
            pairs = list(_blocks(node, text))
            end = pairs[-1].end if pairs else [part for part in node.children if part.type != "comment"][-1].end_byte
            yield Section(node.start_byte, end, pairs, head=text[key.start_byte : key.end_byte])


def _comments(node: Node) -> Iterator[Extent]:
    if node.type == "comment":
        yield Extent(node.start_byte, node.end_byte)
    for child in node.named_children:
        yield from _comments(child)
