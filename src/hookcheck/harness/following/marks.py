"""Finds the places in a script at which a call can be put after a command, without changing what the script does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from hookcheck.model.limits import LimitError
from hookcheck.syntax.shell import concrete

FUNCTION = "__hookcheck_ran"  # It is given the mark's number, the command's status, and 1 if the script may pause.

_CHAINS = frozenset({"list", "pipeline", "redirected_statement", "negated_command"})
_LOOPS = frozenset({"for_statement", "c_style_for_statement", "while_statement"})
_COMPOUNDS = _LOOPS | {"if_statement", "case_statement", "compound_statement", "subshell"}
_ASSIGNMENTS = frozenset({"variable_assignment", "variable_assignments", "declaration_command", "unset_command"})
_STATEMENTS = _CHAINS | _COMPOUNDS | _ASSIGNMENTS | {"command", "test_command", "function_definition"}
_BODY_STARTS = {"if_statement": "then", "elif_clause": "then", "case_item": ")"}
_BODIES = frozenset({"program", "do_group", "else_clause", "compound_statement", "subshell", *_BODY_STARTS})

_STATEMENT_END = re.compile(r"[ \t]*(?:[;\n)]|\Z)|[ \t]+#")
_SEES_THE_CALL = re.compile(r"PIPESTATUS|\$_\b|\$\{_\b")
_READS_STATUS = re.compile(r"\$\{?\?|PIPESTATUS|\A(?:exit|return)\s*\Z")
_COPIES_FUNCTIONS = re.compile(r"\b(?:declare|typeset|export)\s+-\w*f")
_TRACES_ITSELF = re.compile(r"\btrap\b.*\bDEBUG\b|\bset\s+(?:-\w+\s+)*-[a-zA-Z]*[Tv]|-\w*o\s+(?:functrace|verbose)")
_QUESTION = re.compile(r"(?:\[|\(\(|!|(?:test|false|let|read|e?grep|cmp|diff|which|type|command -v|id|getent)\b)")
_SILENCED = re.compile(r"[2&]>\s*/dev/null|>\s*/dev/null\s+2>&1")
_ONLY_READS = re.compile(r"(?:\[|\(\(|(?:echo|printf|test|set|shift|cd|trap|read|true|sleep|:)(?!\S)|\w+=\S*\Z)")
_MAY_WRITE = re.compile(r">(?!&)|\||\$\(|`")


class UnfollowableError(Exception):
    """Its text completes the words "its commands were not followed, because"."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A command, or a construct that holds commands. The call goes at its `end`."""

    start: int
    end: int
    function: str = ""  # The one that it is in.
    is_last: bool = False  # Its status becomes that of the construct around it.
    goes_on: bool = True  # Nothing looks at its status.
    is_compound: bool = False
    is_question: bool = False  # It is meant to fail at times, like `grep -q` or `rm x 2>/dev/null`.
    may_write: bool = False
    opens: int | None = None  # The end of the `&&` or `||` before it, if it is the last command of a list.
    is_operand: bool = False  # It succeeded, and `end` is the end of the `&&` after it.


def marks_in(text: str) -> list[Mark]:
    """Raises `UnfollowableError`."""
    if "\r" in text or "\0" in text:
        raise UnfollowableError("it holds carriage returns or binary data")
    if _TRACES_ITSELF.search(text):
        raise UnfollowableError("it traces its own commands")
    try:
        parsed = concrete.parse(text)
        ends_cleanly = all(text[each.after : each.after + 1] in ("", "\n") for each in parsed.documents.values())
        if parsed.root.has_error or not ends_cleanly:
            raise UnfollowableError("it could not be parsed")
        return list(_Finder(text).inside(parsed.root, ""))
    except LimitError as error:
        raise UnfollowableError(str(error)) from None
    except RecursionError:
        raise UnfollowableError("it is nested too deeply") from None


def with_calls(text: str, marks: Sequence[Mark]) -> str:
    """Each line keeps its number. `&&` keeps a status from `set -e` and ERR traps, and /dev/null from `set -x`."""
    insertions = []
    for number, mark in enumerate(marks):
        call = f'{{ {FUNCTION} {number} "$?" {int(mark.may_write)}; }} 2>/dev/null &&'
        if mark.is_operand:
            insertions.append((mark.end, f" {call}"))
        elif mark.opens is None:
            insertions.append((mark.end, f"; {call} {{ :; }} 2>/dev/null"))
        else:
            insertions += [(mark.opens, " { "), (mark.end, f"; {call} {{ :; }} 2>/dev/null; }}")]
    pieces, position = [], 0
    for offset, addition in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [text[position:offset], addition]
        position = offset
    return "".join(pieces) + text[position:]


