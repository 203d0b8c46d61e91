"""Puts a module's parts together as a bundle."""

from dataclasses import replace

from hookcheck.formats.day2.details import ModuleDetails
from hookcheck.formats.day2.metadata import METADATA, read_metadata
from hookcheck.formats.day2.playbook import playbook_problems
from hookcheck.formats.day2.recognition import ArchiveClaim, ObjectsClaim
from hookcheck.formats.day2.releases import cores_for
from hookcheck.formats.day2.schema import read_schema
from hookcheck.hookspecs import Claim
from hookcheck.loading.named import additions
from hookcheck.loading.plans import APPLY, applied
from hookcheck.model.bundle import Bundle, Hook, Playbook, Schema
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import Map
from hookcheck.syntax.refusals import json_refusals


def load(claim: Claim, project: Project) -> Bundle:
    if isinstance(claim, ObjectsClaim):
        from hookcheck.formats.day2.objects import load_objects

        return load_objects(claim.path, claim.inventory, project.files)
    if isinstance(claim, ArchiveClaim) and (package := claim.package):
        bundle = _module(claim, project) if package.is_readable else Bundle(claim.path, "day2")
        return replace(bundle, problems=(*package.problems, *bundle.problems))
    return _module(claim, project)


def _module(claim: Claim, project: Project) -> Bundle:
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
    hooks, details = [], None
    remarks = [*metadata.remarks, *added.problems]
    if schema and metadata.schema:
        remarks += json_refusals(files.text(metadata.schema))
    if metadata.playbook:
        if faults := list(playbook_problems(metadata.playbook, files)):
            fatal += faults
        else:
            playbook = Playbook(metadata.playbook, variables, added.reachable)
            hooks.append(Hook(metadata.name, APPLY, Span(metadata.playbook), playbook))
            written = files.json(metadata.schema) if schema and metadata.schema else None
            as_run = replace(hooks[0], code=Playbook(metadata.playbook, variables)) if added.reachable else hooks[0]
            details = ModuleDetails(as_run, written if isinstance(written, Map) else None)

    plans = () if fatal else applied(hooks[0])
    bundle = Bundle(module, "day2", (*hooks, *added.hooks), plans, (*fatal, *remarks), schema, details=details)
    return replace(bundle, ansible_cores=cores_for(module, project.config))
