"""Reviews a Kubernetes task in two steps.

`review_of` depends only on the task and its variables, so the walk may use its result again. `report` adds what
depends on how the task was reached.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from hookcheck.effects.ansible.arguments import Arguments
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.kubernetes.credentials import credential_problems
from hookcheck.effects.ansible.kubernetes.definitions import Definitions
from hookcheck.effects.ansible.kubernetes.names import is_shadowed
from hookcheck.effects.ansible.kubernetes.namespaces import Footprint, footprint_of
from hookcheck.effects.ansible.kubernetes.options import refusals, surprises
from hookcheck.effects.ansible.kubernetes.request import DEFINITION, Object, Request, known, settled
from hookcheck.effects.ansible.kubernetes.waits import wait_problems
from hookcheck.effects.ansible.scope import OMIT
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.pods import run_pods
from hookcheck.effects.record import Record, Site
from hookcheck.kubernetes.objects import REMOVE_SURPLUS, dig
from hookcheck.model.effect import Resource, Verb
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.frozen import frozen
from hookcheck.model.holes import Hole
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.tasks import FREE_FORM, Action

_APPLYING = ("k8s", "k8s_raw", "openshift_raw", "kubernetes")
_UNREAD = ("values", "release_values", "set_values", "content")  # Large, and of no concern here.
_DEFAULTED = ("api_version", "state")
_FAILURES = ("invalid-", "removed-", "syntax-", "ineffective-wait")
_OPENS, _CLOSES = re.compile(r"\{%[-+]?\s*(?:if|for)\b"), re.compile(r"\{%[-+]?\s*end(?:if|for)\b")


@frozen
class Review:
    problems: tuple[Problem, ...] = ()
    footprint: Footprint = Footprint()
    applied: tuple[Object, ...] = ()
    # What only matters if the object is created, and not if the definition patches one that exists.
    omissions: tuple[tuple[Object, Problem], ...] = ()


def review_of(action: Action, args: Arguments, context: Context, evaluator: Evaluator, record: Record) -> Review:
    if is_shadowed(action, context, record.files):
        return Review()
    values = {name: settled(value, evaluator) for name, value in args.deferred.items() if name not in _UNREAD}
    given = {name: value for name, value in values.items() if value is not None and value != OMIT}
    # What is omitted in this world is given in the one that its author has in mind.
    given |= {
        name: Hole.UNKNOWN.named(name) for name, value in values.items() if value == OMIT and name not in _DEFAULTED
    }
    if FREE_FORM in args.written and not isinstance(given.get(FREE_FORM), dict):
        given[FREE_FORM] = ""
    request = Request(action.module, given, args.written, context.site.span)
    definitions = Definitions(request, context, evaluator)
    refused = list(refusals(request))
    if not refused and action.module in (*_APPLYING, "k8s_info", "k8s_json_patch"):
        request = replace(request, objects=definitions.objects())
    problems = [*refused, *definitions.problems, *credential_problems(request, _environment(context, evaluator))]
    problems += (*surprises(request, context.changed_when is None), *wait_problems(request))
    if action.module not in _APPLYING or request.state == "absent":
        return Review(tuple(problems), footprint_of(request))
    omissions = []
    may_create = request.state == "present" and not definitions.has_gaps and "label_selectors" not in given
    may_create &= "merge_type" not in given and not (request.flag("apply") and "server_side_apply" in given)
    may_create &= not any("omit" in str(args.written.get(name)) for name in DEFINITION)
    for found in request.objects:
        faults = record.validator.problems(found, partial=True, fallback=request.span)
        problems += _credible(faults, evaluator, record)
        if may_create:
            whole = record.validator.problems(found, fallback=request.span)
            for problem in _credible([each for each in whole if each not in faults], evaluator, record):
                if request.flag("force") or action.module == "kubernetes" or not _can_be_patch(found):
                    problems.append(problem)
                else:
                    omissions.append((found, problem))
    return Review(tuple(problems), footprint_of(request), request.objects, tuple(omissions))


def report(review: Review, site: Site, execution: Execution) -> None:
    """To be called before the task's own effects are recorded."""
    record = execution.record
    problems = list(review.problems)
    for found, problem in review.omissions:
        metadata = found["metadata"]
        if _was_applied(f"{str(found['kind']).lower()}/{metadata['name']}", record):
            continue
        if not _was_applied(f"namespace/{metadata.get('namespace')}", record):
            message = f"{problem.message}, so the task fails unless the object exists already"
            problem = _softened(replace(problem, message=message))
        problems.append(problem)
    for problem in problems:
        is_excused = site.tolerated and problem.rule.startswith(_FAILURES)
        via = site.via if problem.span.path == site.span.path else site.through("applied here").via
        record.problems.append(replace(_softened(problem) if is_excused else problem, via=via, stage=record.stage))
    for found in review.applied:
        run_pods(found, record, site, review.applied)


def _can_be_patch(found: Object) -> bool:
    """The Pod template of a Job cannot be changed."""
    is_fixed = found.get("kind") == "Job" and dig(found, "spec", "template")
    return bool(found.get("kind") and dig(found, "metadata", "name")) and not is_fixed


def _was_applied(name: str, record: Record) -> bool:
    changes = (effect.change for effect in record.effects)
    return any(
        each.name == name and each.resource is Resource.OBJECT and each.verb is not Verb.DELETE for each in changes
    )


def _softened(problem: Problem) -> Problem:
    is_note = problem.severity is Severity.NOTE or problem.rule.startswith("unknown-")
    return problem if is_note else replace(problem, severity=Severity.WARNING)


def _credible(problems: list[Problem], evaluator: Evaluator, record: Record) -> Iterator[Problem]:
    """A fault is no error if it may come from a default that users replace, or from a branch that is not taken."""
    for problem in problems:
        try:
            *before, line = record.files.text(problem.span.path).split("\n")[: problem.span.line]
        except ParseError:
            before, line = [], ""
        if evaluator.shared.blended and "{%" in line:
            continue
        above = "\n".join(before)
        is_in_branch = evaluator.shared.blended and len(_OPENS.findall(above)) > len(_CLOSES.findall(above))
        is_default = evaluator.read_default and "{{" in line
        # Unlike kubectl, the modules let the server drop such a field. It only matters if a real one was meant.
        is_surplus = problem.remedy == REMOVE_SURPLUS
        yield _softened(problem) if is_in_branch or is_default or is_surplus else problem


def _environment(context: Context, evaluator: Evaluator) -> dict[object, object]:
    settings: dict[object, object] = {}
    for written in context.environment:
        if "K8S_AUTH_" in str(written) and isinstance(written, dict):
            names = [name for name in written if "lookup(" not in str(written[name]) and known(name)]
            settings |= {name: evaluator.data(templated(written[name], context.scope)) for name in names}
    return settings
