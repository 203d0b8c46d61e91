"""Reads an inventory's files, in INI or YAML, and the `group_vars` and `host_vars` beside them."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.effects.resolver.paths import DATA_SUFFIXES, data_files_below
from hookcheck.model import limits
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files

VARIABLE_DIRECTORIES = ("group_vars", "host_vars")
# The usual names. Ansible takes any.
INVENTORY_NAME = re.compile(
    r"(?:.*[._-])?(?:hosts|inventory)(?:[_-][\w-]*)?(?:\.(?:ya?ml|json))?|(?!ansible\.cfg).*\.(?:cfg|ini)"
)
_INI_LINE = re.compile(r"^[ \t]*[^\s#;].*", re.MULTILINE)
_INI_SECTION = re.compile(r"\s*\[([^\]:\s]+)(?::(\w+))?\]")
_INI_VARIABLE = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*$")
_HOST_VARIABLE = re.compile(r"""(?<!\S)(?:#.*|(\w+)=((?:"[^"]*"|'[^']*'|\{\{.*?\}\}|\S)*))""")
_RANGE = re.compile(r"\[(\d{1,4}|[a-zA-Z]):(\d{1,4}|[a-zA-Z])(?::(\d{1,4}))?\]")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")

Owned = defaultdict[str, list[Map]]  # The variables of each group or host, from the lowest precedence up.


@dataclass(slots=True)
class InventorySources:
    """What some inventory files say together."""

    members: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # Each group's own hosts.
    parents: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    group_variables: Owned = field(default_factory=lambda: defaultdict(list))
    host_variables: Owned = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def read(cls, paths: Iterable[Path], files: Files) -> "InventorySources":
        sources = cls()
        for path in paths:
            if isinstance(groups := document(path, files), Map):
                if "plugin" not in groups:
                    sources._read_yaml(groups, None, 0)
            elif groups is None or isinstance(groups, str) or path.suffix not in DATA_SUFFIXES[:-1]:
                try:
                    sources._read_ini(files.text(path))
                except ParseError:
                    continue
        return sources

    def _read_yaml(self, groups: object, parent: str | None, depth: int) -> None:
        for key, group in groups.items() if isinstance(groups, Map) and depth < limits.NESTING else ():
            name = str(key)
            self.members.setdefault(name, set())
            if parent:
                self.parents[name].add(parent)
            if not isinstance(group, Map):
                continue
            if isinstance(variables := group.get("vars"), Map):
                self.group_variables[name].append(variables)
            hosts = group.get("hosts")
            for host, variables in hosts.items() if isinstance(hosts, Map) else ():
                self._add_hosts(str(host), name, variables)
            self._read_yaml(group.get("children"), name, depth + 1)

    def _read_ini(self, text: Text) -> None:
        if text.startswith("#!"):  # A dynamic inventory.
            return
        group, kind = "ungrouped", None
        for line in _INI_LINE.finditer(text):
            if section := _INI_SECTION.match(line[0]):
                group, kind = section[1], section[2]
                self.members.setdefault(group, set())
            elif kind == "children":
                self.members.setdefault(line[0].split()[0], set())
                self.parents[line[0].split()[0]].add(group)
            elif kind == "vars":
                if setting := _INI_VARIABLE.match(line[0]):
                    self.group_variables[group].append(_variables([setting], text, line.start(), is_inline=False))
            else:
                settings = [match for match in _HOST_VARIABLE.finditer(line[0]) if match[1]]
                self._add_hosts(line[0].split()[0], group, _variables(settings, text, line.start(), is_inline=True))

    def _add_hosts(self, written: str, group: str, variables: object) -> None:
        for host in _expanded(re.sub(r":\d+$", "", written)):
            self.members[group].add(host)
            if isinstance(variables, Map):
                self.host_variables[host].append(variables)


def _expanded(host: str) -> list[str]:
    """`node[1:3]` is three hosts. A range that is too long stays as one."""
    if not (match := _RANGE.search(host)):
        return [host]
    first, last, step = match[1], match[2], max(int(match[3] or 1), 1)
    if (first + last).isdecimal():
        parts = [str(number).zfill(len(first)) for number in range(int(first), int(last) + 1, step)]
    else:
        parts = list(map(chr, range(ord(first[0]), ord(last[0]) + 1, step)))
    if not 0 < len(parts) <= limits.LOOP_ITEMS:
        return [host]
    return [host[: match.start()] + part + host[match.end() :] for part in parts]


def variable_files(directory: Path, files: Files) -> dict[str, list[Path]]:
    """The files of each group or host, in a `group_vars` or `host_vars` directory."""
    found: dict[str, list[Path]] = {}
    for entry in files.children(directory):
        if files.is_dir(entry):
            found[entry.name] = data_files_below(files, entry)
        elif not entry.name.startswith(".") and not entry.name.endswith(("~", ".md")):
            # A host's name may hold dots. Of several files for one owner, Ansible reads only the first that it tries.
            owner = entry.stem if entry.suffix in DATA_SUFFIXES else entry.name
            if owner not in found or (entry.suffix == ".yml" and not files.is_file(directory / owner)):
                found[owner] = found[owner] if files.is_dir(directory / owner) else [entry]
    return found


def inventory_files(directory: Path, files: Files) -> Iterator[Path]:
    """The files of `directory` that are named like an inventory."""
    return (path for path in files.children_named(directory, INVENTORY_NAME) if files.is_file(path))


def document(path: Path, files: Files) -> object:
    try:
        return files.yaml(path)
    except ParseError:
        return None


def _variables(settings: Iterable[re.Match[str]], text: Text, offset: int, *, is_inline: bool) -> Map:
    variables = Map(text, offset)
    for setting in settings:
        # A host's line is split like a shell's, which takes one layer of quotes off.
        written = _QUOTED.sub(r"\2", setting[2]) if is_inline else setting[2]
        variables[setting[1]] = _python_literal(written)
        start, end = setting.span(2)
        variables.places[setting[1]] = (text, offset + setting.start(1), offset + start, offset + end)
    return variables


def _python_literal(written: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(written)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return written
    return value if isinstance(value, str | int | float | list | dict | None) else written
