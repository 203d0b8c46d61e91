"""Replaces known secrets in a text, however they are quoted or encoded."""

import base64
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from urllib.parse import quote, quote_plus

from hookcheck.secrets.credentials import Extent
from hookcheck.secrets.finder import scalars_in, words_of

MASK = "********"
SHORTEST = 4  # Anything shorter turns up in unrelated words.
SHORTEST_PART = 12  # Of a secret that was cut off or wrapped.
_RECOGNISABLE = 16  # Lint's messages cut long values short, so a value is known by its beginning.
_COMPARED = 1024  # The rest is taken to match, or a long value that repeats itself would take quadratic time.
_COMMON = frozenset({"true", "false", "none", "null"})
_TOKEN = re.compile(r"[A-Za-z0-9+/]{6,}={0,2}")
_PART = re.compile(rf"[\w+/=-]{{{SHORTEST_PART},}}")
_PATH_LIKE = re.compile(r"[a-z_/-]+")


class Masker:
    """`secrets` are strings and numbers, in lists and mappings of any depth.

    A program's output may join a secret to anything and wrap it anywhere. With `for_source`, the texts are source lines
    and lint's messages about them, which do neither, but may cut a secret short.
    """

    def __init__(self, secrets: object, *, for_source: bool = False) -> None:
        self._values, self._for_source = set(scalars_in(secrets)), for_source
        lines = {line for line in words_of(secrets) if len(line) >= SHORTEST}
        self._lines = [line for line in lines if for_source or line.lower() not in _COMMON]
        self._plain = [line.encode(errors="replace") for line in self._lines]
        self._words = sorted({form for line in self._lines for form in _spellings(line)}, key=len, reverse=True)
        self._is_encoded = cache(self._encodes_one)

    def text(self, text: str) -> str:
        if not self._words:
            return text
        text = masked(text, self.extents(text))[0]
        if self._for_source:
            return text
        return _PART.sub(lambda part: MASK if self._is_part(part[0]) else part[0], text)

    def extents(self, text: str) -> Iterator[Extent]:
        """Where `text` has a secret."""
        if not self._words:
            return
        yield from (token.span() for token in _TOKEN.finditer(text) if self._is_encoded(token[0]))
        if self._for_source:
            yield from _beginnings(text, self._words)
        elif present := [word for word in self._words if word in text]:
            yield from (match.span() for match in re.finditer("|".join(map(re.escape, present)), text))

    def _encodes_one(self, token: str) -> bool:
        """Base64 of a text that has a secret in it, such as `user:password`."""
        starts = (token.rstrip("=")[offset:] for offset in range(4))
        decoded = b"\n".join(base64.b64decode(start[: -1 if len(start) % 4 == 1 else None] + "==") for start in starts)
        return any(word in decoded for word in self._plain)

    def _is_part(self, token: str) -> bool:
        return token in self._whole and not _PATH_LIKE.fullmatch(token)

    @cached_property
    def _whole(self) -> str:
        encoded = (base64.b64encode(value.encode(errors="replace")).decode() for value in self._values)
        return "\n".join([*self._lines, *encoded])


def _spellings(word: str) -> set[str]:
    """As it is, and as JSON, Python, YAML, a shell and a URL quote it."""
    encoded = word.encode(errors="replace")
    return {
        word,
        json.dumps(word)[1:-1],
        json.dumps(word, ensure_ascii=False)[1:-1],
        repr(word)[1:-1],
        *(word.replace("'", quoted) for quoted in ("''", "'\"'\"'", "'\\''")),
        quote(encoded),
        quote(encoded, safe=""),
        quote_plus(encoded),
    }


def _beginnings(text: str, words: Iterable[str]) -> Iterator[Extent]:
    for word in words:
        if (beginning := word[:_RECOGNISABLE]) in text:
            # A short one, such as `admin`, counts only as a whole word, or joined to an option as in `-padmin`.
            whole_word = rf"(?:(?<!\w)|(?<=-\w)){re.escape(word)}(?!\w)"
            pattern = re.escape(beginning) if len(word) >= 2 * SHORTEST else whole_word
            for match in re.finditer(pattern, text):
                yield match.start(), match.start() + _length_at(match.start(), text, word)


def _length_at(start: int, text: str, word: str) -> int:
    """How much of `word` stands there."""
    if text.startswith(head := word[:_COMPARED], start):
        return min(len(word), len(text) - start)
    return bisect_left(range(len(head)), True, key=lambda last: not text.startswith(head[: last + 1], start))


def masked(text: str, extents: Iterable[Extent], offset: int = 0) -> tuple[str, int]:
    """`text` with one mask for each run of extents, and where `offset` has moved to."""
    result, cursor, moved = "", 0, offset
    for start, end in sorted(extent for extent in extents if extent[0] < extent[1]):
        if start > cursor or not result:
            result += text[cursor:start] + MASK
        cursor = max(cursor, end)
        if offset >= start:
            moved = len(result) - len(MASK) if offset < cursor else len(result) + offset - cursor
    return result + text[cursor:], moved
