"""Finds where one object names another, also among custom resources, by the conventions of Kubernetes' API."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.kubernetes.objects import Object, Trail

# Free text, selectors, and a StatefulSet's Service, which need not exist.
_NO_REFERENCES = frozenset({"labels", "matchLabels", "selector", "nodeSelector", "data", "stringData", "serviceName"})
_AFFIX = re.compile(r"(?:Ref|Name)+$|[^A-Za-z]")
_SHORTEST = 5


def references_to(kind: str, name: str, value: object, trail: Trail = ()) -> Iterator[Trail]:
    """As in `secretName: a`, `issuerRef: {name: a}`, `{kind: Role, name: a}`, or `blockPool: a` for a CephBlockPool."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from references_to(kind, name, item, (*trail, index))
    elif isinstance(value, Mapping) and value.get("optional") is not True:
        for key, item in value.items():
            if item == name and _is_about(kind, str(key), value, trail):
                yield (*trail, key)
            elif key not in _NO_REFERENCES:
                yield from references_to(kind, name, item, (*trail, key))


def _is_about(kind: str, key: str, holder: Object, trail: Trail) -> bool:
    if key in _NO_REFERENCES or "namespace" in holder:
        return False
    if key == "name" and trail:
        if "kind" in holder:
            return bool(holder["kind"] == kind)
        key = str(trail[-1])
    word = _AFFIX.sub("", key.rpartition("/")[2]).lower()
    return len(word) >= _SHORTEST and kind.lower().endswith(word)
