"""The variables that a template or a condition reads, found without evaluating it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from jinja2 import nodes

from hookcheck.effects.jinja.parsing import is_template
from hookcheck.effects.outline.jinja import Jinja
from hookcheck.effects.outline.model import Outline, Read, Task
from hookcheck.model.source import Span, located
from hookcheck.syntax.data import listed, mappings
from hookcheck.syntax.scalar import Literal

_DEFAULTS = ("default", "d")
_DEFINED = ("defined", "undefined")
_GLOBALS = frozenset(
    {"lookup", "query", "q", "range", "dict", "now", "undef", "namespace", "cycler", "joiner", "lipsum", "omit"}
    | {"loop", "caller", "varargs", "kwargs", "self"}
)
_CHECKS = ("assert", "fail", "meta")
_LEAVES = {nodes.Const, nodes.TemplateData}
_REFERENCES = {nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Call}
_GUARDS = {nodes.Test, nodes.Call, nodes.Compare}
_DECIDING_FIELDS: dict[type, str] = {
    nodes.If: "test",
    nodes.CondExpr: "test",
    nodes.And: "left",
    nodes.Or: "left",
    nodes.For: "iter",
}
_MAY_BIND = re.compile(r"%[-+]?\s*(?:set|for|with|macro|call|import|from)\b|#jinja2")
_LINE_END = re.compile("\n")
_NAME_START = re.compile(r"(?<![\w.])")
_LINK = re.compile(r"\W{1,5}(?:get\W{1,3})?")
_LONGEST_LINK = 11
_WORD_END = re.compile(r"\b")
Paths = frozenset[tuple[str, ...]]


def checked_reads(outline: Outline) -> Iterator[Read]:
    tasks = (*outline.tasks, *outline.handlers)
    checked: set[tuple[str, ...]] = set()
    needed = set()
    for task in tasks:
        if task.action and task.action.module in _CHECKS:
            checked |= tested_by(task.reads)
        for read in task.reads:
            yield replace(read.given(checked), conditional=read.conditional or _may_not_fail(task))
            if not (read.guarded or read.conditional or task.whens):
                needed.add(read.name)
    # A variable is evaluated only where it is used, and the use may have the guard.
    for variables in mappings([task.node.get("vars") for task in tasks]):
        for name in (name for name in variables if name in needed):
            yield from (read.given(checked) for read in value_reads(variables[name], variables.span))
    yield from (replace(read, assured=len(read.path), conditional=True) for read in outline.definitions)


def _may_not_fail(task: Task) -> bool:
    return bool(task.whens or task.node.get("ignore_errors"))


def tested_by(reads: Iterable[Read]) -> Paths:
    """What a condition makes sure of. Which way it tests is left aside: the author has thought of the case."""
    return frozenset(read.path[: read.assured] for read in reads if read.guarded)


def condition_jinja(conditions: object, keyword: str, fallback: Span) -> list[Jinja]:
    written = (each for each in listed(conditions) if isinstance(each, str) and each.strip())
    return [Jinja(located(each, fallback), keyword) for each in written]


def value_jinja(value: object, fallback: Span) -> list[Jinja]:
    """Every template in a string, a list or a mapping."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [each for item in value for each in value_jinja(item, fallback)]
    if isinstance(value, str) and not isinstance(value, Literal) and is_template(value):
        return [Jinja(located(value, fallback))]
    return []


def value_reads(value: object, fallback: Span) -> list[Read]:
    return reads_of(value_jinja(value, fallback))


def reads_of(pieces: Iterable[Jinja]) -> list[Read]:
    reads: list[Read] = []
    for piece in pieces:
        if tree := piece.tree:
            with suppress(RecursionError):
                reads += _Reader(tree, piece).visit(tree, frozenset(), False)
    return reads


def bound_in(template: nodes.Template) -> frozenset[str]:
    """The names that a template sets itself."""
    names = set()
    for node in template.find_all((nodes.Name, nodes.Macro, nodes.Import, nodes.FromImport)):
        match node:
            case nodes.Name(name=name, ctx="store" | "param") | nodes.Macro(name=name) | nodes.Import(target=name):
                names.add(name)
            case nodes.FromImport(names=imported):
                names |= {each if isinstance(each, str) else each[1] for each in imported}
    return frozenset(names)


