"""What one rendering has assumed about its variables, so that it takes no two branches that exclude each other."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from jinja2 import nodes

from hookcheck.effects.jinja.parsing import builtin_name, spelling


class _Value(Enum):
    """Stands for all the values that no test names."""

    UNDEFINED = auto()
    EMPTY = auto()
    OTHER = auto()


_STAND_INS = tuple(_Value)


class Question(NamedTuple):
    """A test of one variable."""

    kind: str  # `defined`, `true`, `among`, or else the spelling of a test that is not understood.
    constants: tuple[object, ...] = ()
    is_inverted: bool = False
    is_indirect: bool = False  # It tests a value that is worked out from this variable.

    @property
    def is_understood(self) -> bool:
        return self.kind in ("defined", "true", "among")

    def answer(self, value: object) -> bool:
        if self.kind == "defined":
            holds = value is not _Value.UNDEFINED
        else:
            holds = value in self.constants if self.kind == "among" else _is_true(value)
        return holds != self.is_inverted


class Answer(NamedTuple):
    subject: tuple[str, Hashable]  # A path such as `a.b`, and which of the template's own values it starts from.
    question: Question
    holds: bool
    is_default: bool  # The project's own values give this answer.


@dataclass(slots=True)
class Assumptions:
    # By the variable that a path starts from, and then by the path.
    _answers: dict[tuple[str, Hashable], dict[str, list[Answer]]] = field(default_factory=dict)

    def add(self, answers: list[Answer]) -> None:
        for answer in answers:
            path, bindings = answer.subject
            self._answers.setdefault((path.partition(".")[0], bindings), {}).setdefault(path, []).append(answer)

    def allow(self, answers: list[Answer]) -> bool | None:
        """Whether these can hold with the earlier ones. None if that cannot be told."""
        verdicts = [self._allow(answer) for answer in answers]
        return False if False in verdicts else None if None in verdicts else True

    def _allow(self, new: Answer) -> bool | None:
        path, bindings = new.subject
        related = self._answers.get((path.partition(".")[0], bindings), {})
        if not related and new.question.kind != "among":  # A first test can come out either way.
            return True
        answers = [*related.get(path, ()), new]
        if not (values := _values(answers)):
            return False
        for other, theirs in related.items():
            if path.startswith(f"{other}.") or other.startswith(f"{path}."):
                outer, inner = (values, _values(theirs)) if len(path) < len(other) else (_values(theirs), values)
                if not any(map(_is_true, outer)) and _Value.UNDEFINED not in inner:
                    return False
        if any(each.question == new.question and each.holds != new.holds for each in answers):
            return False
        unclear = {each.question for each in answers if not each.question.is_understood}
        if not unclear or all(each.is_default for each in answers):
            return True
        if len({each.question for each in answers}) > 1 and any(question.is_indirect for question in unclear):
            return None
        return True if len(unclear) == 1 and _Value.OTHER in values else None


def _is_true(value: object) -> bool:
    return value is _Value.OTHER or (bool(value) and not isinstance(value, _Value))


def _values(answers: list[Answer]) -> list[object]:
    """The values that give all the answers which are understood."""
    understood = [answer for answer in answers if answer.question.is_understood]
    named = (constant for answer in understood for constant in answer.question.constants)
    return [
        value
        for value in (*_STAND_INS, *named)
        if all(each.question.answer(value) == each.holds for each in understood)
    ]


@lru_cache(maxsize=4096)
def path_of(node: nodes.Node | None) -> str | None:
    """The variable that `node` reads, through the filters that keep it true or false."""
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            return f"{owner}.{key}" if (owner := path_of(node.node)) else None
        case nodes.Call(node=nodes.Getattr(attr="items" | "keys" | "values") as method):
            return path_of(method.node)
        case nodes.Filter() if builtin_name(node.name) in ("bool", "length", "count", "list", "sort", "dict2items"):
            return path_of(node.node)
        case nodes.Filter(name="default" | "d", args=[] | [nodes.List(items=[]) | nodes.Dict(items=[]), *_]):
            return path_of(node.node)
        case nodes.Filter(name="default" | "d", args=[nodes.Const(value=fallback), *_]) if not fallback:
            return path_of(node.node)
    return None


@lru_cache(maxsize=4096)
def paths_in(node: nodes.Node) -> tuple[str, ...]:
    if path := path_of(node):
        return (path,)
    return tuple(path for child in node.iter_child_nodes() for path in paths_in(child))


@lru_cache(maxsize=4096)
def question_of(test: nodes.Node) -> Question:
    match test:
        case nodes.Test(name="defined" | "undefined") if path_of(test.node):
            return Question("defined", is_inverted=test.name == "undefined")
        case nodes.Compare(ops=[operand]) if path_of(test.expr):
            is_size = isinstance(test.expr, nodes.Filter) and test.expr.name in ("length", "count")
            if question := _comparison(operand.op, operand.expr, is_size):
                return question
    return Question("true") if path_of(test) else Question(spelling(test))


def _comparison(operator: str, other: nodes.Node, is_size: bool) -> Question | None:
    match operator, other:
        case ("gt" | "ne", nodes.Const(value=0)) | ("gteq", nodes.Const(value=1)) if is_size:
            return Question("true")
        case "eq", nodes.Const(value=0) if is_size:
            return Question("true", is_inverted=True)
        case _ if is_size:
            return None
        case "eq" | "ne", nodes.Const(value="" | False) | nodes.List(items=[]) | nodes.Dict(items=[]):
            return Question("true", is_inverted=operator == "eq")
        case "eq" | "ne", nodes.Const(value=True):
            return Question("true", is_inverted=operator == "ne")
        case "eq" | "ne", nodes.Const(value=value):
            return Question("among", (value,), operator == "ne")
        case "in" | "notin", nodes.List(items=items) | nodes.Tuple(items=items):
            values = tuple(item.value for item in items if isinstance(item, nodes.Const))
            return Question("among", values, operator == "notin") if len(values) == len(items) else None
    return None
