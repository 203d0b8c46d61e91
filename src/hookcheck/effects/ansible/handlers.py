"""The handlers of a play, and which of them have been notified."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.record import Site
from hookcheck.model.holes import fill
from hookcheck.syntax.data import Map


@dataclass(frozen=True, slots=True, eq=False)
class Handler:
    task: Map
    context: Context
    name: str
    topics: tuple[str, ...]

    def answers(self, notification: str) -> bool:
        qualified = f"{self.context.role.name} : {self.name}" if self.context.role else self.name
        return any(_may_equal(notification, name) for name in (self.name, qualified, *self.topics) if name)


class Handlers:
    def __init__(self) -> None:
        self.defined: list[Handler] = []
        self._notified: dict[str, Site] = {}

    def notify(self, name: str, site: Site) -> None:
        """Of several notifiers, the one with the fewest guards counts."""
        if name not in self._notified or len(site.guards) < len(self._notified[name].guards):
            self._notified[name] = site

    def due(self) -> Iterator[tuple[Handler, Site]]:
        """Each notified handler once, with its notifier's site. That includes those that the handlers notify."""
        done: set[Handler] = set()
        while self._notified:
            notified, self._notified = self._notified, {}
            for handler in list(self.defined):
                sites = [site for name, site in notified.items() if handler.answers(name)]
                if sites and handler not in done:
                    done.add(handler)
                    yield handler, min(sites, key=lambda site: len(site.guards))


def _may_equal(first: str, second: str) -> bool:
    if first == second:
        return True
    left, right = fill(first, "*"), fill(second, "*")
    return (left != first and fnmatchcase(right, left)) or (right != second and fnmatchcase(left, right))
