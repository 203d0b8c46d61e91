"""Follows the agent through both stages, and gathers the plan and the hooks on the way."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hookcheck.formats.openfuyao.config import ScriptConfig, ScriptEntry, read_config
from hookcheck.formats.openfuyao.configmap import STAGES, ConfigMap, label_of
from hookcheck.formats.openfuyao.details import NODE_IP, SHELL, Fate, Listing, ScriptSet, render
from hookcheck.formats.openfuyao.inventory import ConfigMapIndex, take_inventory
from hookcheck.formats.openfuyao.lookup import ConfigChoice, choices, read_batches
from hookcheck.formats.openfuyao.script import ListedScript, ParsedScript, is_for_another_language
from hookcheck.formats.openfuyao.selection import fate_of
from hookcheck.hookspecs import Claim
from hookcheck.model.bundle import Bundle, Hook, Idle, Plan, ShellScript, Step
from hookcheck.model.finding import Problem
from hookcheck.model.holes import Hole
from hookcheck.model.limits import LimitError
from hookcheck.model.source import Hop, Text, located
from hookcheck.project import Project


def assemble(claim: Claim, project: Project) -> Bundle:
    problems: list[Problem] = []
    inventory = take_inventory(claim.owns, project, problems)
    batches = [read_batches(stage, inventory, problems) for stage in STAGES]
    configs = [
        (each.stage, choice, read_config(choice.source, problems))
        for each in batches
        for choice in choices(each, inventory)
    ]
    agent = _Agent(inventory, problems)
    addresses: dict[str, tuple[str, ...]] = {}
    for stage, choice, config in configs:
        agent.follow(stage, choice, config)
        for address in () if choice.unused else choice.addresses:
            addresses[address] = tuple(dict.fromkeys((*addresses.get(address, ()), choice.target)))
    names = {entry.name for _, _, config in configs for entry in config.entries}
    unlisted = tuple(_unlisted(claim, inventory, names))
    for script, stage in unlisted:
        agent.pass_over(script, stage, is_analysed=not configs or script.span.path in claim.named)
    return Bundle(
        claim.path,
        "openfuyao",
        tuple(agent.hooks),
        (Plan("install", tuple(agent.steps)),),
        tuple(dict.fromkeys(problems)),
        idle=agent.never_fired(),
        details=ScriptSet(
            tuple(agent.listings),
            addresses,
            inventory,
            tuple((choice, config) for _, choice, config in configs),
            tuple(batches),
            tuple(agent.listed),
            unlisted,
        ),
    )


def _unlisted(claim: Claim, inventory: ConfigMapIndex, listed: set[str]) -> Iterator[tuple[ConfigMap, str]]:
    for script in inventory.maps.values():
        # Scripts in a directory that several bundles share may be listed by another.
        if script.name not in listed and script.resembles_script and claim.path in script.span.path.parents:
            yield script, next((each for each in STAGES if label_of(each) in script.labels), STAGES[0])


class _Agent:
    def __init__(self, inventory: ConfigMapIndex, problems: list[Problem]) -> None:
        self._inventory = inventory
        self._problems = problems
        self._ids: Counter[str] = Counter()
        self.listed: list[ListedScript] = []
        self.hooks: list[Hook] = []
        self.steps: list[Step] = []
        self.idle: list[Idle] = []
        self.listings: list[Listing] = []

    def never_fired(self) -> tuple[Idle, ...]:
        fired = {(step.hook.name, step.hook.stage) for step in self.steps}
        return tuple(idle for idle in dict.fromkeys(self.idle) if (idle.name, idle.stage) not in fired)

    def follow(self, stage: str, choice: ConfigChoice, config: ScriptConfig) -> None:
        source, target = choice.source, choice.target
        if choice.unused:
            self.idle += (Idle(entry.name, stage, entry.span, choice.unused) for entry in config.entries if entry.name)
            return
        if config.failure:
            step_id = self._id(stage, target, source.name)
            self.listings.append(Listing(step_id, source.name, stage, target, source.span, Fate.FAILS, config.failure))
            self.idle.append(Idle(source.name, stage, source.span, f"the stage fails: {config.failure}"))
        running, failed = [], ""
        for entry in config.entries:
            script = self._inventory.maps.get(entry.name)
            fate, reason = fate_of(entry, stage, script)
            if failed:
                fate, reason = Fate.NOT_REACHED, f"the stage fails earlier, at `{failed}`"
            elif fate is Fate.FAILS:
                failed = entry.name
            template, parsed = self._read(script, stage)
            self.listed.append(ListedScript(entry, stage, target, fate is Fate.RUNS, script, template, parsed))
            step_id = self._id(stage, target, entry.name)
            self.listings.append(
                Listing(step_id, entry.name, stage, target, entry.span, fate, reason, template, entry.values)
            )
            if script and template is not None:
                # A script that a slip keeps from running is analysed too: mending the slip will run it.
                values = entry.values | {name: Hole.UNKNOWN.named(name) for name in entry.refusals()}
                hook = self._hook(script, stage, template, values, (Hop(entry.span, f"listed in {source.name}"),))
                if fate is Fate.RUNS:
                    running.append((step_id, entry, hook))
            if fate is not Fate.RUNS:
                self.idle.append(Idle(entry.name or "(no name)", stage, entry.span, reason))
        self._schedule(running, stage, target)

    def pass_over(self, script: ConfigMap, stage: str, *, is_analysed: bool) -> None:
        self.idle.append(Idle(script.name, stage, script.span, "no config lists it"))
        if is_analysed and (template := script.text(script.name)) is not None:
            self._hook(script, stage, template, {})

    def _read(self, script: ConfigMap | None, stage: str) -> tuple[Text | None, ParsedScript | None]:
        if script is None or script.name not in script.data:
            return None, None
        span = script.data.key_span(script.name)  # The hook's, so this and the analysis give one finding.
        template = script.text(script.name) or located("", span)
        try:
            return template, None if is_for_another_language(template) else ParsedScript(template)
        except LimitError as error:
            self._problems.append(Problem("limit-exceeded", f"was not analysed: {error}", span, stage=stage))
            return template, None

    def _hook(
        self, script: ConfigMap, stage: str, template: Text, values: Mapping[str, str], via: tuple[Hop, ...] = ()
    ) -> Hook:
        code = ShellScript(render(template, {NODE_IP: Hole.UNKNOWN.named(NODE_IP), **values}), SHELL, ())
        hook = Hook(script.name, stage, script.data.key_span(script.name), code, via=via)
        if not is_for_another_language(template):
            self.hooks.append(hook)
        return hook

    def _schedule(self, running: Sequence[tuple[str, ScriptEntry, Hook]], stage: str, target: str) -> None:
        sharing = Counter(entry.order for _, entry, _ in running)
        for step_id, entry, hook in running:
            tie = f"{stage}/{target}/order={entry.order}" if sharing[entry.order] > 1 else ""
            self.steps.append(Step(step_id, hook, target, tie))

    def _id(self, stage: str, target: str, name: str) -> str:
        plain = f"{stage}/{target}/{name}"
        self._ids[plain] += 1
        return plain if self._ids[plain] == 1 else f"{plain}#{self._ids[plain]}"