@dataclass(frozen=True, slots=True)
class _Finder:
    """Inner marks come before outer ones."""

    text: str

    def inside(self, node: Node, function: str, *, loops: bool = False) -> Iterator[Mark]:
        """Conditions and words are not entered: the script tests the former, and reads the output of the latter."""
        if node.type == "function_definition":
            name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
            if name and body and not _COPIES_FUNCTIONS.search(self.text):
                yield from self.inside(body, self._source(name))
            return
        if node.type in _BODIES and not self._source(node).startswith("(("):
            yield from self._body(_statements(node), function, loops=loops)
        for child in node.named_children:
            is_part = child.type in ("do_group", "elif_clause", "else_clause", "case_item")
            if is_part or (node.type in _CHAINS and child.type in _CHAINS | _COMPOUNDS):
                yield from self.inside(child, function, loops=child.type == "do_group")

    def _body(self, statements: list[Node], function: str, *, loops: bool) -> Iterator[Mark]:
        for index, node in enumerate(statements):
            if node.next_sibling and node.next_sibling.type == "&":
                continue
            yield from self.inside(node, function)
            is_last = index == len(statements) - 1
            following = "" if is_last else self._source(statements[index + 1])
            if self._takes_a_call(node, following, is_last=is_last):
                goes_on = loops if is_last else not _READS_STATUS.search("\n".join(following.split("\n")[:2]))
                yield from self._statement(node, Mark(node.start_byte, self._end(node), function, is_last, goes_on))

    def _takes_a_call(self, node: Node, following: str, *, is_last: bool) -> bool:
        if node.type == "function_definition" or _SEES_THE_CALL.search(following):
            return False
        if is_last and "PIPESTATUS" in self.text and "|" in self._source(node):
            return False
        return bool(_STATEMENT_END.match(self.text, self._end(node)))

    def _statement(self, node: Node, whole: Mark) -> Iterator[Mark]:
        operators = list(_operators(node))
        if not operators:
            is_compound = _first(node).type in _COMPOUNDS
            yield replace(self._described(whole), is_compound=is_compound)
            return
        if not _SEES_THE_CALL.search(self._source(node)):
            start = whole.start
            for operator in operators:
                operand = self._described(Mark(start, operator.start_byte, whole.function, goes_on=False))
                if operator.type == "&&" and operand.may_write:
                    yield replace(operand, end=operator.end_byte, is_operand=True)
                start = operator.end_byte
            last = self._described(Mark(start, whole.end, whole.function, is_last=True, goes_on=False, opens=start))
            yield replace(last, is_compound=self.text[last.start : last.end].startswith(("{", "(")))
        yield replace(whole, is_compound=True, may_write=True)

    def _described(self, mark: Mark) -> Mark:
        source = self.text[mark.start : mark.end].lstrip(" \t\n\\")
        is_assignment = bool(re.match(r"(?:(?:local|export|readonly|declare)\s+)?\w+\+?=(?:\S*\Z|[\"$`])", source))
        return replace(
            mark,
            start=mark.end - len(source),
            is_question=is_assignment or bool(_QUESTION.match(source) or _SILENCED.search(source)),
            may_write=bool(_MAY_WRITE.search(source)) or not _ONLY_READS.match(source),
        )

    def _source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def _end(self, node: Node) -> int:
        return min(node.end_byte, len(self.text))


def _statements(body: Node) -> list[Node]:
    children = body.children
    if opener := _BODY_STARTS.get(body.type):
        children = children[[child.type for child in children].index(opener) :]
    return [child for child in children if child.type in _STATEMENTS]


def _operators(node: Node) -> Iterator[Node]:
    """The `&&` and `||` of one list. The grammar may put a list inside a redirection or a pipeline that ends it."""
    for child in node.children if node.type in _CHAINS else ():
        if child.type in ("&&", "||"):
            yield child
        else:
            yield from _operators(child)


def _first(node: Node) -> Node:
    while node.type == "redirected_statement" and node.named_children:
        node = node.named_children[0]
    return node
