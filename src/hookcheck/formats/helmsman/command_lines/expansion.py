"""Expands a shell's words, as far as the paths and flags of a deployment need it."""

import posixpath
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from hookcheck.formats.helmsman.command_lines.state import ShellState, unknown
from hookcheck.formats.helmsman.command_lines.tree import TOP, joined
from hookcheck.model import limits
from hookcheck.model.holes import is_known
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.walk import every

_LONGEST_WORD = 4_096


@dataclass(frozen=True, slots=True)
class Expander:
    script: str  # What `$0` is.
    takes_defaults: bool  # Or else `${ENV:-dev}` is any value that the caller may give.

    def fields(self, words: tuple[tree.Word, ...], state: ShellState) -> list[str]:
        return [field for word in words for field in self._fields(word, state)][: limits.LOOP_ITEMS]

    def text(self, word: tree.Word, state: ShellState) -> str:
        return "".join(" ".join(self._values(part, state)) for part in word)

    def _fields(self, word: tree.Word, state: ShellState) -> list[str]:
        fields = [""]
        for part in word:
            values = self._values(part, state)
            if not (part.quoted or isinstance(part, tree.LiteralPart)):
                values = re.split(r"\s+", " ".join(values))
            fields[-1:] = [fields[-1] + "".join(values[:1]), *values[1:]]
        is_list = any(isinstance(part, tree.Parameter) and (part.subscript or part.name == "@") for part in word)
        return [field for field in fields if field or (word and word[0].quoted and not is_list)]

    def _values(self, part: tree.Part, state: ShellState) -> list[str]:
        if isinstance(part, tree.LiteralPart):
            return [part.text]
        if isinstance(part, tree.Parameter):
            values = self._parameter(part, state)
            return values if sum(map(len, values)) <= _LONGEST_WORD else [unknown(part.name)]
        printed = self._printed(part.body, state) if isinstance(part, tree.Substitution) else None
        return [unknown(f"output.{part.offset}") if printed is None else printed]

    def _parameter(self, part: tree.Parameter, state: ShellState) -> list[str]:
        held = self._held(part.name, state)
        values = [state.filled(value) for value in ([unknown(part.name)] if held is None else held)]
        if part.prefix:
            return [unknown(f"about.{part.name}")]
        if part.name not in "@*" and not (part.subscript and self.text(part.subscript, state) in "@*"):
            index = self.text(part.subscript, state) if part.subscript else "0"
            if not index.isdecimal():
                return [unknown(f"in.{part.name}")]
            values = values[int(index) : int(index) + 1]
        operator, value = part.operator.removeprefix(":"), " ".join(values)
        if operator in ("-", "="):
            is_unset = not value or (held is None and not is_known(value) and self.takes_defaults)
            return [self.text(part.argument, state)] if is_unset else values
        if operator == "+" and is_known(value):
            return [self.text(part.argument, state) if value else ""]
        if operator in ("%", "%%", "#", "##"):
            return [_trimmed(value, operator, self.text(part.argument, state))]
        return values if part.operator in ("", "?", ":?") else [unknown(f"from.{part.name}")]

    def _held(self, name: str, state: ShellState) -> tuple[str, ...] | None:
        if name in ("0", "BASH_SOURCE"):
            return (self.script,)
        if name == "PWD":
            return (state.cwd,)
        if state.arguments is not None and name in ("@", "*"):
            return state.arguments
        if state.arguments is not None and name.isdecimal():
            return state.arguments[int(name) - 1 : int(name)]
        return state.variables.get(name)

    def _printed(self, body: tree.Statement, state: ShellState) -> str | None:
        """The output of the commands with which scripts find their own place."""
        output = None
        for command in every(tree.Simple, body, outside=tree.Simple):
            name, *words = self.fields(command.words, state) or [""]
            operands = [word for word in words if not word.startswith("-")]
            match name, operands:
                case "cd", [path]:
                    state = replace(state, cwd=joined(state.cwd, path))
                case "pwd", []:
                    output = state.cwd
                case "dirname", [path]:
                    output = posixpath.dirname(path.rstrip("/")) or "."
                case "basename", [path, *suffix]:
                    output = posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix))
                case (("realpath" | "readlink"), [path]):
                    output = joined(state.cwd, path)
                case "git", ["rev-parse"] if "--show-toplevel" in words:
                    output = TOP
                case (("which" | "command"), [program]):
                    output = program
                case _:
                    return None
        return output


def _trimmed(value: str, operator: str, pattern: str) -> str:
    cuts = range(len(value) + 1) if operator in ("#", "%%") else range(len(value), -1, -1)
    for cut in cuts:
        removed, kept = (value[:cut], value[cut:]) if "#" in operator else (value[cut:], value[:cut])
        if fnmatchcase(removed, pattern):
            return kept
    return value
