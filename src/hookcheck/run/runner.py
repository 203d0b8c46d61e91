"""Runs one case: plays the rounds that its checks ask for, and gathers their trace."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache

from hookcheck.checking import Check, CheckContext
from hookcheck.harness.platform import Platform
from hookcheck.harness.trace import Purpose, Round, Trace, changed_nothing
from hookcheck.model.errors import HookcheckError, PluginError
from hookcheck.model.node import Capability, Driver, capabilities_of
from hookcheck.model.packages import Demand
from hookcheck.model.verdict import CheckStatus
from hookcheck.project import Project
from hookcheck.run.actions import Actions
from hookcheck.run.admission import admit
from hookcheck.run.cases import values
from hookcheck.run.checks.wording import Wording
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.heartbeat import heartbeat
from hookcheck.run.judging import CaseRun
from hookcheck.run.nodes.demand import missed_in
from hookcheck.run.nodes.spare import Spare
from hookcheck.run.nodes.supply import Supply
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.options import RunOptions
from hookcheck.run.platforms import platform_for
from hookcheck.run.provisioning import Provisioner
from hookcheck.run.report.masking import Mask, conceal
from hookcheck.run.rounds import Rounds

_MOST_REPLAYS = 3  # Ansible names only the first package that it misses.

_HEARTBEAT_SECONDS = 20  # A long step says so sooner. This also covers the work between steps.


@dataclass(frozen=True, slots=True)
class Runner:
    driver: Driver
    options: RunOptions
    project: Project
    clusters: Clusters | None = None
    spare: Spare | None = None

    @property
    def provisioner(self) -> Provisioner:
        return Provisioner(self.driver, self.options, self.project, self.clusters, self.spare)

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
        chosen, obstacle = admit(platform, case, self.project, self.options)
        if obstacle:
            return CaseRun(Trace((Round(Purpose.APPLY, fault=obstacle),)))
        with ExitStack() as stack:
            lease = self.provisioner.lease(platform, stack)

            @cache
            def demand() -> Demand:
                return self.provisioner.demand(context, [(platform, chosen), *actions.asked], missed)

            def make(own: ExitStack, is_first: bool) -> Testbed:
                serving = platform if is_first else platform_for(bundle, self.project, case)
                return self.provisioner.testbed(serving, context, own, lease, demand())

            may_keep = self.options.keep_failed and self.driver.throwaway
            testbeds = Supply(make, stack, is_renewable=self.provisioner.can(Capability.FRESH_NODES), holds=may_keep)
            actions = Actions(platform, case, chosen, context.services.history)
            rounds = Rounds(actions, testbeds)
            served, unserved, faults = self._ask(context, checks, rounds)
            rounds.play()
            for stage in range(max((len(check.follow_ups) for check in served), default=0)):
                for check in (check for check in served if stage < len(check.follow_ups)):
                    rounds.add(check.name, check.follow_ups[stage](context, rounds.so_far(check.name)))
                rounds.play()
            if self.provisioner.offers_packages(case) and len(missed) < _MOST_REPLAYS:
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
                elif Capability.REBOOT in check.needs and self.provisioner.reboot_obstacle():
                    unserved[check.name] = self.provisioner.reboot_obstacle()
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
        chosen, obstacle = admit(platform, case, self.project, self.options)
        if obstacle:
            raise HookcheckError(f"apply failed: {obstacle}")
        with ExitStack() as stack:
            fuller = values.fuller(context.bundle, case) if self.driver.throwaway else None
            suggested = admit(platform, fuller, self.project, self.options)[0] if fuller else chosen
            demand = self.provisioner.demand(context, [(platform, chosen), (platform, suggested)])
            lease = self.provisioner.lease(platform, stack)
            testbed = self.provisioner.testbed(platform, context, stack, lease, demand)
            round_ = testbed.play(Purpose.APPLY, platform.schedule()[0][1], chosen)
            if fuller and changed_nothing([round_]):
                round_ = testbed.play(Purpose.APPLY, platform.schedule()[0][1], suggested)
            if not round_.succeeded:
                [masked], secrets = conceal([round_], [case.secret_values, testbed.secret_data])
                raise HookcheckError(Mask(secrets).text(f"apply failed: {Wording(self.project.cwd).failure(masked)}"))
            yield testbed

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
