from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem, Severity, rename_key
from hookcheck_rules import tables
from hookcheck_rules.refused.plugins import full_name_of, unresolved
from hookcheck_rules.refused.series import Releases
from hookcheck_rules.refused.spelling import closest, slip_for
from hookcheck_rules.refused.steps import Step, steps_of

_RULE = "unknown-keyword"
_TITLES = {"import_playbook": "`import_playbook`", "loop_control": "`loop_control`"}
_RENAMED = {"su": "become", "sudo": "become", "su_user": "become_user", "sudo_user": "become_user"}
_RETIRED = {
    "always_run": "Write `check_mode: false`.",
    "static": "Use `import_tasks` or `include_tasks`.",
    **{old: f"Write `{new}`." for old, new in _RENAMED.items()},
}
_OF_ROLES = ("become", "become_user", "delegate_to", "environment", "ignore_errors", "tags", "vars", "when")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for step in inspection.shared(steps_of):
        node = step.task.node
        if step.part == "role":
            yield from _role_entry(node)
        elif step.part in ("task", "handler"):
            yield from _task(step, inspection)
        else:
            yield from _keys(node, step.part, inspection, besides=step.module)


def _keys(node: Map, part: str, inspection: Inspection, besides: str = "") -> Iterator[Problem]:
    known, series = tables.keywords(part), inspection.shared(Releases).of(tables.BUILTIN)
    for key in node:
        if key != besides and (verdict := series.judge(~known.get(key, 0))):
            message, meant = f"`{key}` is not a keyword of {_TITLES.get(part, f'a {part}')}{verdict.where}", None
            if key in known:
                remedy = "Remove it, or ask for a later Ansible."
            elif part == "block" and _is_loop(key):
                remedy = "Move the block's tasks to a file, and loop over `include_tasks`."
            elif key in tables.keywords("task") or ("." in str(key) and part != "loop_control"):
                remedy = "Move it to a task."
            else:
                remedy, meant = _suggestion(str(key), part)
            yield _problem(node, key, message, remedy, verdict.severity, meant)


def _task(step: Step, inspection: Inspection) -> Iterator[Problem]:
    node, written = step.task.node, step.task.action.written if step.task.action else ""
    for key in step.strays:
        if key != written or not inspection.bundle.ansible_cores:  # Else the platform's rule calls it a module.
            yield _stray(step, key)
    if not step.module and not step.strays and "action" not in node and "local_action" not in node:
        yield Problem(_RULE, "the task has no module", node.span, remedy="Add one, or remove the `- ` after this.")
    if "listen" in node and step.part == "task" and not step.may_be_handler:
        yield _problem(node, "listen", "`listen` is a keyword of handlers, not of a task", "Move it to `handlers`.")
    if isinstance(control := node.get("loop_control"), Map):
        yield from _keys(control, "loop_control", inspection)
    loops = [key for key in node if _is_loop(key)]
    for key in loops[1:]:
        yield _problem(node, key, f"`{key}` is a second loop, after `{loops[0]}`", "Keep one of the two.")
    for key in (key for key in loops if key != "loop"):
        if fault := unresolved("lookup", key.removeprefix("with_"), inspection, may_be_foreign=False):
            message = f"`{key}` is not a loop: {fault.message}"
            meant = f"with_{fault.meant}" if fault.meant else None
            yield _problem(node, key, message, fault.remedy.replace(" `", " `with_"), fault.severity, meant)
    yield from _include(step, loops)


def _stray(step: Step, key: str) -> Problem:
    node, module = step.task.node, full_name_of("module", step.module, step.searched)
    release = tables.newest(tables.shipping(tables.BUILTIN))
    message = f"`{key}` is not a keyword of a task"
    if module and key in tables.options(tables.target("module", module, release), release):
        return _problem(node, key, message, f"It is an option: indent it under `{step.module}`.")
    if key in tables.keywords("loop_control"):
        return _problem(node, key, message, "Put it under `loop_control`.")
    if step.module and full_name_of("module", key, step.searched) and key not in _RETIRED:
        message = f"`{key}` is a second module in the task, after `{step.module}`"
        return _problem(node, key, message, "Start a new task with `- `.")
    remedy, meant = _suggestion(key, step.part)
    return _problem(node, key, message, remedy, meant=meant)


def _include(step: Step, loops: list[str]) -> Iterator[Problem]:
    node = step.task.node
    module = step.module.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")
    if module in ("import_tasks", "import_role"):
        for key in loops[:1]:
            remedy = f"Use `{module.replace('import', 'include')}`."
            yield _problem(node, key, f"`{module}` cannot loop, so it refuses `{key}`", remedy)
    elif module in ("include_tasks", "include_role"):
        allowed = {*tables.keywords("include"), *(["listen"] if module == "include_tasks" else [])}
        if step.part == "handler" and module == "include_role":
            yield _problem(node, step.module, "`include_role` cannot be a handler", "Use `include_tasks`.")
        for key in (key for key in node if key in tables.keywords("task") and key not in allowed):
            remedy = f"Put it under the option `apply`, or use `{module.replace('include', 'import')}`."
            yield _problem(node, key, f"`{key}` is not a keyword of `{module}`", remedy)


def _role_entry(node: Map) -> Iterator[Problem]:
    """Ansible makes a variable of any other key, so the role runs without what was meant."""
    for key in (str(key) for key in node if key not in tables.keywords("block") and key != "role"):
        message = f"`{key}` is not a keyword of a role entry, so it only sets a variable"
        if key in ("loop", "with_items", "with_dict"):
            yield _problem(node, key, message, "Loop over `include_role` in a task.", Severity.WARNING)
        elif key in _RETIRED and key != "static":
            yield _problem(node, key, message, _RETIRED[key], Severity.WARNING, _RENAMED.get(key))
        elif meant := slip_for(key, _OF_ROLES, 1):
            yield _problem(node, key, message, f"Did you mean `{meant}`?", Severity.WARNING, meant)


def _is_loop(key: object) -> bool:
    return key == "loop" or str(key).startswith("with_")


def _suggestion(key: str, part: str) -> tuple[str, str | None]:
    """A remedy, and the key to write."""
    if key in _RETIRED:
        return _RETIRED[key], _RENAMED.get(key)
    others = ["block", "with_items", "with_dict"] if part in ("task", "handler") else []
    meant = closest(key, [*tables.keywords(part), *others])
    return f"Did you mean `{meant}`?" if meant else "", meant


def _problem(
    node: Map, key: object, message: str, remedy: str, severity: Severity | None = None, meant: str | None = None
) -> Problem:
    fixes = rename_key(node, key, meant)
    return Problem(_RULE, message, node.key_span(key), remedy=remedy, severity=severity, fixes=fixes)
