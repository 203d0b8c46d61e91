"""The handlers of a play, and which of them a notification reaches."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.flow import Notice
from hookcheck.effects.record import Site
from hookcheck.model.holes import fill, is_known
from hookcheck.model.source import Notification
from hookcheck.syntax.data import Map


@dataclass(frozen=True, slots=True, eq=False)
class Handler:
    task: Map
    context: Context
    own_names: tuple[str, ...]  # What its `name` may be.
    topics: tuple[str, ...]
    batch: int  # Handlers that were loaded as one list. Which of two namesakes in it wins depends on the series.

    @property
    def names(self) -> list[str]:
        prefixes = self.context.role_names
        return [*self.own_names, *(f"{prefix} : {name}" for prefix in prefixes for name in self.own_names)]

    @property
    def hides_namesakes(self) -> bool:
        is_loaded = self.context.site.certain and not self.context.switched_off
        return is_loaded and len(self.own_names) == 1 and is_known(self.own_names[0])

    def hides(self, earlier: "Handler") -> bool:
        """In ansible-core 2.12, the handlers of a shared dependency keep the variables of its first user."""
        is_shared_dependency = earlier.task.span == self.task.span and len(earlier.context.roles) > 1
        return earlier.batch != self.batch and not is_shared_dependency

    @property
    def identity(self) -> Hashable:
        """The same for a role's handler each time that the role is loaded with the same variables."""
        scope = self.context.scope
        layers = (*scope.parameters, *scope.role_parameters, *scope.written, *scope.role_variables)
        return self.task.span, tuple(map(repr, scope.items.values())), *(id(layer) for layer in layers if layer)


class Handlers:
    def __init__(self) -> None:
        self.defined: list[Handler] = []
        self._by_name: dict[str, list[int]] = {}
        self._by_topic: dict[str, list[int]] = {}

    def clear(self) -> None:
        self.defined, self._by_name, self._by_topic = [], {}, {}

    def define(self, handler: Handler) -> None:
        for index, names in ((self._by_name, handler.names), (self._by_topic, handler.topics)):
            for name in dict.fromkeys(names):
                index.setdefault(name, []).append(len(self.defined))
        self.defined.append(handler)

    def reached_by(self, notice: Notice) -> list[int]:
        """Positions in `defined`. ansible-core 2.15 looks a handler up at the flush, and earlier series at once."""
        named, listening = _candidates(self._by_name, notice.name), _candidates(self._by_topic, notice.name)
        found: dict[Hashable, int] = {}
        for known in (notice.known_handlers, len(self.defined)):
            by_name = [position for position in named if position < known]
            reached = self._not_hidden(by_name, by_own_name=not is_known(notice.name))
            reached += self._not_hidden((position for position in listening if position < known), by_own_name=True)
            found |= {self.defined[position].identity: position for position in sorted(reached)}
        return list(found.values())

    def _not_hidden(self, positions: Iterable[int], *, by_own_name: bool) -> list[int]:
        """The last one loaded hides the others: all of them, or only those of its own name."""
        winners: dict[tuple[str, ...], Handler] = {}
        reached = []
        for position in sorted(positions, reverse=True):
            handler = self.defined[position]
            key = handler.own_names if by_own_name else ()
            if key not in winners or not winners[key].hides(handler):
                reached.append(position)
                if handler.hides_namesakes:
                    winners.setdefault(key, handler)
        return reached


def foremost(sites: Sequence[Site]) -> Site:
    """Of several notifiers, the one with the fewest guards counts."""
    site = min(sites, key=lambda site: len(site.guards))
    *before, last = site.via
    if others := tuple(dict.fromkeys(each.via for each in sites if each.via != site.via)):
        return site._replace(via=(*before, Notification(last.span, last.message, others, notifies=last.notifies)))
    return site


def _candidates(index: dict[str, list[int]], wanted: str) -> set[int]:
    names = [wanted, *(name for name in index if not is_known(name + wanted) and _may_equal(name, wanted))]
    return {position for name in names for position in index.get(name, ())}


def _may_equal(first: str, second: str) -> bool:
    left, right = fill(first, "*"), fill(second, "*")
    return (left != first and fnmatchcase(right, left)) or (right != second and fnmatchcase(left, right))
