"""Which keys lead to a place in YAML or TOML that is being typed. It goes by the lines, as a parser would give up."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hookcheck.model.completion import ITEM, Cursor

_TOML_SUFFIXES = (".toml", ".tml")
_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_YAML_START = re.compile(r" *(?:- +|-$)*")
_YAML_KEY = re.compile(rf"""({_QUOTED}|[^\s"'#{{\[](?:(?!: | #).)*?) *:(?: +|$)""")
_BEGUN_KEY = re.compile(r"""["']?[\w./$-]*""")
_NO_VALUE = re.compile(r"(?:[&!]\S* *)*(?:#.*)?")
_TOML_PART = re.compile(rf"""{_QUOTED}|[^\s."'=\[\]]+""")
_TOML_HEADER = re.compile(r"\s*(\[\[?)([^\]#]*)")
_TOML_KEY = re.compile(rf"""\s*((?:{_QUOTED}|[^"'=#\[{{])+?)\s*=""")
_FLOW_TOKEN = re.compile(
    rf"""(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z))|{_QUOTED}|["'].*|(?<!\S)#.*|\$\{{[^}}\n]*\}}|[\w./$-]+|\S|\n"""
)


def cursor_at(path: Path, text: str, offset: int) -> Cursor:
    """`text` has line feeds."""
    *above, before = text[:offset].split("\n")
    rest, *below = text[offset:].split("\n")
    cursor = Cursor(path, text, len(above) + 1, before, is_toml=path.suffix.lower() in _TOML_SUFFIXES)
    if before.lstrip().startswith("#"):
        return cursor
    return _in_toml(cursor, above, below) if cursor.is_toml else _in_yaml(cursor, above, below, rest)


def _in_yaml(cursor: Cursor, above: list[str], below: list[str], rest: str) -> Cursor:
    holders: list[tuple[int, str]] = []  # Each with its column.
    value = ""  # What follows the last key, if that is a scalar or a flow collection.
    for line in above:
        if line.startswith("---"):
            holders, value = [], ""
        elif _is_code(line):
            value = f"{value}\n{line}" if _continues(value, line, holders) else _enter(line, holders)
    line = cursor.before
    if _continues(value, line, holders):
        value = f"{value}\n{line}"
    elif _BEGUN_KEY.fullmatch(line, column := _key_column(line)):
        _enter(line[:column] + "_", holders)
        siblings = {*_yaml_siblings(below, column, is_upwards=False)}
        if "-" not in line[:column]:
            siblings.update(_yaml_siblings(reversed(above), column, is_upwards=True))
        return replace(cursor, keys=tuple(key for _, key in holders), is_key=True, siblings=frozenset(siblings))
    elif line.endswith(":") and not rest.startswith(" "):
        return cursor
    else:
        value = _enter(line, holders)
    keys = tuple(key for _, key in holders)
    flow = re.sub(r"^(?:[&!]\S* +)*", "", value)
    return _in_flow(cursor, keys, flow, ":") if flow.startswith(("{", "[")) else replace(cursor, keys=keys)


def _is_code(line: str) -> bool:
    """A line of a Go template or of Jinja leaves the levels as they are."""
    return bool(line.strip()) and not line.lstrip().startswith(("#", "{{", "{%"))


def _key_column(line: str) -> int:
    start = _YAML_START.match(line)
    return start.end() if start else 0


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _continues(value: str, line: str, holders: list[tuple[int, str]]) -> bool:
    return bool(value and holders) and _indent(line) > holders[-1][0]


def _enter(line: str, holders: list[tuple[int, str]]) -> str:
    """Brings `holders` to the end of the line. Returns the value that starts on it."""
    indent, column = _indent(line), _key_column(line)
    dashes = [place for place in range(indent, column) if line[place] == "-"]
    while holders and holders[-1][0] >= indent:
        if dashes and holders[-1][0] == indent and holders[-1][1] != ITEM:
            break  # A list may stand in the column of its key.
        holders.pop()
    holders += ((place, ITEM) for place in dashes)
    if key := _YAML_KEY.match(line, column):
        holders.append((column, key[1].strip("\"'")))
        column = key.end()
    return "" if _NO_VALUE.fullmatch(line, column) else line[column:]


def _yaml_siblings(lines: Iterable[str], column: int, *, is_upwards: bool) -> Iterator[str]:
    for line in filter(_is_code, lines):
        is_last = _indent(line) < column or line.startswith("---")
        key = _YAML_KEY.match(line, column) if _key_column(line) == column else None
        if key and (_indent(line) == column or is_upwards):
            yield key[1].strip("\"'")
        if is_last:
            return


def _in_toml(cursor: Cursor, above: list[str], below: list[str]) -> Cursor:
    table: tuple[str, ...] = ()
    lists: set[tuple[str, ...]] = set()
    siblings: set[tuple[str, ...]] = set()
    statement = ""  # One that goes on in the next line.
    for line in above:
        statement += line
        if header := _TOML_HEADER.match(statement):
            if header[1] == "[[":
                lists.add(_parts(header[2]))
            table, siblings, statement = _with_items(_parts(header[2]), lists), set(), ""
        elif (pair := _TOML_KEY.match(statement)) and _is_open(statement[pair.end() :]):
            statement += "\n"
        else:
            siblings.add(_parts(pair[1]) if pair else ())
            statement = ""
    statement += cursor.before
    if header := _TOML_HEADER.fullmatch(statement):
        keys = _with_items(_parts(header[2] + "_")[:-1], lists)
        return replace(cursor, keys=keys, is_key=True, is_header=True)
    if pair := _TOML_KEY.match(statement):
        return _in_flow(cursor, (*table, *_parts(pair[1])), statement[pair.end() :], "=")
    if "[" in statement or "#" in statement:
        return cursor
    for line in below:
        if _TOML_HEADER.match(line):
            break
        siblings.add(_parts(pair[1]) if (pair := _TOML_KEY.match(line)) else ())
    dotted = _parts(statement + "_")[:-1]
    taken = frozenset(keys[-1] for keys in siblings if keys and keys[:-1] == dotted)
    return replace(cursor, keys=(*table, *dotted), is_key=True, siblings=taken)


def _parts(dotted: str) -> tuple[str, ...]:
    return tuple(part.strip("\"'") for part in _TOML_PART.findall(dotted))


def _with_items(parts: tuple[str, ...], lists: set[tuple[str, ...]]) -> tuple[str, ...]:
    keys: list[str] = []
    for length, part in enumerate(parts, 1):
        keys += (part, ITEM) if parts[:length] in lists else (part,)
    return tuple(keys)


def _is_open(value: str) -> bool:
    tokens = _FLOW_TOKEN.findall(value)
    if any(each.startswith(('"""', "'''")) and (len(each) < 6 or not each.endswith(each[:3])) for each in tokens):
        return True
    return sum((each in ("[", "{")) - (each in ("]", "}")) for each in tokens) > 0


def _in_flow(cursor: Cursor, keys: tuple[str, ...], value: str, separator: str) -> Cursor:
    """`value` is that of `keys`, up to the cursor. It may hold `{...}` and `[...]`."""
    levels: list[str | None] = []  # The key in each open collection. None while that is still to come.
    word = ""
    for token in _FLOW_TOKEN.findall(value):
        if token in ("{", "["):
            levels.append(None if token == "{" else ITEM)
        elif token in ("}", "]"):
            del levels[-1:]
        elif token == separator and levels and levels[-1] is None:
            levels[-1] = word.strip("\"'")
        elif token == "," and levels and levels[-1] != ITEM:
            levels[-1] = None
        word = token
    if word.startswith("#"):
        return cursor
    is_key = bool(levels) and levels[-1] is None
    inner = (key or "" for key in (levels[:-1] if is_key else levels))
    return replace(cursor, keys=(*keys, *inner), is_key=is_key)
