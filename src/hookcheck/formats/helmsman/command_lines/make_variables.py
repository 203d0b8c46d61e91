"""Expands make's variables, and the functions with which lists of environments and paths are built."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from hookcheck.formats.helmsman.command_lines.shell import Search
from hookcheck.formats.helmsman.command_lines.state import unknown
from hookcheck.formats.helmsman.command_lines.tree import TOP, joined
from hookcheck.model import limits
from hookcheck.model.holes import is_known

_FUNCTION = re.compile(r"([a-z-]+)[ \t]+(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(r"([^:]+):([^=]*)=(.*)")


@dataclass(frozen=True, slots=True)
class MakeVariables:
    values: Mapping[str, str]  # As written.
    search: Search
    cwd: str
    source: Path
    depth: int = 0

    def also(self, values: Mapping[str, str]) -> "MakeVariables":
        return replace(self, values={**self.values, **values})

    def expand(self, text: str) -> str:
        parts, position = [], 0
        while (start := text.find("$", position)) >= 0:
            self.search.count()
            is_bracketed = text[start + 1 : start + 2] in ("(", "{")
            end = next(outside_brackets(text, ")}", start + 2), len(text)) if is_bracketed else start + 1
            inner = text[start + 2 : end] if is_bracketed else text[start + 1 : end + 1]
            parts += [text[position:start], "$" if inner == "$" else self._reference(inner)]
            position = end + 1
        expanded = "".join([*parts, text[position:]])
        if len(expanded) > limits.TEXT_LENGTH:
            raise limits.LimitError("a variable is too long")
        return expanded

    def _reference(self, inner: str) -> str:
        if self.depth > limits.VARIABLE_DEPTH:
            return unknown("nested")
        deeper = replace(self, depth=self.depth + 1)
        if call := _FUNCTION.fullmatch(inner):
            commas = [-1, *outside_brackets(call[2], ","), len(call[2])]
            arguments = [call[2][start + 1 : end] for start, end in pairwise(commas)]
            return deeper._function(call[1], arguments)
        name = deeper.expand(inner)
        if reference := _SUBSTITUTION.fullmatch(name):
            prefix = "" if "%" in reference[2] else "%"
            return _patsubst(prefix + reference[2], prefix + reference[3], deeper._reference(reference[1]))
        return deeper.expand(self.values[name]) if name in self.values else unknown(name)

    def _function(self, name: str, written: list[str]) -> str:
        match name, written:
            case "foreach", [variable, items, body]:
                words = self.expand(items).split()[: limits.LOOP_ITEMS]
                return " ".join(self.also({variable.strip(): word}).expand(body) for word in words)
            case "call", [function, *given]:
                numbered = {str(number): self.expand(each) for number, each in enumerate(given, 1)}
                return self.also(dict.fromkeys("123456789", "") | numbered)._reference(function.strip())
        arguments = [self.expand(each) for each in written]
        words = arguments[-1].split()
        match name, arguments:
            case "if", [condition, then, *otherwise] if is_known(condition):
                return then if condition.strip() else ",".join(otherwise)
            case "shell", _ if words in (["pwd"], ["git", "rev-parse", "--show-toplevel"]):
                return self.cwd if words == ["pwd"] else TOP
            case "shell", _ if words[:1] == ["dirname"]:
                return posixpath.dirname(words[-1])
            case "shell", _ if words[:1] in (["which"], ["command"]) and "helmsman" in words:
                return "helmsman"
            case "patsubst", [pattern, replacement, text]:
                return _patsubst(pattern.strip(), replacement.strip(), text)
            case "subst", [old, new, text]:
                return text.replace(old, new) if old and len(text) * len(new) < limits.TEXT_LENGTH else text
            case "addprefix", [prefix, _]:
                return " ".join(prefix + word for word in words)
            case "addsuffix", [suffix, _]:
                return " ".join(word + suffix for word in words)
            case "word", [number, text] if number.strip().isdecimal() and is_known(text):
                return "".join(words[int(number) - 1 : int(number)])
        return " ".join(self._on_words(name, words))

    def _on_words(self, name: str, words: list[str]) -> list[str]:
        tree = self.search.tree
        match name:
            case "strip":
                return words
            case "sort":
                return sorted(set(words))
            case "firstword" | "lastword":
                return words[:1] if name == "firstword" else words[-1:]
            case "abspath" | "realpath":
                return [joined(self.cwd, word) for word in words]
            case "dir":
                return [f"{posixpath.dirname(word) or '.'}/" for word in words]
            case "notdir":
                return [posixpath.basename(word) for word in words]
            case "basename":
                return [posixpath.splitext(word)[0] for word in words]
            case "wildcard":
                exact = [word for word in words if not is_known(word) or tree.file(word, self.cwd, self.source)]
                return exact + [path for word in words for path in tree.matching(word, self.cwd, self.source)]
            case "info" | "warning" | "error" | "eval":
                return []
        return [unknown(f"output.{name}")]


def outside_brackets(text: str, characters: str, start: int = 0) -> Iterator[int]:
    """Where these characters stand, other than inside `$(...)` or `${...}`."""
    depth = 0
    for index in range(start, len(text)):
        if not depth and text[index] in characters:
            yield index
        depth = max(0, depth + (text[index] in "({") - (text[index] in ")}"))


def stem_of(pattern: str, word: str) -> str | None:
    prefix, percent, suffix = pattern.partition("%")
    fits = percent and word.startswith(prefix) and word[len(prefix) :].endswith(suffix)
    return word[len(prefix) : len(word) - len(suffix)] if fits else None


def _patsubst(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, stem_of(pattern, word)) for word in text.split())
    return " ".join(word if stem is None else replacement.replace("%", stem, 1) for word, stem in stems)
