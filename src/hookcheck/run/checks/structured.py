"""JSON, YAML and TOML files as data, whose layout and order of keys mean nothing."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress

import yaml

from hookcheck.syntax.configuration import syntax_of


def documents(path: str, *texts: str) -> list[object] | None:
    """None unless each version of the file holds a mapping or a list."""
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        found = [_parsed(syntax_of(path), text) for text in texts]
        if all(isinstance(each, dict | list) for each in found):
            return found
    return None


def leaves(value: object, path: str = "") -> Iterator[tuple[str, ...]]:
    """Each scalar, after the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    else:
        yield path, repr(value)


def _parsed(syntax: str | None, text: str) -> object:
    if syntax == "toml":
        return tomllib.loads(text)
    if syntax != "yaml":
        return json.loads(text) if text.strip() else {}
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
        return None  # Aliases can make a short text stand for data of any size.
    return list(yaml.safe_load_all(text))
