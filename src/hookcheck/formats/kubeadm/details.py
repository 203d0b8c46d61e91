"""What a runner needs to know about a plugins root, beyond its plans."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.kubeadm.playbooks import Play
from hookcheck.formats.kubeadm.revisions import Revision


@dataclass(frozen=True, slots=True)
class Details:
    inventory_directory: Path
    revision: Revision
    groups: Mapping[str, str]  # The inventory group of each target.
    plays: Mapping[str, Play]  # The play that makes each step, by the step's id.
    fatal: str = ""  # Why upstream fails before it calls any hook.
