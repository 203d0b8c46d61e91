"""Parses a manifest once: kubectl's grammar and the validator both read it, in every hook that applies it."""

from typing import Any

from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.yaml import load_all

_KEPT_CHARACTERS = 2**18  # Parsed, they take some fifteen times as many bytes. The latest text is always kept.
_KEPT_TEXTS = 256
_recent: dict[tuple[str, tuple[Span, ...]], list[Any] | None] = {}


def documents_in(text: str) -> list[Any] | None:
    """None if `text` is not YAML. The documents are shared, so they must not be changed."""
    # Equal texts from two places differ in their positions.
    key = (text, (text.span(), text.span(len(text))) if isinstance(text, Text) else ())
    if key not in _recent:
        _make_room(len(text))
        try:
            _recent[key] = load_all(text)
        except ParseError:
            _recent[key] = None
    return _recent[key]


def _make_room(needed: int) -> None:
    needed += sum(len(text) for text, _ in _recent)
    while _recent and (needed > _KEPT_CHARACTERS or len(_recent) >= _KEPT_TEXTS):
        oldest = next(iter(_recent))
        needed -= len(oldest[0])
        del _recent[oldest]
