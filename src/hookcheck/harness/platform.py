"""What the runner asks of a platform."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from hookcheck.harness.cluster.access import ClusterAccess, Object
from hookcheck.harness.continuation import Reboots
from hookcheck.harness.trace import Purpose, StepRun
from hookcheck.model.bundle import Bundle, Plan, Step
from hookcheck.model.node import Node, NodeSpec
from hookcheck.model.settings import Case
from hookcheck.project import Project


@dataclass(frozen=True, slots=True)
class Machine:
    """A node to be made. It gets the steps of each of its `targets`."""

    name: str
    targets: tuple[str, ...]
    hostname: str = "node"


@dataclass(frozen=True, slots=True)
class Pass:
    """One round, as the platform sees it."""

    scenario: str
    values: Mapping[str, object]
    nodes: Mapping[str, Node]  # By the machine's name.
    step_seconds: float
    # With it, every node has kubectl, helm and KUBECONFIG.
    cluster: ClusterAccess | None = field(default=None, metadata={"internal": True})
    reboots: Reboots | None = field(default=None, kw_only=True, metadata={"internal": True})
    plan: Plan | None = field(default=None, kw_only=True, metadata={"internal": True})


class Platform(ABC):
    """Calls one bundle's hooks as its installer would. An instance serves one set of nodes."""

    node: ClassVar[NodeSpec] = NodeSpec()
    own_files: ClassVar[tuple[str, ...]] = ()  # Globs of what the platform itself writes, which is not state.
    runs_on_node: ClassVar[bool] = False  # The installer calls hooks from the node itself, so a reboot ends it.

    def __init__(self, bundle: Bundle, project: Project) -> None:
        self.bundle = bundle
        self.project = project
        self.case = Case(bundle.path)  # The one that is to be run.
        self.on_cluster_nodes = False  # Whether its machines are Nodes of the cluster, and each comes with admin.conf.

    def is_run(self, *, has_case: bool) -> bool:
        """False for a bundle that is only linted."""
        return True

    def adopt(self, case: Case) -> None:
        """Called before anything else, if the platform is to run a case."""
        self.case = case

    def needs_cluster(self) -> bool:
        """If so, each node gets kubectl, helm and a kubeconfig for a test cluster."""
        return False

    def has_nested_hooks(self) -> bool:
        """Whether its steps may report a `NestedRun`. If so, the case gets the check `success`."""
        return False

    def ignores(self, object_: Object) -> bool:
        """Whether this object of the cluster is the platform's own bookkeeping, which is not state."""
        return False

    def obstacle(self) -> str:
        """Why the platform would call no hook at all. Raises `HookcheckError` if it would, but hookcheck cannot."""
        return ""

    def machines(self) -> Sequence[Machine]:
        targets = dict.fromkeys(step.target for plan in self.bundle.plans for step in plan.steps)
        return [Machine(target, (target,)) for target in targets]

    def schedule(self) -> Sequence[tuple[Purpose, Plan]]:
        """The rounds of a case, the first of them on fresh nodes."""
        return [(purpose, plan) for plan in self.bundle.plans for purpose in (Purpose.APPLY, Purpose.REPEAT)]

    def with_ties_reversed(self, plan: Plan) -> Plan:
        tied = {step.tie: [other for other in plan.steps if other.tie == step.tie] for step in plan.steps if step.tie}
        return replace(plan, steps=tuple(tied[step.tie].pop() if step.tie else step for step in plan.steps))

    def reset_plan(self) -> Plan:
        return self.bundle.plans[0]

    def stand_ins(self) -> Sequence[str]:
        return ()

    @abstractmethod
    def install(self, node: Node) -> None:
        """Gives a fresh node what the platform would have put there."""

    def begin(self, pass_: Pass) -> None:  # noqa: B027 (most platforms remember nothing between steps)
        """Called before each round."""

    @abstractmethod
    def fire(self, step: Step, pass_: Pass) -> StepRun:
        """`step.target` is the name of the machine."""

    def refused(self) -> Sequence[StepRun]:
        """The hooks that the platform is asked for and does not run, each as a failure."""
        return ()
