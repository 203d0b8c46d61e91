"""Fixes inside Jinja. They leave alone the text around its braces, its comments and its strings."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.api import Edit, Fix, Jinja, Outline, Read, edit_text, make_fix
from hookcheck_rules.ansible.outlines import holders

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PART = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\}|\{[{%](?P<code>.*?)[%}]\}(?!\})",
    re.DOTALL,
)
_OPENS_KEY, _CLOSES_KEY = r"""(?:\.|\[['"]|\.get\(['"])""", r"""(?:['"][\])]?)?"""
_NAMES = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")


def edits_in(jinja: Jinja, pattern: str, new: str) -> list[Edit | None]:
    """Puts `new` in the place of the group `old`, wherever `pattern` starts in code."""
    search = re.compile(f"{pattern}|{_STRING}")
    found = (match for start, end in _code(jinja) for match in search.finditer(jinja.text, start, end))
    return [edit_text(jinja.text, *match.span("old"), new) for match in found if match["old"] is not None]


def respelt(
    read: Read, depth: int, meant: str | None, outline: Outline, only_in: Path | None = None
) -> tuple[Fix, ...]:
    """Writes `meant` for one part of the read's path, in every read that starts alike."""
    if not meant or not _NAMES.fullmatch(meant):
        return ()
    path = read.path[: depth + 1]
    *before, last = map(re.escape, path)
    lead = f"{_CLOSES_KEY}{_OPENS_KEY}".join(before)
    if before:
        lead += _CLOSES_KEY + (r"\." if "." in meant else _OPENS_KEY)
    # Neither a filter nor the name of an argument.
    pattern = rf"(?<![\w.|])(?<!\| ){lead}(?P<old>{last})(?!\w|\(|\s*=[^=]){_CLOSES_KEY}"
    readers = (each for each in holders(outline) if any(other.path[: depth + 1] == path for other in each.reads))
    pieces = (piece for each in readers for piece in each.jinja if only_in in (None, piece.text.span().path))
    edits = dict.fromkeys(edit for piece in pieces for edit in edits_in(piece, pattern, meant))
    return make_fix(f"Write `{'.'.join((*path[:-1], meant))}`", *edits)


def _code(jinja: Jinja) -> Iterator[tuple[int, int]]:
    if jinja.delimiters:
        return
    if (jinja.is_condition or jinja.keyword == "var") and not _PART.search(jinja.text):
        yield 0, len(jinja.text)
    yield from (part.span("code") for part in _PART.finditer(jinja.text) if part["code"])
