"""JSON, YAML and TOML, with holes that may stand for a value, a key, whole entries or nothing."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from hookcheck.model import limits
from hookcheck.model.holes import Hole, hole_extents
from hookcheck.model.source import FileText
from hookcheck.syntax.configuration.fault import FileFault
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.toml_limits import check_toml

# `@` becomes a number that no other hole has, so that holes repeat no key.
_FILLERS = {
    "json": ("@", "", '"@"', '"@": 1', '"@": 1,', ', "@": 1', ",", "@,", ", @", "{}", "n"),
    "toml": ("@", "", '"@"', "k@ = 1", "[k@]", "@,", ", @", "\n[k@]\n", "n"),
    "yaml": ("k@", "", "k@: 1", "- k@", "k@:", "- k@:", "- k@: 1", " k@", "#", "---", "|", "\n", "n"),
}
_INCLUDED = Hole.UNKNOWN.named("template")  # Another template, which may open or close anything.
_MOST_REFILLS = 40
_NEAREST_HOLES = 3
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]|NaN|Infinity')
_TOML_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
_PYTHON = re.compile(r"(?:True|False|None)\b")
_OTHER_ENGINE = re.compile(r"\{\{|\{%|<%")


def faults(syntax: str, text: str) -> Iterator[FileFault]:
    if fault := _first_fault(syntax, str(text)):  # The cache keeps no positions alive.
        yield fault


@lru_cache(maxsize=1024)
def _first_fault(syntax: str, text: str) -> FileFault | None:
    """The first that no filling of the holes near it mends."""
    if not text.strip() or _INCLUDED in text or (syntax == "yaml" and _OTHER_ENGINE.search(text)):
        return None
    holes, fillers = hole_extents(text), _FILLERS[syntax]
    parse = {"json": _json, "toml": _toml, "yaml": _yaml}[syntax]
    chosen = ["" if syntax != "json" and _is_alone(text, *hole) else fillers[0] for hole in holes]
    fault = _attempt(parse, text, holes, chosen)
    for _ in range(_MOST_REFILLS):
        if fault is None:
            return None
        best, line_end = (fault, chosen), f"{text}\n".find("\n", fault.offset)
        before = [index for index, (start, _) in enumerate(holes) if start <= line_end]
        for index in reversed(before[-_NEAREST_HOLES:]):
            for filler in fillers:
                trial = [*chosen[:index], filler, *chosen[index + 1 :]]
                if (found := _attempt(parse, text, holes, trial)) is None:
                    return None
                if found.offset > best[0].offset:
                    best = (found, trial)
        if best[0] is fault:
            return fault
        fault, chosen = best
    return None


def _is_alone(text: str, start: int, end: int) -> bool:
    """On its line. Such a hole mostly stands for whole entries."""
    return text[end : end + 1] in ("", "\n") and not text[text.rfind("\n", 0, start) + 1 : start].strip()


def faults_in_part(syntax: str, text: str) -> Iterator[FileFault]:
    """For lines that are put into a file whose other lines are not known."""
    if syntax == "json" and (comment := re.search(r"(?m)^[ \t]*#", text)):
        yield FileFault("gets a `#` comment, which JSON does not have", comment.start(), is_fatal=True)
    elif syntax == "toml" and re.match(r"\s*(#.*\n\s*)*([\w.-]+ *=|\[+[\w.\"'-]+\]+\s*\n)", text):
        # What is still open at the end may be closed by the lines that follow.
        yield from (fault for fault in faults(syntax, f"{text}\n") if fault.offset <= len(text))


def _attempt(
    parse: Callable[[str], FileFault | None], text: str, holes: list[tuple[int, int]], fillers: list[str]
) -> FileFault | None:
    """The fault of one filling, at its offset in `text`."""
    fillings = [filler.replace("@", str(7_000_000 + index)) for index, filler in enumerate(fillers)]
    parts: list[str] = []
    cursor = 0
    for (start, end), filling in zip(holes, fillings, strict=True):
        parts += (text[cursor:start], filling)
        cursor = end
    if (fault := parse("".join((*parts, text[cursor:])))) is None:
        return None
    offset = fault.offset
    for (start, end), filling in zip(holes, fillings, strict=True):
        if offset < start + len(filling):
            offset = min(offset, start)
            break
        offset += end - start - len(filling)
    return replace(fault, offset=offset)


def _invalid(language: str, complaint: str, text: str, offset: int) -> FileFault:
    complaint = complaint[:1].lower() + complaint[1:]
    if python := _PYTHON.match(text, offset):
        complaint += f", as `{python[0]}` is Python's spelling"
    elif language == "JSON" and text.startswith("'", offset):
        complaint += ", as single quotes are Python's spelling"
    return FileFault(f"is not valid {language}: {complaint}", offset, is_fatal=True)


def _json(text: str) -> FileFault | None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and _is_json_lines(text):
            return None
        before = text[: error.pos].rstrip()
        if before.endswith(",") and text.startswith(("]", "}"), error.pos):
            return _invalid("JSON", f"a comma comes before `{text[error.pos]}`", text, len(before) - 1)
        if error.msg.startswith("Illegal trailing comma"):  # From Python 3.13.
            return _invalid("JSON", f"a comma comes before `{text[error.pos + 1 :].lstrip()[0]}`", text, error.pos)
        return _invalid("JSON", error.msg.removesuffix(" at"), text, error.pos)
    except (RecursionError, ValueError):  # Too deep, or a number that is too long for Python.
        return None
    objects: list[set[str]] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif not token[1]:
            return _invalid("JSON", f"`{token[0]}` is not a number", text, token.start())
        elif token[2] and token[1].strip('"_/#') not in ("", "comment"):
            if token[1] in objects[-1]:
                return _repeated(token[1][1:-1], token.start())
            objects[-1].add(token[1])
    return None


def _is_json_lines(text: str) -> bool:
    """As in the API server's ABAC policy."""
    return all(
        line.startswith("{") and line.endswith("}") and "apiVersion" in line for line in text.strip().split("\n")
    )


