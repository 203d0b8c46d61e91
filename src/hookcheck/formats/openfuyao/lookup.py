"""Which config a node gets: the global one, else that of its batch, else its own. Nothing is merged."""

import ipaddress
import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.formats.openfuyao.config import repeated_keys
from hookcheck.formats.openfuyao.configmap import MAPPING_KEY, NAMESPACE, STAGES, ConfigMap
from hookcheck.formats.openfuyao.details import EVERY_NODE
from hookcheck.formats.openfuyao.inventory import Inventory
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax import json
from hookcheck.syntax.data import Map, ParseError

_FALLS_THROUGH = "so no node gets a batch config, and only the agent's log says so"


@dataclass(frozen=True, slots=True)
class Choice:
    """A config, and the nodes that get it."""

    source: ConfigMap
    target: str
    addresses: tuple[str, ...] = ()
    unused: str = ""  # Why no node gets it.


def choices(stage: str, inventory: Inventory, problems: list[Problem]) -> list[Choice]:
    everywhere = inventory.maps.get(f"{stage}-all-config")
    narrower = _batches(stage, inventory, problems)
    batched = {address: each.source for each in narrower if not _absence(each.source) for address in each.addresses}
    for address, source in _suffixed(f"{stage}-config-node-", inventory):
        unused = ""
        if not _is_address(address):
            unused = f"`{address}` is not a node's IP address"
            dotted = address.replace("-", ".")
            remedy = f"Name it `{stage}-config-node-{dotted if _is_address(dotted) else '<ip>'}`, with dots."
            if not source.refused:
                message = f"`{source.name}` is never read: {unused}"
                problems.append(Problem("misnamed-script-config", message, source.span, remedy=remedy))
        elif address in batched and everywhere is None:
            unused = _hide(source, batched[address], problems)
        narrower.append(Choice(source, f"node:{address}", (address,), unused))
    if everywhere and not _absence(everywhere):
        narrower = [
            Choice(each.source, each.target, unused=each.unused or _hide(each.source, everywhere, problems))
            for each in narrower
        ]
    found = [Choice(everywhere, EVERY_NODE), *narrower] if everywhere else narrower
    return [Choice(each.source, each.target, each.addresses, each.unused or _absence(each.source)) for each in found]


def misnamed(source: ConfigMap) -> Problem:
    stage = STAGES["post" in source.name.lower()]
    if MAPPING_KEY in source.data:
        meant = f"{stage}-node-batch-mapping"
    elif address := re.search(r"\d+(?:[.-]\d+){3}", source.name):
        meant = f"{stage}-config-node-{address[0].replace('-', '.')}"
    elif batch := re.search(r"batch-(?:config-)?(.+?)(?:-config)?$", source.name):
        meant = f"{stage}-config-batch-{batch[1]}"
    else:
        meant = f"{stage}-all-config"
    message = f"`{source.name}` is never read: the agent looks up no ConfigMap of that name"
    return Problem("misnamed-script-config", message, source.span, remedy=f"Name it `{meant}`.")


def _absence(source: ConfigMap) -> str:
    return "" if source.is_visible else f"`{source.name}` is not in the namespace `{NAMESPACE}`"


def _hide(source: ConfigMap, winner: ConfigMap, problems: list[Problem]) -> str:
    message = f"`{source.name}` is never used: `{winner.name}` outranks it, and configs are not merged"
    problems.append(Problem("unused-script-config", message, source.span))
    return f"`{winner.name}` hides `{source.name}`"


def _batches(stage: str, inventory: Inventory, problems: list[Problem]) -> list[Choice]:
    name, prefix = f"{stage}-node-batch-mapping", f"{stage}-config-batch-"
    source, configs = inventory.maps.get(name), dict(_suffixed(prefix, inventory))
    mapping = _read_mapping(source, problems) if source else None
    members: dict[str, list[str]] = {}
    for address, batch in (mapping or {}).items():
        members.setdefault(batch or "", []).append(address)
    unmapped = configs.keys() - members.keys()
    for batch, addresses in members.items():
        if mapping and batch not in configs and inventory.complete:
            meant = nearest(batch, sorted(unmapped))
            unmapped -= {meant}
            message = f"there is no `{prefix}{batch}` here, so {addresses[0]} gets its node config or none"
            remedy = f"Did you mean the batch `{meant}`?" if meant else "Add that ConfigMap, or correct the batch id."
            span, severity = mapping.key_span(addresses[0]), None if meant else Severity.WARNING
            problems.append(Problem("invalid-batch-mapping", message, span, remedy=remedy, severity=severity))
    found = []
    for batch, config in configs.items():
        nodes = tuple(filter(_is_address, members.get(batch, ()))) if source and source.is_visible else ()
        unused = "" if nodes else f"no node is mapped to the batch `{batch}`"
        if batch in unmapped and inventory.complete and (source is None or mapping is not None):
            message, remedy = f"`{config.name}` is never used: {unused}", f"Map a node's IP to it in `{name}`."
            problems.append(Problem("unused-script-config", message, config.span, remedy=remedy))
        found.append(Choice(config, f"batch:{batch}", nodes, unused))
    return found


def _read_mapping(source: ConfigMap, problems: list[Problem]) -> Map | None:
    try:
        mapping = _decode_mapping(source)
    except ParseError as error:
        if not (source.refused and MAPPING_KEY in source.data):
            problems.append(Problem("invalid-batch-mapping", f"{error.message}, {_FALLS_THROUGH}", error.span))
        return None
    problems += repeated_keys(mapping)
    for key in mapping:
        if not _is_address(key):
            message = f"`{key}` matches no node: a key is compared with the node's IP address as plain text"
            problems.append(Problem("invalid-batch-mapping", message, mapping.key_span(key)))
    return mapping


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


def _suffixed(prefix: str, inventory: Inventory) -> Iterator[tuple[str, ConfigMap]]:
    named = sorted(name for name in inventory.maps if name.startswith(prefix) and name != prefix)
    return ((name.removeprefix(prefix), inventory.maps[name]) for name in named)


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(str(text))
    except ValueError:
        return False
    return True
