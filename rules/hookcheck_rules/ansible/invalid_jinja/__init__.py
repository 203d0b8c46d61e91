import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Jinja, Outline, Problem, Severity, Task
from hookcheck_rules.ansible.outlines import outlines

_TAG = re.compile(r"\{[{%#].*")
_SECRET = re.compile(r"pass|secret|token|key|credential", re.IGNORECASE)
_LONGEST_QUOTE = 70
_REMEDIES = {
    r"\{\{-?\s*(?:\w+ +)?\.\w": "If this is a Go template, tag the value `!unsafe` or put it in `{% raw %}`.",
    r"\$\{#": "`{#` opens a Jinja comment. Put the shell's `${#...}` in `{% raw %}`.",
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for _, outline in outlines(inspection):
        tasks = (*outline.tasks, *outline.handlers)
        for task in tasks:
            for piece in task.jinja:
                if piece.fault and _is_rendered(piece, task, tasks):
                    is_certain = not (piece.is_guess or task.node.get("ignore_errors") or False in task.whens)
                    yield _problem(piece, _subject(piece), is_certain=is_certain)
        for variable in outline.templated:
            for piece in variable.jinja:
                if piece.fault:
                    subject = f"the value of `{variable.name}`"
                    yield _problem(piece, subject, is_certain=_is_used(variable.name, outline))


def _is_rendered(piece: Jinja, task: Task, tasks: tuple[Task, ...]) -> bool:
    """Whether Ansible takes it for Jinja with these delimiters."""
    if piece.keyword != "template":
        return True
    defaults = (other.node.get("module_defaults") for other in tasks if other.play is task.play)
    if any("_start_string" in str(each) for each in defaults) or any("{{" in text for _, text in piece.delimiters):
        return False
    if not piece.is_guess:
        return True
    has_own_task = any(each.text == piece.text and not each.is_guess for other in tasks for each in other.jinja)
    return piece.span().path.suffix == ".j2" and not has_own_task


def _is_used(name: str, outline: Outline) -> bool:
    """Whether a task reads it, also through other variables, and no other definition may take its place."""
    tasks = (*outline.tasks, *outline.handlers)
    if any(each.name == name and not any(piece.fault for piece in each.jinja) for each in outline.variables):
        return False
    used = {read.name for task in tasks for read in task.reads}
    while more := {read.name for each in outline.templated if each.name in used for read in each.reads} - used:
        used |= more
    return name in used


def _subject(piece: Jinja) -> str:
    if piece.keyword == "template":
        return f"the template `{piece.span().path.name}`"
    return f"this `{piece.keyword}`" if piece.keyword else "this value"


def _problem(piece: Jinja, subject: str, *, is_certain: bool) -> Problem:
    assert piece.fault
    lines = piece.text.split("\n")
    number = min(piece.fault.line, len(lines))
    line = lines[number - 1]
    tag = _TAG.search(line)
    start = sum(len(before) + 1 for before in lines[: number - 1]) + (tag.start() if tag else 0)
    span = piece.text.span(start)
    code = (tag[0] if tag else line if piece.is_condition else "").strip()
    message = f"{subject} is not valid Jinja"
    if piece.is_condition or piece.keyword == "template" or not _may_be_secret(piece, span.line):
        message += f": {piece.fault.reason.rstrip('.')}"
        if code and len(code) <= _LONGEST_QUOTE and "end of template" not in piece.fault.reason:
            message += f", in `{code}`"
    remedy = next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, piece.text)), "")
    return Problem("invalid-jinja", message, span, remedy=remedy, severity=None if is_certain else Severity.WARNING)


def _may_be_secret(piece: Jinja, line: int) -> bool:
    """A password may hold `{{` or `{%` by chance, and the parser's reason would quote a part of it."""
    written = getattr(piece.text, "source", piece.text).split("\n")
    return bool(_SECRET.search(written[min(line, len(written)) - 1].partition("{")[0]))
