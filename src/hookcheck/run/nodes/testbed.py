"""The nodes of one case, and the state that they were last seen in."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import cast

from hookcheck.harness.platform import Machine, Pass, Platform
from hookcheck.harness.state import Difference
from hookcheck.harness.trace import Purpose, Round, StepRun, reboots_in
from hookcheck.harness.volatile import UNTIL_REBOOT
from hookcheck.harness.workspace import COPY
from hookcheck.model.bundle import Plan, Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Completed, Node, RebootableNode, Rebooted
from hookcheck.model.settings import Case
from hookcheck.run.background import in_background
from hookcheck.run.causes import bounds
from hookcheck.run.causes.inquiry import inquire
from hookcheck.run.cluster.lease import Lease
from hookcheck.run.cluster.node import CLIENT_CACHES, copy_kubeconfig
from hookcheck.run.cluster.objects import ObjectObserver
from hookcheck.run.cluster.secrets import following_secrets
from hookcheck.run.cluster.volumes import with_pending_claims
from hookcheck.run.cluster.watch import LabelWatcher
from hookcheck.run.heartbeat import heartbeat
from hookcheck.run.nodes import cluster_nodes
from hookcheck.run.nodes.allowed_reboots import Allowance, AllowedReboots, without_wiped
from hookcheck.run.nodes.interface import add_interface
from hookcheck.run.nodes.preparation import prepare, prepare_again
from hookcheck.run.observe import edits, logs, refused_writes
from hookcheck.run.observe.snapshot import Observer, ProbeError, Snapshot
from hookcheck.run.observe.touches import touched
from hookcheck.run.observe.watch import Watcher
from hookcheck.run.options import RunOptions

_HEARTBEAT_SECONDS = 10

Fire = Callable[[Step, Pass], StepRun]
Supervisor = Callable[[Fire, Step, Pass], StepRun]  # It fires each step of a round, through the function it is given.


class Testbed:
    """Readies fresh nodes, and watches them until `stack` is closed."""

    def __init__(
        self,
        platform: Platform,
        nodes: Mapping[Machine, Node],
        case: Case,
        options: RunOptions,
        stack: ExitStack,
        *,
        throwaway: bool,
        lease: Lease | None = None,
        reboot_obstacle: str = "these nodes cannot be rebooted",
        kubeconfig: str = "",
        await_cluster: Callable[[], None] | None = None,
    ) -> None:
        self.nodes = {machine.name: node for machine, node in nodes.items()}
        self.throwaway = throwaway
        self.reboot_obstacle = reboot_obstacle  # Empty if its nodes may be rebooted.
        self._case, self._stack = case, stack
        self._unwatched_earlier = ""  # The fault of a watcher of an earlier boot.
        self.is_disposable = False  # One of many, which is not kept after a failure.
        self._machines = tuple(nodes)
        self._platform, self._project = platform, platform.project
        self._options = options
        self._lease, self._kubeconfig = lease, kubeconfig
        self._reboots: AllowedReboots | None = None
        self._last_steps: Sequence[StepRun] = ()
        self.cluster = lease.access if lease else None
        phrases = [*platform.stand_ins(), *(lease.access.provided.stand_ins if lease else ())]
        for index, node in enumerate(nodes.values()):
            phrases += (*node.stand_ins, *(add_interface(node, index) if throwaway else ()), *prepare(node, case))
            self._install(node)
            if throwaway:
                edits.follow_sed(node)
        self.stand_ins = tuple(dict.fromkeys(phrases))
        ignored = (*platform.own_files, *case.ignore, edits.SED, *(CLIENT_CACHES if lease else ()))
        if platform.on_cluster_nodes:
            ignored += cluster_nodes.OWN_FILES
        self.ignored = ignored  # Globs of further paths that are not state.
        self._observers: list[Observer | ObjectObserver] = [
            Observer(name, node, ignored) for name, node in self.nodes.items()
        ]
        self._watchers = {name: self._watch(node) for name, node in self.nodes.items()}
        if await_cluster:
            await_cluster()
        self._objects = None
        if lease:
            built_in = {*lease.built_in, *(cluster_nodes.keys(self._machines) if platform.on_cluster_nodes else ())}
            self._objects = ObjectObserver(lease.api, built_in, platform.ignores)
            self._objects.read_early()
        self._labels = stack.enter_context(closing(LabelWatcher(lease.api))) if lease else None
        self.secret_data: list[str] = stack.enter_context(following_secrets(lease)) if lease else []
        if self._objects:
            self._observers.append(self._objects)
        self._fresh = self.state = self._snapshots()
        self._news()  # The boot and the preparation are no round's doing.

    def carry_out_reboots(self, allowance: Allowance) -> None:
        """From now on, a hook that reboots its node with this allowance gets the node back."""
        self._reboots = AllowedReboots(
            self._platform, self.nodes, self._watchers, allowance, self._watched, self.reboot_node
        )

    @property
    def unwatched(self) -> str:
        faults = (*(watcher.fault for watcher in self._watchers.values()), self._labels.fault if self._labels else "")
        return next(filter(None, (self._unwatched_earlier, *faults)), "")

    def play(
        self, purpose: Purpose, plan: Plan, values: Mapping[str, object], supervisor: Supervisor | None = None
    ) -> Round:
        seconds = self._options.step_seconds
        pass_ = Pass(plan.scenario, values, self.nodes, seconds, self.cluster, reboots=self._reboots, plan=plan)
        steps: list[StepRun] = []
        try:
            self._platform.begin(pass_)
            placed = self._placed(plan.steps)
            for index, step in enumerate(placed):
                label = f"{step.hook.name} ({purpose}, {step.target})"
                with heartbeat(self._options.progress, label, every=_HEARTBEAT_SECONDS, limit=pass_.step_seconds):
                    run, guard_check = self._fire(step, pass_, supervisor, is_last=step is placed[-1])
                    steps.append(run)
                    if self._reboots:
                        steps[-1] = self._reboots.after(run, placed[index + 1 :])
                if guard_check:
                    guard_check.result()
                if self._lease and steps[-1] is not run:  # The hook's code may have gone on, as after a reboot.
                    self._lease.check_guard()
                if steps[-1].failure:
                    break
            before = self.state
            if self._objects and steps and all(run.only_calls_cluster for run in steps):
                self.state = {**before, self._objects.target: self._objects.snapshot()}
            else:
                self.state = self._snapshots()
        except HookcheckError as error:
            # The node worked until the bundle's code ran on it, so this is the bundle's doing.
            ran = self._with_aftermath(steps)
            # A slow shutdown fails the probe well before the node's init ends.
            rebooted = any(map(reboots_in, ran))
            fault = "the node went down: it was rebooted or powered off" if rebooted else error.cause
            reached = (
                bounds.told(bounds.reached(node)) for node in self.nodes.values() if not any(run.cause for run in ran)
            )
            fault = "\n".join([fault, *filter(None, reached)])
            return self._with_logs(Round(purpose, plan.scenario, ran, fault=fault), values)
        ran = (*self._with_aftermath(steps), *self._platform.refused())
        changes = self.since(before)
        drift = changes if before is self._fresh else self.since(self._fresh)
        if purpose is Purpose.REPEAT:
            changes = tuple(without_wiped(changes, ran, self._last_steps))
        self._last_steps = ran
        return self._with_logs(Round(purpose, plan.scenario, ran, changes, drift), values)

    def reboot(self, purpose: Purpose) -> Round:
        return self._with_logs(self._reboot(purpose), {})

    def _reboot(self, purpose: Purpose) -> Round:
        warnings: list[str] = []
        try:
            for name in self.nodes:
                where = f"on {name}, " if len(self.nodes) > 1 else ""
                rebooted = self.reboot_node(name)
                warnings += (where + warning for warning in rebooted.warnings)
                if rebooted.failure:
                    return Round(purpose, fault=where + rebooted.failure, warnings=tuple(warnings))
            before, self.state = self.state, self._snapshots()
        except ProbeError as error:
            return Round(purpose, fault=error.cause, warnings=tuple(warnings))
        return Round(purpose, changes=self.since(before), drift=self.since(self._fresh), warnings=tuple(warnings))

    def reboot_node(self, name: str) -> Rebooted:
        """Brings a node back, whether it runs or has gone down, with its eth0, its prepared files and a new watcher.

        Nothing is watched meanwhile, and what the old watcher has not been asked for is dropped.
        """
        if self.reboot_obstacle:
            return Rebooted(self.reboot_obstacle)
        node = cast(RebootableNode, self.nodes[name])

        def restore() -> None:
            if self.throwaway:
                add_interface(node, list(self.nodes).index(name))
            prepare_again(node, self._case)

        self._unwatched_earlier = self.unwatched
        self._watchers[name].stop()
        rebooted = node.reboot(timeout=self._options.step_seconds, restore=restore)
        if not rebooted.failure:
            prepare_again(node, self._case, below="/tmp/")  # The boot itself empties it.
            copy_kubeconfig(node, self._kubeconfig, filter(UNTIL_REBOOT.fullmatch, self._case.prepare.kubeconfigs))
            self._watchers[name] = self._watch(node)
            return replace(rebooted, warnings=(*rebooted.warnings, *refused_writes.at_boot(node)))
        return rebooted

    @contextmanager
    def serving(self, other: Platform) -> Iterator[None]:
        """Meanwhile the nodes have the other platform's bundle in place of their own, and it plays the rounds."""
        own, other.on_cluster_nodes = self._platform, self._platform.on_cluster_nodes
        try:
            self._install_anew(other)
            yield
        finally:
            self._install_anew(own)

    def forget_sightings(self, step: Step) -> None:
        """What the watchers have seen since the last step is not to be put down to `step`, which comes next."""
        for watcher in self._watchers.values():
            watcher.seen(StepRun(step))

    def ask(self, argv: Sequence[str]) -> dict[str, Completed]:
        return {name: node.run(argv, timeout=self._options.step_seconds) for name, node in self.nodes.items()}

    def since(self, earlier: Mapping[str, Snapshot]) -> tuple[Difference, ...]:
        """`earlier` is a former `state`, of this testbed or of a like one."""
        return tuple(
            difference
            for observer in self._observers
            for difference in observer.compare(earlier[observer.target], self.state[observer.target])
        )

    def _watch(self, node: Node) -> Watcher:
        return self._stack.enter_context(Watcher(node, self._platform.project.config.protected.paths))

    def _install_anew(self, platform: Platform) -> None:
        self._platform = platform
        if self._reboots:
            self._reboots = replace(self._reboots, platform=platform)
        for node in self.nodes.values():
            node.run(["rm", "-rf", str(COPY)], timeout=self._options.step_seconds)
            self._install(node)

    def _install(self, node: Node) -> None:
        self._platform.install(node)
        copy_kubeconfig(node, self._kubeconfig, self._case.prepare.kubeconfigs)

    def _placed(self, steps: Sequence[Step]) -> list[Step]:
        return [replace(step, target=m.name) for step in steps for m in self._machines if step.target in m.targets]

    def _fire(
        self, step: Step, pass_: Pass, supervisor: Supervisor | None, *, is_last: bool
    ) -> tuple[StepRun, Future[None] | None]:
        """Also gives the check of the cluster's guard, which goes on while the node is asked what happened."""
        started = time.monotonic()
        try:
            fire = self._platform.fire
            run = supervisor(fire, step, pass_) if supervisor else fire(step, pass_)
            guard_check = self._check_guard()
            if self._objects and is_last and run.only_calls_cluster:
                self._objects.read_early()
            run = refused_writes.judged(run, self.nodes[step.target], self._platform.project)
        except HookcheckError as error:
            reason = error.cause if self.nodes[step.target].running else "the node went down before it"
            run = StepRun(step, (), f"could not be started: {reason}")
            guard_check = self._check_guard()
        if self._lease:
            run = with_pending_claims(run, self._lease.api)
        run = self._watched(replace(run, started=started, seconds=time.monotonic() - started))
        return inquire(run, self.nodes[step.target], self._case, self._project, throwaway=self.throwaway), guard_check

    def _check_guard(self) -> Future[None] | None:
        return in_background(self._lease.check_guard) if self._lease else None

    def _news(self) -> dict[str, logs.News]:
        return {name: logs.news(node) for name, node in self.nodes.items() if self.throwaway}

    def _with_logs(self, round_: Round, values: Mapping[str, object]) -> Round:
        news = self._news()
        marks = {mark for each in news.values() for mark in each.marks}
        journals = {name: each.journal for name, each in news.items() if each.journal}
        return replace(
            round_,
            touched=touched(self.stand_ins, round_, marks, values, self._platform.project.files),
            journal="\n".join(f"-- {name} --\n{text}" if len(news) > 1 else text for name, text in journals.items()),
        )

    def _watched(self, run: StepRun) -> StepRun:
        in_cluster = in_background(partial(self._labels.seen, run)) if self._labels else None
        on_node = self._watchers[run.step.target].seen(run)
        return replace(run, observed=(*run.observed, *on_node, *(in_cluster.result() if in_cluster else ())))

    def _with_aftermath(self, steps: Sequence[StepRun]) -> tuple[StepRun, ...]:
        """What happened while a node settled is put down to its last step."""
        last = {run.step.target: run for run in steps}
        return tuple(self._watched(run) if run is last[run.step.target] else run for run in steps)

    def _snapshots(self) -> dict[str, Snapshot]:
        if self._objects:
            self._objects.read_early()
        return {observer.target: observer.snapshot() for observer in self._observers}
