"""Evaluates a Kubernetes task for the rules, and finds what the module or the API server would refuse.

`review_of` depends only on the task and its variables, so the walk may use its result again. `report` adds what
depends on how the task was reached.
"""

from dataclasses import dataclass, field, replace

from hookcheck.effects.ansible.arguments import Arguments
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.kubernetes.definitions import Definitions
from hookcheck.effects.ansible.kubernetes.grading import Grader, softened
from hookcheck.effects.ansible.kubernetes.names import is_shadowed
from hookcheck.effects.ansible.kubernetes.namespaces import NamespaceUse, footprint_of
from hookcheck.effects.ansible.kubernetes.options import refusals
from hookcheck.effects.ansible.kubernetes.request import DEFINITION, Object, settled
from hookcheck.effects.ansible.scope import OMIT
from hookcheck.effects.calls import TaskCall
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.pods import run_pods
from hookcheck.effects.record import Record, Site
from hookcheck.effects.remarks import Remark, Said, of_task
from hookcheck.kubernetes.objects import dig, known_text, position
from hookcheck.model.effect import Resource, Verb
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import Hole
from hookcheck.syntax.tasks import FREE_FORM, Action

_APPLYING = ("k8s", "k8s_raw", "openshift_raw", "kubernetes")
_UNREAD = ("values", "release_values", "set_values", "content")  # Large, and of no concern here.
_DEFAULTED = ("api_version", "state")
_FAILURES = ("invalid-", "removed-", "syntax-")


@dataclass(frozen=True, slots=True)
class Review:
    call: TaskCall | None = None
    remarks: tuple[Remark, ...] = ()
    footprint: NamespaceUse = field(default_factory=NamespaceUse)
    applied: tuple[Object, ...] = ()
    # What only matters if the object is created, and not if the definition patches one that exists.
    omissions: tuple[tuple[Object, tuple[Remark, ...]], ...] = ()


def review_of(action: Action, args: Arguments, context: Context, evaluator: Evaluator, record: Record) -> Review:
    if is_shadowed(action, context, record.files):
        return Review()
    values = {name: settled(value, evaluator) for name, value in args.deferred.items() if name not in _UNREAD}
    given = {name: value for name, value in values.items() if value is not None and value != OMIT}
    left_open = [name for name, value in values.items() if _is_left_open(name, value, args.written.get(name))]
    given |= {name: Hole.UNKNOWN.named(name) for name in left_open}
    if FREE_FORM in args.written and not isinstance(given.get(FREE_FORM), dict):
        given[FREE_FORM] = ""
    request = TaskCall(action.module, given, args.written, context.site.span, is_kubernetes=True)
    definitions = Definitions(request, context, evaluator)
    refused = list(refusals(request, record.files))
    if not refused and action.module in (*_APPLYING, "k8s_info", "k8s_json_patch"):
        request = replace(request, objects=definitions.objects())
    environment = _environment(context, evaluator)
    request = replace(request, environment=environment, has_changed_when=context.changed_when is not None)
    remarks = of_task([*refused, *definitions.problems])
    if action.module not in _APPLYING or request.state == "absent":
        return Review(request, tuple(remarks), footprint_of(request))
    omissions = []
    may_create = request.state == "present" and not definitions.has_gaps and "label_selectors" not in given
    may_create &= "merge_type" not in given and not (request.flag("apply") and "server_side_apply" in given)
    may_create &= not any("omit" in str(args.written.get(name)) for name in DEFINITION)
    grader = Grader(evaluator, record.files)
    for found in request.objects:
        if record.validator.is_valid(found, fallback=request.span):
            continue
        faults = record.validator.faults(found, partial=True, fallback=request.span)
        remarks += grader.remarks(found, faults)
        if may_create:
            whole = record.validator.faults(found, fallback=request.span)
            lacking = grader.remarks(found, [each for each in whole if each not in faults])
            if request.flag("force") or action.module == "kubernetes" or not _can_be_patch(found):
                remarks += lacking
            elif lacking:
                omissions.append((found, tuple(lacking)))
    return Review(request, tuple(remarks), footprint_of(request), request.objects, tuple(omissions))


def report(review: Review, site: Site, execution: Execution) -> None:
    """To be called before the task's own effects are recorded."""
    record = execution.record
    if review.call:
        record.calls.append(replace(review.call, via=site.via, stage=record.stage, tolerated=site.tolerated))
    remarks = list(review.remarks)
    for found, lacking in review.omissions:
        metadata = found["metadata"]
        was_looked_up = Hole.PROBED.within(str(metadata["name"]))
        if was_looked_up or _was_applied(f"{str(found['kind']).lower()}/{metadata['name']}", record):
            continue
        if _was_applied(f"namespace/{metadata.get('namespace')}", record):
            remarks += lacking
        elif not _only_sets_metadata(found):
            remarks.append(_as_partial_update(found, lacking, site))
    placed = [Remark(_placed(problem, site, record.stage), subject) for problem, subject in remarks]
    record.problems += record.lasting(Said).news(placed, record)
    for found in review.applied:
        run_pods(found, record, site, review.applied)


def _placed(problem: Problem, site: Site, stage: str) -> Problem:
    is_excused = site.tolerated and problem.rule.startswith(_FAILURES)
    via = site.via if problem.span.path == site.span.path else site.through("applied here").via
    return replace(softened(problem) if is_excused else problem, via=via, stage=stage)


def _as_partial_update(found: Object, lacking: tuple[Remark, ...], site: Site) -> Remark:
    """However many fields it lacks, the one question is whether the object exists."""
    first = min((each.problem for each in lacking), key=lambda problem: problem.severity is Severity.NOTE)
    message = f"{first.message}, so the task fails unless the object exists already"
    additions = " ".join(dict.fromkeys(each.problem.remedy for each in lacking))
    remedy = f"To change an object that exists, write `state: patched`. To create it: {additions}"
    return Remark(softened(replace(first, message=message, remedy=remedy)), position(found, (), site.span))


def _is_left_open(name: str, value: object, written: object) -> bool:
    """What is omitted or empty in this world is given in the one that its author has in mind."""
    is_empty = value in (None, "") and isinstance(written, str) and "{{" in written
    return name not in _DEFAULTED and (is_empty or value == OMIT)


def _can_be_patch(found: Object) -> bool:
    """The Pod template of a Job cannot be changed."""
    is_fixed = found.get("kind") == "Job" and dig(found, "spec", "template")
    return bool(found.get("kind") and dig(found, "metadata", "name")) and not is_fixed


def _only_sets_metadata(found: Object) -> bool:
    """Nobody means to create a Deployment from a label alone."""
    sets_some = not found["metadata"].keys().isdisjoint(("labels", "annotations", "finalizers", "ownerReferences"))
    return sets_some and found.keys() <= {"apiVersion", "kind", "metadata"}


def _was_applied(name: str, record: Record) -> bool:
    changes = (effect.change for effect in record.effects)
    return any(
        each.name == name and each.resource is Resource.OBJECT and each.verb is not Verb.DELETE for each in changes
    )


def _environment(context: Context, evaluator: Evaluator) -> dict[object, object]:
    settings: dict[object, object] = {}
    for written in context.environment:
        if "K8S_AUTH_" in str(written) and isinstance(written, dict):
            names = [name for name in written if "lookup(" not in str(written[name]) and known_text(name)]
            settings |= {name: evaluator.data(templated(written[name], context.scope)) for name in names}
    return settings
