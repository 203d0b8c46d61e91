"""openFuyao: each node's agent renders the scripts that its config lists, and runs them under /bin/sh."""

import time
from collections.abc import Sequence

from hookcheck.formats.openfuyao.details import DIRECTORIES, NODE_IP, SHELL, Fate, Listing, ScriptSet
from hookcheck.formats.openfuyao.lookup import EVERY_NODE
from hookcheck.harness.platform import Machine, Pass, Platform
from hookcheck.harness.script import NodeScript
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import write
from hookcheck.model.bundle import Hook, ShellScript, Step
from hookcheck.model.node import Node
from hookcheck.model.source import located

_OFFLINE_ADDRESS = "127.0.1.1"  # What the name of a node without a network resolves to.
_REFUSALS = {Fate.SKIPPED: "is skipped by the agent, which still reports success", Fate.FAILS: "fails its stage"}


class OpenFuyao(Platform):
    own_files = (f"{DIRECTORIES['preprocess']}/*-{'[0-9]' * 19}*",)
    runs_on_node = True

    def machines(self) -> Sequence[Machine]:
        """One for each combination of configs. A global config of one stage goes with any config of the other."""
        targets = {listing.target: None for listing in self._details.listings}
        groups = dict.fromkeys(_specific(each) for each in self._details.addresses.values() if targets.keys() & each)
        groups |= {(target,): None for target in _specific(list(targets)) if not any(target in g for g in groups)}
        machines = [Machine("+".join(group), (EVERY_NODE, *group)) for group in groups if group]
        return machines or [Machine(EVERY_NODE, (EVERY_NODE,))]

    def stand_ins(self) -> Sequence[str]:
        used = any(f"${{{NODE_IP}}}" in (listing.template or "") for listing in self._details.listings)
        phrase = f"{NODE_IP}, which is the address that selects the config, or else the test node's own"
        return (phrase,) if used else ()

    def install(self, node: Node) -> None:
        node.run(["mkdir", "-p", *DIRECTORIES.values()], timeout=30)

    def fire(self, step: Step, pass_: Pass) -> StepRun:
        node = pass_.nodes[step.target]
        listing = next(listing for listing in self._details.listings if listing.id == step.id)
        address = self._address(step.target, node)
        text = listing.rendered(address)
        assert text is not None
        stem, dot, extension = listing.name.rpartition(".") if "." in listing.name else (listing.name, "", "")
        path = f"{DIRECTORIES[listing.stage]}/{stem}-{address.replace(':', '_')}-{time.time_ns()}{dot}{extension}"
        write(node, path, text, 0o500)
        return NodeScript((SHELL,), path, text).run(node, step, pass_.step_seconds)

    def refused(self) -> Sequence[StepRun]:
        return [_refusal(listing) for listing in self._details.listings if listing.fate in _REFUSALS]

    @property
    def _details(self) -> ScriptSet:
        assert isinstance(self.bundle.details, ScriptSet)
        return self.bundle.details

    def _address(self, machine: str, node: Node) -> str:
        for address, targets in self._details.addresses.items():
            if "+".join(_specific(targets)) == machine:
                return address
        detected = node.run(["hostname", "-I"], timeout=30).stdout.decode(errors="replace").split()
        return detected[0] if detected else _OFFLINE_ADDRESS


def _specific(targets: Sequence[str]) -> tuple[str, ...]:
    return tuple(target for target in targets if target != EVERY_NODE)


def _refusal(listing: Listing) -> StepRun:
    hook = Hook(listing.name or "(no name)", listing.stage, listing.span, ShellScript(located("", listing.span)))
    return StepRun(Step(listing.id, hook, listing.target), (), f"{_REFUSALS[listing.fate]}: {listing.reason}")
