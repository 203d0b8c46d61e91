"""Reads a parsed DSF into Helmsman's structures: names in any letter case, unknown ones dropped, types enforced."""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookcheck.formats.helmsman.substitution import respelt
from hookcheck.model.finding import Problem
from hookcheck.model.fix import Fix
from hookcheck.model.holes import Hole, is_known, show
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, Seq
from hookcheck.syntax.editing import quote_value, unquote_value

STAGES = ("preInstall", "postInstall", "preUpgrade", "postUpgrade", "preDelete", "postDelete")
OPTIONS = ("successCondition", "successTimeout", "deleteOnSuccess")


def _typed(kind: type, names: str) -> dict[str, type]:
    return dict.fromkeys(names.split(), kind)


TOP = (
    _typed(dict, "metadata certificates settings helmRepos namespaces apps appsTemplates")
    | _typed(list, "preconfiguredHelmRepos")
    | _typed(str, "context")
)
SETTINGS = (
    _typed(str, "kubeContext username password clusterURI storageBackend slackWebhook msTeamsWebhook bearerTokenPath")
    | _typed(str, "vaultDeliminator vaultPath vaultMountPoint vaultTemplate vaultKvVersion vaultEnvironment")
    | _typed(str, "eyamlPrivateKeyPath eyamlPublicKeyPath eyamlGkmsProject eyamlGkmsLocation eyamlGkmsKeyring")
    | _typed(bool, "reverseDelete bearerToken namespaceLabelsAuthoritative vaultEnabled eyamlEnabled eyamlGkms")
    | _typed(bool, "skipIgnoredApps skipPendingApps")
    | {"eyamlGkmsCryptoKey": str, "globalHooks": dict, "globalMaxHistory": int}
)
NAMESPACE = _typed(dict, "labels annotations quotas") | {"protected": bool, "limits": list}
APP = (
    _typed(str, "name description namespace group chart version valuesFile secretsFile postRenderer")
    | _typed(bool, "enabled test protected wait noHooks")
    | _typed(int, "priority timeout maxHistory")
    | _typed(list, "valuesFiles secretsFiles helmFlags helmDiffFlags")
    | _typed(dict, "set setString setFile hooks")
)
LIMIT = _typed(dict, "max min default defaultRequest maxLimitRequestRatio") | {"type": str}
RESOURCES = _typed(str, "cpu memory")
QUOTAS = _typed(str, "pods limits.cpu requests.cpu limits.memory requests.memory") | {"customQuotas": list}
# The TOML decoder knows a field only by its name in Go.
TOML_QUOTAS = _typed(str, "pods cpuLimits cpuRequests memoryLimits memoryRequests") | {"customQuotas": list}
CUSTOM_QUOTA = _typed(str, "name value")
_OF_STRINGS = _typed(
    str,
    "metadata certificates helmRepos preconfiguredHelmRepos labels annotations "
    "valuesFiles secretsFiles helmFlags helmDiffFlags set setString setFile",
)
_ITEM_TYPES = _OF_STRINGS | _typed(dict, "namespaces appsTemplates limits customQuotas")
TYPE_NAMES = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "a map"}
_TRUE, _FALSE = ("true", "t", "1", "y"), ("false", "f", "0", "n")


@dataclass(frozen=True, slots=True)
class Field:
    """A key and its value, with the way back to how they were written."""

    holder: Map
    key: Any
    value: Any

    @property
    def span(self) -> Span:
        return self.holder.value_span(self.key)

    @property
    def key_span(self) -> Span:
        return self.holder.key_span(self.key)

    @property
    def directory(self) -> Path:
        return self.key_span.path.parent

    @property
    def name(self) -> str:
        """The key, for a message."""
        source, offset, _, _ = self.holder.places[self.key]
        start = offset + (source[offset : offset + 1] in "\"'")
        return respelt(source, start, start + len(str(self.key))) or show(str(self.key))

    @property
    def written(self) -> str:
        """The value, for a message: never what a variable holds."""
        source, _, start, end = self.holder.places[self.key]
        own = self.value if isinstance(self.value, str) else self.holder.written(self.key)
        return respelt(source, start, end) or show(own)

    @property
    def concealed(self) -> str:
        """The value with a hole for each variable."""
        source, _, start, end = self.holder.places[self.key]
        return respelt(source, start, end, holes=True) or str(self.value)


Fields = dict[str, Field]


def value_of(fields: Fields, name: str, default: Any = None) -> Any:
    return fields[name].value if name in fields else default


def is_open(value: object) -> bool:
    """Whether a variable that lint does not know decides the value."""
    return isinstance(value, str) and not is_known(value)


def as_string(table: Map, key: object) -> str:
    """What a string field gets from YAML: null is empty, `y` is `true`, and a fraction has 32 bits."""
    value = table.get(key)
    if value is None or isinstance(value, list | dict):
        return ""
    spelling = table.written(key)
    if spelling in ("y", "Y", "n", "N"):
        value = spelling in "yY"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and ":" in spelling:  # Go has no numbers in base 60.
        return spelling
    return _short_float(value) if isinstance(value, float) else str(value)


