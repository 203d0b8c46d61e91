"""Reads a parsed DSF into Helmsman's structures: names in any letter case, unknown ones dropped, types enforced."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookcheck.formats.helmsman.substitution import respelt
from hookcheck.model.finding import Problem
from hookcheck.model.holes import Hole, is_known, show
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map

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
_TYPE_NAMES = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "a map"}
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
        return fields

    def _converted(self, entry: Field, kind: type, in_app: bool) -> Any:
        value, spelling = entry.value, entry.holder.written(entry.key)
        if isinstance(value, kind) and not (kind is int and isinstance(value, bool)):
            return value
        if is_open(value) and (self.toml or spelling[:1] not in "\"'"):
            return value
        word = str(value).lower()
        if kind is bool and word in (*_TRUE, *_FALSE) and (in_app if self.toml else spelling.lower() in "yn"):
            return word in _TRUE
        if kind is str and not self.toml and not isinstance(value, list | dict):
            text = f"{value:g}" if isinstance(value, float) else word
            if str(entry.key).lower() == "version" and re.fullmatch(r"\d+\.\d*0", spelling):
                message = (
                    f"the bare `version: {entry.written}` is a number, and loses its last zero, as 1.10 becomes 1.1"
                )
                remedy = f'Write `version: "{entry.written}"`.'
                self.problems.append(Problem("invalid-dsf", message, entry.span, remedy=remedy))
            return text
        quoted = ", without quotes" if isinstance(value, str) and kind in (bool, int) else ""
        message = f"`{entry.name}` must be {_TYPE_NAMES[kind]}{quoted}; Helmsman refuses the file"
        self.problems.append(Problem("invalid-dsf", message, entry.span, remedy=f"Correct the type of `{entry.name}`."))
        return UNREADABLE


# Stands for a value of the wrong type, so that nothing more is said about it.
UNREADABLE = Hole.UNKNOWN.named("unreadable")
