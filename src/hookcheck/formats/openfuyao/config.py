"""Reads `config.json` as the agent's decoder does: strict about types, and silent about keys that it does not know."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hookcheck.formats.openfuyao.configmap import CONFIG_KEY, ConfigMap
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax import json
from hookcheck.syntax.data import Map, ParseError, Seq

_TOP = {"scripts": list, "nodeIP": str, "batchId": str}
_ENTRY = {"scriptName": str, "order": int, "params": dict}
_KINDS = {list: "a list", str: "a string", int: "an integer", dict: "an object"}
_SYNONYMS = {"name": "scriptName", "script": "scriptName", "parameters": "params", "env": "params", "priority": "order"}
_FAILS = "so the whole stage fails"
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ILLEGAL = re.compile(r"[^A-Za-z0-9_/.:#= \t\n\r\f-]")
_VALUE_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of `scripts`."""

    name: str
    order: int
    fields: Map
    params: Map

    @property
    def span(self) -> Span:
        return self.fields.key_span("scriptName")

    @property
    def values(self) -> dict[str, str]:
        return {str(name): str(value or "") for name, value in self.params.items()}

    @property
    def lost_its_params(self) -> bool:
        return "params" not in self.fields and any(_meant(key, ["params"]) for key in self.fields)

    def refusals(self) -> dict[str, str]:
        """Why the agent refuses each param that it refuses."""
        return {name: why for name, value in self.values.items() if (why := _refusal(name, value))}


@dataclass(frozen=True, slots=True)
class Config:
    entries: tuple[Entry, ...] = ()  # In firing order.
    failure: str = ""  # Why the agent cannot read it.


def read_config(source: ConfigMap, problems: list[Problem]) -> Config:
    text = source.text(CONFIG_KEY)
    if text is None:
        if not (source.refused and CONFIG_KEY in source.data):
            message = f"{source.lacks(CONFIG_KEY)}, {_FAILS}"
            problems.append(Problem("invalid-script-config", message, source.document.key_span("data")))
        return Config(failure=f"it has no text under `{CONFIG_KEY}`")
    try:
        top = json.load(text)
    except ParseError as error:
        if error.rule == "limit-exceeded":
            problems.append(error.as_problem())
        reason = f"`{CONFIG_KEY}` is {error.message if text.strip() else 'empty'}"
        problems.append(Problem("invalid-script-config", f"{reason}, {_FAILS}", error.span))
        return Config(failure=reason)
    if faults := list(_type_faults(top, text.span())):
        problems += (Problem("invalid-script-config", f"{reason}, {_FAILS}", span) for reason, span in faults)
        return Config(failure=faults[0][0])
    if top is None:
        return Config()
    problems += _ignored_keys(top, _TOP)
    problems += _unused_selectors(top, source)
    entries = []
    for index, item in enumerate(top.get("scripts") or ()):
        fields = item if isinstance(item, Map) else Map(text, top["scripts"].offsets[index])
        params = fields.get("params") or Map(text, fields.start)
        entry = Entry(str(fields.get("scriptName") or ""), fields.get("order") or 0, fields, params)
        problems += _entry_problems(entry)
        entries.append(entry)
    return Config(tuple(sorted(entries, key=lambda entry: entry.order)))


def _type_faults(top: object, span: Span) -> Iterator[tuple[str, Span]]:
    if not isinstance(top, Map):
        if top is not None:
            yield f"`{CONFIG_KEY}` must hold an object with the key `scripts`", span
        return
    yield from _wrong_types(top, _TOP)
    scripts = top.get("scripts")
    if not isinstance(scripts, Seq):
        return
    for index, item in enumerate(scripts):
        if isinstance(item, Map):
            yield from _wrong_types(item, _ENTRY)
            if isinstance(params := item.get("params"), Map):
                yield from _wrong_types(params, dict.fromkeys(params, str))
        elif item is not None:
            yield "each item of `scripts` must be an object with a `scriptName`", scripts.item_span(index)


def _wrong_types(fields: Map, kinds: Mapping[str, type]) -> Iterator[tuple[str, Span]]:
    for key, kind in kinds.items():
        value = fields.get(key)
        overflows = isinstance(value, int) and not -(2**63) <= value < 2**63
        if value is not None and (not isinstance(value, kind) or isinstance(value, bool) or overflows):
            written = " ".join(fields.written(key).split())[:40]
            yield f"`{key}` must be {_KINDS[kind]}, not `{written}`", fields.key_span(key)


def _entry_problems(entry: Entry) -> Iterator[Problem]:
    yield from _ignored_keys(entry.fields, _ENTRY)
    yield from repeated_keys(entry.params)
    if not entry.name and "scriptName" not in (_meant(key, list(_ENTRY)) for key in entry.fields.keys() - _ENTRY):
        message = "this item has no `scriptName`, so the agent skips it"
        yield Problem("script-not-found", message, entry.span, severity=Severity.ERROR)
    for name, why in entry.refusals().items():
        message = f"the param `{name}` {why}, so the agent skips `{entry.name}` and still reports success"
        yield Problem("illegal-script-param", message, entry.params.key_span(name))


def _refusal(name: str, value: str) -> str:
    if not _NAME.fullmatch(name):
        return "has a name that is not a letter or `_` followed by letters, digits or `_`"
    if illegal := _ILLEGAL.search(value):
        character = illegal[0]
        return f"holds the illegal character {f'`{character}`' if character.isprintable() else ascii(character)}"
    return f"is {len(value)} bytes long, over the limit of {_VALUE_BYTES}" if len(value) > _VALUE_BYTES else ""


def _meant(key: str, known: Sequence[str]) -> str | None:
    synonym = _SYNONYMS.get(key.lower())
    return synonym if synonym in known else nearest(key, known)


def _ignored_keys(fields: Map, known: Mapping[str, type]) -> Iterator[Problem]:
    yield from repeated_keys(fields)
    for key in fields:
        if key not in known:
            meant = _meant(key, [name for name in known if name not in fields])
            message = f"the agent drops the unknown key `{key}`" + (f"; it reads only `{meant}`" if meant else "")
            remedy = f"Write `{meant}`: keys are case-sensitive." if meant else ""
            severity = None if meant in ("scripts", *_ENTRY) else Severity.WARNING
            yield Problem("ignored-config-key", message, fields.key_span(key), remedy=remedy, severity=severity)


def repeated_keys(fields: Map) -> Iterator[Problem]:
    for key, span in fields.duplicates:
        message = f"`{key}` is given twice, and the later value replaces the earlier"
        yield Problem("ignored-config-key", message, span, remedy="Keep one of them.", severity=Severity.WARNING)


def _unused_selectors(top: Map, source: ConfigMap) -> Iterator[Problem]:
    for key, kind in (("nodeIP", "node"), ("batchId", "batch")):
        if (value := top.get(key)) and not source.name.endswith(f"-config-{kind}-{value}"):
            message = f"`{key}` is never used: the name `{source.name}` alone decides which nodes get this config"
            remedy = f"Remove it, or name the ConfigMap `{source.name.partition('-')[0]}-config-{kind}-{value}`."
            yield Problem("ignored-config-key", message, top.key_span(key), remedy=remedy, severity=Severity.WARNING)
