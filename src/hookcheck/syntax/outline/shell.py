"""The outline of a shell script."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from hookcheck.model import limits
from hookcheck.model.source import Text
from hookcheck.syntax.outline.blocks import Embedded, Extent, Section, Structure
from hookcheck.syntax.shell import concrete

_TEMPLATE = re.compile(r"\{\{[^\n]*?\}\}|\{%[^\n]*?%\}")
_HEADED = {"function_definition", "if_statement", "for_statement", "c_style_for_statement", "while_statement"}
_HEADED |= {"case_statement", "case_item", "elif_clause"}
_COMPOUND = _HEADED | {"compound_statement", "subshell", "else_clause"}
_JOINED = {"pipeline", "list", "redirected_statement", "negated_command"}
_SIMPLE = {"command", "variable_assignment", "variable_assignments", "declaration_command", "unset_command"}
_STATEMENTS = _COMPOUND | _JOINED | _SIMPLE | {"test_command"}


def outline(text: Text) -> Structure | None:
    try:
        parsed = parse_template(text)
        blocks = list(_blocks(parsed.root, text, parsed.documents))
    except (RecursionError, limits.LimitError):
        return None
    return Structure(text, blocks, sorted(_comments(parsed.root)))


def parse_template(text: str) -> concrete.Concrete:
    """A script that may have Jinja in it."""
    return concrete.parse(_TEMPLATE.sub(_stand_in, text).replace("\\\r\n", " \\\n"))


def _stand_in(template: re.Match[str]) -> str:
    return ("_" if template[0].startswith("{{") else " ") * len(template[0])


def _blocks(parent: Node, text: Text, documents: dict[int, concrete.HereDocument]) -> Iterator[Section]:
    for node in parent.named_children:
        if node.type not in _STATEMENTS:
            yield from _blocks(node, text, documents)
            continue
        block = Section(node.start_byte, node.start_byte + len(text[node.start_byte : node.end_byte].rstrip()))
        if node.type == "list" or is_compound(node):
            block.children = list(_blocks(node, text, documents))
            block.end = max([_end_of(node), *(child.end for child in block.children)])
        else:
            for body in (body for at, body in documents.items() if node.start_byte <= at < node.end_byte):
                block.embedded.append(Embedded(Extent(body.start, body.end), text.cut(body.start, body.end)))
                block.end = body.after
        if node.type in _HEADED:
            block.head = " ".join(text[block.start : block.end].partition("\n")[0].partition(" #")[0].split())
        yield block


def is_compound(node: Node) -> bool:
    return node.type in _COMPOUND or (node.type in _JOINED and any(map(is_compound, node.named_children)))


def _end_of(node: Node) -> int:
    """A branch takes in the comments after it, which are about what comes next."""
    while parts := [child for child in node.children if child.type != "comment"]:
        node = parts[-1]
    return node.end_byte


def _comments(root: Node) -> Iterator[Extent]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "comment":
            yield Extent(node.start_byte, node.end_byte)
        pending += node.named_children
