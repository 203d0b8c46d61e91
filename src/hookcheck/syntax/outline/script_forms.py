"""The normal form of each command of a shell script."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from hookcheck.model import limits
from hookcheck.model.source import Span, Text
from hookcheck.syntax.outline.normal_form import EXITS, NormalForm, digest_of, normal_expression, normal_text
from hookcheck.syntax.outline.shell import is_compound, parse_template
from hookcheck.syntax.shell.concrete import HereDocument

_TEMPLATE_BRANCH = re.compile(r"\{%[-+]?\s*(if|elif|else|endif|for|endfor)\b([^\n]*?)[-+]?%\}")
_SEQUENCES = {"program", "do_group", "ERROR"}
_CHAINS = {"list", "pipeline"}
# The child at which the head of each of these ends, and what it guards begins.
_BODY_STARTS = {
    "if_statement": "then",
    "elif_clause": "then",
    "while_statement": "do_group",
    "for_statement": "do_group",
    "c_style_for_statement": "))",
    "case_statement": "in",
    "case_item": ")",
}
_WORDS = {"string", "raw_string", "concatenation"}
_LAYOUT = {"comment", ";", "\n"}


class _Command(NamedTuple):
    start: int
    words: str
    documents: tuple[HereDocument, ...]
    guards: str
    exits: tuple[str, ...]


class ScriptForms:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._commands: list[_Command] = []
        self._exits: tuple[str, ...] = ()
        self._leavers = {"exit", "return", "continue", "break"}  # And the functions that exit.
        self._exit_count = 0
        self._tags = deque(_TEMPLATE_BRANCH.finditer(text))
        self._branches = [""]
        self._code = cache(self._whole_code)
        self._body = cache(lambda document: ScriptForms(text.cut(document.start, document.end)))
        try:
            parsed = parse_template(text)
            self._documents = deque(sorted(parsed.documents.items()))
            self._visit(parsed.root, "")
        except (RecursionError, limits.LimitError):
            self._commands = []

    def at(self, span: Span) -> NormalForm | None:
        """None if the text has no command that could be read."""
        if not self._commands:
            return None
        index = max(bisect_right(self._commands, span, key=lambda each: self._text.span(each.start)) - 1, 0)
        command = self._commands[index]
        neighbours = (self._code(index - 1), self._code(index + 1))
        for document in command.documents:
            is_inside = self._text.span(document.start) <= span <= self._text.span(document.end - 1)
            if is_inside and (inner := self._body(document).at(span)):
                return inner.inside(NormalForm(command.words, command.guards, command.exits, neighbours))
        return NormalForm(self._code(index), command.guards, command.exits, neighbours)

    def _whole_code(self, index: int) -> str:
        if not 0 <= index < len(self._commands):
            return ""
        command = self._commands[index]
        return digest_of(command.words, *(normal_text(self._text[each.start : each.end]) for each in command.documents))

    def _visit(self, node: Node, guards: str) -> None:
        if not node.is_named or node.type == "comment":
            return
        if node.type == "function_definition":
            self._function(node, guards)
        elif node.type in _BODY_STARTS:
            self._branch(node, guards)
        elif node.type == "list" or (node.type in _CHAINS and is_compound(node)):
            for child in node.children:
                self._visit(child, guards)
                if child.type != "comment":
                    guards = digest_of(guards, *self._tokens([child]))
        elif node.type in _SEQUENCES or is_compound(node):
            for child in node.children:
                self._visit(child, guards)
        else:
            self._command(node, guards)

    def _branch(self, node: Node, guards: str) -> None:
        children = node.children
        end = next((at for at, child in enumerate(children) if child.type == _BODY_STARTS[node.type]), 0)
        head = list(self._tokens(children[:end]))
        inside, otherwise = digest_of(guards, *head), digest_of(guards, "not", *head)
        for child in children[:end]:
            self._visit(child, guards)
        for child in children[end:]:
            if child.type in ("elif_clause", "else_clause"):
                self._visit(child, otherwise)
                otherwise = digest_of(otherwise, "not", *self._tokens(child.children[:2]))
            else:
                self._visit(child, inside)

    def _function(self, node: Node, guards: str) -> None:
        """What ends the script before a function's definition says nothing about its calls."""
        name = "".join(self._tokens(node.named_children[:1]))
        outer, self._exits, count = self._exits, (), self._exit_count
        for child in node.named_children[1:]:
            self._visit(child, digest_of(guards, "function", name))
        self._exits = outer
        if self._exit_count > count:
            self._leavers.add(name)

    def _command(self, node: Node, guards: str) -> None:
        words = list(self._tokens([node]))
        documents = []
        while self._documents and self._documents[0][0] < node.end_byte:
            documents.append(self._documents.popleft()[1])
        is_conditional = bool(guards)
        guards = digest_of(guards, self._template_branch(node.start_byte))
        self._commands.append(_Command(node.start_byte, digest_of(*words), tuple(documents), guards, self._exits))
        if words and words[0] in self._leavers:
            self._exit_count += words[0] not in ("return", "continue", "break")
            if is_conditional or words[0] != "exit":
                self._exits = (*self._exits, digest_of(guards, words[0]))[-EXITS:]

    def _template_branch(self, offset: int) -> str:
        """The `{% if %}` and `{% for %}` around `offset`. Commands are met in order."""
        while self._tags and self._tags[0].start() < offset:
            keyword, expression = self._tags.popleft().groups()
            outer = self._branches[-1]
            if keyword not in ("if", "for") and len(self._branches) > 1:
                self._branches.pop()
            if not keyword.startswith("end"):
                self._branches.append(digest_of(outer, keyword, normal_expression(expression)))
        return self._branches[-1]

    def _tokens(self, nodes: Sequence[Node]) -> Iterator[str]:
        pending = list(reversed(nodes))
        while pending:
            node = pending.pop()
            if node.child_count and node.type not in _WORDS:
                pending += reversed(node.children)
            elif node.type not in _LAYOUT:
                yield normal_text(self._text[node.start_byte : node.end_byte])
