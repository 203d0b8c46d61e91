"""The handlers of a play, and which of them have been notified."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.record import Site
from hookcheck.model.holes import fill
from hookcheck.model.source import Notification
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
        self._notified: dict[str, list[Site]] = {}

    def notify(self, name: str, site: Site) -> None:
        self._notified.setdefault(name, []).append(site)

    def due(self) -> Iterator[tuple[Handler, Site]]:
        """Each notified handler once, with its notifier's site. That includes those that the handlers notify."""
        done: set[Handler] = set()
        while self._notified:
            notified, self._notified = self._notified, {}
            for handler in list(self.defined):
                sites = [site for name, each in notified.items() if handler.answers(name) for site in each]
                if sites and handler not in done:
                    done.add(handler)
                    yield handler, _foremost(sites)


def _foremost(sites: list[Site]) -> Site:
    """Of several notifiers, the one with the fewest guards counts."""
    site = min(sites, key=lambda site: len(site.guards))
    *before, last = site.via
    if others := tuple(dict.fromkeys(each.via for each in sites if each.via != site.via)):
        return site._replace(via=(*before, Notification(last.span, last.message, others)))
    return site


def _may_equal(first: str, second: str) -> bool:
    if first == second:
        return True
    left, right = fill(first, "*"), fill(second, "*")
    return (left != first and fnmatchcase(right, left)) or (right != second and fnmatchcase(left, right))
