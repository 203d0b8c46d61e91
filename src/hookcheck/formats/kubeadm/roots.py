"""Whether upstream reads a plugins root at all, and for which hosts."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT, ROOT_VARIABLE, Inventory, mentions
from hookcheck.formats.kubeadm.names import meant
from hookcheck.formats.kubeadm.playbooks import ALL, CONTROL_PLANE, WORKER
from hookcheck.formats.kubeadm.recognition import RETIRED_DIRECTORY
from hookcheck.formats.kubeadm.registration import entries_below
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.formats.kubeadm.skipped import Skipped
from hookcheck.model.bundle import Idle
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.files import Files

GROUPS = {CONTROL_PLANE: "kube_control_plane", WORKER: "kube_workers"}
_GROUP_VARIABLES = {"kube_cp_group": GROUPS[CONTROL_PLANE], "kube_worker_group": GROUPS[WORKER]}


def targets_of(root: Path, inventory: Inventory, files: Files) -> tuple[str, ...]:
    """Groups can have different roots. A host, or a group of the user's own, may be of either kind."""
    roots = {setting.owner: inventory.root_of(setting, files) for setting in inventory.named(ROOT_VARIABLE)}
    if any(path == root for owner, path in roots.items() if owner not in ("all", *GROUPS.values())):
        return ALL
    common = roots.get("all", inventory.directory / DEFAULT_ROOT)
    return tuple(target for target in ALL if roots.get(GROUPS[target], common) in (root, None))


def root_problems(root: Path, inventory: Inventory, project: Project) -> Iterator[Problem]:
    files, settings = project.files, inventory.named(ROOT_VARIABLE)
    for setting in settings:
        if isinstance(setting.value, list | dict):
            message = f"`{ROOT_VARIABLE}` must be one string; with a list or a mapping, discovery fails"
            remedy = "Name one directory, and put every plugin in it."
            yield Problem("unread-plugins-root", message, setting.span, remedy=remedy)
        elif inventory.root_of(setting, files) == root and not os.path.exists(root):  # noqa: PTH110 (does not raise)
            message = f"`{ROOT_VARIABLE}` names `{root.name}`, which does not exist, so no plugin runs"
            yield Problem("unread-plugins-root", message, setting.span, remedy="Correct the path.")

    if os.path.islink(root) and not files.is_dir(root):  # noqa: PTH114
        message = f"`{root.name}` is a link that does not lead to a directory of the project, so it was not analysed"
        yield Problem("unreadable-file", message, Span(root), severity=Severity.WARNING)
    elif root in project.config.declared("kubeadm"):
        if not files.is_dir(root):
            message = f"the declared plugins root `{project.display(root)}` is not a directory"
            remedy = "Correct the `path` of its [[bundle]] table."
            yield Problem("unread-plugins-root", message, Span(project.config.file or root), remedy=remedy)
    elif files.is_dir(root) and settings and not targets_of(root, inventory, files):
        message = f"`{root.name}` is not read, because `{ROOT_VARIABLE}` names another directory"
        remedy = "Move its plugins into that directory."
        yield Problem("unread-plugins-root", message, settings[0].span, remedy=remedy, severity=Severity.WARNING)
    elif files.is_dir(root) and not settings and (other := _inventory_elsewhere(inventory, files)):
        message = f"`{root.name}` is only read beside the inventory, which is `{project.display(other)}`"
        yield Problem("unread-plugins-root", message, Span(_first_file(root, files)), severity=Severity.WARNING)

    for name, default in _GROUP_VARIABLES.items():
        for setting in (setting for setting in inventory.named(name) if setting.value != default):
            message = f"`hosts:` does not see inventory variables, so the plays ignore `{name}` and use `{default}`"
            yield Problem("ignored-group-name", message, setting.span)


def stray_directories(directories: Sequence[Path], stages: Sequence[str], files: Files) -> Iterator[Skipped]:
    """The files in a misspelt root, or in the layout from before plugins."""
    for directory in directories:
        retired = RETIRED_DIRECTORY.fullmatch(directory.name)
        stage = retired[1] if retired else ""
        if retired:
            rule, message = "retired-hook-layout", f"`{directory.name}` has not been read since plugins came in f762a16"
            remedy = f"Move its files to `{DEFAULT_ROOT}/PLUGIN/{meant(stage, stages) or 'HOOK'}/`."
        else:
            rule, message = "unread-plugins-root", f"`{directory.name}` is not read: the root is `{DEFAULT_ROOT}`"
            remedy = f"Rename it to `{DEFAULT_ROOT}`. If `{ROOT_VARIABLE}` names it, declare it in a [[bundle]] table."
        for index, entry in enumerate(entries_below(directory, Revision.CURRENT, files)):
            idle = Idle(f"{directory.name}/{entry.name}", stage or entry.stage, Span(entry.path), message)
            yield Skipped(idle, None if index else Problem(rule, message, idle.span, remedy=remedy))


def _inventory_elsewhere(inventory: Inventory, files: Files) -> Path | None:
    def naming_the_groups(sources: Sequence[Path]) -> Path | None:
        return next((path for path in sources if mentions(path, GROUPS[CONTROL_PLANE], files)), None)

    if naming_the_groups(inventory.sources):
        return None
    homes = [child for child in files.children(inventory.directory) if child.name.startswith("inventor")]
    places = (place for home in homes for place in (home, *files.children(home)))
    without_root = [place for place in places if not files.is_dir(place / DEFAULT_ROOT)]
    return naming_the_groups([path for place in without_root for path in Inventory.read(place, files).sources])


def _first_file(root: Path, files: Files) -> Path:
    return next((entry.path for entry in entries_below(root, Revision.CURRENT, files)), root)
