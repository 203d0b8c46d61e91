"""Facts belong to a host: what later plays, and `hostvars`, see of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hookcheck.effects.ansible.deferred import UNSET, Tentative
from hookcheck.effects.ansible.host_variables import Joined
from hookcheck.effects.ansible.layers import Layer, one_of
from hookcheck.effects.ansible.scope import UNNAMED_FACTS, Scope
from hookcheck.effects.inventory.hosts import Inventory, Overlap, overlap
from hookcheck.effects.jinja.values import Navigable, free_variable, unknown
from hookcheck.effects.worlds import Choice
from hookcheck.model.holes import is_known

ANY_HOSTS = "{{ some }}"  # A pattern that may select any of them.


class History:
    """The facts that were set so far, each with the pattern of the hosts that got it."""

    def __init__(self) -> None:
        # Once `add_host` or `group_by` has run, the inventory no longer tells who is where.
        self.joined: Joined = frozenset()
        self.added: Layer = {}  # The variables that `add_host` has given to some host.
        self._entries: list[tuple[str, Layer]] = []
        self.anywhere: Layer = {}

    def add(self, pattern: str, facts: Layer) -> None:
        if facts:
            self._entries.append((pattern, facts))
            self.anywhere = _perhaps(facts, self.anywhere)

    def regroup(self, groups: Iterable[str], variables: Layer) -> None:
        self.joined = self.joined.union(groups)
        self._entries = [(self.after_regrouping(pattern), facts) for pattern, facts in self._entries]
        self.added = _perhaps(variables, self.added)

    def after_regrouping(self, pattern: str) -> str:
        """A pattern for the hosts that `pattern` selected before. It may now select more."""
        has_new_hosts = not self.joined.isdisjoint(("all", "*"))
        return pattern if pattern == "localhost" or (pattern == "all" and not has_new_hosts) else ANY_HOSTS

    def overlap(self, earlier: str, later: str, inventories: Sequence[Inventory]) -> Overlap:
        found = overlap(earlier, later, inventories)
        is_outdated = self.joined and not (earlier == later == "localhost")
        return Overlap.SOME if is_outdated and not (found is Overlap.ALL and earlier in (later, "all")) else found

    def of(self, pattern: str, inventories: Sequence[Inventory]) -> Layer:
        """What a host that `pattern` selects has."""
        overlaps = {earlier: self.overlap(earlier, pattern, inventories) for earlier in dict(self._entries)}
        facts: Layer = {}
        for earlier, values in self._entries:
            if overlaps[earlier] is Overlap.ALL:
                facts = {**facts, **values}
            elif overlaps[earlier] is Overlap.SOME:
                facts = _perhaps(values, facts)
        return facts


def _perhaps(values: Layer, facts: Layer) -> Layer:
    choice = Choice()
    merged = {name: one_of([(value, ()), (facts.get(name, UNSET), ())], choice) for name, value in values.items()}
    if UNNAMED_FACTS in values:
        merged[UNNAMED_FACTS] = values[UNNAMED_FACTS] | facts.get(UNNAMED_FACTS, frozenset())
    return {**facts, **merged}


class _PossibleFacts(Mapping[object, object]):
    """A host may have each fact from any one of the layers, or not at all."""

    def __init__(self, *layers: Layer) -> None:
        self._layers = layers

    def __iter__(self) -> Iterator[object]:
        return iter({name: None for layer in self._layers for name in layer})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: object) -> object:
        values = [layer[name] for layer in self._layers if name in layer]
        if not values:
            raise KeyError(name)
        if name == UNNAMED_FACTS:
            return frozenset(pattern for patterns in values for pattern in patterns)
        return one_of([(value, ()) for value in (*values, UNSET)], Choice())


@dataclass(frozen=True, slots=True, eq=False)
class _AnyHost:
    """The variables of another host: its facts and its inventory's, but not a play's."""

    scope: Scope

    def lookup(self, name: str) -> object:
        scope = self.scope.of_another_host()
        return Tentative(scope.lookup(name)) if scope.defines(name) else free_variable(f"hostvars.{name}")


@dataclass(frozen=True, slots=True, eq=False)
class _AllHosts:
    scope_of: Callable[[str], Scope]
    facts: Layer

    def lookup(self, name: str) -> object:
        pattern = name if is_known(name) else "all,localhost"
        return Navigable(unknown("hostvars"), _AnyHost(replace(self.scope_of(pattern), facts=self.facts)))


def hostvars(scope_of: Callable[[str], Scope], facts: Layer, history: History) -> Navigable:
    """`scope_of` gives the inventory's variables for a pattern, and `facts` are those of the play at hand."""
    return Navigable(unknown("hostvars"), _AllHosts(scope_of, _PossibleFacts(facts, history.anywhere)))
