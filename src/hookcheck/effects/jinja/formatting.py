"""Values as text: `%`, `str.format`, JSON and YAML."""

from __future__ import annotations

import json
import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import yaml

from hookcheck.effects.jinja.operators import bounded, has_tuple, known
from hookcheck.effects.jinja.values import Markup, NotModelledError, Partial, Sketch, holes_in
from hookcheck.model.holes import sole_hole
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.yaml import load_all

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_SLOT = re.compile(r"%(\([^)]*\))?([^a-zA-Z%]*)[a-zA-Z%]")
_HUGE_WIDTH = re.compile(r"\d{4}|[*{]")
_WIDEST = 1_000
_DEEPEST_INDENT = 32


def percent(evaluator: Evaluator, pattern: str, values: Sequence[object] | Mapping[Any, object]) -> str:
    slots = _SLOT.findall(pattern)
    if sole_hole(pattern) or any(_HUGE_WIDTH.search(width) for _, width in slots):
        raise NotModelledError
    given, is_exact = _operands(evaluator, values, len(pattern), len(slots))
    if not is_exact:
        pattern = _SLOT.sub(lambda slot: slot[0] if slot[0] == "%%" else f"%{slot[1] or ''}s", pattern)
    text = pattern % (given if isinstance(values, Mapping) else tuple(given.values()))
    return text if is_exact and not isinstance(pattern, Sketch) else Sketch(text)


def braces(evaluator: Evaluator, pattern: str, /, *positional: object, **named: object) -> str:
    fields = [(name, spec) for _, name, spec, _ in string.Formatter().parse(pattern) if name is not None]
    if sole_hole(pattern) or any("." in name or "[" in name or _HUGE_WIDTH.search(spec or "") for name, spec in fields):
        raise NotModelledError
    given, is_exact = _operands(evaluator, {**dict(enumerate(positional)), **named}, len(pattern), len(fields))
    text = pattern.format(*(given[index] for index in range(len(positional))), **{name: given[name] for name in named})
    return text if is_exact and not isinstance(pattern, Sketch) else Sketch(text)


def _operands(
    evaluator: Evaluator, values: Sequence[object] | Mapping[Any, object], length: int, slots: int
) -> tuple[dict[Any, object], bool]:
    """What fills the slots, by name or position, and whether all of it is known."""
    entries = values.items() if isinstance(values, Mapping) else enumerate(values)
    settled = {key: evaluator.settle(value) for key, value in entries}
    texts = {key: evaluator.string(value) for key, value in settled.items()}
    bounded(length + slots * (_WIDEST + max(map(len, texts.values()), default=0)))
    is_exact = not isinstance(values, Partial) and not holes_in([settled, texts])
    return (settled if is_exact else dict(texts)), is_exact


def _serialised(evaluator: Evaluator, value: object, indent: object) -> tuple[Any, bool]:
    """`value` for a dumper, and whether it is wholly known."""
    if not isinstance(indent, int | None) or (indent or 0) > _DEEPEST_INDENT:
        raise NotModelledError
    value = evaluator.settle(value)
    evaluator.spend(len(evaluator.string(value)) // 100)
    return _builtin(evaluator.data(value)), not holes_in(value)


def _builtin(data: object) -> object:
    if isinstance(data, dict):
        return {_builtin(key): _builtin(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_builtin, data))
    return "".join(data) if isinstance(data, str) and type(data) is not str else data


def _to_json(
    evaluator: Evaluator,
    value: object,
    /,
    *,
    indent: object = None,
    sort_keys: object = False,
    ensure_ascii: object = True,
    separators: object = None,
) -> str:
    indent, sort_keys, ensure_ascii = known(evaluator, [indent, sort_keys, ensure_ascii])
    marks = separators and tuple(known(evaluator, mark) for mark in evaluator.settle(separators))  # type: ignore[attr-defined]
    if marks and len(str(marks)) > _DEEPEST_INDENT:
        raise NotModelledError
    data, is_exact = _serialised(evaluator, value, indent)
    layout: dict[str, Any] = {"indent": indent, "sort_keys": sort_keys, "separators": marks}
    text = json.dumps(data, ensure_ascii=bool(ensure_ascii) and is_exact, **layout)
    return text if is_exact else Sketch(text)


def _to_nice_json(
    evaluator: Evaluator, value: object, /, indent: object = 4, sort_keys: object = True, *, ensure_ascii: object = True
) -> str:
    layout = {"indent": indent, "sort_keys": sort_keys, "separators": [",", ": "]}
    return _to_json(evaluator, value, ensure_ascii=ensure_ascii, **layout)


def _tojson(evaluator: Evaluator, value: object, /, indent: object = None) -> str:
    return Markup(_to_json(evaluator, value, indent=indent, sort_keys=True))


def _to_yaml(evaluator: Evaluator, value: object, /, **options: object) -> str:
    layout: dict[str, Any] = {"default_flow_style": None, **known(evaluator, options)}
    if layout.keys() - {"indent", "width", "default_flow_style", "sort_keys", "explicit_start", "explicit_end"}:
        raise NotModelledError
    value = evaluator.settle(value)
    data, is_exact = _serialised(evaluator, value, layout.get("indent"))
    text: str = yaml.dump(data, Dumper=yaml.CSafeDumper, allow_unicode=True, **layout)
    # How a lone scalar ends depends on the YAML library, and a part that occurs twice may get an anchor.
    is_exact = is_exact and isinstance(data, dict | list) and not has_tuple(value) and not _repeats(data, set())
    return text if is_exact else Sketch(text)


def _repeats(data: object, seen: set[str]) -> bool:
    if not isinstance(data, dict | list):
        return False
    if (text := repr(data)) in seen:
        return True
    seen.add(text)
    return any(_repeats(part, seen) for part in (data.values() if isinstance(data, dict) else data))


def _to_nice_yaml(evaluator: Evaluator, value: object, /, indent: object = 4, **options: object) -> str:
    return _to_yaml(evaluator, value, **{"indent": indent, "default_flow_style": False, **options})


def _documents(evaluator: Evaluator, text: object) -> list[Any]:
    """Text with holes gives the likely objects of a definition, but decides no condition."""
    if not isinstance(text, str) or sole_hole(text) or (holes_in(text) and evaluator.testing):
        raise NotModelledError
    evaluator.spend(len(text) // 1000)
    try:
        return load_all(text)
    except ParseError as error:
        raise NotModelledError from error


def _from_yaml(evaluator: Evaluator, text: object, /) -> object:
    if isinstance(text, dict | list):
        return text
    (document,) = _documents(evaluator, text) or [None]
    if isinstance(text, Sketch) and not isinstance(document, dict | list):
        raise NotModelledError
    return document


def _from_json(evaluator: Evaluator, text: object, /) -> object:
    document = _from_yaml(evaluator, evaluator.string(text))  # This reader keeps positions, and has limits.
    if not isinstance(text, str) or holes_in(text):
        return document
    exact = json.loads(text)
    return document if repr(exact) == repr(document) else exact


FILTERS: dict[str, Callable[..., object]] = {
    "format": lambda evaluator, pattern, /, *values, **named: percent(
        evaluator, evaluator.string(pattern), named or values
    ),
    "to_json": _to_json,
    "to_nice_json": _to_nice_json,
    "tojson": _tojson,
    "to_yaml": _to_yaml,
    "to_nice_yaml": _to_nice_yaml,
    "from_yaml": _from_yaml,
    "from_yaml_all": _documents,
    "from_json": _from_json,
}
