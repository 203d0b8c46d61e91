"""A task or a command apart from how it is written: its name, layout, comments and quotes do not count."""

import re
from dataclasses import dataclass
from hashlib import sha256

EXITS = 64  # How many of the early exits before a step are kept, the nearest ones.
_TAG = re.compile(r"\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}", re.DOTALL)
_TOKEN = re.compile(r"""'([^']*)'|"([^"]*)"|\w+|\S""")
_COMMENT_LINE = re.compile(r"^[ \t]*#(?!!).*|[ \t]#[ \t]*hookcheck:.*", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class NormalForm:
    """Each part is a digest."""

    code: str
    guards: str = ""  # The conditions, loops and hosts around it, and its own.
    exits: tuple[str, ...] = ()  # The conditions on which the code ends before it gets here.
    neighbours: tuple[str, ...] = ()  # What comes before it, and after it. Empty text where nothing does.

    def inside(self, outer: "NormalForm") -> "NormalForm":
        """As a command of the script that `outer` holds."""
        return NormalForm(
            digest_of(outer.code, self.code),
            digest_of(outer.guards, self.guards),
            (*outer.exits, *self.exits),
            (*self.neighbours, *outer.neighbours),
        )


def digest_of(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def normal_expression(expression: str) -> str:
    return " ".join(
        token[0] if token.lastindex is None else repr(token[token.lastindex]) for token in _TOKEN.finditer(expression)
    )


def without_comment_lines(text: str) -> str:
    return _COMMENT_LINE.sub("", text)


def normal_text(text: str) -> str:
    """Line breaks stay, as they end commands."""
    if "\n" in text:
        text = without_comment_lines(text).replace("\\\n", " ")
    lines = _TAG.sub(lambda tag: normal_expression(tag[0]), text).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())
