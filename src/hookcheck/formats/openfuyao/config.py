"""Reads `config.json` as the agent's decoder does: strict about types, and silent about keys that it does not know."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hookcheck.formats.openfuyao.configmap import CONFIG_KEY, ConfigMap
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax import json
from hookcheck.syntax.data import Map, ParseError, Seq

TOP_KEYS = {"scripts": list, "nodeIP": str, "batchId": str}
ENTRY_KEYS = {"scriptName": str, "order": int, "params": dict}
_KINDS = {list: "a list", str: "a string", int: "an integer", dict: "an object"}
_FAILS = "so the whole stage fails"
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ILLEGAL = re.compile(r"[^A-Za-z0-9_/.:#= \t\n\r\f-]")
_VALUE_BYTES = 4096


@dataclass(frozen=True, slots=True)
class ScriptEntry:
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

    def refusals(self) -> dict[str, str]:
        """Why the agent refuses each param that it refuses."""
        return {name: why for name, value in self.values.items() if (why := _refusal(name, value))}


@dataclass(frozen=True, slots=True)
class ScriptConfig:
    entries: tuple[ScriptEntry, ...] = ()  # In firing order.
    failure: str = ""  # Why the agent cannot read it.
    top: Map | None = None


def read_config(source: ConfigMap, problems: list[Problem]) -> ScriptConfig:
    text = source.text(CONFIG_KEY)
    if text is None:
        if not (source.refused and CONFIG_KEY in source.data):
            message = f"{source.lacks(CONFIG_KEY)}, {_FAILS}"
            problems.append(Problem("invalid-script-config", message, source.document.key_span("data")))
        return ScriptConfig(failure=f"it has no text under `{CONFIG_KEY}`")
    try:
        top = json.load(text)
    except ParseError as error:
        if error.rule == "limit-exceeded":
            problems.append(error.as_problem())
        reason = f"`{CONFIG_KEY}` is {error.message if text.strip() else 'empty'}"
        problems.append(Problem("invalid-script-config", f"{reason}, {_FAILS}", error.span))
        return ScriptConfig(failure=reason)
    if faults := list(_type_faults(top, text.span())):
        problems += (Problem("invalid-script-config", f"{reason}, {_FAILS}", span) for reason, span in faults)
        return ScriptConfig(failure=faults[0][0])
    if top is None:
        return ScriptConfig()
    entries = []
    for index, item in enumerate(top.get("scripts") or ()):
        fields = item if isinstance(item, Map) else Map(text, top["scripts"].offsets[index])
        params = fields.get("params") or Map(text, fields.start)
        entries.append(ScriptEntry(str(fields.get("scriptName") or ""), fields.get("order") or 0, fields, params))
    return ScriptConfig(tuple(sorted(entries, key=lambda entry: entry.order)), top=top)


def _type_faults(top: object, span: Span) -> Iterator[tuple[str, Span]]:
    if not isinstance(top, Map):
        if top is not None:
            yield f"`{CONFIG_KEY}` must hold an object with the key `scripts`", span
        return
    yield from _wrong_types(top, TOP_KEYS)
    scripts = top.get("scripts")
    if not isinstance(scripts, Seq):
        return
    for index, item in enumerate(scripts):
        if isinstance(item, Map):
            yield from _wrong_types(item, ENTRY_KEYS)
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


def _refusal(name: str, value: str) -> str:
    if not _NAME.fullmatch(name):
        return "has a name that is not a letter or `_` followed by letters, digits or `_`"
    if illegal := _ILLEGAL.search(value):
        character = illegal[0]
        return f"holds the illegal character {f'`{character}`' if character.isprintable() else ascii(character)}"
    return f"is {len(value)} bytes long, over the limit of {_VALUE_BYTES}" if len(value) > _VALUE_BYTES else ""
