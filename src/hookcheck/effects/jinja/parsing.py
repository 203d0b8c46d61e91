"""Jinja's syntax tree, with the offsets that it does not keep."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser

from hookcheck.model import limits
from hookcheck.syntax.data import printable

_NOT_DECIMAL = re.compile("0[xob]", re.IGNORECASE)
_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_TAG = re.compile(r"""\{[{%](?:"[^"]*+"|'[^']*+'|(?![}%]\}).)*+""", re.DOTALL)
_WRAPPED = re.compile(r"\s*\{\{((?:(?!\}\}).)*)\}\}\s*", re.DOTALL)
_NAME = r"\{\{ *(?!(?:true|false|none|True|False|None|not)\b)([A-Za-z_]\w*) *\}\}"
_ONLY_NAMES = re.compile(rf"(?:[^{{\r]++|\{{(?![{{%#])|{_NAME})*+")
_CHANGING_METHODS = "append|extend|insert|remove|pop|popitem|clear|update|setdefault|sort|reverse"
_CHANGE = re.compile(rf"""(?:[.'"]\s*(?:{_CHANGING_METHODS})['"\]]*|namespace)\s*\(""")


@dataclass(frozen=True, slots=True)
class Parsed:
    body: list[nodes.Node]
    offsets: dict[int, int]  # By the id of each node that is printed.


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


@lru_cache(maxsize=4096)
def may_change_values(source: str) -> bool:
    """Whether a template may change a list, a mapping or a namespace in place."""
    return "(" in source and bool(_CHANGE.search(source))


def builtin_name(name: str) -> str:
    """Another collection's filter or test keeps its full name, as it may do anything."""
    return name.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


@cache
def environment() -> Environment:
    extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
    return Environment(trim_blocks=True, keep_trailing_newline=True, extensions=extensions)


@lru_cache(maxsize=2048)
def parse(source: str, inline: bool) -> Parsed | None:
    """None if it is not valid. In an `inline` template Ansible takes backslashes in expressions literally."""
    if len(source) > limits.TEMPLATE_TAGS:
        _refuse_huge(source)
    if simple := only_names(source):
        return simple
    escaped = with_literal_backslashes(source) if inline else source
    try:
        body = statements(str(escaped))
        if _NOT_DECIMAL.search(source):
            printable([constant.value for constant in nodes.Template(body).find_all(nodes.Const)])
    except (TemplateSyntaxError, SyntaxError, ValueError):  # Python itself reads the numbers.
        return None
    offsets, cursor = {}, 0
    for printed in (node for output in _outputs(body) for node in output.nodes):
        is_text = isinstance(printed, nodes.TemplateData)
        sought = printed.data if isinstance(printed, nodes.TemplateData) else "{{"
        found = _outside_tags(source, sought, cursor) if is_text else source.find(sought, cursor)
        offsets[id(printed)] = max(found, cursor)
        if found >= 0:
            cursor = found + len(sought) if is_text else max(source.find("}}", found) + 2, found)
    return Parsed(body, offsets)


@lru_cache(maxsize=8192)
def statements(source: str) -> list[nodes.Node]:
    """The analysis and the outline share them, as Jinja's parser is slow. Raises what that raises."""
    return Parser(environment(), source).subparse()  # `parse` would walk the tree again, for the compiler.


def with_literal_backslashes(source: str) -> str:
    return _EXPRESSION.sub(lambda match: match[0].replace("\\", "\\\\"), source)


def _refuse_huge(source: str) -> None:
    if sum(map(source.count, ("{{", "{%", "{#"))) > limits.TEMPLATE_TAGS:
        raise limits.LimitError(f"a template has more than the limit of {limits.TEMPLATE_TAGS:,} tags")
    if sum(len(tag[0]) for tag in _TAG.finditer(source)) > limits.TEMPLATE_CODE:
        raise limits.LimitError(f"a template has more than the limit of {limits.TEMPLATE_CODE:,} characters of code")


def unwrapped(condition: str) -> str:
    """Without the braces that a condition does not need."""
    wrapped = _WRAPPED.fullmatch(condition)
    return wrapped[1] if wrapped else condition


@lru_cache(maxsize=4096)
def parse_condition(source: str) -> nodes.Node | None:
    for template in (f"{{{{ {source} }}}}", f"{{{{ ({source}) }}}}"):  # The outline parses the first too.
        parsed = parse(template, False)
        match parsed and parsed.body:
            case [nodes.Output(nodes=[test])]:
                return test
    return None


@lru_cache(maxsize=4096)
def spelling(test: nodes.Node) -> str:
    """The same for conditions that are written alike."""
    return repr(test)


@lru_cache(maxsize=4096)
def names_in(node: nodes.Node) -> tuple[str, ...]:
    return (node.name,) if isinstance(node, nodes.Name) else tuple(name.name for name in node.find_all(nodes.Name))


def _outputs(body: Sequence[nodes.Node]) -> Iterator[nodes.Output]:
    for statement in body:
        if isinstance(statement, nodes.Output):
            yield statement
        for part in ("body", "elif_", "else_"):
            yield from _outputs(getattr(statement, part, ()))


def _outside_tags(source: str, text: str, cursor: int) -> int:
    """Skips the statements and comments that stand at `cursor`, as `text` may occur inside them too."""
    while not source.startswith(text, cursor):
        opening = re.compile(r"\s*\{([%#])").match(source, cursor)
        if not opening or (closing := source.find(f"{opening[1]}}}", opening.end())) < 0:
            return source.find(text, cursor)
        cursor = closing + 2
    return cursor


def only_names(source: str) -> Parsed | None:
    """Most templates only print variables, and Jinja's parser is slow."""
    if not _ONLY_NAMES.fullmatch(source):
        return None
    printed: list[nodes.Expr] = []
    offsets, cursor = {}, 0
    for match in (*re.finditer(_NAME, source), None):
        start = match.start() if match else len(source)
        if start > cursor:
            printed.append(nodes.TemplateData(source[cursor:start]))
            offsets[id(printed[-1])] = cursor
        if match:
            printed.append(nodes.Name(match[1], "load"))
            offsets[id(printed[-1])], cursor = start, match.end()
    return Parsed([nodes.Output(printed)], offsets)
