"""Parses each manifest once: kubectl's grammar and the validator both read it, in every hook that applies it."""

from functools import lru_cache
from typing import Any

from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.yaml import load_all


def documents_in(text: str) -> list[Any] | None:
    """None if `text` is not YAML. The documents are shared, so they must not be changed."""
    return _parsed(text, (text.span(), text.span(len(text))) if isinstance(text, Text) else None)


@lru_cache(maxsize=512)
def _parsed(text: str, _place: tuple[Span, Span] | None) -> list[Any] | None:
    """Equal texts from two places differ in their positions."""
    try:
        return load_all(text)
    except ParseError:
        return None
