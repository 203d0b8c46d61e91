"""Runs one case: apply, apply again, reset, with the nodes' state read after each."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hookcheck.model.bundle import Bundle, Plan, Playbook, Step
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Driver, Node, Progress
from hookcheck.model.settings import Case
from hookcheck.run import values
from hookcheck.run.platforms import PLATFORMS, Platform
from hookcheck.run.playbook import PlaybookRunner
from hookcheck.run.snapshot import Observer
from hookcheck.run.state import Difference
from hookcheck.run.trace import Purpose, Round, StepRun, Trace


@dataclass(frozen=True, slots=True)
class Runner:
    driver: Driver
    progress: Progress
    step_seconds: float
    directory: Path  # What the path of a case in the configuration is relative to.

    def run(self, bundle: Bundle, case: Case) -> Trace:
        """Raises `HookcheckError` if the case cannot be tried at all. What the bundle does wrong is in the trace."""
        if not bundle.plans:
            return Trace((Round(Purpose.APPLY, fault="the bundle is too broken to run: its lint item says why"),))
        if bundle.format not in PLATFORMS:
            raise HookcheckError(f"{bundle.format} bundles cannot be run", "Check this one with `hookcheck lint`.")
        platform = PLATFORMS[bundle.format]
        chosen = values.for_case(bundle, case, self.directory)
        if refusal := values.refusal(bundle.values_schema, chosen, "values"):
            return Trace((Round(Purpose.APPLY, fault=refusal),))

        with ExitStack() as stack:
            targets = dict.fromkeys(step.target for plan in bundle.plans for step in plan.steps)
            nodes = {target: stack.enter_context(self.driver.node(platform.node, self.progress)) for target in targets}
            bench = _Bench(nodes, bundle, platform, self.step_seconds)
            rounds = _play_rounds(bench, bundle, chosen, case.reset)
            stand_ins = dict.fromkeys(phrase for node in nodes.values() for phrase in node.stand_ins)
        return Trace(tuple(rounds), tuple(stand_ins), values.as_toml(chosen) if case.values is None else "")


class _Bench:
    """The nodes of one case, and the state that they were last seen in."""

    def __init__(self, nodes: Mapping[str, Node], bundle: Bundle, platform: Platform, step_seconds: float) -> None:
        root = bundle.path if bundle.path.is_dir() else bundle.path.parent
        self._platform = platform
        self._step_seconds = step_seconds
        self._playbooks = {target: PlaybookRunner(node, root) for target, node in nodes.items()}
        self._observers = [Observer(target, node) for target, node in nodes.items()]
        self._fresh = {observer.target: observer.snapshot() for observer in self._observers}
        self._latest = dict(self._fresh)

    def play(self, purpose: Purpose, plan: Plan, given: Mapping[str, object]) -> Round:
        steps: list[StepRun] = []
        changes: list[Difference] = []
        drift: list[Difference] = []
        try:
            for step in plan.steps:
                steps.append(self._fire(step, self._platform.variables(values.as_json(given))))
                if steps[-1].failure:
                    break
            for observer in self._observers:
                now = observer.snapshot()
                changes += observer.compare(self._latest[observer.target], now)
                drift += observer.compare(self._fresh[observer.target], now)
                self._latest[observer.target] = now
        except HookcheckError as error:
            # The node worked until the bundle's code ran on it, so this is the bundle's doing.
            return Round(purpose, plan.scenario, tuple(steps), fault=error.cause)
        return Round(purpose, plan.scenario, tuple(steps), tuple(changes), tuple(drift))

    def _fire(self, step: Step, variables: Mapping[str, object]) -> StepRun:
        code = step.hook.code
        if not isinstance(code, Playbook):
            return StepRun(step, (), "was not run: only playbooks can be")
        return self._playbooks[step.target].run(step, code, variables, self._step_seconds)


def _play_rounds(
    bench: _Bench, bundle: Bundle, given: Mapping[str, object], reset: Mapping[str, object] | None
) -> list[Round]:
    rounds = []
    for plan in bundle.plans:
        rounds.append(bench.play(Purpose.APPLY, plan, given))
        if not rounds[-1].succeeded:
            return rounds
        rounds.append(bench.play(Purpose.REPEAT, plan, given))
    if reset is not None:
        refusal = values.refusal(bundle.values_schema, reset, "reset")
        rounds.append(
            Round(Purpose.RESET, fault=refusal) if refusal else bench.play(Purpose.RESET, bundle.plans[0], reset)
        )
    return rounds
