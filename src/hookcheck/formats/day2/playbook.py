"""Whether Ansible would get as far as a task of the module's playbook."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.loading.content import PLAY_KEYS
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, ParseError, Seq
from hookcheck.syntax.files import Files

_LISTS = ("pre_tasks", "tasks", "post_tasks", "handlers", "roles")


def playbook_problems(path: Path, files: Files) -> Iterator[Problem]:
    try:
        plays = files.yaml(path)
    except ParseError as error:
        yield error.as_problem()
        return
    if not isinstance(plays, Seq) or not plays:
        fault = "is not a list of plays" if plays else "is empty"
        yield Problem("invalid-playbook", f"the playbook {fault}", Span(path))
        return
    for index, play in enumerate(plays):
        if not isinstance(play, Map) or not any(key in play for key in (*PLAY_KEYS, "include")):
            yield Problem("invalid-playbook", "this is not a play: it has no `hosts`", plays.item_span(index))
            return  # In a list of tasks, every item would say the same.
        for key in _LISTS:
            if not isinstance(play.get(key), list | None):
                remedy = "Start each of its items with `- `."
                yield Problem("invalid-playbook", f"`{key}` is not a list", play.key_span(key), remedy=remedy)
