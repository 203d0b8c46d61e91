"""Which value a variable has at one task, by Ansible's order of precedence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import Self

from hookcheck.effects.ansible.deferred import UNSET, Absent, Merged, PlaySetting, Tentative, may_be_unset
from hookcheck.effects.ansible.host_variables import AnotherHost, HostVariables
from hookcheck.effects.ansible.layers import Layer, untied
from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.jinja.values import OneOf, Overridable, free_variable
from hookcheck.model.holes import Hole

OMIT = Hole.UNKNOWN.named("omit")
UNNAMED_FACTS = ("unnamed",)  # The key, among the facts, of the patterns for those whose names are not known.


def included(name: object) -> tuple[str, object]:
    """The key, among the facts, of a variable that `include_vars` has loaded."""
    return "included", name


class _Level(Enum):
    VALUE = auto()  # Already templated.
    WRITTEN = auto()
    SETTING = auto()
    DEFAULT = auto()  # Whoever runs the play may well give another.


@dataclass(frozen=True, slots=True, eq=False)
class Exports:
    """What a play's public roles show to all of its tasks."""

    variables: Layer = field(default_factory=dict)
    defaults: Layer = field(default_factory=dict)


# Each template holds its scope, which holds the earlier facts' templates, so a full repr would grow exponentially.
@dataclass(slots=True, eq=False, repr=False)  # Never changed, but too many are made to pay for `frozen`.
class Scope:
    """The fields go from the highest precedence to the lowest, and so do the layers within one."""

    bound: Layer = field(default_factory=dict)  # The platform's own variables and Ansible's: values, not templates.
    items: Layer = field(default_factory=dict)  # Of loops. Values too.
    parameters: tuple[Layer, ...] = ()  # Of dynamic includes.
    role_parameters: tuple[Layer, ...] = ()
    facts: Layer = field(default_factory=dict)  # From `set_fact` and `register`, then from `include_vars`.
    written: tuple[Layer, ...] = ()  # The `vars` of tasks, blocks and imports.
    role_variables: tuple[Layer, ...] = ()
    exports: Exports = field(default_factory=Exports)  # Their variables. Their defaults come last.
    settings: tuple[Layer, ...] = ()  # The play's `vars_files` and `vars`.
    added: Layer = field(default_factory=dict)  # What `add_host` may have given this host.
    inventory: HostVariables | AnotherHost | None = None
    role_defaults: tuple[Layer, ...] = ()
    hostvars: object = None
    open_defaults: bool = False  # Whoever uses these roles is not in sight.
    merges: bool = False  # hash_behaviour = merge

    def lookup(self, name: str) -> object:
        value = self._resolve(name, self._definitions(name))
        if value is UNSET:
            return {"omit": OMIT, "hostvars": self.hostvars}.get(name) or free_variable(name)
        patterns = self.facts.get(UNNAMED_FACTS, ())
        is_at_risk = patterns and name not in self.bound and name not in self.items and name not in self.facts
        return Tentative(value) if is_at_risk and any(fnmatchcase(name, each) for each in patterns) else value

    def defines(self, name: str) -> bool:
        return any(self._definitions(name))

    def definition(self, name: str) -> object:
        """The winning one, as it is written."""
        return next((definition for definition, _ in self._definitions(name)), UNSET)

    def origins(self, name: str) -> list[int]:
        """The same in two scopes if the same definitions give `name` its value."""
        found = [id(self.facts.get(UNNAMED_FACTS))]
        for definition, _ in self._definitions(name):
            found.append(id(definition))
            if not self.merges and not may_be_unset(definition):
                break
        return found

    def of_another_host(self) -> Self:
        """Which of the possible values that host has says nothing about this one's."""
        return replace(
            self,
            inventory=self.inventory and AnotherHost(self.inventory),
            facts=_Untied(self.facts),
            added=_Untied(self.added),
        )

    def binding(self, values: Layer) -> Self:
        return replace(self, bound={**self.bound, **values})

    def with_items(self, items: Layer) -> Self:
        return replace(self, items={**self.items, **items})

    def with_variables(self, variables: object) -> Self:
        return replace(self, written=(variables, *self.written)) if isinstance(variables, dict) else self

    def with_settings(self, settings: Layer) -> Self:
        return replace(self, settings=(settings, *self.settings)) if settings else self

    def with_parameters(self, parameters: Layer, own_items: Layer) -> Self:
        """They hide the items of outer loops, but not those of the include's own."""
        items = {name: item for name, item in self.items.items() if name in own_items or name not in parameters}
        return replace(self, items=items, parameters=(parameters, *self.parameters)) if parameters else self

    def _definitions(self, name: str) -> Iterator[tuple[object, _Level]]:
        if name in self.bound:
            yield self.bound[name], _Level.VALUE
        if name in self.items:
            yield self.items[name], _Level.VALUE
        for layer in self.parameters:
            if name in layer:
                yield layer[name], _Level.WRITTEN
                break  # These layers replace one another even where mappings are merged.
        for layer in self.role_parameters:
            if name in layer:
                yield layer[name], _Level.WRITTEN
        if name in self.facts:
            yield self.facts[name], _Level.VALUE
        if (key := included(name)) in self.facts:
            yield self.facts[key], _Level.SETTING
        for layer in self.written:
            if name in layer:
                yield layer[name], _Level.WRITTEN
                break  # So do these.
        for layer in (*self.role_variables, self.exports.variables):
            if name in layer:
                yield layer[name], _Level.SETTING if self.open_defaults else _Level.WRITTEN
        for layer in self.settings:
            if name in layer:
                yield layer[name], _Level.SETTING
        if name in self.added:
            yield self.added[name], _Level.VALUE
        if self.inventory and (definition := self.inventory.definition(name)) is not UNSET:
            yield definition, _Level.DEFAULT
        # A role is also linted on its own, which shows what its defaults switch off in its own tasks.
        closed = _Level.WRITTEN if self.role_defaults else _Level.SETTING
        level = _Level.DEFAULT if self.open_defaults else closed
        for layer in (*self.role_defaults, self.exports.defaults):
            if name in layer:
                yield layer[name], level

    def _resolve(self, name: str, definitions: Iterator[tuple[object, _Level]]) -> object:
        definition, level = next(definitions, (UNSET, _Level.VALUE))
        if definition is UNSET:
            return UNSET
        shows_lower = self.merges or may_be_unset(definition)
        if level is _Level.VALUE and not shows_lower:
            return definition
        value = self._bind(name, definition, level, self._resolve(name, definitions) if shows_lower else UNSET)
        return Overridable(name, value) if level is _Level.DEFAULT else value

    def _bind(self, name: str, definition: object, level: _Level, lower: object) -> object:
        """Ties each alternative of a definition to this scope, and to what lower levels make of the variable."""
        if definition is UNSET:
            return Absent(name) if lower is UNSET else lower
        if isinstance(definition, OneOf):
            options = tuple((self._bind(name, each, level, lower), guards) for each, guards in definition.options)
            return OneOf(options, definition.choice)
        if isinstance(definition, PlaySetting):
            value, *otherwise = (self._bind(name, each, level, lower) for each in definition.values)
            return PlaySetting(definition.name, value, tuple(otherwise))
        value = definition if level is _Level.VALUE else templated(definition, self)
        if self.merges and lower is not UNSET and (level is _Level.VALUE or isinstance(definition, dict)):
            value = Merged(value, lower)
        return PlaySetting(name, value) if level is _Level.SETTING else value


class _Untied(Mapping[object, object]):
    def __init__(self, facts: Layer) -> None:
        self._facts = facts
        self._read: dict[object, object] = {}

    def __getitem__(self, name: object) -> object:
        if name not in self._read:
            self._read[name] = untied(self._facts[name])
        return self._read[name]

    def __iter__(self) -> Iterator[object]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)
