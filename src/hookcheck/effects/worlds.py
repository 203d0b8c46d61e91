"""Sets of possible values, explored one consistent world at a time.

Code under `explore` evaluates as if every value were single, and calls `World.choose` where one is not. It is then
replayed with other choices. Within a world a key keeps its choice, so `name` and `state` of one loop item, or a
condition and the value that it tests, never come apart.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from hookcheck.model import limits

T = TypeVar("T")
Choices = dict[Hashable, int]


class World:
    __slots__ = ("asked", "assumed", "chosen", "open")

    def __init__(self, chosen: Choices) -> None:
        self.chosen = chosen
        self.assumed: Choices = {}  # Not choices: what follows from a condition that is taken to hold.
        self.open: list[tuple[Hashable, int]] = []  # The choices that this world was the first to face.
        self.asked: list[tuple[Hashable, int, int]] = []  # Each key, its number of options, and the answer.

    def choose(self, key: Hashable, options: Sequence[T]) -> T:
        return options[self.pick(key, len(options))] if len(options) != 1 else options[0]

    def pick(self, key: Hashable, count: int) -> int:
        index = self.assumed.get(key, self.chosen.get(key))
        if index is None:
            index = self.chosen[key] = 0
            self.open.append((key, count))
        self.asked.append((key, count, index % count))
        return index % count

    def assume(self, key: Hashable, index: int) -> None:
        self.assumed.setdefault(key, index)


def explore(evaluate: Callable[[World], T], on_overflow: Callable[[], None], combinations: int = 0) -> list[T]:
    """The result in each world. Past a limit on combinations, only worlds that try a new option are visited."""
    results: list[T] = []
    tried: set[tuple[Hashable, int]] = set()
    pending: deque[tuple[Choices, tuple[Hashable, int] | None]] = deque([({}, None)])
    while pending:
        chosen, novelty = pending.popleft()
        if len(results) >= (combinations or limits.COMBINATIONS) and novelty in tried:
            continue
        if len(results) >= limits.POSSIBLE_VALUES:
            on_overflow()
            break
        world = World(dict(chosen))
        results.append(evaluate(world))
        if world.open or novelty:
            tried.update(world.chosen.items())
        for key, count in world.open:
            pending.extend(({**chosen, key: option}, (key, option)) for option in range(1, count))
            chosen = {**chosen, key: 0}
    return results
