"""A plugins root as it was loaded, for its platform and its rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.inventory import KubeadmInventory
from hookcheck.formats.kubeadm.playbooks import UpstreamPlay
from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.formats.kubeadm.roots import StrayDirectory
from hookcheck.formats.kubeadm.skipped import SkippedFile


@dataclass(frozen=True, slots=True)
class PluginsRoot:
    inventory_directory: Path
    revision: Revision
    groups: Mapping[str, str]  # The inventory group of each target.
    plays: Mapping[str, UpstreamPlay]  # The play that makes each step, by the step's id.
    fatal: str  # Why upstream fails before it calls any hook, if it does.
    fatal_directories: frozenset[Path]  # Those whose names make it fail.
    inventory: KubeadmInventory
    stages: tuple[str, ...]  # The hooks of this revision.
    firings: tuple[Firing, ...]  # The hook files that load.
    used: frozenset[Path]  # The hook files, and what they lead to.
    skipped: tuple[SkippedFile, ...]
    strays: tuple[StrayDirectory, ...]
