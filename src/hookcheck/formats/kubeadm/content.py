"""Whether `include_tasks` can load a hook file."""

from dataclasses import replace
from pathlib import Path

from hookcheck.formats.kubeadm.registration import PluginFile
from hookcheck.loading.content import PLAY_KEYS
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, ParseError, Seq, span_of
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import action_of, is_block

_PLAY_SECTIONS = ("tasks", "pre_tasks", "post_tasks", "handlers", "roles")


def load_failure(entry: PluginFile, files: Files) -> Problem | None:
    problem = _content_problem(entry.path, files)
    if problem and entry.is_accident and problem.rule in ("invalid-hook-file", "syntax-error"):
        message = f"{why_loaded(entry)}, and the run then fails: it is not a list of tasks"
        remedy = "Move it into `templates/` or `files/` under a name that does not start with `yml` or `yaml`."
        return Problem("invalid-hook-file", message, problem.span, remedy=remedy, stage=entry.stage)
    return problem and replace(problem, stage=entry.stage)


def why_loaded(entry: PluginFile) -> str:
    """For an entry that passes the name test by accident."""
    name = "/".join(entry.parts[2:])
    return f"`{name}` is loaded as a hook file, because discovery accepts `yml` or `yaml` in the middle of a name"


def _content_problem(path: Path, files: Files) -> Problem | None:
    try:
        documents = files.documents(path)
    except ParseError as error:
        return error.as_problem()
    if len(documents) > 1:
        message = f"`{path.name}` has a second YAML document, which Ansible refuses"
        return _invalid(message, span_of(documents[1], Span(path)), "Remove the `---` between the tasks.")
    if not documents:
        return None
    tasks = documents[0]
    if not isinstance(tasks, Seq):
        message = f"`{path.name}` is not a list of tasks, so the run fails when this hook fires"
        remedy = "Write a bare list of tasks. Keep variables and data in a subdirectory, such as `vars/` or `files/`."
        return _invalid(message, span_of(tasks, Span(path)), remedy)
    for index, task in enumerate(tasks):
        if isinstance(task, Map) and (key := next((key for key in (*PLAY_KEYS, *_PLAY_SECTIONS) if key in task), None)):
            message = f"`{key}` belongs to a play, but a hook file goes through `include_tasks`, which fails on it"
            return _invalid(message, task.span)
        if not isinstance(task, Map) or not (is_block(task) or action_of(task)):
            message = "this item is not a task, so the run fails when this hook fires"
            return _invalid(message, tasks.item_span(index), "Name a module in it, or remove it.")
    return None


def _invalid(message: str, span: Span, remedy: str = "") -> Problem:
    return Problem("invalid-hook-file", message, span, remedy=remedy)
