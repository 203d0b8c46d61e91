"""Loads a directory with Argo CD hooks, or a file with workloads that reach their node."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookcheck.effects.reach import reaches_node
from hookcheck.formats.manifests import application, argocd
from hookcheck.formats.manifests.application import Application, Member, members_in
from hookcheck.formats.manifests.reading import is_placeholder, read, text_of, written_at
from hookcheck.formats.manifests.schedule import Moment, moment_of, plans_of, steps_of
from hookcheck.hookspecs import Claim
from hookcheck.kubernetes.readers import as_read_by
from hookcheck.kubernetes.validator import object_problems
from hookcheck.model.bundle import Bundle, Hook, Idle, Manifest, Plan
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import is_known, show
from hookcheck.project import Project
from hookcheck.syntax.data import Map

_APPLY = "apply"
_RUN_ONCE = ("Job", "Pod")
_PIPELINES = ("Workflow", "PipelineRun", "TaskRun")


def load(claim: Claim, project: Project) -> Bundle:
    return _workloads(claim.path, project) if claim.path in claim.owns else _application(claim, project)


def _workloads(path: Path, project: Project) -> Bundle:
    reading = read(path, project)
    if reading.problem:
        return Bundle(path, "manifests", problems=(reading.problem,))
    own = list(members_in(path, reading, project))
    workloads = [member for member in own if reaches_node(member.document)]
    around = [*own, *_config_maps_around(path, project)] if "configMap" in text_of(path, project) else own
    hooks = tuple(_hook(member, _APPLY, around) for member in workloads)
    plan = Plan(_APPLY, steps_of([(Moment(0), hook) for hook in hooks]))
    problems = tuple(problem for member in workloads for problem in _refusals(member, project))
    return Bundle(path, "manifests", hooks, (plan,), problems)


def _config_maps_around(path: Path, project: Project) -> Iterator[Member]:
    home = application.home_of(path, project)
    for other in application.neighbours(home, project):
        if other != path and "ConfigMap" in text_of(other, project):
            yield from members_in(other, read(other, project), project)
    yield from application.generated(home, project)


def _application(claim: Claim, project: Project) -> Bundle:
    home = claim.path
    readings = {path: read(path, project) for path in application.neighbours(home, project)}
    everything = [member for path, reading in readings.items() for member in members_in(path, reading, project)]
    everything += application.generated(home, project)
    members = [member for member in everything if member.span.path in claim.owns]
    problems = [reading.problem for path, reading in readings.items() if reading.problem and path in claim.owns]
    hooks: list[Hook] = []
    firings: list[tuple[Member, Hook]] = []
    idle = []
    for member in members:
        document = member.document
        if not (argocd.is_hook(document) or any(argocd.stray_hooks(document)) or reaches_node(document)):
            continue
        phases = argocd.phases(document)
        stages = phases or [show(",".join(argocd.words(document, argocd.HOOK))) or "none"]
        own = [_hook(member, stage, everything) for stage in stages]
        if not phases and argocd.has_open_order(document):
            problems.append(_unseen(f"the phase of {member.title} is a placeholder, so it is in no plan", member))
        elif reason := _why_idle(member):
            idle.append(Idle(own[0].name, own[0].stage, member.span, reason))
        elif not _patches_a_hook(member, members):
            firings += ((member, hook) for hook in own)
        if not argocd.is_skipped(document):
            hooks += own
            problems += _refusals(member, project)
    is_reordered = any(each.edits("argoproj.io", project) for each in application.kustomizations_of(home, project))
    details = Application(tuple(members), tuple(everything), is_reordered)
    plans = tuple(plans_of(firings))
    return Bundle(home, "manifests", tuple(hooks), plans, tuple(problems), idle=tuple(idle), details=details)


def _why_idle(member: Member) -> str:
    if argocd.is_skipped(member.document):
        return "it is marked `Skip`"
    if member.left_out or argocd.phases(member.document):
        return member.left_out
    given = argocd.words(member.document, argocd.HOOK) or argocd.words(member.document, argocd.HELM_HOOK)
    return f"Argo CD has no phase for `{show(','.join(given))}`" if given else "it names no phase"


def _patches_a_hook(member: Member, members: Sequence[Member]) -> bool:
    whole = (each for each in members if not each.is_patch and argocd.is_hook(each.document))
    return member.is_patch and any((each.kind, each.name) == (member.kind, member.name) for each in whole)


def _hook(member: Member, stage: str, around: Sequence[Member]) -> Hook:
    name = show(f"{member.kind.lower()}/{member.name}")
    if stage in argocd.SYNC_PHASES and (wave := moment_of(member, stage).wave):
        name += f" (wave {wave})"
    maps = [each for each in around if each.kind == "ConfigMap" and each.shares_namespace(member)]
    # Files that lie side by side are often alternatives, each with a ConfigMap of its own.
    in_file = {each.name for each in maps if each.span.path == member.span.path}
    beside = tuple(each.document for each in maps if each.name not in in_file or each.span.path == member.span.path)
    code = Manifest(member.span.path.name, member.text, objects=(member.document,), beside=beside)
    is_once = stage in argocd.DELETE_PHASES or (member.kind in _RUN_ONCE and not argocd.is_hook(member.document))
    return Hook(name, stage, member.span, code, once=is_once)


def _refusals(member: Member, project: Project) -> Iterator[Problem]:
    """A patch has a syntax of its own, so it is not held to the schema."""
    if member.kind in _PIPELINES:
        yield _unseen(f"the steps of {member.title} were not analysed", member)
    if member.is_patch:
        return
    # kustomize makes a string of each annotation.
    found = argocd.annotations(member.document)
    quoted = {found.value_span(key) for key in found} if member.is_kustomized and isinstance(found, Map) else set()
    for problem in object_problems(_as_read(member), project, partial=member.is_kustomized):
        if problem.rule == "invalid-object" and is_placeholder(written_at(problem.span, project)):
            remedy = "It looks like a placeholder. Fill it in before the object is applied."
            yield replace(problem, severity=Severity.NOTE, remedy=remedy)
        elif problem.span not in quoted:
            yield problem


def _as_read(member: Member) -> Mapping[Any, Any]:
    """A template may well be Ansible's, so it stays as PyYAML reads it."""
    if not is_known(member.text or "") and not argocd.is_hook(member.document):
        return member.document
    return as_read_by("kustomize" if member.is_kustomized and not member.left_out else "kubectl", member.document)


def _unseen(message: str, member: Member) -> Problem:
    return Problem("not-analysed", message, member.span, remedy="Review it by hand.")
