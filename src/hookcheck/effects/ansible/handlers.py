"""The handlers of a play, and which of them have been notified."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.record import Site
from hookcheck.model.holes import fill, is_known
from hookcheck.model.source import Notification
from hookcheck.syntax.data import Map


@dataclass(frozen=True, slots=True, eq=False)
class Handler:
    task: Map
    context: Context
    name: str
    topics: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        qualified = f"{self.context.role.name} : {self.name}" if self.context.role else self.name
        return [name for name in (self.name, qualified, *self.topics) if name]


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
            order = {name: number for number, name in enumerate(notified)}
            vague = [name for name in notified if not is_known(name)]
            for handler in list(self.defined):
                answered = {
                    name
                    for own in handler.names
                    for name in ((own, *vague) if is_known(own) else notified)
                    if name in notified and _may_equal(name, own)
                }
                sites = [site for name in sorted(answered, key=order.__getitem__) for site in notified[name]]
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
