"""JSON with positions. The standard library decides what is valid; a second pass notes where things are."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NoReturn

from hookcheck.model import limits
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, ParseError, Seq, check_encoding, too_deep, too_many_values
from hookcheck.syntax.scalar import Scalar

_FILLER = re.compile(r"[\s,:]*")
_SPACE = re.compile(r"[ \t\r\n]*")
_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[{]|[\w.+-]+')


def load(text: Text) -> Any:
    with _explained(text):
        json.loads(text, parse_constant=_refuse)
        return _value(text, _skip(text, 0), 0)[0]


def load_all(text: Text) -> list[Any]:
    """One value, or objects one after the other, as `jq` prints them and `kubectl` reads them."""
    if not text.lstrip().startswith("{"):
        return [load(text)]
    documents, decoder = [], json.JSONDecoder(parse_constant=_refuse)
    with _explained(text):
        offset = _skip(text, 0, _SPACE)
        while offset < len(text):
            if text[offset] != "{":
                raise json.JSONDecodeError("Extra data", text, offset)
            end = decoder.raw_decode(text, offset)[1]
            documents.append(_value(text, offset, 0)[0])
            offset = _skip(text, end, _SPACE)
    return documents


@contextmanager
def _explained(text: Text) -> Iterator[None]:
    check_encoding(text)
    if _is_too_large(text):
        raise too_many_values(text.span())
    try:
        yield
    except json.JSONDecodeError as error:
        raise ParseError(f"not valid JSON: {error.msg[0].lower()}{error.msg[1:]}", text.span(error.pos)) from None
    except ValueError as error:
        raise ParseError(f"not valid JSON: {error}", text.span()) from None
    except RecursionError:
        raise too_deep(text.span()) from None


def _is_too_large(text: str) -> bool:
    return len(text) > limits.FILE_VALUES and any(islice(_VALUE.finditer(text), limits.FILE_VALUES, None))


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number")


def _skip(text: str, offset: int, filler: re.Pattern[str] = _FILLER) -> int:
    match = filler.match(text, offset)
    return match.end() if match else offset


def _value(text: Text, start: int, depth: int) -> tuple[Any, int]:
    if text[start] not in "[{":
        value, end = json.JSONDecoder().raw_decode(text, start)
        return (Scalar(value, text, start, end) if isinstance(value, str) else value), end
    if depth > limits.NESTING:
        raise RecursionError
    container = Seq(text, start) if text[start] == "[" else Map(text, start)
    offset = _skip(text, start + 1)
    while text[offset] not in "]}":
        first, end = _value(text, offset, depth + 1)
        if isinstance(container, Seq):
            container.append(first)
            container.offsets.append(offset)
        else:
            if first in container:
                container.duplicates += ((first, text.span(offset)),)
            value_start = _skip(text, end)
            container[first], end = _value(text, value_start, depth + 1)
            container.places[first] = (text, offset, value_start, end)
        offset = _skip(text, end)
    container.end = offset + 1
    return container, container.end
