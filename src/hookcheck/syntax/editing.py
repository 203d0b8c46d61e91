"""Builds fixes: from a change to a parsed string back to a change to its file, through any depth of quoting.

Each function gives nothing where the place cannot be edited exactly, such as in computed text or behind an alias.
"""

import re
from pathlib import Path

from hookcheck.model.fix import Edit, Fix
from hookcheck.model.source import FileText, Span, Text
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError, Seq
from hookcheck.syntax.files import Files
from hookcheck.syntax.scalar import Scalar

_ANCHORED = re.compile(r"(?:!\S*\s+)?&")
_STYLE = re.compile(r"""(?:!\S*\s+)?(["'|>]?)""")
_BLOCK_INDENT = re.compile(r"\n( *)\S")
_GOES_ON_IN_FLOW = re.compile(r"(?:\s|#[^\n]*)*+[,\]}]")
_BARE = re.compile(r"[\w.:+-]+")
_QUOTED = re.compile(r"""(["'])(?:true|false|0|-?[1-9]\d*)\1""")
_ITEM = re.compile(r"""(?:[\w.:+-]+|"[^"]*"|'[^']*')(?=[ \t]*(?:[,\]#\n]|\Z))""")
_KEEPS_LINES = re.compile(r"[|>]\d?\+")
_NEEDS_NO_QUOTING = re.compile(r"-{0,2}\w[\w./-]*")
_FLOW_SIGN = re.compile(r"[,\[\]{}]")


def make_fix(title: str, *edits: Edit | None, is_safe: bool = False) -> tuple[Fix, ...]:
    """A value for `Problem.fixes`: one fix with all these edits, or none if any of them could not be made."""
    made = tuple(each for each in edits if each)
    return (Fix(title, made, is_safe),) if made and len(made) == len(edits) else ()


def edit_text(text: str, start: int, end: int, new: str) -> Edit | None:
    """The edit after which `text` reads as `text[:start] + new + text[end:]`."""
    if not 0 <= start <= end <= len(text):
        return None
    if isinstance(text, FileText):
        return Edit(_place(text, start), _place(text, end), new)
    if isinstance(text, Scalar):
        return _edit_scalar(text, start, end, new)
    if isinstance(text, Text) and (origin := text._copied_from(start, end)):
        source, offset = origin
        return edit_text(source, offset, offset + end - start, new)
    return None


def edit_value(mapping: object, key: object, written: str) -> Edit | None:
    """Spells the value of `key` anew, with any quotes that it needs in `written`. Only for a value on one line."""
    old = _written_value(mapping, key)
    return edit_text(old, 0, len(old), written) if old else None


def quote_value(holder: object, key: object) -> tuple[Fix, ...]:
    """Makes a string of a bare number or boolean, as it is spelt."""
    old = _written_value(holder, key)
    if not _BARE.fullmatch(old):
        return ()
    quotes = (edit_text(old, offset, offset, '"') for offset in (0, len(old)))
    return make_fix("Put the value in quotes", *quotes, is_safe=True)


def unquote_value(holder: object, key: object) -> tuple[Fix, ...]:
    """Makes a whole number or a boolean of a string that spells one."""
    old = _written_value(holder, key)
    if not _QUOTED.fullmatch(old):
        return ()
    quotes = (edit_text(old, offset, offset + 1, "") for offset in (0, len(old) - 1))
    return make_fix("Remove the quotes", *quotes, is_safe=True)


def add_entry(mapping: object, after: object, entry: str) -> Edit | None:
    """Puts `entry` on new lines below the key `after` and its value, in a YAML mapping of the block style."""
    if not isinstance(mapping, Map) or after not in mapping.places or mapping.source.startswith("{", mapping.start):
        return None
    source, key_start, start, end = mapping.places[after]
    lead = source[source.rfind("\n", 0, key_start) + 1 : key_start]
    is_own = source is mapping.source and mapping.start <= key_start < start  # Not merged in, and no alias.
    if not is_own or lead.strip(" -") or not isinstance(mapping[after], str) or _KEEPS_LINES.match(source, start):
        return None
    last = start + len(source[start:end].rstrip())
    line_end = last + len(source[last:].partition("\n")[0])
    return edit_text(source, line_end, line_end, f"\n{entry}".replace("\n", "\n" + " " * len(lead)))


def mapping_at(span: Span, files: Files) -> Map | None:
    """The mapping of a YAML file that starts there, such as a task."""
    return files.remembered(_mappings_of, span.path).get(span)


def rename_key(mapping: object, key: object, meant: str | None, *, is_safe: bool = False) -> tuple[Fix, ...]:
    """Nothing if the mapping has `meant` already, as one of the two values would be lost."""
    if not meant or not isinstance(mapping, Map) or key not in mapping.places or meant in mapping:
        return ()
    source, start, _, _ = mapping.places[key]
    start += source[start : start + 1] in "\"'"
    if not source.startswith(str(key), start) or any(key == repeated for repeated, _ in mapping.duplicates):
        return ()
    return make_fix(f"Write `{meant}`", edit_text(source, start, start + len(str(key)), meant), is_safe=is_safe)


def replace_word(text: object, word: str, meant: str | None) -> tuple[Fix, ...]:
    """An unsafe fix. Nothing unless `text` holds `word` exactly once."""
    if not meant or not word or word == meant or not isinstance(text, str):
        return ()
    found = list(re.finditer(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
    return make_fix(f"Write `{meant}`", edit_text(text, *found[0].span(), meant)) if len(found) == 1 else ()


def replace_word_at(span: Span, files: Files, word: str, meant: str | None) -> tuple[Fix, ...]:
    """As `replace_word`, in the rest of a file's line. The quoting there is not known, so `meant` must need none."""
    try:
        text = files.text(span.path)
    except ParseError:
        return ()
    lines = text.split("\n", span.line)
    if span.line > len(lines) or not _NEEDS_NO_QUOTING.fullmatch(meant or ""):
        return ()
    start = sum(len(line) + 1 for line in lines[: span.line - 1])
    length = span.end.column - 1 if span.end and span.end.line == span.line else len(lines[span.line - 1])
    return replace_word(text.cut(start + span.column - 1, start + length), word, meant)


def _written_value(holder: object, key: object) -> str:
    """Empty unless it is on one line, without a tag, and no alias shares it."""
    if isinstance(holder, Map) and key in holder.places:
        source, key_start, start, end = holder.places[key]
        start = start if start > key_start else end
    elif isinstance(holder, Seq) and isinstance(key, int) and key < len(holder.offsets):
        source, start = holder.source, holder.offsets[key]
        end = item.end() if (item := _ITEM.match(source, start)) else start
    else:
        return ""
    written = source.cut(start, end)
    return "" if written.startswith(("&", "!")) or "\n" in written else written


def _mappings_of(files: Files, path: Path) -> dict[Span, Map]:
    try:
        pending = list(files.documents(path))
    except ParseError:
        return {}
    found = {}
    while pending:
        if isinstance(value := pending.pop(), Map):
            found[value.source.span(value.start)] = value
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return found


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
            return edit_text(source, first, last, spelt)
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
