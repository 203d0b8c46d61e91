"""The objects that a lane made, read back from its state."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.state import Entry, Kind
from hookcheck.harness.trace import Round


def body(entry: Entry | None) -> Object:
    """A Secret has digests in place of its values. Empty for an object that does not exist."""
    if not entry or not entry.text:
        return {}
    loaded: dict[str, Any] = yaml.load(entry.text, yaml.CSafeLoader)
    digests = {key.removeprefix("data."): fact for key, fact in entry.facts.items() if key.startswith("data.")}
    return {**loaded, "data": digests} if digests else loaded


def made_by(last: Round) -> dict[str, Object]:
    """By the name that a report gives each."""
    changes = (each for each in last.drift if each.subject.kind is Kind.OBJECT and each.after)
    return {each.subject.name: body(each.after) for each in changes}


def differing_fields(old: object, new: object, path: str = "") -> Iterator[str]:
    """The innermost ones. An item of a list is named by its place."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from differing_fields(old.get(key), new.get(key), f"{path}.{key}" if path else str(key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differing_fields(*pair, f"{path}[{index}]")
    elif old != new:
        yield path
