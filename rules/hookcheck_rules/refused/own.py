"""The plugins and collections that the project brings itself. The tree is searched only when a name is in doubt."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hookcheck.api import Inspection, Project
from hookcheck_rules.refused.requirements import directories_of, text_of

_DIRECTORIES = {
    "module": ("library", "action_plugins", "plugins/modules", "plugins/action"),
    "filter": ("filter_plugins", "plugins/filter"),
    "test": ("test_plugins", "plugins/test"),
    "lookup": ("lookup_plugins", "plugins/lookup"),
}
_UNSEARCHED = ("node_modules", "site-packages", "__pycache__")
_LAST: "dict[Path, Own]" = {}  # The bundles of a project share one search.


def own_of(inspection: Inspection) -> "Own":
    if inspection.bundle.ansible_cores:  # The platform gets the bundle alone.
        return Own(inspection.bundle.path, inspection.project)
    root = (directories_of(inspection) or [inspection.bundle.path])[-1]
    last = _LAST.get(root)
    if last is None or last.project.files is not inspection.project.files:
        _LAST.clear()
        _LAST[root] = Own(root, inspection.project)
    return _LAST[root]


class Own:
    def __init__(self, root: Path, project: Project) -> None:
        self._root, self.project = root, project
        self._names: dict[str, frozenset[str]] = {}

    def has(self, kind: str, written: str) -> bool:
        collection, _, name = written.removeprefix("ansible.legacy.").rpartition(".")
        if collection:
            return collection in self._collections
        if kind not in self._names:
            self._names[kind] = frozenset(self._provided(kind))
        return name in self._names[kind]

    def looks_outside(self, kind: str) -> bool:
        """Whether an `ansible.cfg` names a directory of such plugins that is not in the project."""
        return not all(map(self.project.files.is_dir, self._configured(kind)))

    def _provided(self, kind: str) -> Iterator[str]:
        configured = tuple(f"{path.as_posix()}/" for path in self._configured(kind))
        usual = [f"/{name}/" for name in _DIRECTORIES[kind]]
        for path in self._paths:
            inner = path.as_posix().removeprefix(self._root.as_posix())
            if path.as_posix().startswith(configured) or any(name in inner for name in usual):
                yield path.stem
                if kind in ("filter", "test") and path.suffix == ".py":  # Only running it would tell which it exports.
                    yield from re.findall(r"\w+", text_of(path, self.project))

    def _configured(self, kind: str) -> Iterator[Path]:
        keys = "|".join(name for name in _DIRECTORIES[kind] if "/" not in name)
        for path in (path for path in self._paths if path.name == "ansible.cfg"):
            for value in re.findall(rf"(?m)^(?:{keys})\s*[=:](.*)", text_of(path, self.project)):
                entries = (entry.strip().replace("$PWD", ".") for entry in value.split(":") if entry.strip())
                yield from (Path(os.path.normpath(path.parent / entry)) for entry in entries)

    @cached_property
    def _collections(self) -> set[str]:
        found = set()
        for path in self._paths:
            if path.name == "galaxy.yml":
                about = dict(re.findall(r"(?m)^(namespace|name):\W*(\w+)", text_of(path, self.project)))
                found.add(f"{about.get('namespace')}.{about.get('name')}")
            elif match := re.search(r"/ansible_collections/(\w+)/(\w+)/", path.as_posix()):
                found.add(f"{match[1]}.{match[2]}")
        return found

    @cached_property
    def _paths(self) -> list[Path]:
        files, found, pending = self.project.files, [], [self._root]
        while pending:
            for child in files.children(pending.pop()):
                if child.name in _UNSEARCHED or (child.name.startswith(".") and child.name != ".ansible"):
                    continue
                if not files.children(child):
                    found.append(child)
                elif not child.is_symlink():
                    pending.append(child)
                elif child.name.endswith(("library", "_plugins")):
                    found += files.below(child)
        return found
