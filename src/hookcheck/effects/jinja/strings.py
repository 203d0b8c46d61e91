"""Filters and methods on text and numbers. Known values go to Jinja's or Python's own code."""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
import shlex
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from jinja2 import filters as jinja

from hookcheck.effects.jinja import formatting, patterns
from hookcheck.effects.jinja.operators import bounded, known
from hookcheck.effects.jinja.values import (
    Markup,
    NotModelledError,
    Sample,
    Sketch,
    Tuple,
    Unknown,
    by_version,
    computed_from,
    holes_in,
)
from hookcheck.model import limits
from hookcheck.model.holes import Hole, sole_hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_Operation = Callable[..., Any]
_HOLE = re.compile(f"[{''.join(Hole)}][\\w.]*.")
_FIRST_MASK = 0xF0000  # A private-use plane, whose characters have no case and are no white space.
_MASK = re.compile("[\U000f0000-\U000ffffd]")
_WIDEST = 1_000


def _exact(function: _Operation) -> _Operation:
    """An operation that needs its value and its arguments wholly known."""

    def operation(evaluator: Evaluator, value: object, /, *positional: object, **named: object) -> object:
        value = known(evaluator, value)
        evaluator.spend(len(value) // 1000 if isinstance(value, str) else 0)
        return _modelled(function(value, *known(evaluator, list(positional)), **known(evaluator, named)))

    return operation


def _textual(function: _Operation, *, takes_evaluator: bool = False, keeps_holes: bool = True) -> _Operation:
    """An operation on any value's text. If that has holes, the result is a sketch."""

    def operation(evaluator: Evaluator, value: object, /, *positional: object, **named: object) -> object:
        text = evaluator.string(value)
        evaluator.spend(len(text) // 1000)
        run = partial(function, evaluator) if takes_evaluator else function
        given = list(map(evaluator.settle, positional))
        if not holes_in(text) and not holes_in(given):
            return _modelled(run(text, *known(evaluator, given), **known(evaluator, named)))
        # The first argument says what to look for. Only a later one, such as a replacement, may have holes.
        if not keeps_holes or sole_hole(text) or holes_in(given[:1]):
            raise NotModelledError
        masks = _Masks()
        masked = [masks.hide(each) if isinstance(each, str) else known(evaluator, each) for each in (text, *given)]
        result = run(*masked, **known(evaluator, named))
        if isinstance(result, str):
            return masks.reveal(result)
        if isinstance(text, Markup):
            raise NotModelledError
        return Sample(map(masks.reveal, result))

    return operation


class _Masks:
    """Stands one character in for each hole, so that no operation cuts or changes a hole's name."""

    def __init__(self) -> None:
        self._holes: dict[str, str] = {}

    def hide(self, text: str) -> str:
        return _HOLE.sub(lambda hole: self._holes.setdefault(hole[0], chr(_FIRST_MASK + len(self._holes))), text)

    def reveal(self, text: str) -> str:
        holes = {mask: hole for hole, mask in self._holes.items()}
        return Sketch(_MASK.sub(lambda mask: holes.get(mask[0], mask[0]), text))


def _modelled(result: object) -> object:
    if isinstance(result, tuple | list):
        return (Tuple if isinstance(result, tuple) else list)(map(_modelled, result))
    if isinstance(result, int) and result.bit_length() > limits.NUMBER_BITS:
        raise NotModelledError
    return result


def _unless_unknown(operation: _Operation) -> _Operation:
    """Lets an unknown value through as it is, with what it says about the machine."""

    def passing(evaluator: Evaluator, value: object, /, *positional: object, **named: object) -> object:
        return value if isinstance(value, Unknown) else operation(evaluator, value, *positional, **named)

    return passing


def _small(number: object) -> Any:
    if isinstance(number, int) and abs(number) > _WIDEST:
        raise NotModelledError
    return number


def _replace(text: str, /, old: object, new: object, count: int | None = None) -> str:
    bounded(len(text) + text.count(str(old)) * len(str(new)))
    return text.replace(str(old), str(new), -1 if count is None else count)


def _indent(text: str, /, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    bounded(len(text) + (len(text.splitlines()) + 1) * (len(width) if isinstance(width, str) else width))
    return jinja.do_indent(text, width, first, blank)


def _padded(name: str) -> _Operation:
    return lambda text, width, /, *fill: getattr(str, name)(text, _small(width), *fill)


def _digest(text: str, /, hashtype: str = "sha1") -> str:
    if hashtype not in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
        raise NotModelledError
    return hashlib.new(hashtype, text.encode(), usedforsecurity=False).hexdigest()


def _bool(evaluator: Evaluator, value: object, /) -> object:
    if value is None:
        return by_version(None, False)
    if isinstance(value, str) and holes_in(value):
        return computed_from(value)
    return value.lower() in ("yes", "on", "1", "true") if isinstance(value, str) else value == 1


def _int(value: object, /, default: object = 0, base: int = 10) -> object:
    if isinstance(value, str) and len(value) > _WIDEST:
        raise NotModelledError
    return jinja.do_int(value, default, base)  # type: ignore[arg-type]


def _round(value: float, /, precision: int = 0, method: Any = "common") -> float:
    return jinja.do_round(value, _small(precision), method)


def _quote(evaluator: Evaluator, value: object, /) -> object:
    return _textual(shlex.quote)(evaluator, evaluator.text(value))


def _realpath(path: str, /) -> str:
    if not path.startswith("/") and not _MASK.match(path):  # It depends on the working directory.
        raise NotModelledError
    return Sketch(posixpath.normpath(path))


def _path_join(evaluator: Evaluator, parts: object, /) -> str:
    parts = evaluator.settle(parts)
    if isinstance(parts, str):
        return parts
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        raise NotModelledError
    bounded(sum(map(len, parts)))
    path: str = posixpath.join(*parts)
    return Sketch(path) if holes_in(parts) else path


FILTERS: dict[str, _Operation] = {
    "abs": _exact(abs),
    "b64decode": _exact(lambda text, /: base64.b64decode(str.encode(text)).decode()),
    "b64encode": _exact(lambda text, /: base64.b64encode(str.encode(text)).decode()),
    "basename": _textual(posixpath.basename),
    "bool": _unless_unknown(_bool),
    "capitalize": _textual(str.capitalize),
    "checksum": _exact(lambda text, /: _digest(text)),
    "dirname": _textual(posixpath.dirname),
    # These two depend on the controller's accounts and links.
    "expanduser": _textual(lambda path, /: Sketch(path) if path.startswith("~") else path),
    "realpath": _textual(_realpath),
    "float": _exact(jinja.do_float),
    "hash": _exact(_digest),
    "indent": _textual(_indent),
    "int": _unless_unknown(_exact(_int)),
    "lower": _textual(str.lower),
    "md5": _exact(lambda text, /: _digest(text, "md5")),
    "normpath": _textual(posixpath.normpath),
    "path_join": _path_join,
    "quote": _unless_unknown(_quote),
    "regex_escape": _textual(lambda text, /: re.escape(text), keeps_holes=False),
    "regex_findall": _textual(patterns.regex_findall, takes_evaluator=True, keeps_holes=False),
    "regex_replace": _textual(patterns.regex_replace, takes_evaluator=True),
    "regex_search": _textual(patterns.regex_search, takes_evaluator=True, keeps_holes=False),
    "replace": _textual(_replace),
    "round": _exact(_round),
    "safe": lambda evaluator, value, /: Markup(evaluator.string(value)),
    "sha1": _exact(lambda text, /: _digest(text)),
    "split": _textual(str.split),
    "splitext": _exact(posixpath.splitext),
    "string": lambda evaluator, value, /: evaluator.string(value),
    "title": _textual(jinja.do_title),
    "trim": _unless_unknown(_textual(jinja.do_trim)),
    "upper": _textual(str.upper),
}
_ON_ANY_TEXT = "capitalize lower upper title strip lstrip rstrip split rsplit splitlines removeprefix removesuffix"
_ON_KNOWN_TEXT = "count find rfind index partition rpartition isalnum isalpha isdigit islower isnumeric isspace isupper"


def _affix(name: str) -> _Operation:
    def operation(evaluator: Evaluator, text: str, affix: object, /, *bounds: object) -> object:
        wanted = tuple(known(evaluator, list(affix))) if isinstance(affix, Tuple) else known(evaluator, affix)
        return getattr(str, name)(known(evaluator, text), wanted, *known(evaluator, list(bounds)))

    return operation


METHODS: dict[str, _Operation] = {
    **{name: _textual(getattr(str, name)) for name in _ON_ANY_TEXT.split()},
    **{name: _exact(getattr(str, name)) for name in _ON_KNOWN_TEXT.split()},
    **{name: _exact(_padded(name)) for name in ("center", "ljust", "rjust", "zfill")},
    **{name: _affix(name) for name in ("startswith", "endswith")},
    "format": formatting.braces,
    "replace": _textual(_replace),
}
