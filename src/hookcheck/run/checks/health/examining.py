"""Questions each node, in one command, and has its answers judged."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from hookcheck.checking import CheckContext, Examine
from hookcheck.drivers.process import last_lines
from hookcheck.harness.trace import Round
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.model.validator import Validator
from hookcheck.run.checks.health import loading, parsing, running, validating
from hookcheck.run.checks.health.symptoms import Examined, Symptom, Weight
from hookcheck.run.checks.health.written import Written, unit_of
from hookcheck.run.in_node import health
from hookcheck.run.node_programs import command_for

_SECONDS = 300


def examination(context: CheckContext, *, files: bool = True) -> Examine:
    """Without `files`, it looks only at how units are running, which is all that a reboot can change."""
    validators = context.services.plugins.validators if files else None
    return Examine(partial(_on_each, partial(_symptoms, validators)))


def _on_each(
    look: Callable[[Node, Written], list[Symptom]], nodes: Mapping[str, Node], rounds: Sequence[Round]
) -> Examined:
    symptoms, obstacle = {}, ""
    for target, node in nodes.items():
        try:
            symptoms[target] = look(node, Written.on(target, rounds))
        except HookcheckError as error:
            obstacle = error.cause
    return Examined(len(rounds), symptoms, obstacle)


def _unsound(node: Node, written: Written) -> list[Symptom]:
    return [Symptom(f"unit {name}", "is failing", Weight.NOTE, unit=name) for name in _ask(node, {})["unsound"]]


def _symptoms(validators: Sequence[Validator] | None, node: Node, written: Written) -> list[Symptom]:
    unit_files = {path: unit for path in written.files if (unit := unit_of(path))}
    named = {*unit_files.values(), *written.units}
    to_load = {*unit_files.values(), *filter(written.is_newly_enabled, written.units)}
    calls = validating.calls(validators or (), written)
    request = {
        "since": written.since,
        "named": sorted(named),
        "to_load": [] if validators is None else sorted(to_load),
        "earlier": written.earlier([path for unit in to_load for path in written.files_of(unit)]),
        "commands": [{"argv": call.argv, "earlier": written.earlier(call.paths)} for call in calls],
    }
    answer = _ask(node, request)
    of_running = list(running.symptoms(answer["units"], written, is_container=answer["is_container"]))
    if validators is None:
        return of_running
    of_loading, loaded = loading.symptoms(answer["loaded"], written)
    of_validators, validated = validating.symptoms(calls, answer["validated"])
    others = [path for path in written.present if path not in loaded | validated]
    failed = {symptom.subject for symptom in of_running if symptom.weight is Weight.FAULT}
    # The journal of a unit that has failed says the same.
    of_loading = [symptom for symptom in of_loading if symptom.subject not in failed]
    return [*of_running, *of_loading, *of_validators, *parsing.symptoms(others, written, node)]


def _ask(node: Node, request: Mapping[str, object]) -> Any:
    done = node.run(command_for(health), stdin=json.dumps(request).encode(), timeout=_SECONDS)
    try:
        return json.loads(done.stdout)
    except ValueError:
        last_words = last_lines(done.stderr, 1)
        reason = "it did not answer in time" if done.timed_out else last_words or "it gave no answer"
        raise HookcheckError(f"the node could not be examined: {reason}") from None


BASELINE = Examine(partial(_on_each, _unsound))
