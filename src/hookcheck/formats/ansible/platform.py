"""Playbooks, roles and task files that belong to no installer. One node plays every host."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hookcheck.formats.ansible.details import ClusterUse, Details
from hookcheck.harness import playbook
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.images import ANNOUNCE_TASKS, ImageWatcher
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import Playbook, Role, Step
from hookcheck.model.node import Node, NodeSpec
from hookcheck.syntax.data import ParseError, mappings
from hookcheck.syntax.files import Files, normal

_HISTORIC_MODULE = (
    "the removed `kubernetes` module: a stand-in, which uses the test cluster whatever `api_endpoint` says"
)


class PlainAnsible(Platform):
    node = NodeSpec(ansible="2.16")

    def is_run(self, *, has_case: bool) -> bool:
        details = self.bundle.details
        if has_case or not isinstance(details, Details):
            return has_case
        code = details.hook.code
        is_playbook = isinstance(code, Playbook) and code.path == self.bundle.path
        return is_playbook and (details.is_named or details.has_kubernetes_tasks or self._only_drives_a_cluster())

    def needs_cluster(self) -> bool:
        return self._cluster_use.modules or self._cluster_use.clients

    def ignores(self, object_: Object) -> bool:
        return object_.get("type") == "helm.sh/release.v1"  # Helm's history, which grows with each upgrade.

    def stand_ins(self) -> Sequence[str]:
        inventory = "the inventory: one node, which is in every group that a play names"
        return (inventory, _HISTORIC_MODULE) if self._cluster_use.historic_module else (inventory,)

    def install(self, node: Node) -> None:
        playbook.install(node, self._workspace)
        if self._cluster_use.historic_module:
            playbook.install_historic_kubernetes(node)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        node, code, workspace = pass_.nodes[step.target], step.hook.code, self._workspace
        groups: set[str] = set()
        if isinstance(code, Playbook):
            entry = workspace.in_node(code.path)
            groups = set(_groups(code.path, self.project.files, set()))
        else:
            path = workspace.in_node(self.bundle.path)
            body = {"roles": [path]} if isinstance(code, Role) else {"tasks": [{"import_tasks": path}]}
            entry = playbook.scaffold(node, "site.yml", [{"hosts": "all", **body}])
        inventory = {name: {"hosts": {"localhost": None}} for name in sorted({"all", *groups} - {"localhost"})}
        call = playbook.Invocation(
            entry, {**pass_.values, **playbook.LOCAL}, inventory, workspace.in_node(workspace.root)
        )
        if not pass_.cluster:
            return playbook.run(node, workspace, step, call, pass_.step_seconds)
        with closing(ImageWatcher(pass_.cluster, node)) as images:
            run = playbook.run(node, workspace, step, replace(call, environment=ANNOUNCE_TASKS), pass_.step_seconds)
        return replace(run, stderr="\n".join([run.stderr.rstrip(), *images.complaints])) if run.failure else run

    def _only_drives_a_cluster(self) -> bool:
        """A playbook for other hosts that calls kubectl on the way is more likely an installer, which needs a case."""
        hosts = set(_groups(self.bundle.path, self.project.files, set()))
        return bool(hosts) and hosts <= {"localhost", "127.0.0.1"} and self._cluster_use.clients

    @property
    def _cluster_use(self) -> ClusterUse:
        details = self.bundle.details
        return details.cluster_use if isinstance(details, Details) else ClusterUse()

    @cached_property
    def _workspace(self) -> Workspace:
        """The Ansible project around the bundle, which holds the roles and variables that it uses."""
        code = self.bundle.hooks[0].code
        home = (code.path if isinstance(code, Playbook) else self.bundle.path).parent
        files = self.project.files
        above = [place for place in (home, *home.parents) if place.is_relative_to(self.project.config.directory)]
        roots = (place for place in above if files.is_file(place / "ansible.cfg") or files.is_dir(place / "roles"))
        return Workspace(next(roots, home if files.is_dir(home) else self.bundle.path), files)


def _groups(path: Path, files: Files, seen: set[Path]) -> Iterator[str]:
    """The names that the plays' `hosts` select, also in imported playbooks."""
    seen.add(path)
    try:
        plays = list(mappings(files.yaml(path)))
    except ParseError:
        return
    for play in plays:
        imported = play.get("import_playbook", play.get("ansible.builtin.import_playbook"))
        if imported and (other := normal(path.parent / str(imported))) not in seen:
            yield from _groups(other, files, seen)
        hosts = play.get("hosts", [])
        for pattern in map(str, hosts if isinstance(hosts, list) else [hosts]):
            if "{{" in pattern:
                yield from re.findall(r"""default\(\s*["']([\w.-]+)""", pattern)
            else:
                yield from re.findall(r"(?:^|[:,])\s*&?(\w[\w.-]*)", pattern)
