"""What the agent finds and does, for the platform and the rules. `Bundle.details` holds a `ScriptSet`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from hookcheck.formats.openfuyao.config import ScriptConfig
from hookcheck.formats.openfuyao.configmap import ConfigMap
from hookcheck.formats.openfuyao.inventory import ConfigMapIndex
from hookcheck.formats.openfuyao.lookup import Batches, ConfigChoice
from hookcheck.formats.openfuyao.script import ListedScript
from hookcheck.model.source import Piece, Span, SplicedText, Text

NODE_IP = "NODE_IP"
SHELL = "/bin/sh"
DIRECTORIES = {
    "preprocess": "/etc/openFuyao/bkeagent/scripts",
    "postprocess": "/etc/openFuyao/bkeagent/scripts/postprocess",
}
PLACEHOLDER = re.compile(r"\$\{(\w+)\}", re.ASCII)


class Fate(StrEnum):
    RUNS = auto()
    SKIPPED = auto()  # The agent goes on, and the node still succeeds.
    FAILS = auto()  # The stage fails here, without running it.
    NOT_REACHED = auto()


@dataclass(frozen=True, slots=True)
class Listing:
    """One script that a config in use lists. A config that cannot be read is one listing, which fails."""

    id: str  # That of its step, if it runs.
    name: str
    stage: str
    target: str
    span: Span
    fate: Fate
    reason: str = ""
    template: Text | None = None
    params: Mapping[str, str] = field(default_factory=dict)

    def rendered(self, address: str) -> Text | None:
        """The file that the agent writes on the node with this address."""
        return None if self.template is None else render(self.template, {NODE_IP: address, **self.params})


@dataclass(frozen=True, slots=True)
class ScriptSet:
    listings: tuple[Listing, ...]  # In the order of the plan.
    addresses: Mapping[str, tuple[str, ...]]  # Each address that the bundle names, and the targets that it is one of.
    inventory: ConfigMapIndex
    configs: tuple[tuple[ConfigChoice, ScriptConfig], ...]  # Those that no node gets too.
    batches: tuple[Batches, ...]
    listed: tuple[ListedScript, ...]  # By the configs in use.
    unlisted: tuple[tuple[ConfigMap, str], ...]  # Each script that no config lists, with its stage.

    @property
    def listed_names(self) -> set[str]:
        return {entry.name for _, config in self.configs for entry in config.entries}


def render(template: Text, values: Mapping[str, str]) -> Text:
    """One pass of plain replacement, which knows nothing of quotes or comments."""
    pieces, position = [], 0
    for match in PLACEHOLDER.finditer(template):
        if match[1] in values:
            pieces.append(Piece(template[position : match.start()], template, position))
            pieces.append(Piece(values[match[1]], template, match.start(), copied=False))
            position = match.end()
    return SplicedText([*pieces, Piece(template[position:], template, position)]) if pieces else template
