"""What an expression can be worth, besides plain data."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

from hookcheck.effects.worlds import Choice
from hookcheck.model.effect import Guard, Test
from hookcheck.model.holes import Hole, derived, fill, hole_names, is_known
from hookcheck.model.source import SplicedText, Text

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables

Guards = tuple[Guard, ...]
_CONTAINER = (dict, list, tuple)
_VOLATILE_FACTS = re.compile(r"(ansible_|ansible_facts\.)(date_time(?!\.tz)|uptime_seconds|memfree_mb)")
_PROBED_FACTS = re.compile(
    r"(ansible_|ansible_facts\.|)(services|packages|getent_\w+)\b"
    r"|ansible_(facts\.)?(ansible_)?(local|mounts|devices|lvm|swaptotal_mb|selinux|interfaces|(proc_)?cmdline)\b"
)


class Unknown(str):
    """One hole, with what it says about the machine if it is true, and if it is false."""

    __slots__ = ("if_false", "if_true")
    if_true: Guards
    if_false: Guards

    def __new__(cls, hole: str, if_true: Guards | None = None, if_false: Guards | None = None) -> Self:
        self = super().__new__(cls, hole)
        probe = (Guard(Test.PROBE),) if Hole.PROBED.within(hole) else ()
        self.if_true = probe if if_true is None else if_true
        self.if_false = probe if if_false is None else if_false
        return self


class Navigable(Unknown):
    """Unknown as a whole, even whether it is defined, but its members can be read."""

    __slots__ = ("members",)
    members: Variables

    def __new__(cls, hole: str, members: Variables) -> Self:
        self = super().__new__(cls, hole)
        self.members = members
        return self


Truth = bool | Unknown


@dataclass(frozen=True, slots=True)
class Undefined:
    name: str
    optional: bool = False  # Another world has it defined.


NO_ELSE = Undefined("else")  # What `x if false` gives. It prints as nothing, where any other undefined value fails.


class NotModelledError(Exception):
    """An operation cannot tell its result from these arguments, which makes the result unknown."""


class Sample(list[Any]):
    """The items that a list may have. Any of them may be absent, repeated or in another place."""


class Unordered(Sample):
    """Exactly these items, in an order that is not known."""


class Tuple(list[Any]):
    """Ansible turns a tuple into a list at places that differ by version, so it may compare and print as either."""


class View(Tuple):
    """A range, or a mapping's keys, values or items."""


class Sketch(str):
    """Text that shows what may be in the real one, such as both sides of an open `if`. It decides nothing."""

    __slots__ = ()


class Markup(Sketch):
    """Jinja's safe text, which escapes whatever is added to it."""

    __slots__ = ()


class LocatedSketch(SplicedText, Sketch):
    __slots__ = ()

    def __new__(cls, pieces: Iterable[tuple[str, Text, int, bool]]) -> Self:
        self = super().__new__(cls, pieces)
        self.is_rough = True
        return self


class Opaque:
    """One of Jinja's own objects, such as a macro. As data it is unknown."""


class Partial(dict[Any, Any]):
    """A mapping that may have other keys too. `rest` is the value of any of those."""

    def __init__(self, known: Mapping[Any, Any], rest: object) -> None:
        super().__init__(known)
        self.rest = rest


class Deferred:
    """A value that is worked out only if something reads it. It holds no world, so any world can."""

    __slots__ = ()

    def force(self, evaluator: Evaluator) -> object:
        raise NotImplementedError


class Wrapper(Deferred):
    """A deferred value that is wholly described by its `name` and the `values` that it wraps."""

    __slots__ = ()

    @property
    def values(self) -> tuple[object, ...]:
        raise NotImplementedError


@dataclass(frozen=True, slots=True, eq=False)
class OneOf(Deferred):
    """Each option comes with the guards under which it holds."""

    options: tuple[tuple[object, Guards], ...]
    choice: Choice = field(default_factory=Choice)

    def force(self, evaluator: Evaluator) -> object:
        index = evaluator.world.pick(self.choice, len(self.options))
        evaluator.guards += self.options[index][1]
        return evaluator.variable(self, str(index))

    def lookup(self, name: str) -> object:
        return self.options[int(name)][0]


