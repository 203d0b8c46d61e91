"""Which config a node gets: the global one, else that of its batch, else its own. Nothing is merged."""

import ipaddress
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from hookcheck.formats.openfuyao.configmap import MAPPING_KEY, NAMESPACE, ConfigMap
from hookcheck.formats.openfuyao.inventory import ConfigMapIndex
from hookcheck.model.finding import Problem
from hookcheck.syntax import json
from hookcheck.syntax.data import Map, ParseError

EVERY_NODE = "node"  # The target of a global config. The others are `batch:ID` and `node:ADDRESS`.
_FALLS_THROUGH = "so no node gets a batch config, and only the agent's log says so"


@dataclass(frozen=True, slots=True)
class ConfigChoice:
    """A config, and the nodes that get it."""

    source: ConfigMap
    target: str
    addresses: tuple[str, ...] = ()
    unused: str = ""  # Why no node gets it.
    outranked_by: ConfigMap | None = None


@dataclass(frozen=True, slots=True)
class Batches:
    """The batch mapping of a stage, and its batch configs."""

    stage: str
    source: ConfigMap | None
    mapping: Map | None  # None if there is none, or it cannot be read.
    configs: Mapping[str, ConfigMap]  # By batch id.
    members: Mapping[str, list[str]]  # The keys of the mapping, by batch id.


def read_batches(stage: str, inventory: ConfigMapIndex, problems: list[Problem]) -> Batches:
    source = inventory.maps.get(f"{stage}-node-batch-mapping")
    mapping = _read_mapping(source, problems) if source else None
    members: dict[str, list[str]] = {}
    for address, batch in (mapping or {}).items():
        members.setdefault(batch or "", []).append(address)
    return Batches(stage, source, mapping, dict(suffixed(f"{stage}-config-batch-", inventory)), members)


def choices(batches: Batches, inventory: ConfigMapIndex) -> list[ConfigChoice]:
    everywhere = inventory.maps.get(f"{batches.stage}-all-config")
    narrower = list(_batch_choices(batches))
    batched = {address: each.source for each in narrower if not _absence(each.source) for address in each.addresses}
    for address, source in suffixed(f"{batches.stage}-config-node-", inventory):
        choice = ConfigChoice(source, f"node:{address}", (address,))
        if not is_address(address):
            choice = replace(choice, unused=f"`{address}` is not a node's IP address")
        elif address in batched and everywhere is None:
            choice = _outranked(choice, batched[address])
        narrower.append(choice)
    if everywhere and not _absence(everywhere):
        narrower = [each if each.unused else _outranked(each, everywhere) for each in narrower]
    found = [ConfigChoice(everywhere, EVERY_NODE), *narrower] if everywhere else narrower
    return [replace(each, unused=each.unused or _absence(each.source)) for each in found]


def _batch_choices(batches: Batches) -> Iterator[ConfigChoice]:
    is_mapped = batches.source is not None and batches.source.is_visible
    for batch, config in batches.configs.items():
        nodes = tuple(filter(is_address, batches.members.get(batch, ()))) if is_mapped else ()
        yield ConfigChoice(
            config, f"batch:{batch}", nodes, "" if nodes else f"no node is mapped to the batch `{batch}`"
        )


def _outranked(choice: ConfigChoice, winner: ConfigMap) -> ConfigChoice:
    return replace(choice, unused=f"`{winner.name}` hides `{choice.source.name}`", outranked_by=winner)


def _absence(source: ConfigMap) -> str:
    return "" if source.is_visible else f"`{source.name}` is not in the namespace `{NAMESPACE}`"


def _read_mapping(source: ConfigMap, problems: list[Problem]) -> Map | None:
    try:
        return _decode_mapping(source)
    except ParseError as error:
        if not (source.refused and MAPPING_KEY in source.data):
            problems.append(Problem("invalid-batch-mapping", f"{error.message}, {_FALLS_THROUGH}", error.span))
        return None


def _decode_mapping(source: ConfigMap) -> Map:
    if (text := source.text(MAPPING_KEY)) is None:
        raise ParseError(source.lacks(MAPPING_KEY), source.document.key_span("data"))
    try:
        mapping = json.load(text)
    except ParseError as error:
        raise ParseError(f"`{MAPPING_KEY}` is {error.message}", error.span) from None
    if not isinstance(mapping, Map):
        raise ParseError(f"`{MAPPING_KEY}` is not an object from IP address to batch id", text.span())
    for key, batch in mapping.items():
        if not isinstance(batch, str | None):
            raise ParseError(f"the batch id of `{key}` in `{MAPPING_KEY}` is not a string", mapping.key_span(key))
    return mapping


def suffixed(prefix: str, inventory: ConfigMapIndex) -> Iterator[tuple[str, ConfigMap]]:
    named = sorted(name for name in inventory.maps if name.startswith(prefix) and name != prefix)
    return ((name.removeprefix(prefix), inventory.maps[name]) for name in named)


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(str(text))
    except ValueError:
        return False
    return True
