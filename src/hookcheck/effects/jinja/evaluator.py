"""Variables and templates, in one world."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

from jinja2 import nodes

from hookcheck.effects.jinja.conversion import Equivalent
from hookcheck.effects.jinja.expressions import Expressions
from hookcheck.effects.jinja.operators import bounded, has_tuple
from hookcheck.effects.jinja.parsing import is_template, parse, parse_condition, spelling, unwrapped
from hookcheck.effects.jinja.rendering import Renderer
from hookcheck.effects.jinja.values import (
    NO_ELSE,
    Deferred,
    Guards,
    Opaque,
    Partial,
    Sample,
    Sketch,
    Truth,
    Tuple,
    Undefined,
    Unknown,
    computed_from,
    holes_in,
    truth,
    unknown,
)
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.holes import Hole, is_known, sole_hole
from hookcheck.syntax.scalar import Literal

T = TypeVar("T")
_SIDES = (True, False)
# For `isinstance`. A union that is written in place is built anew at each use.
_NESTED = (dict, list)
_CONTAINER = (dict, list, tuple)
_KEY = str | int | float | None
_UNREAD = object()


class Variables(Hashable, Protocol):
    def lookup(self, name: str) -> object: ...


class Lookup(Protocol):
    def __call__(
        self,
        evaluator: Evaluator,
        variables: Variables,
        name: str,
        terms: Sequence[object],
        options: Mapping[str, object] | None = None,
    ) -> object: ...


@dataclass(slots=True, eq=False)  # Never changed, but too many are made to pay for `frozen`.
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
        is_open = "{" in raw and is_template(raw) and not isinstance(raw, Literal)
        return Templated(raw, variables) if is_open else raw
    return Templated(raw, variables) if isinstance(raw, _NESTED) else raw


_Key = tuple[int, Variables, bool, bool]  # The id of a template, its variables, `testing` and `allows_undefined`.


@dataclass(slots=True)
class _Rendering:
    """A template's value in each world that gives the same answers, and what reading it tells the evaluator."""

    value: Any
    asked: tuple[tuple[Hashable, int, int], ...]
    guards: Guards
    read_default: bool
    impossible: bool
    unparsed: bool
    source: object  # Kept so that its id stays its own.


@dataclass(slots=True)
class Shared:
    """What the worlds of one exploration have in common."""

    reads: dict[tuple[Variables, str], object] = field(default_factory=dict)  # In the order of first use.
    renderings: dict[_Key, list[_Rendering]] = field(default_factory=dict)
    parts: dict[Hashable, list[_Rendering]] = field(default_factory=dict)  # See `Evaluator.part`.
    blended: bool = False  # A file was rendered with branches that may not be taken, or not together.
    takes_defaults: bool = False  # They decide conditions too, and the world records each one that is read.