def _repeated(key: str, offset: int) -> FileFault:
    return FileFault(f"has the key `{key}` twice, so a reader drops one of the values or refuses the file", offset)


def _toml(text: str) -> FileFault | None:
    try:
        check_toml(FileText(text, Path()))
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if not (place := _TOML_PLACE.fullmatch(str(error))):
            return None
        offset = len(text)
        if place[2]:
            offset = sum(len(line) + 1 for line in text.split("\n")[: int(place[2]) - 1]) + int(place[3]) - 1
        complaint = place[1].replace("Illegal character '\\n'", "a string is not closed")
        if complaint.startswith("Cannot overwrite"):
            line = text[:offset].rpartition("\n")[2]
            complaint = f"`{line.partition('=')[0].strip()}` is set twice"
        return _invalid("TOML", complaint, text, offset)
    except (ParseError, RecursionError, ValueError):
        return None
    return None


def _yaml(text: str) -> FileFault | None:
    """Reads events and builds no values, so tags and aliases cost nothing."""
    outer: list[tuple[set[str] | None, bool]] = []  # `keys` and `is_key` of each collection around the open one.
    keys: set[str] | None = None  # Of the open mapping. None in a list.
    is_key = False  # Of the latest node in it.
    try:
        events: Iterator[Any] = iter(yaml.CSafeLoader(text).get_event, None)
        for event in events:
            kind = type(event)
            if kind is yaml.ScalarEvent or kind is yaml.AliasEvent:
                if (is_key := not is_key) and keys is not None and kind is yaml.ScalarEvent:
                    if event.value in keys and event.value != "<<":
                        return _repeated(event.value, event.start_mark.index)
                    keys.add(event.value)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                outer.append((keys, not is_key))
                keys, is_key = set() if kind is yaml.MappingStartEvent else None, False
                if len(outer) > limits.NESTING:
                    return None
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                keys, is_key = outer.pop()
    except yaml.MarkedYAMLError as error:
        return _invalid("YAML", error.problem or "", text, error.problem_mark.index if error.problem_mark else 0)
    except (yaml.YAMLError, UnicodeError):  # Characters that lint itself may have put there.
        return None
    return None
