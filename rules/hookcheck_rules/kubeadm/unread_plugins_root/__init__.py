import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookcheck.api import Inspection, Problem, Project, Severity, Span
from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT, ROOT_VARIABLE, KubeadmInventory, mentions
from hookcheck.formats.kubeadm.playbooks import CONTROL_PLANE
from hookcheck.formats.kubeadm.registration import entries_below
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.formats.kubeadm.roots import GROUPS, is_broken_link, targets_of
from hookcheck_rules.kubeadm.plugins_root import root_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root = root_of(inspection)
    yield from _root_problems(inspection.bundle.path, root.inventory, inspection.project)
    for stray in root.strays:
        if stray.retired_stage is None and stray.idle:
            remedy = f"Rename it to `{DEFAULT_ROOT}`. If `{ROOT_VARIABLE}` names it, declare it in a [[bundle]] table."
            yield Problem("unread-plugins-root", stray.idle[0].reason, stray.idle[0].span, remedy=remedy)


def _root_problems(root: Path, inventory: KubeadmInventory, project: Project) -> Iterator[Problem]:
    files, settings = project.files, inventory.named(ROOT_VARIABLE)
    for setting in settings:
        if isinstance(setting.value, list | dict):
            message = f"`{ROOT_VARIABLE}` must be one string; with a list or a mapping, discovery fails"
            remedy = "Name one directory, and put every plugin in it."
            yield Problem("unread-plugins-root", message, setting.span, remedy=remedy)
        elif inventory.root_of(setting, files) == root and not os.path.exists(root):  # noqa: PTH110 (does not raise)
            message = f"`{ROOT_VARIABLE}` names `{root.name}`, which does not exist, so no plugin runs"
            yield Problem("unread-plugins-root", message, setting.span, remedy="Correct the path.")

    if is_broken_link(root, files):
        return
    if root in project.config.declared("kubeadm"):
        if not files.is_dir(root):
            message = f"the declared plugins root `{project.display(root)}` is not a directory"
            remedy = "Correct the `path` of its [[bundle]] table."
            yield Problem("unread-plugins-root", message, Span(project.config.file or root), remedy=remedy)
    elif files.is_dir(root) and settings and not targets_of(root, inventory, files):
        message = f"`{root.name}` is not read, because `{ROOT_VARIABLE}` names another directory"
        remedy = "Move its plugins into that directory."
        yield Problem("unread-plugins-root", message, settings[0].span, remedy=remedy, severity=Severity.WARNING)
    elif files.is_dir(root) and not settings and (other := _inventory_elsewhere(inventory, project)):
        message = f"`{root.name}` is only read beside the inventory, which is `{project.display(other)}`"
        yield Problem("unread-plugins-root", message, Span(_first_file(root, project)), severity=Severity.WARNING)


def _inventory_elsewhere(inventory: KubeadmInventory, project: Project) -> Path | None:
    files = project.files

    def naming_the_groups(sources: Sequence[Path]) -> Path | None:
        return next((path for path in sources if mentions(path, GROUPS[CONTROL_PLANE], files)), None)

    if naming_the_groups(inventory.sources):
        return None
    homes = [child for child in files.children(inventory.directory) if child.name.startswith("inventor")]
    places = (place for home in homes for place in (home, *files.children(home)))
    without_root = [place for place in places if not files.is_dir(place / DEFAULT_ROOT)]
    return naming_the_groups([path for place in without_root for path in KubeadmInventory.read(place, files).sources])


def _first_file(root: Path, project: Project) -> Path:
    return next((entry.path for entry in entries_below(root, Revision.CURRENT, project.files)), root)
