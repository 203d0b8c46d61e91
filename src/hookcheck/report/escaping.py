"""Makes users' text stay text, in each language that a report is written in."""

import re

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~#!$@]|:(?=\S)|^[-+=]|(?<=\d)[.)](?= |$)|(?<=www)\.", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_COMMAND_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_COMMAND_PROPERTY = _COMMAND_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def printable(text: str) -> str:
    """One line that cannot move the cursor or reorder what is shown. Every character keeps its offset."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def printable_lines(text: str) -> str:
    """As `printable`, but line feeds and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def inert(text: str) -> str:
    """For a job's log, where a runner obeys `::name::` at the start of a line and `##[name]` anywhere."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1: :", re.sub(r"##(?=(?:vso)?\[)", "## ", text))


def markdown(text: str) -> str:
    """One line of inline Markdown without markup, also in a table's cell."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text).strip())


def markdown_code(text: str) -> str:
    """A code span, in which GitHub also leaves mentions and addresses alone. Not for a table's cell."""
    line = printable(text)
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}" if "`" in line or not line else f"{fence}{line}{fence}"


def markdown_block(text: str) -> str:
    """A fenced block that nothing in `text` can close."""
    fence = _fence(text, 3)
    body = printable_lines(text).rstrip("\n")
    return f"{fence}text\n{body}\n{fence}"


def markdown_message(text: str) -> str:
    """A message in which what is quoted in backticks is code, and nothing else is markup. Not for a table's cell."""
    parts = _CODE_SPAN.split(printable(text).strip().replace("``", "` `"))
    return "".join(f"`{part}`" if index % 2 else _MARKDOWN.sub(r"\\\g<0>", part) for index, part in enumerate(parts))


def mermaid(text: str) -> str:
    """For a quoted label: anything that could be markup becomes an entity code."""
    return re.sub(r"[^\w ./:,()=-]", lambda char: f"#{ord(char[0])};", printable(text))


def command_data(text: str) -> str:
    """For the message of a GitHub workflow command."""
    return printable_lines(text).translate(_COMMAND_DATA)


def command_property(text: str) -> str:
    return printable_lines(text).translate(_COMMAND_PROPERTY)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
