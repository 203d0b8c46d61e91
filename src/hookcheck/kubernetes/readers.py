"""The types that Go's YAML parsers give to plain scalars. Files are parsed as PyYAML does, which differs for some."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from hookcheck.kubernetes.objects import Object
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, Seq
from hookcheck.syntax.scalar import Scalar

_PLAIN = re.compile(r"(?:&\S+\s+)?([\w.:+-]+)")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO]?[0-7]+|0[bB][01]+)|0b[-+][01]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)
_NUMBER_START = frozenset("+-.0123456789")


@dataclass(frozen=True, slots=True)
class Reader:
    true: tuple[str, ...]
    false: tuple[str, ...]

    def read(self, value: Any) -> Any:
        """Parsed YAML with the types that this reader gives it. Only what differs is copied, with its positions."""
        copy: Any
        if isinstance(value, Map):
            if not (changed := self._changes(value, {key: (at[0], at[2]) for key, at in value.places.items()})):
                return value
            copy = Map(value.source, value.start)
            copy.update(value)
            copy.places, copy.duplicates = value.places, value.duplicates
        elif isinstance(value, Seq):
            if not (changed := self._changes(value, {i: (value.source, at) for i, at in enumerate(value.offsets)})):
                return value
            copy = Seq(value.source, value.start)
            copy.extend(value)
            copy.offsets = value.offsets
        else:
            return value
        copy.end = value.end
        for step, item in changed.items():
            copy[step] = item
        return copy

    def _changes(self, holder: Any, places: dict[Any, tuple[Text, int]]) -> dict[Any, Any]:
        changed = {}
        for step, (source, start) in places.items():
            old = holder[step]
            new = self._scalar(old, source, start) if isinstance(old, str | int | float) else self.read(old)
            if new is not old:
                changed[step] = new
        return changed

    def _scalar(self, value: str | float, source: Text, start: int) -> object:
        if not (plain := _PLAIN.match(source, start)) or (isinstance(value, str) and plain[1] != value):
            return value
        word = plain[1]
        typed = word in self.true if word in self.true or word in self.false else _number(word)
        if isinstance(value, str):
            return value if typed is None else typed
        return Scalar(word, source, start, plain.end()) if typed is None and not _NOT_FINITE.fullmatch(word) else value


KUSTOMIZE = Reader(("true", "True", "TRUE"), ("false", "False", "FALSE"))  # It prints the other words in quotes.
# They agree on numbers. Where they differ, this takes PyYAML's side.
KUBECTL_OR_KUSTOMIZE = Reader(
    (*KUSTOMIZE.true, "yes", "Yes", "YES", "on", "On", "ON"), (*KUSTOMIZE.false, "no", "No", "NO", "off", "Off", "OFF")
)
# Helm and Argo CD use the same library.
KUBECTL = Reader((*KUBECTL_OR_KUSTOMIZE.true, "y", "Y"), (*KUBECTL_OR_KUSTOMIZE.false, "n", "N"))


def as_read_by(program: Literal["kubectl", "kustomize"], document: Object) -> Object:
    """The object with the types that this program gives to values without quotes."""
    typed: Object = {"kubectl": KUBECTL, "kustomize": KUSTOMIZE}[program].read(document)
    return typed


def _number(word: str) -> float | None:
    """Go has no base 60, and keeps as a string what does not fit in 64 bits."""
    if word[0] not in _NUMBER_START or (word[0] == "." and re.search(r"(?<![0-9])_|_(?![0-9])", word)):
        return None
    digits = word.replace("_", "")
    if _INTEGER.fullmatch(digits):
        sign, bare = -1 if "-" in digits else 1, re.sub("[-+]", "", digits)
        whole = sign * int(bare, 8 if bare.isdigit() else 0)
        if -(2**63) <= whole < 2 ** (64 if bare == digits else 63):
            return whole
    if not _FLOAT.fullmatch(digits) or math.isinf(number := float(digits)):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**63 else number  # JSON does not tell 1e3 from 1000.
