"""The variables that an inventory directory sets, in its inventory files, `group_vars` and `host_vars`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from hookcheck.model import limits
from hookcheck.model.frozen import frozen
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files, normal

DEFAULT_ROOT = "kubeadm.plugins.d"
ROOT_VARIABLE = "kubeadm_plugins_dir"
_VARIABLE_DIRECTORIES = ("group_vars", "host_vars")
_INVENTORY_NAME = re.compile(
    r"(?:.*[._-])?(?:hosts|inventory)(?:[_-][\w-]*)?(?:\.(?:ya?ml|json))?|(?!ansible\.cfg).*\.(?:cfg|ini)"
)
_INI_SECTION = re.compile(r"\s*\[([^\]:]+)(:\w+)?\]")
_INI_SETTING = re.compile(r"""(?<!\S)(\w+)\s*=\s*("[^"]*"|'[^']*'|(?:\{\{.*?\}\}|\S)*)""")
_INVENTORY_DIR = re.compile(r"\{\{\s*inventory_dir\s*\}\}")


@frozen
class Setting:
    name: str
    value: object
    span: Span
    owner: str  # The group or the host.


@frozen
class Inventory:
    directory: Path
    sources: tuple[Path, ...]  # The inventory files.
    settings: tuple[Setting, ...]

    @classmethod
    def read(cls, directory: Path, files: Files) -> Self:
        children = files.children(directory)
        sources = tuple(path for path in children if _INVENTORY_NAME.fullmatch(path.name) and files.is_file(path))
        settings = [setting for path in sources for setting in _source_settings(path, files)]
        for entry in (entry for kind in _VARIABLE_DIRECTORIES for entry in files.children(directory / kind)):
            owner = re.sub(r"\.(?:ya?ml|json)$", "", entry.name)
            for path in files.children(entry) or [entry]:
                settings += _settings(_document(path, files), owner)
        return cls(directory, sources, tuple(settings))

    def named(self, name: str) -> list[Setting]:
        return [setting for setting in self.settings if setting.name == name]

    def root_of(self, setting: Setting, files: Files) -> Path | None:
        """The directory that a `kubeadm_plugins_dir` means, if that can be told from the project."""
        if not isinstance(setting.value, str):
            return None
        value = _INVENTORY_DIR.sub(lambda _: str(self.directory), setting.value)
        if "{{" in value or not value:
            return None
        root = normal(self.directory / value.replace("\0", "\\0"))  # The system takes no path with a NUL.
        return root if value != setting.value or files.is_dir(root) else None


def inventory_directory_of(path: Path) -> Path | None:
    """The inventory that a file would belong to, going by its name."""
    parts = path.parts
    for depth in (2, 3):
        if len(parts) > depth and parts[-depth] in _VARIABLE_DIRECTORIES:
            return path.parents[depth - 1]
    return path.parent if _INVENTORY_NAME.fullmatch(parts[-1]) else None


def mentions(path: Path, word: str, files: Files) -> bool:
    try:
        return word in files.text(path)
    except ParseError:
        return False


def _document(path: Path, files: Files) -> object:
    try:
        return files.yaml(path)
    except ParseError:
        return None


def _settings(variables: object, owner: str) -> Iterator[Setting]:
    if isinstance(variables, Map):
        yield from (Setting(str(name), value, variables.key_span(name), owner) for name, value in variables.items())


def _source_settings(path: Path, files: Files) -> Iterator[Setting]:
    if isinstance(groups := _document(path, files), Map):
        yield from _group_settings(groups, 0)
    elif mentions(path, "=", files):
        yield from _ini_settings(files.text(path))


def _group_settings(groups: object, depth: int) -> Iterator[Setting]:
    for name, group in groups.items() if isinstance(groups, Map) and depth < limits.NESTING else ():
        if isinstance(group, Map):
            yield from _settings(group.get("vars"), str(name))
            for host, variables in hosts.items() if isinstance(hosts := group.get("hosts"), Map) else ():
                yield from _settings(variables, str(host))
            yield from _group_settings(group.get("children"), depth + 1)


def _ini_settings(text: Text) -> Iterator[Setting]:
    group = None  # Set inside a `[group:vars]` section.
    for line in re.finditer(r"^[ \t]*[^\s#;].*", text, re.MULTILINE):
        if section := _INI_SECTION.match(line[0]):
            group = section[1] if section[2] == ":vars" else None
            continue
        for match in _INI_SETTING.finditer(line[0]):
            value: object = [match[2]] if match[2].startswith("[") else match[2].strip("\"'")
            yield Setting(match[1], value, text.span(line.start() + match.start()), group or line[0].split()[0])
