"""Runs one case: makes its nodes, and plays on them the rounds that its checks ask for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

from hookcheck.checking import Check, CheckContext
from hookcheck.drivers.options import read_options
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round, Trace, changed_nothing
from hookcheck.model.bundle import Bundle
from hookcheck.model.cluster import Cluster
from hookcheck.model.errors import HookcheckError, PluginError, UsageError
from hookcheck.model.node import Capability, Driver, NodeSpec, capabilities_of
from hookcheck.model.packages import Demand
from hookcheck.model.settings import Case
from hookcheck.model.verdict import CheckStatus
from hookcheck.project import Project
from hookcheck.run.actions import Actions
from hookcheck.run.cases import values
from hookcheck.run.checks import forbidden
from hookcheck.run.checks.wording import Wording
from hookcheck.run.cluster.lease import Clusters, Lease
from hookcheck.run.cluster.node import connect
from hookcheck.run.heartbeat import heartbeat
from hookcheck.run.judging import CaseRun
from hookcheck.run.nodes import cluster_nodes
from hookcheck.run.nodes.demand import foreseen, missed_in
from hookcheck.run.nodes.spare import Spare
from hookcheck.run.nodes.supply import Supply
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.options import RunOptions
from hookcheck.run.platforms import platform_for
from hookcheck.run.report.masking import Mask, conceal
from hookcheck.run.rounds import Rounds
from hookcheck.run.seeds.seeding import Seeding

_MOST_REPLAYS = 3  # Ansible names only the first package that it misses.

_HEARTBEAT_SECONDS = 20  # A long step says so sooner. This also covers the work between steps.


@dataclass(frozen=True, slots=True)
class Runner:
    driver: Driver
    options: RunOptions
    project: Project
    clusters: Clusters | None = None
    spare: Spare | None = None

    def run(self, context: CheckContext, checks: Iterable[Check]) -> CaseRun:
        """Raises `HookcheckError` if the case cannot be tried at all. What the bundle does wrong is in the trace."""
        try:
            with heartbeat(self.options.progress, "The case", every=_HEARTBEAT_SECONDS):
                return self._run_to_effect(context, list(checks))
        except HookcheckError as error:
            mask = Mask(context.case.secret_values)
            error.cause, error.remedy = mask.text(error.cause), mask.text(error.remedy)
            raise

    def _run_to_effect(self, context: CheckContext, checks: Sequence[Check]) -> CaseRun:
        """If derived values change nothing, the case is run anew with what the schema suggests."""
        if refusal := values.reset_refusal(context.bundle, context.case):
            told = f"{self.project.display(context.bundle.path)}[{context.case.name}]: {refusal}"
            self.options.progress(Mask(context.case.secret_values).text(" ".join(told.split())))
        least = self._run(context, checks)
        is_idle = changed_nothing(least.trace.of(Purpose.APPLY)) and not least.trace.kept and self.driver.throwaway
        if not is_idle or not (case := values.fuller(context.bundle, context.case)):
            return least
        run, suggested = self._run(replace(context, case=case), checks), values.as_toml(case.values)
        if any(step.cause and not step.is_slip for round_ in run.trace.of(Purpose.APPLY) for step in round_.steps):
            return least.told_with(
                f"{least.trace.derived_values}. Those that the schema suggests need what the node lacks: {suggested}"
            )
        return run.told_with(f"what the schema suggests, as the least valid ones changed nothing: {suggested}")

    def _run(self, context: CheckContext, checks: Sequence[Check], missed: Sequence[list[str]] = ()) -> CaseRun:
        """`missed` has, for each earlier try, the packages that its hooks asked for and lint had not foreseen."""
        bundle, case, platform = context.bundle, context.case, context.platform
        chosen, obstacle = self._admit(platform, case)
        if obstacle:
            return CaseRun(Trace((Round(Purpose.APPLY, fault=obstacle),)))
        with ExitStack() as stack:
            lease = self._lease(platform, stack)

            @cache
            def demand() -> Demand:
                return self._demand(context, [(platform, chosen), *actions.asked], missed)

            def make(own: ExitStack, is_first: bool) -> Testbed:
                serving = platform if is_first else platform_for(bundle, self.project, case)
                return self._testbed(serving, context, own, lease, demand())

            may_keep = self.options.keep_failed and self.driver.throwaway
            testbeds = Supply(make, stack, is_renewable=self.can(Capability.FRESH_NODES), holds=may_keep)
            actions = Actions(platform, case, chosen, context.services.history)
            rounds = Rounds(actions, testbeds)
            served, unserved, faults = self._ask(context, checks, rounds)
            rounds.play()
            for stage in range(max((len(check.follow_ups) for check in served), default=0)):
                for check in (check for check in served if stage < len(check.follow_ups)):
                    rounds.add(check.name, check.follow_ups[stage](context, rounds.so_far(check.name)))
                rounds.play()
            if self._offers_packages(case) and len(missed) < _MOST_REPLAYS:
                unforeseen = [name for name in missed_in(rounds.played) if name not in demand().installed]
                if unforeseen:
                    stack.close()
                    self.options.progress("Playing the case again, with the packages that its hooks missed")
                    return self._run(replace(context), checks, [*missed, unforeseen])
            made = testbeds.made
            known = [case.secret_values, *actions.secrets, *(each.secret_data for each in made)]
            masked, secrets = conceal(rounds.played, known)
            trace = Trace(
                masked,
                stand_ins=(*made[0].stand_ins, *self._left_out(platform)),
                derived_values=values.describe_derived(bundle, case, chosen),
                unwatched=testbeds.unwatched,
                secrets=secrets,
            )
            run = CaseRun(trace, rounds.shares(trace), unserved, faults)
            if may_keep and any(_fails(run, check, context) for check in served):
                held = (testbed for testbed in made if not testbed.is_disposable)
                kept = tuple(node.keep() for testbed in held for node in testbed.nodes.values())
                run = replace(run, trace=replace(trace, kept=kept))
        return run

    def _offers_packages(self, case: Case) -> bool:
        return self.driver.throwaway and not case.network

    def _demand(
        self,
        context: CheckContext,
        plays: Iterable[tuple[Platform, Mapping[str, object]]],
        missed: Sequence[list[str]] = (),
    ) -> Demand:
        if not self._offers_packages(context.case):
            return Demand()
        return foreseen(plays, context.services.plugins, (name for names in missed for name in names))

    def _ask(
        self, context: CheckContext, checks: Iterable[Check], rounds: Rounds
    ) -> tuple[list[Check], dict[str, str], dict[str, PluginError]]:
        """The checks whose rounds were added, those for which the driver lacks something, and those at fault."""
        served, unserved, faults = [], {}, {}
        for check in checks:
            try:
                if not check.per_case or check.name in context.case.skip or not check.applies(context):
                    continue
                if lacking := sorted(set(check.needs) - capabilities_of(self.driver)):
                    unserved[check.name] = f"the {self.driver.name} driver lacks {', '.join(lacking)}"
                elif Capability.REBOOT in check.needs and self._reboot_obstacle():
                    unserved[check.name] = self._reboot_obstacle()
                else:
                    rounds.add(check.name, check.rounds(context))
                    served.append(check)
            except PluginError as error:  # The other checks go on.
                faults[check.name] = error
        return served, unserved, faults

    @contextmanager
    def applied(self, context: CheckContext) -> Iterator[Testbed]:
        """Fresh nodes, and the cluster if they need one, after one apply. Raises `HookcheckError` if that fails."""
        case, platform = context.case, context.platform
        chosen, obstacle = self._admit(platform, case)
        if obstacle:
            raise HookcheckError(f"apply failed: {obstacle}")
        with ExitStack() as stack:
            fuller = values.fuller(context.bundle, case) if self.driver.throwaway else None
            suggested = self._admit(platform, fuller)[0] if fuller else chosen
            demand = self._demand(context, [(platform, chosen), (platform, suggested)])
            testbed = self._testbed(platform, context, stack, self._lease(platform, stack), demand)
            round_ = testbed.play(Purpose.APPLY, platform.schedule()[0][1], chosen)
            if fuller and changed_nothing([round_]):
                round_ = testbed.play(Purpose.APPLY, platform.schedule()[0][1], suggested)
            if not round_.succeeded:
                [masked], secrets = conceal([round_], [case.secret_values, testbed.secret_data])
                raise HookcheckError(Mask(secrets).text(f"apply failed: {Wording(self.project.cwd).failure(masked)}"))
            yield testbed

    def _admit(self, platform: Platform, case: Case) -> tuple[Mapping[str, object], str]:
        """The values to run with, and why nothing would run."""
        bundle = platform.bundle
        if not bundle.plans:
            return {}, "the bundle is too broken to run: its lint item says why"
        if obstacle := platform.obstacle():
            return {}, Mask(case.secret_values).text(obstacle)
        if not any(plan.steps for plan in bundle.plans):
            refused = [f"  {run.step.hook.name} {run.failure}" for run in platform.refused()]
            idle = [f"  {hook.name}: {hook.reason}" for hook in bundle.idle]
            return {}, "\n".join(["nothing ran, as the platform calls no hook of this bundle", *(refused or idle)])
        if case.network and not self.options.allow_network:
            raise HookcheckError(
                f"the case {case.name!r} needs the network, and a node has none",
                "If you trust this code with it, pass --hookcheck-allow-network.",
            )
        chosen = values.for_case(bundle, case, self.project.config.directory)
        refusal = values.refusal(bundle.values_schema, chosen, "values")
        return values.as_json(chosen), Mask(case.secret_values).text(refusal)

    def can(self, capability: Capability) -> bool:
        return capability in capabilities_of(self.driver)

    def _reboot_obstacle(self) -> str:
        if not self.can(Capability.REBOOT):
            return f"the {self.driver.name} driver lacks {Capability.REBOOT}"
        if not self.driver.throwaway and not self.options.allow_reboot:
            return "a real machine is rebooted only with --hookcheck-allow-reboot"
        return ""

    def uses_cluster(self, platform: Platform) -> bool:
        return platform.needs_cluster() or self.can(Capability.CLUSTER_NODES)

    def _lease(self, platform: Platform, stack: ExitStack) -> Lease | None:
        if not self.uses_cluster(platform):
            if platform.case.prepare.uses_cluster:
                cause = f"the case {platform.case.name!r} prepares a cluster, which this bundle does not use"
                raise UsageError(cause, "Remove those keys from `prepare`, or pass --hookcheck-driver=kind.")
            return None
        if not self.clusters or not self.can(Capability.CLUSTER_ACCESS):
            obstacle = "this driver's nodes cannot" if self.driver.throwaway else "only a throwaway node can"
            raise UsageError(f"this bundle needs a cluster, which {obstacle} reach", "Leave out --hookcheck-driver.")
        return stack.enter_context(self.clusters.lease())

    def _testbed(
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
        chosen, obstacle = self._admit(platform, case)
        if obstacle or not platform.needs_cluster():
            raise HookcheckError(obstacle or "it does not use the cluster")
        with ExitStack() as stack:
            demand = self._demand(context, [(platform, chosen)])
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
            reboot_obstacle=self._reboot_obstacle(),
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

    def _left_out(self, platform: Platform) -> Sequence[str]:
        first, *others = (machine.name for machine in platform.machines())
        if self.driver.throwaway or not others:
            return ()
        return (f"one machine, as {first}: the steps of {', '.join(others)} were not run",)


def _fails(run: CaseRun, check: Check, context: CheckContext) -> bool:
    try:
        return run.judge(check, context).outcome is CheckStatus.FAILED
    except PluginError:  # The check's own item tells of it.
        return False
