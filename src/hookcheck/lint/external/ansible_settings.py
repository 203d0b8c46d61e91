"""The project's own ansible-lint configuration, and the copy of it that has our `kinds` too."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, Self

import yaml

from hookcheck.lint.external.targets import FileKind
from hookcheck.lint.external.tool import argument, nearest_file
from hookcheck.model.errors import LinterError
from hookcheck.syntax.files import repository_of

_CONFIGURATIONS = (
    ".ansible-lint",
    ".ansible-lint.yml",
    ".ansible-lint.yaml",
    ".config/ansible-lint.yml",
    ".config/ansible-lint.yaml",
)
_IGNORE_FILES = (".ansible-lint-ignore", ".config/ansible-lint-ignore.txt")
_WRITING = ("write_list", "sarif_file")  # A gate rewrites nothing.
_GLOB_SYNTAX = re.compile(r"[][*?{}(),|!\\]")


@dataclass(frozen=True, slots=True)
class AnsibleLintSettings:
    directory: Path  # Where ansible-lint runs, and what the paths in its files start from.
    file: Path | None
    values: Mapping[str, Any]

    @classmethod
    def around(cls, start: Path) -> Self:
        repository = repository_of(start)
        if found := nearest_file(start, _CONFIGURATIONS, repository):
            return cls(*found, _read(found[1]))
        ignoring = nearest_file(start, _IGNORE_FILES, repository or start)
        return cls(ignoring[0] if ignoring else start, None, {})

    def excludes(self, path: Path) -> bool:
        """ansible-lint applies `exclude_paths` only to what it finds itself, never to the files it is given."""
        excluded = False
        for entry in self.values.get("exclude_paths", ()):
            pattern = _expanded(entry)
            if _covers(pattern.removeprefix("!"), path, self.directory):
                excluded = not pattern.startswith("!")
        return excluded

    def with_kinds(self, targets: Mapping[Path, FileKind]) -> str:
        """A configuration that means the same from any directory. The project's own `kinds` come first, and win."""
        values = {key: value for key, value in self.values.items() if key not in _WRITING}
        ours = [
            {kind.value: _glob(path)} for path, kind in targets.items() if kind in (FileKind.PLAYBOOK, FileKind.TASKS)
        ]
        values["kinds"] = [*values.get("kinds", ()), *ours]
        base = self.file.resolve().parent if self.file else self.directory
        if "rulesdir" in values:
            values["rulesdir"] = [str(base / _expanded(entry)) for entry in values["rulesdir"]]
        declared = values.get("project_dir")
        root = self.directory if self.file else repository_of(self.directory) or self.directory
        values["project_dir"] = str(base / _expanded(str(declared)) if declared else root)
        return yaml.safe_dump(values)


def _read(file: Path) -> dict[str, Any]:
    def broken(reason: str) -> LinterError:
        return LinterError(f"ansible-lint's configuration {file} is broken: {reason}", "Mend that file.")

    try:
        values = yaml.safe_load(file.read_bytes())
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise broken(" ".join(str(error).split())) from None
    if not isinstance(values, dict | None):
        raise broken("it is not a mapping.")
    values = values or {}
    for key, kind, noun in (("exclude_paths", str, "paths"), ("rulesdir", str, "paths"), ("kinds", dict, "mappings")):
        entries = values.get(key, [])
        if not isinstance(entries, list) or not all(isinstance(entry, kind) for entry in entries):
            raise broken(f"`{key}` is not a list of {noun}.")
    return values


def _expanded(entry: str) -> str:
    return os.path.expandvars(os.path.expanduser(entry.strip()))  # noqa: PTH111 (keeps a trailing slash)


def _covers(pattern: str, path: Path, directory: Path) -> bool:
    """As in .gitignore, a pattern without a slash holds at any depth. Absolute paths count too."""
    relative = PurePosixPath(argument(path, directory))
    places = (relative, *relative.parents[:-1])
    bare = pattern.rstrip("/")
    if "/" not in bare:
        return bare == "." or any(fnmatchcase(place.name, bare) for place in places)
    anchored = bare.removeprefix("./").removeprefix("/")
    spellings = {anchored, anchored.replace("**/", "")}
    return any(fnmatchcase(str(place), spelling) for place in places for spelling in spellings) or any(
        fnmatchcase(place.as_posix(), bare) for place in (path, *path.parents) if bare.startswith("/")
    )


def _glob(path: Path) -> str:
    """ansible-lint matches `kinds` against the real path, from the nearest repository or configuration on."""
    real = path.resolve()
    markers = (".git", ".hg", *_CONFIGURATIONS)
    root = next((each for each in real.parents if any((each / name).exists() for name in markers)), real.parents[-1])
    return _GLOB_SYNTAX.sub(r"\\\g<0>", real.relative_to(root).as_posix())
