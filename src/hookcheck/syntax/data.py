"""Parsed YAML, JSON and TOML as plain dicts, lists and strings that also know their positions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from hookcheck.model import limits
from hookcheck.model.finding import Problem
from hookcheck.model.gaps import ENCRYPTED, UNDECODED
from hookcheck.model.source import Span, Text
from hookcheck.syntax.decoding import ConvertedText, unsupported_encoding
from hookcheck.syntax.scalar import Scalar

T = TypeVar("T")


class ParseError(Exception):
    """A file cannot be read as what it should be."""

    def __init__(self, message: str, span: Span, rule: str = "syntax-error") -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.rule = rule

    def as_problem(self) -> Problem:
        return Problem(self.rule, self.message, self.span)


class EncryptedError(ParseError):
    """Ansible Vault has encrypted the file. That is no fault, but its content is not known."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"`{path.name}` is encrypted, so it was not analysed", Span(path), "not-analysed")

    def as_problem(self) -> Problem:
        remedy = "Encrypt only the secret values, with `ansible-vault encrypt_string`, or lint a decrypted copy."
        return Problem(self.rule, self.message, self.span, remedy=remedy, topics=(ENCRYPTED,))


class EncodingError(ParseError):
    """The file is saved in an encoding that no platform reads."""

    def __init__(self, path: Path, encoding: str) -> None:
        super().__init__(f"saved as {encoding}, which the platform cannot read", Span(path), "wrong-encoding")

    def as_problem(self) -> Problem:
        return Problem(self.rule, self.message, self.span, topics=(UNDECODED,))


def check_encoding(text: str) -> None:
    if isinstance(text, ConvertedText) and (encoding := unsupported_encoding(text.content)):
        raise EncodingError(text.path, encoding)


def too_deep(span: Span) -> ParseError:
    return ParseError(f"nested deeper than the limit of {limits.NESTING} levels", span, "limit-exceeded")


def too_many_values(span: Span) -> ParseError:
    return ParseError(f"larger than the limit of {limits.FILE_VALUES:,} keys and values", span, "limit-exceeded")


def printable(value: T) -> T:
    """Raises `ValueError` if it holds a number too long to print. Python refuses to read only a decimal one."""
    repr(value)
    return value


class Map(dict[Any, Any]):
    """A mapping. Numbers, booleans and nulls cannot carry a position, so ask the mapping that holds them."""

    __slots__ = ("_span", "duplicates", "end", "places", "source", "start")

    def __init__(self, source: Text, start: int) -> None:
        self._span: Span | None = None
        self.source = source
        self.start = start
        self.end = start  # Stays so where it is not known.
        # For each key: its own text, the offset of the key, and the extent of its value.
        self.places: dict[Any, tuple[Text, int, int, int]] = {}
        self.duplicates: tuple[tuple[Any, Span], ...] = ()

    @property
    def span(self) -> Span:
        if self._span is None or self._span.end is None:  # Its end is set last.
            self._span = self.source.extent(self.start, self.end)
        return self._span

    def key_span(self, key: object) -> Span:
        """Where `key` is written, or the mapping that should hold it."""
        if key not in self.places:
            return self.span
        source, offset, _, _ = self.places[key]
        name, quote = str(key), source[offset : offset + 1]
        written = f"{quote}{name}{quote}" if quote in "'\"" else name
        return source.extent(offset, offset + len(written) if source.startswith(written, offset) else offset)

    def value_span(self, key: object) -> Span:
        if key not in self.places:
            return self.span
        source, _, start, end = self.places[key]
        if end <= start:
            return self.key_span(key)
        value = self.get(key)
        # The place of a collection takes in the comments after it.
        return source.extent(start, _end_of(value, source, start) if isinstance(value, Map | Seq) else end)

    def written(self, key: object) -> str:
        """The value of `key` as it is spelt, such as `1.10` or `yes`."""
        source, _, start, end = self.places[key]
        return source[start:end].strip()


class Seq(list[Any]):
    __slots__ = ("end", "offsets", "source", "start")

    def __init__(self, source: Text, start: int) -> None:
        self.source = source
        self.start = start
        self.end = start  # Stays so where it is not known.
        self.offsets: list[int] = []

    @property
    def span(self) -> Span:
        return self.source.extent(self.start, self.end)

    def item_span(self, index: int) -> Span:
        start = self.offsets[index]
        return self.source.extent(start, _end_of(self[index] if index < len(self) else None, self.source, start))


def _end_of(value: object, source: Text, start: int) -> int:
    """Where the value that is written at `start` ends. That is `start` if it does not know, or was put there later."""
    if isinstance(value, Map | Seq | Scalar) and value.source is source and value.start == start:
        return value.end
    return start


def span_of(value: object, fallback: Span) -> Span:
    if isinstance(value, Map | Seq):
        return value.span
    return value.extent(0, len(value)) if isinstance(value, Text) else fallback


def mappings(value: object) -> Iterator[Map]:
    """The mappings in `value`, if it is a list."""
    if isinstance(value, list):
        yield from (item for item in value if isinstance(item, Map))


def listed(value: object) -> list[Any]:
    """`value` as a list, for keys that take one item or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def plain(value: object) -> Any:
    """A copy made of built-in types only, for libraries that refuse subclasses."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return "".join(value) if isinstance(value, Text) else value
