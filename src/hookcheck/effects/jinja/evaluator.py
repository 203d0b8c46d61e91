"""Variables and templates, in one world."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from jinja2 import nodes

from hookcheck.effects.jinja.expressions import Expressions
from hookcheck.effects.jinja.parsing import is_template, parse
from hookcheck.effects.jinja.rendering import Renderer
from hookcheck.effects.jinja.values import (
    Deferred,
    Guards,
    Partial,
    Sample,
    Truth,
    Undefined,
    Unknown,
    computed_from,
    truth,
)
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.holes import Hole, is_known, sole_hole
from hookcheck.syntax.scalar import Literal

_WRAPPED = re.compile(r"\s*\{\{((?:(?!\}\}).)*)\}\}\s*", re.DOTALL)


class Variables(Protocol):
    def lookup(self, name: str) -> object: ...


Lookup = Callable[["Evaluator", Variables, str, Sequence[object]], object]


@dataclass(frozen=True, slots=True, eq=False)
class Templated(Deferred):
    """Data as it is written, whose strings are templates over `variables`."""

    raw: object
    variables: Variables

    def force(self, evaluator: Evaluator) -> object:
        raw, variables = self.raw, self.variables
        if isinstance(raw, str):
            return evaluator.template(raw, variables)
        if isinstance(raw, dict):
            return {evaluator.key(templated(key, variables)): templated(item, variables) for key, item in raw.items()}
        return [templated(item, variables) for item in raw] if isinstance(raw, list) else raw


def templated(raw: object, variables: Variables) -> object:
    if isinstance(raw, str):
        return Templated(raw, variables) if is_template(raw) and not isinstance(raw, Literal) else raw
    return Templated(raw, variables) if isinstance(raw, dict | list) else raw


class Evaluator:
    def __init__(self, world: World, lookup: Lookup) -> None:
        self.world = world
        self.lookup = lookup
        self.guards: Guards = ()  # What the choices so far say about the machine.
        self.testing = False  # A condition is being evaluated.
        self.read_default = False
        self.impossible = False  # It printed an optional value that is absent here, so Ansible would stop.
        self.unparsed: list[str] = []
        self._decided: list[tuple[nodes.Node, bool]] = []
        self._rendered: dict[tuple[int, int, bool], tuple[object, ...]] = {}
        self._depth = 0
        self._steps = 0

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > limits.TEMPLATE_STEPS:
            raise limits.LimitError(f"a template takes more than the limit of {limits.TEMPLATE_STEPS:,} steps")

    def force(self, value: object) -> object:
        """`value` itself. What it contains may still be deferred."""
        while isinstance(value, Deferred):
            self.spend()
            value = value.force(self)
        return value

    def settle(self, value: object, depth: int = 0) -> object:
        """`value` with nothing deferred in it."""
        value = self.force(value)
        if not isinstance(value, dict | list | tuple):
            return value
        self.spend(len(value))
        if isinstance(value, Partial) or depth > limits.NESTING:
            return computed_from(value)
        if isinstance(value, dict):
            return {key: self.settle(item, depth + 1) for key, item in value.items()}
        items = [self.settle(item, depth + 1) for item in value]
        return Sample(items) if isinstance(value, Sample) else items

    def data(self, value: object) -> object:
        """`value` as plain data and holes."""
        return self._plain(self.settle(value))

    def text(self, value: object) -> str:
        data = self.data(value)
        return data if isinstance(data, str) else "" if data is None else _repr(data)

    def key(self, value: object) -> object:
        value = self.force(value)
        return value if isinstance(value, str | int | float | None) else self.text(value)

    def template(self, source: str, variables: Variables, is_file: bool = False) -> object:
        key = (id(source), id(variables), self.testing)
        if key not in self._rendered:
            if self._depth > limits.VARIABLE_DEPTH:
                return Unknown(Hole.UNKNOWN.named("nested_value"))
            # The last two are only kept so that their ids stay theirs.
            self._rendered[key] = (Unknown(Hole.UNKNOWN.named("circular_value")), source, variables)
            self._depth += 1
            try:
                self._rendered[key] = (self._render(source, variables, is_file), source, variables)
            finally:
                self._depth -= 1
        return self._rendered[key][0]

    def condition(self, written: object, variables: Variables) -> Truth:
        """A `when`, which the rest of this world then takes to hold."""
        if not isinstance(written, str) or not written.strip():
            return truth(written) if written not in (None, "") else True
        wrapped = _WRAPPED.fullmatch(written)
        source = wrapped[1] if wrapped else written
        if "{{" in source:
            source = self.text(templated(source, variables))
        parsed = parse(f"{{{{ ({source}) }}}}", False) if is_known(source) else None
        match parsed and parsed.body:
            case [nodes.Output(nodes=[test])]:
                verdict = Expressions(self, variables).test(test)
                self._assume(test, True)
                return verdict
        return computed_from(source)

    def decide(self, test: nodes.Node, verdict: Truth) -> bool:
        """Takes one side of an open condition, and the same side wherever that condition is met again."""
        if not isinstance(verdict, Unknown):
            return verdict
        inverted = False
        while isinstance(test, nodes.Not):
            test, inverted = test.node, not inverted
        holds = next((side for earlier, side in self._decided if earlier == test), None)
        if holds is None:
            holds = self.world.choose(test, (True, False))
            self._decided.append((test, holds))
        self.guards += verdict.if_true if holds != inverted else verdict.if_false
        return holds != inverted

    def _assume(self, test: nodes.Node, holds: bool) -> None:
        if isinstance(test, nodes.Not):
            self._assume(test.node, not holds)
        elif isinstance(test, nodes.And | nodes.Or) and holds == isinstance(test, nodes.And):
            self._assume(test.left, holds)
            self._assume(test.right, holds)
        else:
            self._decided.append((test, holds))

    def _render(self, source: str, variables: Variables, is_file: bool) -> object:
        if not is_template(source):
            return source
        if (parsed := parse(source, not is_file)) is None:
            self.unparsed.append(source)
            return Unknown(Hole.UNKNOWN.named("template"))
        value = Renderer(self, variables, source, parsed, is_file).render()
        return Unknown(value) if isinstance(value, str) and type(value) is not Unknown and sole_hole(value) else value

    def _plain(self, value: object) -> object:
        if isinstance(value, Undefined):
            self.impossible |= value.optional
            return Hole.UNKNOWN.named(value.name)
        if isinstance(value, dict):
            return {key: self._plain(item) for key, item in value.items()}
        return [self._plain(item) for item in value] if isinstance(value, list) else value


def _repr(data: object) -> str:
    """As Python prints it, except that holes stay as they are."""
    if isinstance(data, dict):
        text = "{" + ", ".join(f"{_repr(key)}: {_repr(item)}" for key, item in data.items()) + "}"
    elif isinstance(data, list):
        text = "[" + ", ".join(map(_repr, data)) + "]"
    else:
        text = f"'{data}'" if isinstance(data, str) else str(data)
    if len(text) > limits.TEXT_LENGTH:
        raise limits.LimitError(f"a value grows past the limit of {limits.TEXT_LENGTH:,} characters")
    return text
