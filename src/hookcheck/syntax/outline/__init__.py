"""Where the tasks, keys, commands and comments of a file begin and end, whatever its language."""

import re
from importlib import import_module
from itertools import islice
from pathlib import Path

from hookcheck.model import limits
from hookcheck.model.source import FileText, Text
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.outline.blocks import Embedded, Extent, Section, Structure

__all__ = ["Embedded", "Extent", "Section", "Structure", "outline_of", "outline_of_file", "outline_of_script"]

_LANGUAGES = {".yaml": "yaml", ".yml": "yaml", ".json": "yaml", ".toml": "toml", ".sh": "shell", ".bash": "shell"}
_LINE = re.compile(r"(?P<comment>#[^\r\n]*)|(?P<code>\S+(?:[ \t]+[^\s#]\S*)*)")


def outline_of_file(path: Path, files: Files) -> Structure:
    """Empty for large data that is past a limit, as its outline would cost what the limit saves."""
    text = files.text(path)
    if len(text) > limits.FILE_VALUES and _LANGUAGES.get(path.suffix) == "yaml":
        try:
            files.documents(path)
        except ParseError as error:
            if error.rule == "limit-exceeded":
                return Structure(text, [], [])
    return outline_of(text)


def outline_of(text: FileText) -> Structure:
    name = text.path.with_suffix("") if text.path.suffix == ".j2" else text.path
    if language := _LANGUAGES.get(name.suffix) or ("shell" if text.startswith("#!") else None):
        return _parsed(language, text) or _by_lines(text)
    for language in ("toml", "yaml"):
        if (outline := _parsed(language, text)) and outline.blocks:
            return outline
    return outline_of_script(text)


def outline_of_script(text: Text) -> Structure:
    return _parsed("shell", text) or _by_lines(text)


def _parsed(language: str, text: Text) -> Structure | None:
    outline: Structure | None = import_module(f"{__name__}.{language}").outline(text)  # Each loads its own parser.
    return outline


def _by_lines(text: Text) -> Structure:
    """For what does not parse."""
    lines = list(islice(_LINE.finditer(text), limits.FILE_VALUES))
    blocks = [Section(*line.span("code")) for line in lines if line["code"]]
    return Structure(text, blocks, [Extent(*line.span("comment")) for line in lines if line["comment"]])
