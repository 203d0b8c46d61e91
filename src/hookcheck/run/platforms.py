"""How each format's platform calls its hooks."""

from collections.abc import Mapping
from dataclasses import dataclass

from hookcheck.model.node import NodeSpec


@dataclass(frozen=True, slots=True)
class Platform:
    node: NodeSpec
    values_variable: str | None = None  # The one variable that holds a case's values. None: each key is a variable.

    def variables(self, values: Mapping[str, object]) -> Mapping[str, object]:
        return {self.values_variable: values} if self.values_variable else values


PLATFORMS: Mapping[str, Platform] = {
    "day2": Platform(NodeSpec(ansible="2.12", release="ubuntu/jammy"), values_variable="values"),
}
