import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from hookcheck.api import (
    FREE_FORM,
    Action,
    Fix,
    Inspection,
    Map,
    Problem,
    Severity,
    Span,
    Task,
    TaskCall,
    listed,
    rename_key,
    replace_word,
)
from hookcheck_rules import tables
from hookcheck_rules.refused.invalid_option.specs import Fault, Spec, is_literal
from hookcheck_rules.refused.own import own_of
from hookcheck_rules.refused.plugins import full_name_of, having, home_of
from hookcheck_rules.refused.series import Releases, Series
from hookcheck_rules.refused.steps import Step, steps_of

_RULE = "invalid-option"
# `invalid-kubernetes-task` judges all of the first, and what the others need and their `state`.
_KUBERNETES = {f"kubernetes.core.{name}" for name in ("k8s", "k8s_info", "k8s_json_patch")}
_LOADED = ("import_role", "import_tasks", "include_role", "include_tasks")  # Checked before any task runs.
_HYPHENATED = re.compile(r"(\w+-[\w-]+)=(\S+)")
_FREE_FORM_MODULES = ("command", "shell", "raw", "script")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    steps = inspection.shared(steps_of)
    defaulted = {
        str(name).rpartition(".")[2] if "/" not in str(name) else "group"
        for step in steps
        for defaults in listed(step.task.node.get("module_defaults"))
        for name in (defaults if isinstance(defaults, dict) else ["group/"])
    }
    calls: dict[Span, list[TaskCall]] = {}
    for call in (call for activity in inspection.activities for call in activity.calls):
        calls.setdefault(call.span, []).append(call)
    for step in steps:
        action = step.task.action
        module = full_name_of("module", step.module, step.searched) if action and not step.strays else None
        if action and module:
            has_defaults = bool(defaulted & {action.module, "group"})
            found = list(_problems(step, module, calls.get(step.task.span, []), inspection, has_defaults))
            if found and not inspection.shared(own_of).has("module", step.module):
                yield from found


def _problems(
    step: Step, module: str, calls: list[TaskCall], inspection: Inspection, has_defaults: bool
) -> Iterator[Problem]:
    task, releases = step.task, inspection.shared(Releases)
    assert task.action
    series = releases.of(_home(module))
    args = _options_of(task.action)
    final = tables.target("module", module, tables.newest(series.needed))
    if final in _KUBERNETES:
        return
    is_computed = any(not is_literal(name) for name in args) or not is_literal(args.get(FREE_FORM, ""))
    is_open = has_defaults or isinstance(task.node.get("args"), str) or is_computed
    evaluated = [{name: call.args.get(name) for name in args if not is_literal(args[name])} for call in calls]

    def faults_in(spec: Spec) -> list[Fault]:
        found = [*spec.faults(args, is_open=is_open), *(each for one in evaluated for each in spec.bad_choices(one))]
        return [fault for fault in found if not _is_for_kubernetes_rule(final, fault)]

    needed = {each: spec for spec in _specs(module, series.needed) for each in faults_in(spec)}
    written = {each for spec in needed.values() for each in spec.bad_choices(args)}
    for fault, spec in needed.items():
        every = tables.each_of(tables.shipping(series.collection))
        refusing = sum(release for release in every if fault in faults_in(_spec_in(module, release)))
        if releases.platform and fault.kind == "unknown" and tables.depends_on_core(module, fault.option):
            continue  # The platform's own rule says what its Ansible lacks.
        if verdict := series.judge(refusing | ~having("module", module, releases)):
            is_sure = fault.kind != "ignored" and (fault.kind != "choice" or fault in written)
            is_fatal = task.action.module in _LOADED or not _is_tolerated(task, calls)
            severity = verdict.severity if is_sure and is_fatal else Severity.WARNING
            message = f"`{step.module}` {fault.text}{verdict.where}"
            remedy = "Remove it, or ask for another release." if verdict.where and fault.kind == "unknown" else ""
            span = task.argument_span(fault.option)
            fixes = () if remedy else _fixes(task, fault, spec.correction(fault, args))
            yield Problem(_RULE, message, span, (), remedy or spec.remedy(fault, args), severity, fixes=fixes)
    yield from _too_new(step, final, args, series)


def _fixes(task: Task, fault: Fault, meant: str | None) -> tuple[Fix, ...]:
    assert task.action
    if not meant:
        return ()
    if fault.kind == "choice":
        values = (value for value in listed(task.action.args.get(fault.option)) if value == fault.value)
        return replace_word(next(values, None), fault.value, meant)
    for holder in map(task.node.get, (task.action.written, "action", "local_action", "args")):
        if isinstance(holder, Map) and fault.option in holder:
            return rename_key(holder, fault.option, meant)
        if isinstance(holder, str) and f"{fault.option}=" in holder:
            return replace_word(holder, fault.option, meant)
    return ()


def _options_of(action: Action) -> dict[str, object]:
    """An action leaves a word such as `daemon-reload=yes` in its free form, and stored fingerprints rest on that."""
    args: dict[str, object] = {str(name): value for name, value in action.args.items()}
    words = [_HYPHENATED.fullmatch(word) for word in str(args.get(FREE_FORM, "")).split()]
    if words and all(words) and action.module not in _FREE_FORM_MODULES:
        del args[FREE_FORM]
        args |= {word[1]: word[2] for word in words if word}
    return args


def _too_new(step: Step, module: str, args: Mapping[str, object], series: Series) -> Iterator[Problem]:
    """The tables have one release of a series, and the project may pin an earlier one."""
    pin = series.requirement
    if not pin or pin.project != series.collection or pin.project == "kubernetes.core":
        return
    since = tables.pairs(module, tables.newest(series.needed), "since")
    if "" in since and pin.ends_before(since[""]):
        return
    for name in (name for name in args if name in since and pin.ends_before(since[name])):
        message = (
            f"`{step.module}` has `{name}` from {pin.project} {since[name]}, and the project asks for `{pin.specifier}`"
        )
        yield Problem(_RULE, message, step.task.argument_span(name), remedy=f"Ask for a later {pin.project}.")


def _is_for_kubernetes_rule(module: str, fault: Fault) -> bool:
    return module.startswith("kubernetes.core.k8s") and (fault.kind == "missing" or fault.option == "state")


def _is_tolerated(task: Task, calls: Iterable[TaskCall]) -> bool:
    ignores = task.node.get("ignore_errors") or task.node.get("failed_when") is False
    return bool(ignores) or any(call.tolerated for call in calls)


def _specs(module: str, releases: int) -> list[Spec]:
    return [_spec_in(module, release) for release in tables.each_of(releases)]


@cache
def _spec_in(module: str, release: int) -> Spec:
    return Spec(tables.target("module", module, release), release)


@cache
def _home(module: str) -> str:
    return home_of("module", module)
