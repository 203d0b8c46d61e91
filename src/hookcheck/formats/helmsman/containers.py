"""Tells a container's variables from the deployer's, in a values file or a manifest that is yet to be substituted."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.kubernetes.objects import Object, entries
from hookcheck.model.source import Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import ParseError


def is_containers_own(name: str, text: Text) -> bool:
    """Whether a container's `env` sets it, and the file uses it nowhere but in such a container's command."""
    if not re.search(rf"name\W+{name}\b", text):
        return False
    try:
        documents = yaml.load_all(text)
    except ParseError:
        return False
    use = re.compile(rf"(?<!\$)\$\{{?{name}\b")
    setters = (each for each in _mappings(documents) if any(one.get("name") == name for one in entries(each, "env")))
    in_commands = sum(len(use.findall(repr([each.get("command"), each.get("args")]))) for each in setters)
    return in_commands >= len(use.findall(text))


def _mappings(value: object) -> Iterator[Object]:
    if isinstance(value, Mapping):
        yield value
    for item in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _mappings(item)
