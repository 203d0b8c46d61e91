"""Builds fixes: from a change to a parsed string back to a change to its file, through any depth of quoting.

Each function gives nothing where the place cannot be edited exactly, such as in computed text or behind an alias.
"""

import re

from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import FileText, Span, SplicedText
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.scalar import Scalar

_ANCHORED = re.compile(r"(?:!\S*\s+)?&")
_STYLE = re.compile(r"""(?:!\S*\s+)?(["'|>]?)""")
_BLOCK_INDENT = re.compile(r"\n( *)\S")
_GOES_ON_IN_FLOW = re.compile(r"(?:\s|#[^\n]*)*+[,\]}]")
_FLOW_SIGN = re.compile(r"[,\[\]{}]")


def fix(title: str, *edits: Edit | None, is_safe: bool = False) -> tuple[Fix, ...]:
    """A value for `Problem.fixes`: one fix with all these edits, or none if any of them could not be made."""
    made = tuple(each for each in edits if each)
    return (Fix(title, made, is_safe),) if made and len(made) == len(edits) else ()


def edit(text: str, start: int, end: int, new: str) -> Edit | None:
    """The edit after which `text` reads as `text[:start] + new + text[end:]`."""
    if not 0 <= start <= end <= len(text):
        return None
    if isinstance(text, FileText):
        return Edit(_place(text, start), _place(text, end), new)
    if isinstance(text, Scalar):
        return _edit_scalar(text, start, end, new)
    if isinstance(text, SplicedText) and (origin := text.copied_from(start, end)):
        source, offset = origin
        return edit(source, offset, offset + end - start, new)
    return None


def edit_value(mapping: Map, key: object, written: str) -> Edit | None:
    """Spells the value of `key` anew, with any quotes that it needs in `written`. Only for a value on one line."""
    if key not in mapping.places:
        return None
    source, key_start, start, end = mapping.places[key]
    old = source[start:end]
    if start <= key_start or not old or old[0] in "&!" or "\n" in old:
        return None
    return edit(source, start, end, written)


def rename_key(mapping: object, key: object, meant: str | None, *, is_safe: bool = False) -> tuple[Fix, ...]:
    """Nothing if the mapping has `meant` already, as one of the two values would be lost."""
    if not meant or not isinstance(mapping, Map) or key not in mapping.places or meant in mapping:
        return ()
    source, start, _, _ = mapping.places[key]
    start += source[start : start + 1] in "\"'"
    if not source.startswith(str(key), start) or any(key == repeated for repeated, _ in mapping.duplicates):
        return ()
    return fix(f"Write `{meant}`", edit(source, start, start + len(str(key)), meant), is_safe=is_safe)


def replace_word(text: object, word: str, meant: str | None, *, is_safe: bool = False) -> tuple[Fix, ...]:
    """Nothing unless `text` holds `word` exactly once."""
    if not meant or not word or word == meant or not isinstance(text, str):
        return ()
    found = list(re.finditer(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
    return fix(f"Write `{meant}`", edit(text, *found[0].span(), meant), is_safe=is_safe) if len(found) == 1 else ()


def _place(text: FileText, offset: int) -> Span:
    if offset == len(text) and text.endswith("\n"):
        return Span(text.path, text.span(offset).line + 1, 1)
    return text.span(offset)


def _edit_scalar(scalar: Scalar, start: int, end: int, new: str) -> Edit | None:
    """The edit is a guess until the string has been read again with it."""
    source, wanted = scalar.source, scalar[:start] + new + scalar[end:]
    if not scalar or _ANCHORED.match(source, scalar.start, scalar.end):
        return None
    is_toml = scalar.span().path.suffix == ".toml" and not isinstance(source, Scalar)
    spelt = _spelt(new, scalar, is_toml)
    if spelt is None:
        return None
    for first, last in _extents(scalar, start, end):
        if _read(source[scalar.start : first] + spelt + source[last : scalar.end], is_toml) == wanted:
            return edit(source, first, last, spelt)
    return None


def _extents(scalar: Scalar, start: int, end: int) -> list[tuple[int, int]]:
    """Where the part may be written. White space has no sure place, so it is also counted from its neighbours."""
    if start < end:
        first, last = scalar.written_at(start, end)
        return [(first, last), (first, first + end - start), (last - end + start, last)]
    before = [scalar.written_at(start, start + 1)[0]] if start < len(scalar) else []
    after = [scalar.written_at(start - 1, start)[1]] if start else []
    return [(place, place) for place in (*before, *after)]


def _spelt(new: str, scalar: Scalar, is_toml: bool) -> str | None:
    opening = _STYLE.match(scalar.source, scalar.start, scalar.end)
    match opening[1] if opening else "":
        case '"':
            return new.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        case "'":
            return new if is_toml else new.replace("'", "''")
        case "|" | ">":
            indent = _BLOCK_INDENT.search(scalar.source, scalar.start, scalar.end)
            return new.replace("\n", f"\n{indent[1]}") if indent else None
    return None if _FLOW_SIGN.search(new) and _GOES_ON_IN_FLOW.match(scalar.source, scalar.end) else new


def _read(written: str, is_toml: bool) -> object:
    try:
        if is_toml:
            import tomllib

            return tomllib.loads(f"key = {written}")["key"]
        # A plain string's later lines are indented in the file already.
        documents = yaml.load_all(f"- {written}")
    except (ParseError, ValueError):
        return None
    return documents[0][0] if len(documents) == 1 and len(documents[0]) == 1 else None
