"""Reads the objects of a file, which something may still have to fill in before it is applied."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.kubernetes.objects import written_objects
from hookcheck.model.finding import Problem
from hookcheck.model.holes import Hole, is_known
from hookcheck.model.source import Piece, Span, SplicedText, Text
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.yaml import load_all

SUFFIXES = (".yaml", ".yml", ".json")

_TEMPLATE = re.compile(r"\{\{[^\n]{1,500}?\}\}|\{%[^\n]{1,500}?%\}|<%[^\n]{1,500}?%>")
_STATEMENT = re.compile(r"^[ \t]*(?:\{\{|\{%|<%|%\{|\$[{(]?[A-Z_]+[})]?[ \t]*$|#@)", re.MULTILINE)
# What envsubst, sed, kustomize or the reader is to replace.
_PLACEHOLDER = re.compile(
    r"\$[{(]?[A-Za-z_]|\{\{|\{\w+\}|<[\w .:/#|-]+>|__\w+__|%\w+%|@\w+@|\[[A-Z_-]{3,}\]"
    r"|\b[A-Z][A-Z0-9]*(?:[_-][A-Z0-9]+)+\b|(?i:change.?me|replace|placeholder|\btodo\b|\bx{3,}\b)"
)
_BREAKS_YAML = re.compile(r"\{\{|\{%|<%|%\w+%|@\w+@|\$\{|<[\w .-]+>")
_OBJECT_KEYS = [re.compile(rf'^{key}[ \t]*:|"{key}"\s*:', re.MULTILINE) for key in ("apiVersion", "kind")]


@dataclass(frozen=True, slots=True)
class Reading:
    text: Text | None = None
    objects: tuple[Map, ...] = ()
    problem: Problem | None = None  # Why a file that was meant to hold objects gave none.


def text_of(path: Path, project: Project) -> str:
    """Empty for a file that cannot be read, which discovery reports."""
    if path.suffix in SUFFIXES:
        with suppress(ParseError):
            return project.files.text(path)
    return ""


def read(path: Path, project: Project) -> Reading:
    if not isinstance(text := text_of(path, project), Text) or "kind" not in text:
        return Reading()
    if _TEMPLATE.search(text) and not (_STATEMENT.search(text) and _fault(path, project)):
        with suppress(ParseError):
            filled = _with_holes(text)
            return Reading(filled, tuple(written_objects(load_all(filled))))
    if not (error := _fault(path, project)):
        return Reading(text, tuple(written_objects(project.files.documents(path))))
    if not all(key.search(text) for key in _OBJECT_KEYS):
        return Reading()
    # `{{` opens a mapping, so the parser may object only on the next line.
    near = "\n".join(text.split("\n")[max(error.span.line - 2, 0) : error.span.line])
    if error.rule == "syntax-error" and (_STATEMENT.search(near) or _BREAKS_YAML.search(near) or _is_logic(text)):
        message = f"`{path.name}` is a template, so its objects were not analysed"
        return Reading(problem=Problem("not-analysed", message, Span(path), remedy="Lint the rendered file."))
    return Reading(problem=error.as_problem())


def is_placeholder(value: str) -> bool:
    return not is_known(value) or bool(_PLACEHOLDER.search(value))


def written_at(span: Span, project: Project) -> str:
    """The key or the value at `span`, to the end of its first line."""
    line = "".join(text_of(span.path, project).split("\n")[span.line - 1 : span.line])
    return line[span.column - 1 : span.end.column - 1 if span.end and span.end.line == span.line else None]


def _fault(path: Path, project: Project) -> ParseError | None:
    try:
        project.files.documents(path)
    except ParseError as error:
        return error
    return None


def _is_logic(text: str) -> bool:
    return bool(re.search(r"^(?:\{\{|\{%|<%|%\{)", text, re.MULTILINE))


def _with_holes(text: Text) -> Text:
    pieces, done = [], 0
    for match in _TEMPLATE.finditer(text):
        hole = Hole.UNKNOWN.named(match[0].strip("{}<>%-=. "))
        pieces += [Piece(text[done : match.start()], text, done), Piece(hole, text, match.start(), copied=False)]
        done = match.end()
    return SplicedText([*pieces, Piece(text[done:], text, done)])
