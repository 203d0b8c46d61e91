"""A script's text, parsed, and the script as one config lists it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hookcheck.formats.openfuyao.config import ScriptEntry
from hookcheck.formats.openfuyao.configmap import ConfigMap
from hookcheck.model.source import Text
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.shebang import is_shell_script
from hookcheck.syntax.shell.walk import commands, every, filled_names, spelling


def is_for_another_language(template: str) -> bool:
    return template.startswith("#!") and not is_shell_script(Path(), template)


class ParsedScript:
    """Raises `LimitError` if the text is too large or too deep."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self._body = parse(text).body

    @cached_property
    def uses(self) -> list[tree.Parameter]:
        return self.uses_in(self._body)

    @cached_property
    def commands(self) -> list[tuple[list[str], tree.Simple]]:
        return list(commands(self._body))

    @cached_property
    def assignments(self) -> list[tree.Assignment]:
        return list(every(tree.Assignment, self._body))

    @cached_property
    def loops(self) -> list[tree.For]:
        return list(every(tree.For, self._body))

    @cached_property
    def arithmetic(self) -> list[tree.Arithmetic]:
        return list(every(tree.Arithmetic, self._body))

    @cached_property
    def filled(self) -> set[str]:
        """The variables that something other than an assignment sets."""
        return set(filled_names(self._body))

    @cached_property
    def declared(self) -> set[str]:
        return {name for each in every(tree.DeclarationCommand, self._body) for name in each.names}

    def uses_outside_functions(self) -> Iterator[tree.Parameter]:
        return every(tree.Parameter, self._body, outside=tree.FunctionDefinition)

    def unfed(self, program: str) -> Iterator[tree.Simple]:
        """The calls of a program that no pipe, redirection or caller can feed."""
        unfed = every(tree.Simple, self._body, outside=(tree.Pipeline, tree.Redirected, tree.FunctionDefinition))
        return (each for each in unfed if each.words and spelling(each.words[0]) == program)

    def uses_in(self, part: object) -> list[tree.Parameter]:
        return list(every(tree.Parameter, part))

    def start(self, use: tree.Parameter) -> int:
        return max(self.text.find("$", use.offset), use.offset)

    def is_placeholder(self, use: tree.Parameter) -> bool:
        return self.text.startswith(f"${{{use.name}}}", self.start(use))


@dataclass(frozen=True, slots=True)
class ListedScript:
    entry: ScriptEntry
    stage: str
    target: str
    runs: bool
    source: ConfigMap | None
    template: Text | None
    parsed: ParsedScript | None  # None if it is not shell code, or is beyond a limit.
