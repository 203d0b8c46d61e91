"""A piece of Jinja where it is written. Jinja itself is loaded only when one is parsed."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from hookcheck.model.source import Span, Text

if TYPE_CHECKING:
    from jinja2 import nodes

    from hookcheck.effects.jinja.grammar import Fault

CONDITIONS = ("when", "changed_when", "failed_when", "until", "that")
FILE = "template"


@dataclass(frozen=True)
class Jinja:
    text: Text
    keyword: str = ""  # One of CONDITIONS, `name`, `var` of `debug`, FILE for a template file, or nothing for a value.
    delimiters: tuple[tuple[str, str], ...] = ()  # The options of a `template` task that change the syntax.
    is_guess: bool = False  # A file that only matches a computed name, so it may never be rendered.

    @property
    def is_condition(self) -> bool:
        return self.keyword in CONDITIONS

    @property
    def tree(self) -> "nodes.Template | None":
        """None if it does not parse. A bare condition is the only node of one `Output`. Trees are shared."""
        return self._parsed[0]

    @property
    def fault(self) -> "Fault | None":
        return self._parsed[1]

    def span(self, line: int | None = 1, word: str = "") -> Span:
        """Where `word` is first written from that line of the text on, or else the line. Pass a node's `lineno`."""
        start = sum(len(before) + 1 for before in self.text.split("\n")[: (line or 1) - 1])
        found = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(self.text, start) if word else None
        return self.text.span(found.start() if found else start)

    @cached_property
    def _parsed(self) -> "tuple[nodes.Template | None, Fault | None]":
        from hookcheck.effects.jinja.grammar import parsed

        is_bare = self.is_condition or self.keyword == "var"
        return parsed(str(self.text), is_bare, self.keyword == FILE, self.delimiters)
