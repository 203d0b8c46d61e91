"""Adds cases to a configuration file, and keeps every byte that it has."""

import codecs
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hookcheck.config import SHARED_NAME
from hookcheck.model.source import FileText
from hookcheck.syntax import toml
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8", b"": "utf-8"}


def table_name(path: Path) -> str:
    return ".".join((*_prefix(path), "case"))


def written_cases(content: bytes, path: Path) -> list[dict[str, Any]]:
    return list(_own_table(tomllib.loads(decode(content)), path).get("case", ()))


def with_cases(content: bytes, path: Path, cases: Sequence[Sequence[str]]) -> bytes | None:
    """Each case is a list of `key = value` lines. None if the file's tables are written so that none can be added."""
    mark = next(mark for mark in _MARKS if content.startswith(mark))
    text = content.removeprefix(mark).decode(_MARKS[mark])
    wanted = _parsed(decode(content))
    _own_table(wanted, path).setdefault("case", []).extend(_parsed("\n".join(lines)) for lines in cases)
    for add in (_as_tables, _in_array):
        try:
            longer = mark + add(text, path, cases).encode(_MARKS[mark])
            if _parsed(decode(longer)) == wanted:
                return longer
        except (tomllib.TOMLDecodeError, ParseError):
            continue
    return None


def _as_tables(text: str, path: Path, cases: Sequence[Sequence[str]]) -> str:
    end = next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")
    lines = [line for case in cases for line in ("", f"[[{table_name(path)}]]", *case)]
    if text and not text.endswith(("\n", "\r")):
        text += end
    return text + "".join(line + end for line in lines)


def _in_array(text: str, path: Path, cases: Sequence[Sequence[str]]) -> str:
    """For `case = [{ ... }]`, which no `[[case]]` may follow."""
    array = _own_table(toml.load(FileText(text, path)), path).get("case")
    if array is None:
        return text
    added = ", ".join(f"{{ {', '.join(case)} }}" for case in cases)
    offset, added = (array[-1].end, f", {added}") if array else (array.start + 1, added)
    return text[:offset] + added + text[offset:]


def _parsed(text: str) -> dict[str, Any]:
    """For comparing, which `nan` would spoil."""
    return tomllib.loads(text, parse_float=str)


def _prefix(path: Path) -> tuple[str, ...]:
    return ("tool", "hookcheck") if path.name == SHARED_NAME else ()


def _own_table(document: Any, path: Path) -> Any:
    for key in _prefix(path):
        document = document[key]
    return document
