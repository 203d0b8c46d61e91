"""Makes the testbeds of a case: its nodes, their packages, and its turn with the cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from hookcheck.checking import CheckContext
from hookcheck.drivers.options import read_options
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round
from hookcheck.model.bundle import Bundle
from hookcheck.model.cluster import Cluster
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.node import Capability, Driver, NodeSpec, capabilities_of
from hookcheck.model.packages import Demand
from hookcheck.model.settings import Case
from hookcheck.project import Project
from hookcheck.run.admission import admit
from hookcheck.run.checks import forbidden
from hookcheck.run.cluster.lease import Clusters, Lease
from hookcheck.run.cluster.node import connect
from hookcheck.run.nodes import cluster_nodes
from hookcheck.run.nodes.demand import foreseen
from hookcheck.run.nodes.spare import Spare
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.options import RunOptions
from hookcheck.run.seeds.seeding import Seeding


@dataclass(frozen=True, slots=True)
class Provisioner:
    driver: Driver
    options: RunOptions
    project: Project
    clusters: Clusters | None = None
    spare: Spare | None = None

    def can(self, capability: Capability) -> bool:
        return capability in capabilities_of(self.driver)

    def reboot_obstacle(self) -> str:
        if not self.can(Capability.REBOOT):
            return f"the {self.driver.name} driver lacks {Capability.REBOOT}"
        if not self.driver.throwaway and not self.options.allow_reboot:
            return "a real machine is rebooted only with --hookcheck-allow-reboot"
        return ""

    def uses_cluster(self, platform: Platform) -> bool:
        return platform.needs_cluster() or self.can(Capability.CLUSTER_NODES)

    def offers_packages(self, case: Case) -> bool:
        return self.driver.throwaway and not case.network

    def demand(
        self,
        context: CheckContext,
        plays: Iterable[tuple[Platform, Mapping[str, object]]],
        missed: Sequence[list[str]] = (),
    ) -> Demand:
        if not self.offers_packages(context.case):
            return Demand()
        return foreseen(plays, context.services.plugins, (name for names in missed for name in names))

    def lease(self, platform: Platform, stack: ExitStack) -> Lease | None:
        if not self.uses_cluster(platform):
            if platform.case.prepare.uses_cluster:
                cause = f"the case {platform.case.name!r} prepares a cluster, which this bundle does not use"
                raise UsageError(cause, "Remove those keys from `prepare`, or pass --hookcheck-driver=kind.")
            return None
        if not self.clusters or not self.can(Capability.CLUSTER_ACCESS):
            obstacle = "this driver's nodes cannot" if self.driver.throwaway else "only a throwaway node can"
            raise UsageError(f"this bundle needs a cluster, which {obstacle} reach", "Leave out --hookcheck-driver.")
        return stack.enter_context(self.clusters.lease())

    def testbed(
        self, platform: Platform, context: CheckContext, stack: ExitStack, lease: Lease | None, demand: Demand
    ) -> Testbed:
        if not lease:
            return self._on_fresh_nodes(platform, context, stack, None, demand)
        with closing(Seeding(context, lease)) as seeding:
            seeding.install_bundles(partial(self._installed, context, seeding))
            testbed = self._on_fresh_nodes(platform, context, stack, seeding, demand)
        testbed.stand_ins += seeding.stand_ins
        testbed.secret_data += seeding.secrets
        return testbed

    @contextmanager
    def _installed(
        self, context: CheckContext, seeding: Seeding, bundle: Bundle, case: Case
    ) -> Iterator[tuple[Round, Testbed]]:
        """The first round of another bundle, on nodes of its own and the cluster of this case."""
        context = replace(context, bundle=bundle, case=case)
        platform = context.platform
        chosen, obstacle = admit(platform, case, self.project, self.options)
        if obstacle or not platform.needs_cluster():
            raise HookcheckError(obstacle or "it does not use the cluster")
        with ExitStack() as stack:
            demand = self.demand(context, [(platform, chosen)])
            testbed = self._on_fresh_nodes(platform, context, stack, seeding, demand)
            yield testbed.play(Purpose.APPLY, platform.schedule()[0][1], chosen), testbed

    def _on_fresh_nodes(
        self, platform: Platform, context: CheckContext, stack: ExitStack, seeding: Seeding | None, demand: Demand
    ) -> Testbed:
        case, lease = context.case, seeding.lease if seeding else None
        platform.on_cluster_nodes = self.can(Capability.CLUSTER_NODES) and not platform.node.workstation
        if seeding and platform.on_cluster_nodes:
            seeding.await_renewal()  # Clearing the cluster would remove a Node that has joined.
        cluster = lease.access.provided if lease and (platform.on_cluster_nodes or platform.needs_cluster()) else None
        machines = platform.machines() if self.driver.throwaway else platform.machines()[:1]
        if platform.on_cluster_nodes:
            machines = cluster_nodes.named_apart(machines)
        specs = {machine: self._spec(platform.node, machine.hostname, case, cluster, demand) for machine in machines}
        source = self.spare or self.driver
        nodes = {each: stack.enter_context(source.node(spec, self.options.progress)) for each, spec in specs.items()}
        kubeconfig = seeding.kubeconfig() if seeding else ""
        if cluster and seeding:
            nodes = {machine: connect(node, kubeconfig) for machine, node in nodes.items()}
            seeding.apply_objects(case, next(iter(nodes.values())))
        if platform.on_cluster_nodes:
            cluster_nodes.give_admin_conf(nodes.values())
        testbed = Testbed(
            platform,
            nodes,
            case,
            self.options,
            stack,
            throwaway=self.driver.throwaway,
            lease=lease,
            reboot_obstacle=self.reboot_obstacle(),
            kubeconfig=kubeconfig,
            await_cluster=seeding.await_renewal if seeding else None,
        )
        if not testbed.reboot_obstacle:
            testbed.carry_out_reboots(partial(forbidden.allows, context))
        if self.spare and cluster and specs:
            self.spare.boot(specs[machines[0]])
        return testbed

    def _spec(self, usual: NodeSpec, hostname: str, case: Case, cluster: Cluster | None, demand: Demand) -> NodeSpec:
        return NodeSpec(
            hostname,
            ansible=case.ansible or usual.ansible,
            release=case.distribution or (None if self.options.rootfs else usual.release),
            packages=case.prepare.packages,
            network=case.network,
            rootfs=self.options.rootfs,
            address=self.options.address,
            relays=(cluster.relay,) if cluster else (),
            kubernetes_tools=cluster.programs if cluster else None,
            workstation=usual.workstation,
            options=read_options(self.driver, self.options.driver_options),
            demand=demand,
        )