@dataclass(frozen=True, slots=True)
class DefaultRead:
    """A world's record that it took a value which a deployer may replace. Caches replay it, as they do a choice."""

    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Overridable(Wrapper):
    """A default that its user may change, so it decides no condition."""

    name: str
    value: object

    @property
    def values(self) -> tuple[object, ...]:
        return (self.value,)

    def force(self, evaluator: Evaluator) -> object:
        if evaluator.shared.takes_defaults:
            evaluator.world.pick(DefaultRead(self.name), 1)
            return self.value
        evaluator.read_default = True
        return unknown(self.name) if evaluator.testing else self.value


@dataclass(frozen=True, slots=True, eq=False)
class Either(Deferred):
    """One of `options`, chosen only if something reads it."""

    key: Hashable
    options: tuple[object, ...]

    def force(self, evaluator: Evaluator) -> object:
        return evaluator.world.choose(self.key, self.options)


def by_version(old: object, new: object) -> Either:
    """`old` before ansible-core 2.19, and `new` from then on."""
    return Either("ansible-core", (old, new))


def like(original: list[object], items: Iterable[object]) -> list[object]:
    """`items`, as sure of their number and order as `original` is."""
    if isinstance(original, Unordered):
        return unordered(items)
    return Sample(items) if isinstance(original, Sample) else list(items)


def unordered(items: Iterable[object]) -> list[object]:
    found = list(items)
    return Unordered(found) if len(found) > 1 else found


def is_open(value: object) -> bool:
    """Whether it is a list or a mapping whose size is not known."""
    return type(value) is Sample or isinstance(value, Partial)


@lru_cache(maxsize=4096)
def unknown(name: str) -> Unknown:
    return Unknown(Hole.UNKNOWN.named(name))


@lru_cache(maxsize=4096)
def free_variable(name: str) -> Unknown:
    """A variable that the project does not set: a fact, or something from the inventory."""
    kind = Hole.VOLATILE if _VOLATILE_FACTS.search(name) else Hole.PROBED if _PROBED_FACTS.match(name) else Hole.UNKNOWN
    return Unknown(kind.named(name))


def computed_from(*sources: object) -> Unknown:
    """Keeps the first hole's name, which may say what it stands for."""
    return _derived_from(holes_in(sources[0]) if len(sources) == 1 else " ".join(map(holes_in, sources)))


@lru_cache(maxsize=1024)
def _derived_from(text: str) -> Unknown:
    return Unknown(derived(next(iter(hole_names(text)), "value"), text))


def holes_in(value: object) -> str:
    """Some text that holds every hole of `value`. Empty if it is wholly known."""
    if isinstance(value, str):
        if not is_known(value):
            return value
        return unknown("text") if isinstance(value, Sketch) else ""
    if isinstance(value, Opaque):
        return unknown("value")
    if isinstance(value, _CONTAINER):
        return _holes_inside(value, set())
    return Hole.UNKNOWN.named(value.name) if isinstance(value, Undefined) else ""


def _holes_inside(whole: Collection[object], seen: set[int]) -> str:
    """A part is read once, however often it is repeated."""
    found = []
    for part in (*whole, *whole.values()) if isinstance(whole, dict) else whole:
        if id(part) not in seen:
            seen.add(id(part))
            found.append(_holes_inside(part, seen) if isinstance(part, _CONTAINER) else holes_in(part))
    if isinstance(whole, Partial):
        found.append(holes_in(whole.rest) or unknown("mapping"))
    return "".join(found) + (unknown("list") if isinstance(whole, Sample) else "")


def truth(value: object) -> Truth:
    if isinstance(value, (Unknown, bool)):
        return value
    if is_open(value) or isinstance(value, Sketch) or (isinstance(value, str) and value and not fill(value, "")):
        return computed_from(value)
    return not isinstance(value, Undefined) and bool(value)


def negation(value: Truth) -> Truth:
    return Unknown(value, value.if_false, value.if_true) if isinstance(value, Unknown) else not value


def conjunction(left: Truth, right: Truth) -> Truth:
    if left is False or right is False:
        return False
    if not isinstance(left, Unknown) or not isinstance(right, Unknown):
        return right if left is True else left
    return Unknown(computed_from(left, right), left.if_true + right.if_true, left.if_false + right.if_false)


def disjunction(left: Truth, right: Truth) -> Truth:
    return negation(conjunction(negation(left), negation(right)))
