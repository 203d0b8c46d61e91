import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Outline, Problem, Severity, Task, TaskFile, listed, nearest, replace_word
from hookcheck_rules.ansible.handlers import answers, has_own_name, may_answer, plays
from hookcheck_rules.ansible.mentions import YAML, Mentions
from hookcheck_rules.ansible.outlines import outlines
from hookcheck_rules.ansible.spelling import is_kin


def inspect(inspection: Inspection) -> Iterator[Problem]:
    mentions = Mentions(inspection)
    for hook, outline in outlines(inspection):
        if isinstance(hook.code, TaskFile):  # Nothing says which play it is for.
            continue
        for tasks, handlers in plays(outline):
            for task in tasks:
                if task.play is not None and outline.has_all_tasks:
                    for name in filter(_is_partly_known, task.notifies):
                        if not any(may_answer(handler, name) for handler in handlers):
                            yield _problem(name, task, handlers, Severity.WARNING)
                for name in (name for name in task.notifies if "{{" not in name and "{%" not in name):
                    if severity := _severity(name, task, handlers, outline, mentions):
                        is_module = inspection.bundle.format == "day2" and outline.complete
                        is_lost = is_module and not any(answers(handler, name) for handler in handlers)
                        yield _problem(name, task, handlers, Severity.ERROR if is_lost else severity)


def _is_partly_known(name: str) -> bool:
    """As `restart {{ item }}` is. A whole template may give no name at all, and a role's name may lead it."""
    is_whole = name.strip().startswith("{{") and name.strip().endswith("}}")
    return "{{" in name and not (is_whole or "{%" in name or " : " in name or "\n" in name)


def _severity(name: str, task: Task, handlers: list[Task], outline: Outline, mentions: Mentions) -> Severity | None:
    if answering := [handler for handler in handlers if answers(handler, name)]:
        listens = any(name in listed(each.node.get("listen")) and not each.is_in_handler for each in answering)
        return None if listens or any(map(has_own_name, answering)) else Severity.WARNING
    if task.play is not None and outline.has_all_tasks:
        may_pass = task.node.get("changed_when") is False or False in task.whens or _is_tolerated(mentions)
        # A role may be shared by plays, and keep such a task for the one that has the handler.
        if task.whens and task.role and _is_elsewhere(name, mentions):
            return Severity.WARNING
        return Severity.WARNING if may_pass else Severity.ERROR
    is_misspelt = any(
        is_kin(_words(name), _words(known)) or _words(name) == _words(known) for known in _names(handlers)
    )
    if (outline.has_all_tasks or is_misspelt) and not _is_elsewhere(name, mentions):
        return Severity.WARNING
    return None


def _names(handlers: list[Task]) -> list[str]:
    return [name for handler in handlers for name in handler.answers_to]


def _words(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower())


def _is_tolerated(mentions: Mentions) -> bool:
    setting = re.compile(r"^error_on_missing_handler\s*[=:]\s*(?:false|no|off|0)", re.IGNORECASE | re.MULTILINE)
    return any(setting.search(text) for _, text in mentions.texts("error_on_missing_handler", (".cfg",)))


def _is_elsewhere(name: str, mentions: Mentions) -> bool:
    """Whether some other role or play of the project has such a handler."""
    name = name.rpartition(" : ")[2]
    written = rf"(?:\bname:|\blisten:(?:.*|(?:\s+-.*)*?\s+-))\s*['\"]?{re.escape(name)}['\"]?\s*(?:$|[#,\]}}])"
    texts = (
        text if "handlers" in path.parts else text.partition("handlers:")[2]
        for path, text in mentions.texts(name, YAML)
    )
    return any(re.search(written, text, re.MULTILINE) for text in texts)


def _problem(name: str, task: Task, handlers: list[Task], severity: Severity) -> Problem:
    meant = nearest(name, _names(handlers))
    remedy = f"Did you mean `{meant}`?" if meant else "Add the handler, or remove the `notify`."
    if meant == name:
        remedy = "A block, an import and the tasks of an included file cannot be notified. Notify an `include_tasks`."
    message = f"no handler is named `{name}` or listens to it, so the play fails once this task changes"
    fixes = () if "{{" in f"{name}{meant}" else replace_word(name, name, meant)
    return Problem("unknown-handler", message, task.node.key_span("notify"), (), remedy, severity, fixes=fixes)
