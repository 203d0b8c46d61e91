"""Which value a variable has at one task, by Ansible's order of precedence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from hookcheck.effects.jinja.evaluator import templated
from hookcheck.effects.jinja.values import Overridable, free_variable
from hookcheck.model.holes import Hole

OMIT = Hole.UNKNOWN.named("omit")
Layer = Mapping[Any, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """The fields go from the highest precedence to the lowest, and so do the layers within one."""

    bound: Layer = field(default_factory=dict)  # Loop items and the platform's own variables: values, not templates.
    parameters: tuple[Layer, ...] = ()  # Of includes and roles.
    facts: Layer = field(default_factory=dict)  # Values too.
    written: tuple[Layer, ...] = ()
    inventory: tuple[Layer, ...] = ()
    defaults: tuple[Layer, ...] = ()
    open_defaults: bool = False  # Whoever uses these roles is not in sight.

    def lookup(self, name: str) -> object:
        found = self.find(name)
        return found[0] if found else OMIT if name == "omit" else free_variable(name)

    def find(self, name: str) -> tuple[object] | None:
        if name in self.bound:
            return (self.bound[name],)
        for layer in self.parameters:
            if name in layer:
                return (templated(layer[name], self),)
        if name in self.facts:
            return (self.facts[name],)
        for layers, is_open in ((self.written, False), (self.inventory, True), (self.defaults, self.open_defaults)):
            for layer in layers:
                if name in layer:
                    value = templated(layer[name], self)
                    return (Overridable(name, value) if is_open else value,)
        return None

    def binding(self, values: Layer) -> Self:
        return replace(self, bound={**self.bound, **values})

    def with_variables(self, variables: object) -> Self:
        return replace(self, written=(variables, *self.written)) if isinstance(variables, dict) else self

    def with_parameters(self, parameters: object) -> Self:
        return replace(self, parameters=(parameters, *self.parameters)) if isinstance(parameters, dict) else self