class _Reader:
    def __init__(self, template: nodes.Template, piece: Jinja) -> None:
        self._text = text = piece.text
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
        self._own = bound_in(template) | _GLOBALS if piece.delimiters or _MAY_BIND.search(text) else _GLOBALS

    def visit(self, node: nodes.Node, tested: Paths, branch: bool) -> list[Read]:
        kind = type(node)
        if kind in _LEAVES:
            return []
        if kind in _REFERENCES and (path := _path(node)):
            return [read.given(tested) for read in self._read(path, node, 0, branch)]
        if kind in _GUARDS and (guard := _guarded(node)) and (path := _path(guard[0])):
            path += guard[1]
            own = self._read(path, node, len(path), branch)
            return own + self._children(node, ("node", "expr", "ops"), tested, True)
        if isinstance(node, nodes.Filter) and node.name in _DEFAULTS and node.node:
            # Ansible's filters hand an undefined value on.
            own = [replace(read, assured=len(read.path)) for read in self.visit(node.node, tested, branch)]
            return own + self._children(node, ("node",), tested, True)
        if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):  # The attribute is a method.
            return self.visit(node.node.node, tested, branch) + self._children(node, ("node",), tested, branch)
        if field := _DECIDING_FIELDS.get(kind):
            first = self.visit(getattr(node, field), tested, branch)
            return first + self._children(node, (field,), tested | tested_by(first), True)
        return self._children(node, None, tested, branch)

    def _children(self, node: nodes.Node, but: tuple[str, ...] | None, tested: Paths, branch: bool) -> list[Read]:
        reads = []
        for child in node.iter_child_nodes(exclude=but):
            reads += self.visit(child, tested, branch)
        return reads

    def _read(self, path: tuple[str, ...], node: nodes.Node, assured: int, branch: bool) -> list[Read]:
        if path[0] in self._own:
            return []
        start = self._line_starts[min(node.lineno or 1, len(self._line_starts)) - 1]
        return [Read(path, self._text.span(_offset_of(path, self._text, start)), assured, branch)]


def _offset_of(path: tuple[str, ...], text: str, start: int) -> int:
    """Where it is first written from `start` on, or else `start`. A pattern for each path would be slow to compile."""
    offset = text.find(path[0], start)
    while offset >= 0:
        if _NAME_START.match(text, offset) and _continues(path[1:], text, offset + len(path[0])):
            return offset
        offset = text.find(path[0], offset + 1)
    return start


def _continues(keys: tuple[str, ...], text: str, offset: int) -> bool:
    """Whether these keys follow, as in `.a['b'].get('c')`, and then the word ends."""
    if not keys:
        return bool(_WORD_END.match(text, offset))
    for start in range(offset + 1, offset + _LONGEST_LINK + 1):
        is_next = text.startswith(keys[0], start) and _LINK.fullmatch(text, offset, start)
        if is_next and _continues(keys[1:], text, start + len(keys[0])):
            return True
    return False


def _path(node: nodes.Node) -> tuple[str, ...]:
    match node:
        case nodes.Name(name=name, ctx="load"):
            return (name,)
        case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(key))):
            start = _path(inner)
            return (key,) if start == ("vars",) else start and (*start, key)
        case nodes.Call(
            node=nodes.Name(name="lookup"),
            args=[nodes.Const(value="vars" | "ansible.builtin.vars"), nodes.Const(value=str(name))],
            kwargs=[],
        ):
            return (name,)
    return ()


def _guarded(node: nodes.Node) -> tuple[nodes.Node, tuple[str, ...]] | None:
    """What `node` reads without failing on its absence, and the key that it looks up in that."""
    match node:
        case nodes.Test(node=inner, name=name) if name in _DEFINED:
            return inner, ()
        case nodes.Call(node=nodes.Getattr(node=inner, attr="get"), args=[nodes.Const(value=str(key)), *_]):
            return inner, (key,)
        case nodes.Compare(expr=nodes.Const(value=str(key)), ops=[nodes.Operand(op="in" | "notin", expr=inner)]):
            return inner, (key,)
    return None
