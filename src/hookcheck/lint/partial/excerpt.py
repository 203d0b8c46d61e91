"""A role, cut down to the tasks that an edit touches. Every line that stays keeps its number.

Linting that takes a moment however large the role is. It is no verdict: the tasks that are left out may matter.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hookcheck.loading.roles import enclosing_role
from hookcheck.model.source import FileText
from hookcheck.syntax.cut import CutFiles
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.outline import Section, Structure
from hookcheck.syntax.outline.yaml import outline
from hookcheck.syntax.tasks import SECTIONS

Excerpt = Mapping[Path, bytes]
_NO_TASKS = b"- ansible.builtin.meta: noop\n"  # An empty file would not show that its directory is a role.
_ANCHOR = re.compile(r"(?<!\S)&\w")
_WORD = re.compile(r"\w+")
_REGISTERED = re.compile(r"""\bregister: +["']?(\w+)""")
_HANDLER_NAME = re.compile(r"""\b(?:name|listen): +["']?([^\n]*?)["']?$""", re.MULTILINE)


def showing(excerpt: Excerpt, files: Files) -> Files:
    """Every task file that is not in the excerpt is empty, in any role."""

    def cut(path: Path) -> bytes | None:
        is_task_file = path.name.endswith(YAML_SUFFIXES) and "tasks" in path.parts[-4:-1]
        return excerpt.get(path, _NO_TASKS if is_task_file else None)

    return CutFiles(files, cut)


def excerpts(path: Path, old: str, new: str, files: Files) -> tuple[Excerpt, Excerpt] | None:
    """The files before and after the edit, or None outside a role."""
    if not (role := enclosing_role(path.parent, files)):
        return None
    part = path.relative_to(role).parts[0]
    before, after = (_Tasks(FileText(decode(text.encode(errors="replace")), path)) for text in (old, new))
    if part == "tasks":
        return {path: before.only(after.lacks)}, {path: after.only(before.lacks)}
    if part == "handlers":
        words = {name for text in before.texts ^ after.texts for name in _HANDLER_NAME.findall(text)}
    elif part in ("defaults", "vars"):
        words = {text.partition(":")[0] for text in before.texts ^ after.texts}
    else:
        words = {path.name}
    # A loop may add the suffix to the name of a template.
    users = dict(_users(words, role, files)) or dict(_users({word.removesuffix(".j2") for word in words}, role, files))
    if part == "handlers":
        users = dict(islice(users.items(), 1))  # Any task that notifies it will do.
    elif part == "templates":
        users |= dict.fromkeys(files.below(role / part), b"")  # One task often renders them all.
    return {**users, path: old.encode(errors="replace")}, {**users, path: new.encode(errors="replace")}


def _users(words: set[str], role: Path, files: Files) -> Iterator[tuple[Path, bytes]]:
    mention = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, words))})(?![\w-])")
    for path in files.yaml_below(role / "tasks") if words else ():
        with suppress(ParseError):
            if mention.search(text := files.text(path)):
                yield path, _Tasks(text).only(lambda task: bool(mention.search(task)))


class _Tasks:
    """Or the keys of a file of variables."""

    def __init__(self, text: FileText) -> None:
        self._text = text
        self._outline: Structure | None = outline(text) if text.path.suffix in YAML_SUFFIXES else None
        self._all = list(_with_inner(self._outline.blocks if self._outline else ()))
        self.texts = set(map(self._written, self._all))

    def lacks(self, task: str) -> bool:
        return task not in self.texts

    def only(self, is_wanted: Callable[[str], bool]) -> bytes:
        """A text that does not parse stays whole."""
        lines = self._text.split("\n")
        if self._outline:
            if not (wanted := {text for text in self.texts if is_wanted(text)}):
                return _NO_TASKS
            # A registered result is often what makes a task safe to repeat.
            innermost = wanted - {self._written(task) for task in self._all if any(_lists_in(task))}
            words = {word for text in innermost for word in _WORD.findall(text)}
            wanted |= {text for text in self.texts if not words.isdisjoint(_REGISTERED.findall(text))}
            for task in self._unwanted(self._outline.blocks, wanted):
                first, last = self._outline.first(task).line, self._outline.last(task).line
                if lines[first - 1].lstrip().startswith("-"):
                    lines[first - 1 : last] = [""] * (last - first + 1)
        return "\n".join(lines).encode(errors="replace")

    def _unwanted(self, tasks: Sequence[Section], wanted: set[str]) -> Iterator[Section]:
        """None of a list of which none is wanted, as the block around it then is wanted for its own keys."""
        if wanted.isdisjoint(map(self._written, tasks)):
            return
        for task in tasks:
            if self._written(task) in wanted:
                for inner in _lists_in(task):
                    yield from self._unwanted(inner, wanted)
            elif not _ANCHOR.search(self._written(task)):
                yield task

    def _written(self, task: Section) -> str:
        return self._text[task.start : task.end]


def _lists_in(task: Section) -> Iterator[list[Section]]:
    return (key.children for key in task.children if key.head in SECTIONS)


def _with_inner(tasks: Sequence[Section]) -> Iterator[Section]:
    for task in tasks:
        yield task
        for inner in _lists_in(task):
            yield from _with_inner(inner)