class Evaluator:
    def __init__(self, world: World, lookup: Lookup, shared: Shared) -> None:
        self.world = world
        self.lookup = lookup
        self.shared = shared
        self.guards: Guards = ()  # What the choices so far say about the machine.
        self.testing = False  # A condition is being evaluated.
        self.allows_undefined = False  # Something such as `default` will ask whether the value is defined.
        self.read_default = False
        self.impossible = False  # It printed an optional value that is absent here, so Ansible would stop.
        self.unparsed = False
        self._reads = shared.reads
        self._renderings = shared.renderings
        self._rendering: set[_Key] = set()
        self._settled: dict[_Key, _Rendering] = {}
        self.steps = 0

    def variable(self, variables: Variables, name: str) -> object:
        """Every read goes through here, as a result is used again wherever its reads give the same."""
        key = (variables, name)
        if (value := self._reads.get(key, _UNREAD)) is _UNREAD:
            value = self._reads[key] = variables.lookup(name)
        return value

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > limits.TEMPLATE_STEPS:
            raise limits.LimitError(f"a template takes more than the limit of {limits.TEMPLATE_STEPS:,} steps")

    @contextmanager
    def allowing_undefined(self, allows: bool = True) -> Iterator[None]:
        """Elsewhere a missing item fails the task, so only here is it worth a world of its own."""
        outer, self.allows_undefined = self.allows_undefined, allows
        try:
            yield
        finally:
            self.allows_undefined = outer

    def force(self, value: object) -> object:
        """`value` itself. What it contains may still be deferred."""
        while isinstance(value, Deferred):
            self.spend()
            value = value.force(self)
        return value

    def settle(self, value: object, depth: int = 0) -> object:
        """`value` with nothing deferred in it."""
        if isinstance(value, str):
            return value
        value = self.force(value)
        if not isinstance(value, _CONTAINER):
            return computed_from() if isinstance(value, Opaque) else value
        self.spend(len(value))
        if isinstance(value, Partial) or depth > limits.NESTING:
            return computed_from(value)
        if isinstance(value, dict):
            return {key: self.settle(item, depth + 1) for key, item in value.items()}
        items = [self.settle(item, depth + 1) for item in value]
        return type(value)(items) if isinstance(value, Sample | Tuple) else items

    def data(self, value: object) -> object:
        """`value` as plain data and holes."""
        return value if isinstance(value, str) else self._plain(self.settle(value))

    def text(self, value: object) -> str:
        """As `{{ value }}` prints it, where null is nothing."""
        value = self.force(value)
        return "" if value is None else self.string(value)

    def string(self, value: object) -> str:
        """As Python's `str` gives it, where null is `None`."""
        if isinstance(value, str):
            return value
        value = self.settle(value)
        data = self._plain(value)
        if isinstance(data, str):
            return data
        return Sketch(_repr(data)) if holes_in(value) or has_tuple(value) else _repr(data)

    def key(self, value: object) -> object:
        value = self.force(value)
        return value if isinstance(value, _KEY) else self.text(value)

    def template(self, source: str, variables: Variables, is_file: bool = False) -> object:
        key = (id(source), variables, self.testing, self.allows_undefined)
        if rendering := self._settled.get(key):
            self.world.asked += rendering.asked
        elif (rendering := self._from_other_worlds(self._renderings.get(key, ()))) is None:
            if key in self._rendering or len(self._rendering) > limits.VARIABLE_DEPTH:
                return unknown("circular_value" if key in self._rendering else "nested_value")
            self._rendering.add(key)
            try:
                rendering = self._observed(lambda: self._render(source, variables, is_file), source)
            finally:
                self._rendering.remove(key)
            self._renderings.setdefault(key, []).append(rendering)
        self._settled[key] = rendering
        self._take_on(rendering)
        value = rendering.value
        if type(value) is Equivalent and not self._rendering and not self.testing:
            return value.for_module
        return self.force(value)

    def part(self, start: Hashable, work: Callable[[], tuple[T, bool]], source: object) -> T:
        """The result of `work`, or that of another world which had the same `start` and gave the same answers.

        `work` also says whether its result rests on nothing else. `source` has the ids that `start` holds.
        """
        known = self.shared.parts.setdefault((start, self.testing, self.allows_undefined, self.read_default), [])
        if (rendering := self._from_other_worlds(known)) is None:
            rendering = self._observed(work, source, self.read_default)
            if rendering.value[1]:
                known.append(rendering)
        self._take_on(rendering)
        return cast("T", rendering.value[0])

    def condition(self, written: object, variables: Variables) -> Truth:
        """A `when`, which the rest of this world then takes to hold."""
        if not isinstance(written, str) or not written.strip():
            return truth(written) if written not in (None, "") else True
        source = unwrapped(written)
        if "{{" in source:
            outer, self.read_default = self.read_default, False
            source = self.text(templated(source, variables))
            is_open, self.read_default = self.read_default, self.read_default or outer
            if is_open:
                return unknown("condition")
        if holes_in(source) or (test := parse_condition(source)) is None:
            return computed_from(source)
        expressions = Expressions(self, variables, source)
        verdict = expressions.test(test)
        if verdict is True and written.lstrip().startswith("{{") and isinstance(expressions.value(test), str):
            return unknown("condition")  # Ansible evaluates that text in its turn.
        self._assume(test, True)
        return verdict

    def decide(self, test: nodes.Node, verdict: Truth, bindings: Hashable = None) -> bool:
        """Takes one side of an open condition, and the same side wherever that condition is met again.

        `bindings` tells apart the values that a template's own variables in `test` have from one time to the next.
        """
        if not isinstance(verdict, Unknown):
            return verdict
        inverted = False
        while isinstance(test, nodes.Not):
            test, inverted = test.node, not inverted
        key = (spelling(test), bindings) if bindings else spelling(test)
        holds = self.world.choose(key, _SIDES) != inverted
        self.guards += verdict.if_true if holds else verdict.if_false
        return holds

    def _assume(self, test: nodes.Node, holds: bool) -> None:
        if isinstance(test, nodes.Not):
            self._assume(test.node, not holds)
        elif isinstance(test, nodes.And | nodes.Or) and holds == isinstance(test, nodes.And):
            self._assume(test.left, holds)
            self._assume(test.right, holds)
        else:
            self.world.assume(spelling(test), _SIDES.index(holds))

    def _take_on(self, rendering: _Rendering) -> None:
        self.guards += rendering.guards
        self.read_default |= rendering.read_default
        self.impossible |= rendering.impossible
        self.unparsed |= rendering.unparsed

    def _from_other_worlds(self, renderings: Sequence[_Rendering]) -> _Rendering | None:
        pick = self.world.pick
        for rendering in renderings:
            for choice, count, answer in rendering.asked:
                if pick(choice, count) != answer:
                    break
            else:
                return rendering
        return None

    def _observed(self, work: Callable[[], object], source: object, read_default: bool = False) -> _Rendering:
        outer = (self.guards, self.read_default, self.impossible, self.unparsed)
        self.guards, self.read_default, self.impossible, self.unparsed = (), read_default, False, False
        start = len(self.world.asked)
        try:
            value = work()
            asked = tuple(dict.fromkeys(self.world.asked[start:])) if len(self.world.asked) > start else ()
            guards: Guards = tuple(dict.fromkeys(self.guards)) if self.guards else ()
            return _Rendering(value, asked, guards, self.read_default, self.impossible, self.unparsed, source)
        finally:
            self.guards, self.read_default, self.impossible, self.unparsed = outer

    def _render(self, source: str, variables: Variables, is_file: bool) -> object:
        if not is_template(source):
            return source
        if (parsed := parse(source, not is_file)) is None:
            self.unparsed = True
            return Unknown(Hole.UNKNOWN.named("template"))
        value = Renderer(self, variables, source, parsed, is_file).render()
        return Unknown(value) if isinstance(value, str) and type(value) is not Unknown and sole_hole(value) else value

    def _plain(self, value: object) -> object:
        if value is NO_ELSE:
            return ""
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
    elif isinstance(data, str) and not is_known(data):
        text = f"'{data}'"
    else:
        text = repr(data) if isinstance(data, str) else str(data)
    bounded(len(text))
    return text
