"""A hook file together with the moments at which it runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.effects.outline.model import Outline, Task
from hookcheck.formats.kubeadm.playbooks import WORKER, Playbooks, UpstreamPlay
from hookcheck.formats.kubeadm.registration import PluginFile
from hookcheck.syntax.data import Map, mappings
from hookcheck.syntax.tasks import SECTIONS

_PICKS_HOSTS = re.compile(r"groups|group_names|inventory_hostname|_control_plane|cp_node")


@dataclass(frozen=True, slots=True)
class Firing:
    entry: PluginFile
    outline: Outline
    playbooks: Playbooks
    targets: tuple[str, ...]  # Those that use this root.

    @property
    def stage(self) -> str:
        return self.entry.stage

    @property
    def plays(self) -> list[UpstreamPlay]:
        return self.playbooks.calling(self.stage)

    def precedes(self, milestone: str) -> bool:
        return self.playbooks.precedes(self.plays[0], self.stage, milestone)

    def reaches_workers(self, task: Task) -> bool:
        if WORKER not in self.targets or not any(WORKER in play.targets for play in self.plays):
            return False
        if any(_PICKS_HOSTS.search(str(condition)) for condition in task.whens):
            return False
        # Where one play has both kinds of host, the first is of the control plane.
        return not (self.keyword(task, "run_once") and len(self.plays[-1].targets) > 1)

    def keyword(self, task: Task, name: str) -> object:
        """The value of a keyword on the task, or on a block or an include around it."""
        return next((node[name] for node in self.lineage(task) if name in node), None)

    def lineage(self, task: Task) -> Iterator[Map]:
        """The task, the blocks around it, and for an included file the includes that may lead to it."""
        yield task.node
        for other in self.outline.tasks:
            if _encloses(other.node, task.node):
                yield other.node
            elif task.file != self.entry.path and other.file != task.file and _is_include(other):
                yield other.node
                yield from mappings([other.action.args.get("apply") if other.action else None])


def _encloses(block: Map, node: Map) -> bool:
    inner = (task for section in SECTIONS for task in mappings(block.get(section)))
    return any(task is node or _encloses(task, node) for task in inner)


def _is_include(task: Task) -> bool:
    return task.action is not None and task.action.module.startswith(("include", "import_"))