def _short_float(value: float) -> str:
    if not math.isfinite(value) or abs(value) > 1e38:
        return f"{value:g}"
    single = struct.pack("f", value)
    digits = next((count for count in range(1, 9) if struct.pack("f", float(f"{value:.{count}g}")) == single), 9)
    scientific = f"{value:.{digits - 1}e}"
    return scientific if abs(value) >= 1e6 else f"{float(scientific):.9g}"


def invalid_dsf(message: str, span: Span, remedy: str, fixes: tuple[Fix, ...] = ()) -> Problem:
    return Problem("invalid-dsf", message, span, remedy=remedy, fixes=fixes)


@dataclass(slots=True)
class DroppedKeys:
    """What Helmsman reads past in silence."""

    unknown: list[tuple[Field, Mapping[str, type]]] = field(default_factory=list)  # With the keys that it knows there.
    repeated: list[tuple[Field, Span]] = field(default_factory=list)
    zeros: list[tuple[str, Field, Field]] = field(default_factory=list)  # A name, its zero and the value that stays.


@dataclass(frozen=True, slots=True)
class Reader:
    toml: bool
    problems: list[Problem]
    dropped: DroppedKeys

    def entries(self, table: object) -> Iterator[Field]:
        if not isinstance(table, Map):
            return
        for key, span in table.duplicates:
            self.dropped.repeated.append((Field(table, key, table[key]), span))
        yield from (Field(table, key, value) for key, value in table.items())

    def structure(self, table: object, types: Mapping[str, type]) -> Fields:
        names = {name.lower(): name for name in types}
        fields: Fields = {}
        for entry in self.entries(table):
            if (name := names.get(str(entry.key).lower())) is None:
                self.dropped.unknown.append((entry, types))
            elif entry.value is not None:
                fields[name] = Field(entry.holder, entry.key, self._converted(entry, types[name], types is APP))
                if name in _ITEM_TYPES:
                    self._check_items(fields[name], _ITEM_TYPES[name])
        return fields

    def _check_items(self, entry: Field, kind: type) -> None:
        items = entry.value
        if isinstance(items, Map):
            places = [(f"`{Field(items, key, None).name}`", key, items.key_span(key)) for key in items]
        elif isinstance(items, Seq):
            places = [("each entry", index, items.item_span(index)) for index in range(len(items))]
        else:
            return
        for subject, key, span in places:
            item = items[key]
            is_converted = kind is str and not self.toml and not isinstance(item, list | dict)
            if isinstance(item, kind) or item is None or is_converted or is_open(item):
                continue
            remedy = "Put it in quotes." if kind is str else "Write its settings below it, or nothing."
            if entry.name.lower().startswith("set") and isinstance(item, list | dict):
                remedy = "Write each value under its whole path, as in `image.tag` or `hosts[0]`."
                remedy += " Put a key with dots in quotes." if self.toml else ""
            message = f"{subject} under `{entry.name}` must be {TYPE_NAMES[kind]}; Helmsman refuses the file"
            self.problems.append(invalid_dsf(message, span, remedy, quote_value(items, key) if kind is str else ()))

    def _converted(self, entry: Field, kind: type, in_app: bool) -> Any:
        value, spelling = entry.value, entry.holder.written(entry.key)
        if isinstance(value, kind) and not (kind is int and isinstance(value, bool)):
            return value
        if is_open(value) and (self.toml or spelling[:1] not in "\"'"):
            return value
        if kind is int and isinstance(value, float) and value.is_integer() and not self.toml:
            return int(value)
        word = str(value).lower()
        if kind is bool and word in (*_TRUE, *_FALSE) and (in_app if self.toml else spelling.lower() in "yn"):
            return word in _TRUE
        if kind is str and not self.toml and not isinstance(value, list | dict):
            if str(entry.key).lower() == "version" and re.fullmatch(r"\d+\.\d*0", spelling):
                message = (
                    f"the bare `version: {entry.written}` is a number, and loses its last zero, as 1.10 becomes 1.1"
                )
                remedy = f'Write `version: "{entry.written}"`.'
                self.problems.append(invalid_dsf(message, entry.span, remedy, quote_value(entry.holder, entry.key)))
            return as_string(entry.holder, entry.key)
        quoted = ", without quotes" if isinstance(value, str) and kind in (bool, int) else ""
        is_dropped = self.toml and kind is dict and str(entry.key).lower() not in ("settings", "quotas", *LIMIT)
        outcome = "Helmsman silently drops it" if is_dropped else "Helmsman refuses the file"
        message = f"`{entry.name}` must be {TYPE_NAMES[kind]}{quoted}; {outcome}"
        is_spelt_right = isinstance(value, str) and kind is (bool if value in ("true", "false") else int)
        fixes = unquote_value(entry.holder, entry.key) if is_spelt_right else ()
        fixes = quote_value(entry.holder, entry.key) if kind is str else fixes
        self.problems.append(invalid_dsf(message, entry.span, f"Correct the type of `{entry.name}`.", fixes))
        return UNREADABLE


# Stands for a value of the wrong type, so that nothing more is said about it.
UNREADABLE = Hole.UNKNOWN.named("unreadable")
