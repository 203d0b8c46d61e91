"""The plugin that `hookcheck new` writes, and the root that it goes into."""

import re
from collections.abc import Sequence
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT, ROOT_VARIABLE, KubeadmInventory, mentions
from hookcheck.formats.kubeadm.playbooks import CONTROL_PLANE
from hookcheck.formats.kubeadm.roots import GROUPS
from hookcheck.loading.templates import check_file_name, filled
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import UsageError
from hookcheck.model.new_bundle import NewBundle
from hookcheck.project import Project
from hookcheck.syntax.files import Files


def new_plugin(name: str, project: Project, bundles: Sequence[Bundle]) -> NewBundle:
    if name.startswith("."):
        cause = f"`{name}` cannot name a plugin: ansible-kubeadm skips a directory that starts with a dot."
        raise UsageError(cause, "Start with a letter or a digit.")
    check_file_name(name, "plugin", f"it becomes one directory in `{DEFAULT_ROOT}`")
    root = _root(project, bundles)
    prefix = re.sub(r"\W", "_", name).lower()
    variable = f"{prefix}_open_files" if prefix[0].isalpha() else f"plugin_{prefix}_open_files"
    # A case runs the whole root, and a reset would have to undo the other plugins too.
    has_others = any(bundle.path == root and bundle.hooks for bundle in bundles)
    reset: dict[str, object] = {} if has_others else {"reset": {}}
    cases = (
        {"name": name, "values": {variable: 4096}, **reset},
        {"name": f"{name}-raised", "values": {variable: 65536}, **reset},
    )
    note = f"Set `{variable}` in your inventory. ansible-kubeadm reads a `{DEFAULT_ROOT}` only beside that."
    files = filled(Path(__file__).with_name("files"), name=name, variable=variable)
    return NewBundle(root, root / name, files, cases, (note,))


def _root(project: Project, bundles: Sequence[Bundle]) -> Path:
    """The one around the working directory, or that of the inventory there, or the only one further down."""
    cwd, files = project.cwd, project.files
    known = [bundle.path for bundle in bundles if files.is_dir(bundle.path)]
    homes = [child for child in files.children(cwd) if child.name.startswith("inventor")]
    inventories = [place for home in homes for place in (home, *files.children(home)) if files.is_dir(place)]
    roots = (
        {root for root in (cwd, *cwd.parents) if root in known or root.name == DEFAULT_ROOT}
        or _roots_read_from(cwd, files)
        or {root for root in known if root.parent == cwd}
        or {root for root in known if root.is_relative_to(cwd)}
        or {root for place in inventories for root in _roots_read_from(place, files)}
        or {cwd / DEFAULT_ROOT}
    )
    if len(roots) > 1:
        listed = ", ".join(sorted(map(project.display, roots)))
        remedy = "Run this in the one that is to get the plugin, or beside its inventory."
        raise UsageError(f"There is more than one plugins root here: {listed}.", remedy)
    return roots.pop()


def _roots_read_from(directory: Path, files: Files) -> set[Path]:
    """Those of the inventory in this directory, if there is one."""
    inventory = KubeadmInventory.read(directory, files)
    if named := {root for each in inventory.named(ROOT_VARIABLE) if (root := inventory.root_of(each, files))}:
        return named
    has_cluster = any(mentions(path, GROUPS[CONTROL_PLANE], files) for path in inventory.sources)
    return {directory / DEFAULT_ROOT} if has_cluster else set()
