"""Filters and methods that turn settled values into other ones."""

from __future__ import annotations

import base64
import json
import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from hookcheck.effects.jinja.operators import bounded
from hookcheck.effects.jinja.values import Sample, Unknown, holes_in
from hookcheck.model.holes import is_known
from hookcheck.syntax.data import ParseError, printable
from hookcheck.syntax.yaml import load_all

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

# These leave a hole a hole.
_ON_ANY_TEXT: dict[str, Callable[..., object]] = {
    "basename": posixpath.basename,
    "dirname": posixpath.dirname,
    "quote": shlex.quote,
    "trim": str.strip,
    **{name: getattr(str, name) for name in ("lower", "upper", "strip", "lstrip", "rstrip", "split", "splitlines")},
    **dict.fromkeys(("string", "safe", "expanduser", "realpath", "normpath"), lambda text: text),
}
_ON_KNOWN_VALUES: dict[str, Callable[..., object]] = {
    "abs": abs,
    "b64decode": lambda text: base64.b64decode(text).decode(),
    "b64encode": lambda text: base64.b64encode(text.encode()).decode(),
    "float": float,
    "int": lambda value, _=0, base=10: int(float(value)) if base == 10 else printable(int(value, base)),
    "max": max,
    "min": min,
    "regex_escape": re.escape,
    "splitext": lambda path: list(posixpath.splitext(path)),
    **{name: getattr(str, name) for name in ("capitalize", "title", "startswith", "endswith", "find")},
}
_SERIALISERS = {"to_json", "to_nice_json", "tojson", "to_yaml", "to_nice_yaml"}
LAYOUTS = {*_SERIALISERS, "indent"}  # Their named arguments only move white space.
# Anything that can backtrack is left alone, as the input would choose how long it takes.
_TAME_PATTERN = re.compile(r"(?:\^?(?:\(\.[*+]\)|\.[*+])\$?)|(?:[^*+?{(\\]|\\\W)*")


def transform(evaluator: Evaluator, name: str, value: object, arguments: Sequence[Any]) -> object | None:
    """None if the result cannot be told."""
    if isinstance(value, Unknown):
        return value if name in ("int", "string", "trim", "quote") else None
    if isinstance(value, str):
        evaluator.spend(len(value) // 1000)
    try:
        return _transformed(evaluator, name, value, arguments)
    except (TypeError, ValueError, AttributeError, ArithmeticError, LookupError, ParseError, re.error):
        return None


def _transformed(evaluator: Evaluator, name: str, value: object, arguments: Sequence[Any]) -> object | None:
    match name, value, arguments:
        case "join", list(), _:
            separator, texts = evaluator.text(arguments[0] if arguments else ""), list(map(evaluator.text, value))
            bounded(sum(map(len, texts)) + len(separator) * len(texts))
            return separator.join(texts)
        case "path_join", list(), []:
            return posixpath.join(*map(evaluator.text, value))
        case "sort" | "reverse" | "unique", list(), _:
            return Sample(value) if holes_in(value) or arguments else _rearranged(name, value)
        case "replace", str(), [str(old), new] if is_known(old):
            replacement = evaluator.text(new)
            bounded(len(value) + value.count(old) * len(replacement))
            return value.replace(old, replacement)
        case "regex_replace", str(), [str(pattern), *rest] if _TAME_PATTERN.fullmatch(pattern) and len(value) < 1000:
            if len(rest) > 1:
                return None
            replacement = evaluator.text(rest[0]) if rest else ""
            bounded(len(value) * len(replacement))
            return re.sub(pattern, replacement, value)
        case "indent", str(), [] | [int(), *_]:
            return value.replace("\n", "\n" + " " * min(arguments[0] if arguments else 4, 32))
        case "from_yaml" | "from_json" | "from_yaml_all", str(), []:
            documents = load_all(value)
            return documents if name.endswith("all") else documents[0]
    if name in _SERIALISERS:
        evaluator.text(value)  # Refuses what would be too long.
        return json.dumps(evaluator.data(value), ensure_ascii=False, default=str, skipkeys=True)
    if name in _ON_ANY_TEXT and not holes_in(arguments):
        return _ON_ANY_TEXT[name](evaluator.text(value), *arguments)
    if name in _ON_KNOWN_VALUES and not holes_in([value, arguments]):
        return _ON_KNOWN_VALUES[name](value, *arguments)
    return None


def _rearranged(name: str, items: list[Any]) -> list[Any]:
    if name == "unique":
        return list({repr(item): item for item in items}.values())
    return items[::-1] if name == "reverse" else sorted(items, key=lambda it: it.lower() if isinstance(it, str) else it)
