"""Values of variables that say more than what they are: where they came from, or how sure they are."""

from dataclasses import dataclass
from typing import NamedTuple

from hookcheck.effects.jinja.evaluator import Evaluator
from hookcheck.effects.jinja.values import (
    DefaultRead,
    OneOf,
    Partial,
    Undefined,
    Unknown,
    Wrapper,
    computed_from,
    unknown,
)
from hookcheck.effects.worlds import World

# In a tree of alternatives: this level does not set the variable, so a lower one decides.
UNSET = Undefined("unset", optional=True)
_BOOLEAN_WORDS = {"true": True, "yes": True, "false": False, "no": False}


class Mark(NamedTuple):
    """A world's record of something that it read. It is a choice with one option, so caches replay it."""

    kind: str
    name: str = ""


ABSENT = Mark("absent")
TENTATIVE = Mark("tentative")
EVERY_SETTING = "*"


def open_settings(world: World, names: tuple[str, ...]) -> None:
    """Lets these settings have any value in `world`."""
    for name in names:
        world.assume(Mark("open", name), 0)


@dataclass(frozen=True, slots=True, eq=False)
class PlaySetting(Wrapper):
    """A value that a user is meant to edit. It decides conditions, and what it switches off is still looked at."""

    name: str
    value: object
    otherwise: tuple[object, ...] = ()  # What a step that the setting switches off would make of the variable.

    @property
    def values(self) -> tuple[object, ...]:
        return self.value, *self.otherwise

    def force(self, evaluator: Evaluator) -> object:
        world = evaluator.world
        if evaluator.shared.takes_defaults:
            world.pick(DefaultRead(self.name), 1)
        if evaluator.testing:
            world.pick(Mark("setting", self.name), 1)
        if Mark("open", self.name) not in world.assumed and Mark("open", EVERY_SETTING) not in world.assumed:
            return self.value
        if self.otherwise:
            return self.otherwise[0]
        return unknown(self.name) if evaluator.testing else self.value


@dataclass(frozen=True, slots=True, eq=False)
class Absent(Wrapper):
    """A variable that the project sets only sometimes. At other times it is undefined, or the deployer's."""

    name: str

    @property
    def values(self) -> tuple[object, ...]:
        return ()

    def force(self, evaluator: Evaluator) -> object:
        evaluator.world.pick(ABSENT, 1)
        return Undefined(self.name, optional=True)


@dataclass(frozen=True, slots=True, eq=False)
class Tentative(Wrapper):
    """One of more values than lint has worked out, so it decides no condition."""

    value: object

    @property
    def values(self) -> tuple[object, ...]:
        return (self.value,)

    def force(self, evaluator: Evaluator) -> object:
        evaluator.world.pick(TENTATIVE, 1)
        return computed_from(evaluator.force(self.value)) if evaluator.testing else self.value


@dataclass(frozen=True, slots=True, eq=False)
class Repeated(Tentative):
    """A fact that is built on itself an unknown number of times. One pass shows what a list holds, but not a text."""

    def force(self, evaluator: Evaluator) -> object:
        value = evaluator.force(Tentative.force(self, evaluator))
        if isinstance(value, str | int) and not isinstance(value, Unknown):
            return evaluator.world.choose("further passes", (value, computed_from(value)))
        return value


@dataclass(frozen=True, slots=True, eq=False)
class Fact(Wrapper):
    """What `set_fact` makes of a template."""

    value: object
    generation: int = 0  # How many earlier values of the same fact it is built on.

    @property
    def values(self) -> tuple[object, ...]:
        return (self.value,)

    def force(self, evaluator: Evaluator) -> object:
        value = evaluator.force(self.value)
        if isinstance(value, str) and len(value) < 6 and (word := value.lower()) in _BOOLEAN_WORDS:
            # ansible-core 2.19 keeps the text, and earlier series make a boolean of it.
            return evaluator.world.choose("boolean facts", (_BOOLEAN_WORDS[word], value))
        return value


@dataclass(frozen=True, slots=True, eq=False)
class Merged(Wrapper):
    """A variable under `hash_behaviour = merge`."""

    upper: object
    lower: object

    @property
    def values(self) -> tuple[object, ...]:
        return self.upper, self.lower

    def force(self, evaluator: Evaluator) -> object:
        upper = evaluator.force(self.upper)
        if not isinstance(upper, dict):
            return upper
        lower = evaluator.force(self.lower)
        if isinstance(lower, Unknown):
            return Partial({key: Merged(value, lower) for key, value in upper.items()}, lower)
        if not isinstance(lower, dict):
            return upper
        merged = {**lower, **{key: Merged(value, lower.get(key)) for key, value in upper.items()}}
        rests = [side.rest for side in (upper, lower) if isinstance(side, Partial)]
        return Partial(merged, rests[0]) if rests else merged


def may_be_unset(value: object) -> bool:
    if isinstance(value, OneOf):
        return any(may_be_unset(option) for option, _ in value.options)
    if isinstance(value, PlaySetting):
        return any(map(may_be_unset, value.values))
    return value is UNSET


def generation(value: object) -> int:
    if isinstance(value, OneOf):
        return max(generation(option) for option, _ in value.options)
    if isinstance(value, Tentative | PlaySetting):
        return generation(value.value)
    return value.generation if isinstance(value, Fact) else 0
