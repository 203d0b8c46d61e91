"""Digests of values with all that they hold, down to the positions of their texts. Equal in every process."""

import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time
from enum import Enum
from hashlib import blake2b
from pathlib import PurePath

from hookcheck.hookspecs import Format
from hookcheck.model.source import FileText
from hookcheck.project import Project
from hookcheck.syntax.files import Files

_PLAIN = (type(None), bool, int, float, str, bytes, range, array, date, datetime, time, type)
_ALWAYS_THE_SAME = (Files, Project, Format)  # The cache accounts for these in other ways.


class OpaqueError(Exception):
    """A value holds something whose content cannot be told, such as a function."""


class Digests:
    def __init__(self) -> None:
        self._known: dict[int, tuple[object, bytes]] = {}  # By id, which keeping the value keeps unique.

    def of(self, value: object) -> bytes:
        try:
            return self._digest(value)
        except (RecursionError, ValueError) as error:  # A cycle, or a number with too many digits.
            raise OpaqueError from error

    def _digest(self, value: object) -> bytes:
        if type(value) in _PLAIN or isinstance(value, PurePath | Enum):
            return ascii(value).encode()
        if id(value) not in self._known:
            whole = b"\0".join([type(value).__qualname__.encode(), *self._parts(value)])
            self._known[id(value)] = value, blake2b(whole, digest_size=16).digest()
        return self._known[id(value)][1]

    def _parts(self, value: object) -> Iterator[bytes]:
        if isinstance(value, _ALWAYS_THE_SAME):
            return
        if isinstance(value, FileText):  # Its table of lines is made when it is first needed.
            yield from (self._digest(value.path), value.encode(errors="surrogatepass"))
        elif is_dataclass(value) and not isinstance(value, type):
            kept = (each.name for each in fields(value) if not each.metadata.get("for_runs"))
            yield from (self._digest(getattr(value, name)) for name in kept)
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self._digest, value))
        elif isinstance(value, re.Pattern):
            yield from map(self._digest, (value.pattern, value.flags))
        elif isinstance(value, str | Mapping | list | tuple):
            items = [str(value)] if isinstance(value, str) else value.items() if isinstance(value, Mapping) else value
            yield from map(self._digest, (*items, value.__getstate__()))
        elif type(value).__module__.startswith("hookcheck.") and not callable(value):
            yield self._digest(value.__getstate__())
        else:
            raise OpaqueError
