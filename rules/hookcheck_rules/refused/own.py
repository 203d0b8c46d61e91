"""The plugins and collections that the project brings itself. The tree is searched only when a name is in doubt."""

import os
import re
from pathlib import Path
from typing import Any

from hookcheck.api import Inspection, Project
from hookcheck_rules.refused.requirements import directories_of, text_of

_DIRECTORIES = {
    "module": ("library", "action_plugins", "plugins/modules", "plugins/action"),
    "filter": ("filter_plugins", "plugins/filter"),
    "test": ("test_plugins", "plugins/test"),
    "lookup": ("lookup_plugins", "plugins/lookup"),
}
_UNSEARCHED = ("node_modules", "site-packages", "__pycache__")


def own_of(inspection: Inspection) -> "Own":
    if inspection.bundle.ansible_cores:  # The platform gets the bundle alone.
        return Own(inspection.bundle.path, inspection.project)
    return Own((directories_of(inspection) or [inspection.bundle.path])[-1], inspection.project)


class Own:
    """The bundles of a project share its searches."""

    def __init__(self, root: Path, project: Project) -> None:
        self._root, self._files = root, project.files

    def has(self, kind: str, written: str) -> bool:
        collection, _, name = written.removeprefix("ansible.legacy.").rpartition(".")
        if collection:
            return collection in self._files.remembered(_collections, self._root)
        return name in self._files.remembered(_provided, (self._root, kind))

    def looks_outside(self, kind: str) -> bool:
        """Whether an `ansible.cfg` names a directory of such plugins that is not in the project."""
        return not all(map(self._files.is_dir, self._files.remembered(_configured, (self._root, kind))))


def _provided(files: Any, subject: tuple[Path, str]) -> set[str]:
    root, kind = subject
    configured = tuple(f"{path.as_posix()}/" for path in files.remembered(_configured, subject))
    usual = [f"/{name}/" for name in _DIRECTORIES[kind]]
    found = set()
    for path in files.remembered(_paths, root):
        inner = path.as_posix().removeprefix(root.as_posix())
        if path.as_posix().startswith(configured) or any(name in inner for name in usual):
            found.add(path.stem)
            if kind in ("filter", "test") and path.suffix == ".py":  # Only running it would tell which it exports.
                found.update(re.findall(r"\w+", text_of(path, files)))
    return found


def _configured(files: Any, subject: tuple[Path, str]) -> list[Path]:
    root, kind = subject
    keys = "|".join(name for name in _DIRECTORIES[kind] if "/" not in name)
    found: list[Path] = []
    for path in (path for path in files.remembered(_paths, root) if path.name == "ansible.cfg"):
        for value in re.findall(rf"(?m)^(?:{keys})\s*[=:](.*)", text_of(path, files)):
            entries = (entry.strip().replace("$PWD", ".") for entry in value.split(":") if entry.strip())
            found += (Path(os.path.normpath(path.parent / entry)) for entry in entries)
    return found


def _collections(files: Any, root: Path) -> set[str]:
    found = set()
    for path in files.remembered(_paths, root):
        if path.name == "galaxy.yml":
            about = dict(re.findall(r"(?m)^(namespace|name):\W*(\w+)", text_of(path, files)))
            found.add(f"{about.get('namespace')}.{about.get('name')}")
        elif match := re.search(r"/ansible_collections/(\w+)/(\w+)/", path.as_posix()):
            found.add(f"{match[1]}.{match[2]}")
    return found


def _paths(files: Any, root: Path) -> list[Path]:
    found, pending = [], [root]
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
