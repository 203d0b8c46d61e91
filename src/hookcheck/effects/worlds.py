"""Sets of possible values, explored one consistent world at a time.

Code under `explore` evaluates as if every value were single, and calls `World.choose` where one is not. It is then
replayed with other choices. Within a world a key keeps its choice, so `name` and `state` of one loop item, or a
condition and the value that it tests, never come apart.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from hookcheck.model import limits

T = TypeVar("T")
Choices = dict[Hashable, int]


@dataclass(frozen=True, slots=True, eq=False)
class Choice:
    """What a world decides once for all the alternatives that share it."""

    among: object = None  # If the options are those of different hosts: whose hosts.
    holders: tuple[frozenset[object], ...] = ()  # And which of them have each option.

    def options(self, chosen: Choices) -> Sequence[int]:
        """Those of a host that also has all the values chosen so far."""
        left = frozenset().union(*self.holders)
        for other, index in chosen.items():
            if type(other) is Choice and other.among is self.among:
                left &= other.holders[index]
        return [index for index, hosts in enumerate(self.holders) if not left.isdisjoint(hosts)]


class World:
    __slots__ = ("asked", "assumed", "chosen", "open")

    def __init__(self, chosen: Choices) -> None:
        self.chosen = chosen
        self.assumed: Choices = {}  # Not choices: what follows from a condition that is taken to hold.
        self.open: list[
            tuple[Hashable, Sequence[int]]
        ] = []  # The choices that it was the first to face, and their options.
        self.asked: list[tuple[Hashable, int, int]] = []  # Each key, its number of options, and the answer.

    def choose(self, key: Hashable, options: Sequence[T]) -> T:
        return options[self.pick(key, len(options))] if len(options) != 1 else options[0]

    def pick(self, key: Hashable, count: int) -> int:
        index = self.assumed[key] if self.assumed and key in self.assumed else self.chosen.get(key)
        if index is None:
            options = (type(key) is Choice and key.holders and key.options(self.chosen)) or range(count)
            index = self.chosen[key] = options[0]
            self.open.append((key, options))
        self.asked.append((key, count, index % count))
        return index % count

    def assume(self, key: Hashable, index: int) -> None:
        self.assumed.setdefault(key, index)


def explore(evaluate: Callable[[World], T], on_overflow: Callable[[], None], combinations: int = 0) -> list[T]:
    """The result in each world. Past a limit on combinations, only worlds that try a new option are visited."""
    results: list[T] = []
    tried: set[tuple[Hashable, int]] = set()
    # An earlier world's choices, how many of them to repeat, and the option to try next. Most are never visited.
    pending: deque[tuple[Choices, int, tuple[Hashable, int] | None]] = deque([({}, 0, None)])
    while pending:
        earlier, count, novelty = pending.popleft()
        if len(results) >= (combinations or limits.COMBINATIONS) and novelty in tried:
            continue
        if len(results) >= limits.POSSIBLE_VALUES:
            on_overflow()
            break
        world = World(dict([*islice(earlier.items(), count), novelty]) if novelty else {})
        given = len(world.chosen)
        results.append(evaluate(world))
        if world.open or novelty:
            tried.update(world.chosen.items())
        for count, (key, options) in enumerate(world.open, given):
            pending += [(world.chosen, count, (key, option)) for option in options[1:]]
    return results
