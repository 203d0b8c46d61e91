"""The Ansible code and the shell commands of a bundle. This module needs no Jinja."""

import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Outline, Span, WrittenCommand, written_commands

_VARIABLE = re.compile(r"\$\{(\w+)(?::?[-=]([^}]*))?\}")
_WORTH_LISTING = re.compile(r"\[|\|\||\b(?:test|e?grep|case)\b")


def outlines(inspection: Inspection) -> list[Outline]:
    return list(filter(None, map(inspection.outline, inspection.bundle.hooks)))


def scripts(inspection: Inspection) -> list[list[WrittenCommand]]:
    """For `inspection.shared`: the commands of each script. One that is rendered in several ways is listed once."""
    runs = (run for activity in inspection.activities for run in activity.script_runs)
    texts = {run.text.span(): run.text for run in runs if run.text}
    return [written_commands(text) for text in texts.values() if _WORTH_LISTING.search(text)]


def commands(inspection: Inspection) -> Iterator[WrittenCommand]:
    return (command for script in inspection.shared(scripts) for command in script)


def operands_of_test(words: tuple[str, ...]) -> tuple[str, ...]:
    """What `[`, `[[` or `test` is given. Empty for any other command."""
    if words[:1] == ("test",):
        return words[1:]
    return words[1:-1] if words[:1] in (("[",), ("[[",)) else ()


def clauses(operands: tuple[str, ...]) -> list[list[str]]:
    """The parts of a test between its `&&`, `||`, `-a` and `-o`, without negations and parentheses."""
    found: list[list[str]] = [[]]
    for word in operands:
        if word in ("&&", "||", "-a", "-o") and found[-1]:
            found.append([])
        elif word not in ("!", "(", ")"):
            found[-1].append(word)
    return found


def values_of(word: str, command: WrittenCommand) -> list[str]:
    """What the script may have put in a word that is one variable, with its default. Any other word is itself."""
    if not (variable := _VARIABLE.fullmatch(word)):
        return [word]
    values = [*command.assigned.get(variable[1], ()), *filter(None, [variable[2]])]
    return [default[2] if (default := _VARIABLE.fullmatch(each)) and default[2] else each for each in values]


def holds(outer: Span, inner: Span) -> bool:
    return outer <= inner <= (outer.end or outer)
