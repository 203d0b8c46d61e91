"""The base of the platforms that install into a cluster, from a machine outside it."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from hookcheck.harness.cluster.access import ClusterAccess
from hookcheck.harness.cluster.workstation import Workstation
from hookcheck.harness.platform import Pass, Platform
from hookcheck.harness.trace import Purpose
from hookcheck.model.bundle import Bundle, Plan
from hookcheck.model.node import NodeSpec
from hookcheck.project import Project

_ROUNDS = (
    (Purpose.APPLY, "install"),
    (Purpose.APPLY, "upgrade"),
    (Purpose.REPEAT, "upgrade"),
    (Purpose.REMOVE, "delete"),
)


class ClusterPlatform(Platform):
    """Plays the bundle's plans `install`, `upgrade` twice, and `delete`. Their steps have one target."""

    node = NodeSpec(workstation=True)
    own_files = ("/root/.cache/helm", "/root/.config/helm", "/root/.kube/cache")

    def __init__(self, bundle: Bundle, project: Project) -> None:
        super().__init__(bundle, project)
        self._asked_images: set[str] = set()  # Of the local engine.

    def needs_cluster(self) -> bool:
        return True

    def ignores(self, object_: Mapping[str, Any]) -> bool:
        """Whether this object of the cluster is the installer's own bookkeeping, which is not state."""
        return False

    def schedule(self) -> Sequence[tuple[Purpose, Plan]]:
        plans = {plan.scenario: plan for plan in self.bundle.plans}
        return [(purpose, plans[scenario]) for purpose, scenario in _ROUNDS if scenario in plans]

    def workstation(self, pass_: Pass, cwd: str = "/", environment: Mapping[str, str] | None = None) -> Workstation:
        node, cluster = next(iter(pass_.nodes.values())), cast("ClusterAccess", pass_.cluster)
        return Workstation(node, cluster, cwd, environment or {}, pass_.step_seconds, self._asked_images)
