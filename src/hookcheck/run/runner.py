"""Runs one case: apply, apply again, reset, and ties reversed, with the nodes' state read after each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from hookcheck.drivers.options import read_options
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.bundle import Bundle, Plan
from hookcheck.model.cluster import Cluster, ClusterSource
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.node import Driver, NodeSpec
from hookcheck.model.settings import Case
from hookcheck.model.verdict import Outcome
from hookcheck.project import Project
from hookcheck.run import kind_nodes, values
from hookcheck.run.checks import CHECKS, Check
from hookcheck.run.checks.wording import Wording
from hookcheck.run.cluster.lease import Clusters, Lease
from hookcheck.run.cluster.node import connect
from hookcheck.run.masking import Mask, conceal
from hookcheck.run.options import Options
from hookcheck.run.platforms import platform_for
from hookcheck.run.snapshot import Snapshot
from hookcheck.run.testbed import Testbed

_State = Mapping[str, Snapshot]


@dataclass(frozen=True, slots=True)
class Runner:
    driver: Driver
    options: Options
    project: Project
    checks: Sequence[Check] = CHECKS  # A node is kept if one of them fails.
    clusters: Clusters | None = None

    def run(self, bundle: Bundle, case: Case) -> Trace:
        """Raises `HookcheckError` if the case cannot be tried at all. What the bundle does wrong is in the trace."""
        try:
            return self._run(bundle, case)
        except HookcheckError as error:
            mask = Mask(case.secret_values)
            error.cause, error.remedy = mask.text(error.cause), mask.text(error.remedy)
            raise

    def _run(self, bundle: Bundle, case: Case) -> Trace:
        platform = platform_for(bundle, self.project, case)
        chosen, obstacle = self._admit(platform, case)
        if obstacle:
            return Trace((Round(Purpose.APPLY, fault=obstacle),))
        with ExitStack() as stack:
            lease = self._lease(platform, stack)
            testbeds = [self._testbed(platform, case, stack, lease)]
            rounds, states = _play(testbeds[0], platform, chosen)
            replayed = _with_ties_reversed(platform, rounds)
            if case.reset is not None and all(r.succeeded for r in rounds if r.purpose is Purpose.APPLY):
                rounds.append(_reset(testbeds[0], platform, values.with_secrets(case.reset, case)))
            has_tie = bool(replayed)
            if has_tie and rounds[0].succeeded and self.driver.throwaway:
                testbeds.append(self._testbed(platform_for(bundle, self.project, case), case, stack, lease))
                rounds += _reverse(testbeds[1], replayed, chosen, rounds, states)
            masked, secrets = conceal(rounds, [case.secret_values, *(testbed.secret_data for testbed in testbeds)])
            trace = Trace(
                masked,
                (*testbeds[0].stand_ins, *self._left_out(platform)),
                values.describe_derived(bundle, case, chosen),
                unwatched=next((testbed.unwatched for testbed in testbeds if testbed.unwatched), ""),
                declared_order=case.order,
                unreversed="this machine cannot be renewed" if has_tie and not self.driver.throwaway else "",
                secrets=secrets,
            )
            if self.options.keep_failed and self.driver.throwaway and self._fails(bundle, case, trace):
                trace = replace(
                    trace, kept=tuple(node.keep() for testbed in testbeds for node in testbed.nodes.values())
                )
        return trace

    @contextmanager
    def applied(self, bundle: Bundle, case: Case) -> Iterator[Testbed]:
        """Fresh nodes, and the cluster if they need one, after one apply. Raises `HookcheckError` if that fails."""
        platform = platform_for(bundle, self.project, case)
        chosen, obstacle = self._admit(platform, case)
        if obstacle:
            raise HookcheckError(f"apply failed: {obstacle}")
        with ExitStack() as stack:
            testbed = self._testbed(platform, case, stack, self._lease(platform, stack))
            round_ = testbed.play(Purpose.APPLY, platform.schedule()[0][1], chosen)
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

    def uses_cluster(self, platform: Platform) -> bool:
        return platform.needs_cluster() or isinstance(self.driver, ClusterSource)

    def _lease(self, platform: Platform, stack: ExitStack) -> Lease | None:
        if not self.uses_cluster(platform):
            return None
        if not self.clusters or not self.driver.throwaway:
            raise UsageError(
                "this bundle needs a cluster, which only a throwaway node can reach",
                "Leave out --hookcheck-driver.",
            )
        return stack.enter_context(self.clusters.lease())

    def _testbed(self, platform: Platform, case: Case, stack: ExitStack, lease: Lease | None) -> Testbed:
        kubeconfig = lease.renew() if lease else ""
        platform.on_kind = isinstance(self.driver, ClusterSource) and not platform.node.workstation
        cluster = lease.access.provided if lease and (platform.on_kind or platform.needs_cluster()) else None
        machines = platform.machines() if self.driver.throwaway else platform.machines()[:1]
        if platform.on_kind:
            machines = kind_nodes.named_apart(machines)
        nodes = {
            machine: stack.enter_context(
                self.driver.node(self._spec(platform.node, machine.hostname, case, cluster), self.options.progress)
            )
            for machine in machines
        }
        if cluster:
            nodes = {machine: connect(node, kubeconfig) for machine, node in nodes.items()}
        if platform.on_kind:
            kind_nodes.give_admin_conf(nodes.values())
        return Testbed(platform, nodes, case, self.options, stack, throwaway=self.driver.throwaway, lease=lease)

    def _spec(self, usual: NodeSpec, hostname: str, case: Case, cluster: Cluster | None) -> NodeSpec:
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
        )

    def _left_out(self, platform: Platform) -> Sequence[str]:
        first, *others = (machine.name for machine in platform.machines())
        if self.driver.throwaway or not others:
            return ()
        return (f"one machine, as {first}: the steps of {', '.join(others)} were not run",)

    def _fails(self, bundle: Bundle, case: Case, trace: Trace) -> bool:
        wording = Wording(self.project.cwd)
        verdicts = (check.judge(trace, wording) for check in self.checks if check.applies(bundle, case))
        return any(verdict.outcome is Outcome.FAILED for verdict in verdicts)


def _play(testbed: Testbed, platform: Platform, given: Mapping[str, object]) -> tuple[list[Round], list[_State]]:
    """The rounds up to the first that fails, and the state after each."""
    rounds: list[Round] = []
    states: list[_State] = []
    for purpose, plan in platform.schedule():
        rounds.append(testbed.play(purpose, plan, given))
        states.append(testbed.state)
        if not rounds[-1].succeeded:
            break
    return rounds, states


def _reset(testbed: Testbed, platform: Platform, given: Mapping[str, object]) -> Round:
    if refusal := values.refusal(platform.bundle.values_schema, given, "reset"):
        return Round(Purpose.RESET, fault=refusal)
    return testbed.play(Purpose.RESET, platform.reset_plan(), values.as_json(given))


def _with_ties_reversed(platform: Platform, rounds: Sequence[Round]) -> list[Plan]:
    """The schedule as far as its last tie. Only its first plan, if the later ones leave nothing to compare with."""
    is_steady = all(each.succeeded and not (each.purpose is Purpose.REPEAT and each.changes) for each in rounds)
    schedule = list(platform.schedule()[: None if is_steady else 1])
    while schedule and (schedule[-1][0] is Purpose.REPEAT or not any(step.tie for step in schedule[-1][1].steps)):
        schedule.pop()
    return [platform.with_ties_reversed(plan) for _, plan in schedule]


def _reverse(
    testbed: Testbed,
    plans: Sequence[Plan],
    given: Mapping[str, object],
    earlier: Sequence[Round],
    states: Sequence[_State],
) -> list[Round]:
    """Up to the first round that fails, or that leaves another state than it did `earlier`."""
    rounds = []
    for plan, listed, state in zip(plans, earlier, states, strict=False):
        round_ = testbed.play(Purpose.REVERSE, plan, given)
        if round_.succeeded:
            # Two fresh nodes may differ in what no hook touched.
            touched = {change.subject for change in (*listed.drift, *round_.drift)}
            round_ = replace(round_, changes=tuple(each for each in testbed.since(state) if each.subject in touched))
        rounds.append(round_)
        if round_.changes or not round_.succeeded:
            break
    return rounds
