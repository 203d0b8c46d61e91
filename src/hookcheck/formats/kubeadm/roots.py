"""Whether upstream reads a plugins root at all, and for which hosts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.kubeadm.inventory import DEFAULT_ROOT, ROOT_VARIABLE, KubeadmInventory
from hookcheck.formats.kubeadm.playbooks import ALL, CONTROL_PLANE, WORKER
from hookcheck.formats.kubeadm.recognition import RETIRED_DIRECTORY
from hookcheck.formats.kubeadm.registration import entries_below
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.model.bundle import Idle
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files

GROUPS = {CONTROL_PLANE: "kube_control_plane", WORKER: "kube_workers"}


@dataclass(frozen=True, slots=True)
class StrayDirectory:
    """A misspelt root, or a directory of the layout from before plugins."""

    retired_stage: str | None  # The HOOK of `kubeadm.HOOK.d`.
    idle: tuple[Idle, ...]  # Its files.


def targets_of(root: Path, inventory: KubeadmInventory, files: Files) -> tuple[str, ...]:
    """Groups can have different roots. A host, or a group of the user's own, may be of either kind."""
    roots = {setting.owner: inventory.root_of(setting, files) for setting in inventory.named(ROOT_VARIABLE)}
    if any(path == root for owner, path in roots.items() if owner not in ("all", *GROUPS.values())):
        return ALL
    common = roots.get("all", inventory.directory / DEFAULT_ROOT)
    return tuple(target for target in ALL if roots.get(GROUPS[target], common) in (root, None))


def is_broken_link(root: Path, files: Files) -> bool:
    return os.path.islink(root) and not files.is_dir(root)  # noqa: PTH114 (does not raise)


def link_problems(root: Path, files: Files) -> Iterator[Problem]:
    if is_broken_link(root, files):
        message = f"`{root.name}` is a link that does not lead to a directory of the project, so it was not analysed"
        yield Problem("unreadable-file", message, Span(root), severity=Severity.WARNING)


def stray_directory(directory: Path, files: Files) -> StrayDirectory:
    if retired := RETIRED_DIRECTORY.fullmatch(directory.name):
        stage, reason = retired[1], f"`{directory.name}` has not been read since plugins came in f762a16"
    else:
        stage, reason = None, f"`{directory.name}` is not read: the root is `{DEFAULT_ROOT}`"
    entries = entries_below(directory, Revision.CURRENT, files)
    idle = (Idle(f"{directory.name}/{each.name}", stage or each.stage, Span(each.path), reason) for each in entries)
    return StrayDirectory(stage, tuple(idle))
