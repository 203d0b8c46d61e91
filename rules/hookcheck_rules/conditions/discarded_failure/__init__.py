import re
from collections.abc import Iterator, Sequence

from hookcheck.api import (
    FREE_FORM,
    Inspection,
    Map,
    Outline,
    Problem,
    Span,
    Task,
    WrittenCommand,
    listed,
    located,
    show,
    written_commands,
)
from hookcheck_rules.conditions.code import holds, operands_of_test, outlines, scripts
from hookcheck_rules.conditions.discarded_failure.steps import Step, step_of_command, step_of_module

_RULE = "discarded-failure"
_DISCARDS = (("true",), (":",), ("/bin/true",), ("/usr/bin/true",), ("exit", "0"))
_PRINTERS = ("echo", "printf", "logger")
_EXPECTED = re.compile(
    r"warn|continu|skip|ignor|already|optional|fatal|retry|\bmay\b|\bnot (?:needed|required)", re.IGNORECASE
)
_PROBE = re.compile(r"\b(?:is-active|is-failed|status|ActiveState|wait_for|service_facts|stat|until)\b")
_TEARDOWN = re.compile(r"uninstall|teardown|clean_?up|destroy")  # Such files carry on past whatever is already gone.
_TEMPLATE = re.compile(r"\{\{\W*(\w+).*?\}\}", re.DOTALL)
_STATEMENT = re.compile(r"\{%.*?%\}", re.DOTALL)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for outline in outlines(inspection):
        yield from _tasks(outline)
    for script in inspection.shared(scripts):
        for index, command in enumerate(script):
            if not _discards(command.fallback) or command.is_captured:
                continue
            step = step_of_command(command.words, command.before)
            if step and not _is_checked_in(script, index, step) and not _is_in_read_task(command.span, inspection):
                shown = command.fallback if command.fallback in _DISCARDS else command.fallback[:1]
                yield _problem(step, f"|| {' '.join(shown)}", command.span)


def _discards(fallback: tuple[str, ...]) -> bool:
    """To print is to discard, unless the message says that the failure is expected."""
    only_prints = bool(fallback) and fallback[0] in _PRINTERS
    return fallback in _DISCARDS or (only_prints and not _EXPECTED.search(" ".join(fallback)))


def _problem(step: Step, means: str, span: Span) -> Problem:
    return Problem(_RULE, show(f"`{means}` hides a failure of `{step.name}`, and nothing looks at the result"), span)


def _is_checked_in(script: list[WrittenCommand], index: int, step: Step) -> bool:
    """Whether the script tests the outcome, tries again, or only puts back a service that may not be there."""
    for position, other in enumerate(script):
        line = " ".join(other.words)
        if position < index:
            if step.unit and step.unit in line and "stop" in other.words and other.fallback in _DISCARDS:
                return True
        elif position > index and other.fallback not in _DISCARDS:
            is_test = operands_of_test(other.words) or "sum" in other.words[0]
            if (step.unit and step.unit in line and _PROBE.search(line)) or "PIPESTATUS" in line:
                return True
            if (step.product and is_test and step.product in line) or other.words == script[index].words:
                return True
    return False


def _is_in_read_task(span: Span, inspection: Inspection) -> bool:
    return any(
        holds(task.span, span) and _is_read(task, outline)
        for outline in outlines(inspection)
        for task in outline.tasks
        if "register" in task.node
    )


def _tasks(outline: Outline) -> Iterator[Problem]:
    tasks = (*outline.tasks, *outline.handlers)
    ignoring = [task.node for task in tasks if not task.action and _is(task.node.get("ignore_errors"), "true", "yes")]
    rescued = [task.node for task in tasks if not task.action and _only_prints(task.node.get("rescue"))]
    for index, task in enumerate(tasks):
        is_rescued = any(task.node is each for outer in rescued for each in listed(outer.get("block")))
        means = _means(task, ignoring) or ("rescue" if is_rescued else None)
        if not means or not (step := _step(task)):
            continue
        if _TEARDOWN.search(task.file.stem) or _TEARDOWN.fullmatch(task.file.parent.name):
            continue
        if step.unit and any(_is_optional(step.unit, task, earlier) for earlier in tasks[:index]):
            continue
        if not _is_read(task, outline) and not _is_probed(step, task, tasks[index + 1 :]):
            yield _problem(step, means, task.span)
            ignoring = [outer for outer in ignoring if not holds(outer.span, task.span)]  # Once for a block.
            rescued = [outer for outer in rescued if not holds(outer.span, task.span)]


def _only_prints(rescue: object) -> bool:
    tasks = listed(rescue)
    prints = (isinstance(task, Map) and ("debug" in task or "ansible.builtin.debug" in task) for task in tasks)
    has_effect = any(isinstance(task, Map) and ("failed_when" in task or "notify" in task) for task in tasks)
    return bool(tasks) and all(prints) and not has_effect and not _EXPECTED.search(str(tasks))


def _is_optional(unit: str, task: Task, earlier: Task) -> bool:
    """Whether the file has already treated the service as one that may be missing."""
    if earlier.file != task.file or not earlier.action:
        return False
    return unit in str(earlier.action.args) and bool(_means(earlier, []))


def _is(value: object, *words: str) -> bool:
    return any(str(each).lower() in words for each in listed(value))


def _means(task: Task, ignoring: list[Map]) -> str | None:
    """How it discards its failure. A task that runs out of retries fails in spite of `failed_when`."""
    if _is(task.node.get("failed_when"), "false", "no") and "until" not in task.node:
        return "failed_when: false"
    if "ignore_errors" in task.node:
        is_ignored = _is(task.node["ignore_errors"], "true", "yes")
    else:
        is_ignored = any(holds(outer.span, task.span) for outer in ignoring)
    return "ignore_errors: true" if is_ignored else None


def _step(task: Task) -> Step | None:
    if not task.action:
        return None
    args = task.action.args
    if task.action.module not in ("command", "shell", "raw", "script"):
        return step_of_module(task.action)
    line = args.get(FREE_FORM, args.get("cmd"))
    first = [str(word) for word in listed(args.get("argv"))]
    steps = [step_of_command(first)]
    if isinstance(line, str):
        script = located(_STATEMENT.sub("", _TEMPLATE.sub(r"${\1}", line)), task.span)
        commands = [each for each in written_commands(script) if not each.fallback and not each.is_captured]
        steps += (step_of_command(each.words, each.before) for each in commands)
        first = list(commands[0].words) if commands else first
    if step := next(filter(None, steps), None):
        return step
    if "creates" in args and first:
        return Step(first[0], product=str(args["creates"]))
    return None


def _is_read(task: Task, outline: Outline) -> bool:
    if not isinstance(name := task.node.get("register"), str):
        return False
    mention = re.compile(rf"\b{re.escape(name)}\b")
    readers = [jinja for variable in outline.templated for jinja in variable.jinja]
    for other in (*outline.tasks, *outline.handlers):
        if other.node is not task.node:
            only_prints = other.action and other.action.module == "debug"
            readers += (jinja for jinja in other.jinja if jinja.is_condition or not only_prints)
    return any(mention.search(jinja.text) for jinja in readers)


def _is_probed(step: Step, task: Task, later: Sequence[Task]) -> bool:
    """Whether a later task of the file asks after the service or the file."""
    subject = step.unit or step.product
    for other in later:
        if other.file == task.file and other.action and subject:
            written = str({key: value for key, value in other.node.items() if key != "name"})
            if _PROBE.search(written) and (subject in written or (step.unit and "wait_for" in written)):
                return True
    return False
