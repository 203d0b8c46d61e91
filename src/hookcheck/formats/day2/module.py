"""Puts a module's parts together as a bundle."""

from hookcheck.formats.ansible.named import additions
from hookcheck.formats.day2.metadata import METADATA, read_metadata
from hookcheck.formats.day2.playbook import playbook_problems
from hookcheck.formats.day2.schema import read_schema
from hookcheck.formats.loading import APPLY, applied
from hookcheck.hookspecs import Claim
from hookcheck.model.bundle import Bundle, Hook, Playbook, Schema
from hookcheck.model.source import Span
from hookcheck.project import Project


def load(claim: Claim, project: Project) -> Bundle:
    module, files = claim.path, project.files
    metadata = read_metadata(module, files)
    fatal = list(metadata.problems)  # The platform would not get as far as a task.

    schema = None
    if metadata.schema:
        outcome = read_schema(metadata.schema, files)
        if isinstance(outcome, Schema):
            schema = outcome
        else:
            fatal.append(outcome)

    variables = {"values": schema or Schema({})}
    named = (path for path in claim.named if path not in (metadata.playbook, module / METADATA))
    added = additions(named, module, variables, files)
    hooks = []
    if metadata.playbook:
        if faults := list(playbook_problems(metadata.playbook, files)):
            fatal += faults
        else:
            playbook = Playbook(metadata.playbook, variables, added.reachable)
            hooks.append(Hook(metadata.name, APPLY, Span(metadata.playbook), playbook))

    plans = () if fatal else applied(hooks[0])
    return Bundle(module, "day2", (*hooks, *added.hooks), plans, (*fatal, *added.problems), schema)
