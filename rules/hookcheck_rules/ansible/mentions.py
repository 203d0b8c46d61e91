"""What the rest of the project says of a name. A search reads every file, so it is the last test that a rule makes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from hookcheck.api import Inspection, ParseError

YAML = (".yml", ".yaml")
_ANY = ("",)


class Mentions:
    def __init__(self, inspection: Inspection, root: Path | None = None) -> None:
        self._files = inspection.project.files
        self._start, self._root = inspection.bundle.path, root

    def texts(self, word: str, suffixes: tuple[str, ...] = _ANY) -> Iterator[tuple[Path, str]]:
        for path in self._files.holding(word, self._top(), _ANY):
            if path.name.endswith(suffixes):
                with suppress(ParseError):
                    yield path, self._files.text(path)

    def definers(self, name: str) -> set[Path]:
        """The files that set a variable of this name, or that tell a deployer of it."""
        return {path for path, line in self._lines(name) if _defines(name, path, line)}

    def is_defined(self, name: str) -> bool:
        """It stops at the first definition, so that the result rests on few files."""
        return any(_defines(name, path, line) for path, line in self._lines(name))

    def readers(self, name: str) -> set[Path]:
        return {path for path, line in self._lines(name) if not _defines(name, path, line)}

    def _lines(self, name: str) -> Iterator[tuple[Path, str]]:
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        for path, text in self.texts(name):
            yield from ((path, line) for line in text.splitlines() if name in line and word.search(line))

    def _top(self) -> Path:
        if self._root is None:
            shared = (Path(os.path.expanduser("~")), Path(self._start.anchor))  # noqa: PTH111 (it can raise)
            above = takewhile(lambda place: self._files.is_dir(place) and place not in shared, self._start.parents)
            self._root = [self._start, *above][-1]
        return self._root


def _defines(name: str, path: Path, line: str) -> bool:
    name = re.escape(name)
    if path.suffix == ".j2" or "templates" in path.parts[-4:-1]:
        return bool(re.search(rf"\b(?:set|for|macro|import|as)\b[\w\s,(]*\b{name}\b\s*(?:[=,()]|in\b|-?%)", line))
    if path.suffix not in YAML:
        return not re.search(rf"\{{[{{%][^}}]*\b{name}\b", line) or path.suffix in (".md", ".rst")
    if re.search(rf"(?:^|\s)#.*\b{name}\b|\b(?:register|\w+_var|name):\s*['\"]?{name}['\"]?\s*(?:$|[,}}#])", line):
        return True
    # `port: "{{ port }}"` hands it on.
    return bool(re.search(rf"(?<![\w.-]){name}['\"]?\s*(?::(?!\S)|=(?!=))(?!.*\b{name}\b)", line))
