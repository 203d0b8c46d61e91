"""Follows the agent through both stages, and gathers the plan, the hooks and the faults on the way."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hookcheck.formats.openfuyao.config import Config, Entry, read_config
from hookcheck.formats.openfuyao.configmap import STAGES, ConfigMap, label_of
from hookcheck.formats.openfuyao.details import NODE_IP, SHELL, Details, Fate, Listing, render
from hookcheck.formats.openfuyao.inventory import Inventory, namespace_problems, take_inventory
from hookcheck.formats.openfuyao.invocation import invocation_problems, is_for_another_language
from hookcheck.formats.openfuyao.lookup import Choice, choices, misnamed
from hookcheck.formats.openfuyao.placeholders import placeholder_problems
from hookcheck.formats.openfuyao.selection import fate_of, meant_by, not_found, script_problems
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
    configs = [
        (stage, choice, read_config(choice.source, problems))
        for stage in STAGES
        for choice in choices(stage, inventory, problems)
    ]
    strays = [each for each in inventory.maps.values() if each.resembles_config and not each.is_looked_up]
    problems += map(misnamed, strays)
    agent = _Agent(inventory, {entry.name for _, _, config in configs for entry in config.entries}, problems)
    addresses: dict[str, tuple[str, ...]] = {}
    for stage, choice, config in configs:
        agent.follow(stage, choice, config)
        for address in () if choice.unused else choice.addresses:
            addresses[address] = tuple(dict.fromkeys((*addresses.get(address, ()), choice.target)))
    # A config that cannot be read says nothing sure about which scripts are wanted.
    unsure = any(
        each.rule in ("invalid-script-config", "ignored-config-key") and not each.severity for each in problems
    )
    agent.pass_over_unlisted(claim, bool(configs), quiet=unsure or bool(strays) or not inventory.complete)
    problems += namespace_problems(
        [each for each in inventory.maps.values() if each.is_ours or each.name in agent.listed]
    )
    return Bundle(
        claim.path,
        "openfuyao",
        tuple(agent.hooks),
        (Plan("install", tuple(agent.steps)),),
        tuple(dict.fromkeys(problems)),
        idle=agent.never_fired(),
        details=Details(tuple(agent.listings), addresses),
    )


class _Agent:
    def __init__(self, inventory: Inventory, listed: set[str], problems: list[Problem]) -> None:
        self._inventory = inventory
        self._problems = problems
        self._misspelt: set[str | None] = set()
        self._ids: Counter[str] = Counter()
        self.listed = listed
        self.hooks: list[Hook] = []
        self.steps: list[Step] = []
        self.idle: list[Idle] = []
        self.listings: list[Listing] = []

    def never_fired(self) -> tuple[Idle, ...]:
        fired = {(step.hook.name, step.hook.stage) for step in self.steps}
        return tuple(idle for idle in dict.fromkeys(self.idle) if (idle.name, idle.stage) not in fired)

    def follow(self, stage: str, choice: Choice, config: Config) -> None:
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
            template = self._examine(entry, stage, script)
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

    def pass_over_unlisted(self, claim: Claim, has_config: bool, quiet: bool) -> None:
        for script in self._inventory.maps.values():
            # Scripts in a directory that several bundles share may be listed by another.
            if script.name in self.listed or not script.resembles_script or claim.path not in script.span.path.parents:
                continue
            stage = next((each for each in STAGES if label_of(each) in script.labels), STAGES[0])
            self.idle.append(Idle(script.name, stage, script.span, "no config lists it"))
            if not quiet and script.name not in self._misspelt:
                message = f"no config here lists `{script.name}`, so it never runs"
                self._problems.append(Problem("unlisted-script", message, script.span))
                quiet = not has_config  # The one fault is then that there is no config.
            template = script.text(script.name)
            if not has_config:
                self._problems += script_problems(script, stage)
            if template is not None and (not has_config or script.span.path in claim.named):
                self._hook(script, stage, template, {})

    def _examine(self, entry: Entry, stage: str, script: ConfigMap | None) -> Text | None:
        """Reports what is wrong with the script that an entry names, and returns its text."""
        if script is None:
            if entry.name and self._inventory.complete:
                meant = meant_by(entry, self._inventory, self.listed)
                self._misspelt.add(meant)
                self._problems.append(not_found(entry, meant))
            return None
        self._problems += script_problems(script, stage)
        if script.name not in script.data:
            return None
        template = script.text(script.name) or located("", script.data.key_span(script.name))
        try:
            self._problems += invocation_problems(template, stage)
            if not (entry.refusals() or is_for_another_language(template) or entry.lost_its_params):
                self._problems += placeholder_problems(template, entry)
        except LimitError as error:
            span = script.data.key_span(script.name)  # The hook's, so this and the analysis give one finding.
            self._problems.append(Problem("limit-exceeded", f"was not analysed: {error}", span, stage=stage))
        return template

    def _hook(
        self, script: ConfigMap, stage: str, template: Text, values: Mapping[str, str], via: tuple[Hop, ...] = ()
    ) -> Hook:
        code = ShellScript(render(template, {NODE_IP: Hole.UNKNOWN.named(NODE_IP), **values}), SHELL, ())
        hook = Hook(script.name, stage, script.data.key_span(script.name), code, via=via)
        if not is_for_another_language(template):
            self.hooks.append(hook)
        return hook

    def _schedule(self, running: Sequence[tuple[str, Entry, Hook]], stage: str, target: str) -> None:
        by_order: dict[int, list[Entry]] = {}
        for _, entry, _ in running:
            by_order.setdefault(entry.order, []).append(entry)
        for step_id, entry, hook in running:
            tie = f"{stage}/{target}/order={entry.order}" if by_order[entry.order][1:] else ""
            self.steps.append(Step(step_id, hook, target, tie))
        for order, tied in by_order.items():
            if tied[1:]:
                names = ", ".join(f"`{entry.name}`" for entry in tied[:-1]) + f" and `{tied[-1].name}`"
                message = f"{names} share the `order` {order}, so which runs first is undefined"
                self._problems.append(Problem("script-order-tie", message, tied[1].span, stage=stage))

    def _id(self, stage: str, target: str, name: str) -> str:
        plain = f"{stage}/{target}/{name}"
        self._ids[plain] += 1
        return plain if self._ids[plain] == 1 else f"{plain}#{self._ids[plain]}"
