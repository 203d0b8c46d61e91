"""The names of the template files that a task leads to, as far as they are written out."""

import re
from collections.abc import Iterator

from jinja2 import nodes

from hookcheck.effects.outline.jinja import Jinja
from hookcheck.syntax.data import Map

_ITEM = re.compile(r"\{\{\s*item(?:\.(\w+))?\s*\}\}")
_NAMES_A_FILE = re.compile(r"""template['"]\s*,|%[-+]?\s*(?:include|extends|import|from)\b""")


def looped_names(name: object, task: Map) -> list[object]:
    """`name` for each item of a loop that is written out."""
    items = task.get("loop", task.get("with_items"))
    if not isinstance(name, str) or not isinstance(items, list) or not _ITEM.search(name):
        return [name]
    return list(dict.fromkeys(_for_item(name, item) for item in items))


def _for_item(name: str, item: object) -> str:
    def part(match: re.Match[str]) -> str:
        value = item.get(match[1]) if isinstance(item, dict) else item
        is_whole = isinstance(item, dict) == bool(match[1])
        return value if is_whole and isinstance(value, str) else match[0]

    return _ITEM.sub(part, name)


def templates_named_in(piece: Jinja) -> Iterator[str]:
    if not _NAMES_A_FILE.search(piece.text) or not (tree := piece.tree):
        return
    for node in tree.find_all((nodes.Call, nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
        match node:
            case nodes.Call(
                node=nodes.Name(name="lookup" | "query" | "q"),
                args=[nodes.Const(value="template" | "ansible.builtin.template"), nodes.Const(value=str(name))],
            ) if not any(option.key.endswith("_string") for option in node.kwargs):
                yield name
            case nodes.Stmt(template=nodes.Const(value=str(name))):  # type: ignore[misc]
                yield name
