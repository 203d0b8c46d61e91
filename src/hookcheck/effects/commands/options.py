"""Splits a command's arguments into options and operands, as its own parser does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import Self

from hookcheck.model.holes import Hole
from hookcheck.model.source import Text

_FALSE = ("false", "False", "FALSE", "f", "F", "0")
_HOLES = frozenset(Hole)


class Options:
    """Parsed arguments. Options have their dashes and their full names; operands and values keep their positions."""

    __slots__ = ("given", "operands", "unknown")

    def __init__(
        self, given: list[tuple[str, str | None]], operands: tuple[str, ...], unknown: tuple[str, ...] = ()
    ) -> None:
        self.given = given
        self.operands = operands
        self.unknown = unknown  # The given options that the syntax does not list.

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def enabled(self, *names: str) -> bool:
        """Whether a switch is certainly on. Go programs also take `--switch=false`, and the last one counts."""
        values = [value for name, value in self.given if name in names]
        if not values:
            return False
        return values[-1] is None or (values[-1] not in _FALSE and _HOLES.isdisjoint(values[-1]))

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names and value is not None]

    def value(self, *names: str) -> str | None:
        """The last value given, which is the one that most commands use."""
        values = self.values(*names)
        return values[-1] if values else None

    def operand(self, index: int) -> str:
        """The operand at `index`, or an empty string."""
        return self.operands[index] if index < len(self.operands) else ""

    def after(self, count: int) -> "Options":
        """The same options, without the first `count` operands."""
        return Options(self.given, self.operands[count:], self.unknown)


class Style(Enum):
    GETOPT = auto()  # getopt_long: `-abc`, `-oVALUE`, and a long option may be cut short.
    EXACT = auto()  # As getopt_long, but long options in full.
    PFLAG = auto()  # pflag, cobra and popt: `-abc`, `-oVALUE`, `-o=VALUE`, and long options in full.
    GO = auto()  # Go's flag package: no clusters, and `-name` is `--name`.
    LONG_ONLY = auto()  # getopt_long_only, nmcli and ipset: as Go's, but a name may be cut short.


class _Takes(Enum):
    NOTHING = auto()
    VALUE = auto()
    ATTACHED = auto()


@dataclass(frozen=True)
class Syntax:
    """A program's options, separated by spaces. `--help` and `--version` need not be listed."""

    valued: str = ""
    switches: str = ""
    attached: str = ""  # These take a value only in the same word, like sed's `-i.bak`.
    style: Style = Style.GETOPT
    stop_at_operand: bool = False  # Everything from the first operand on is an operand.

    def plus(self, valued: str = "", switches: str = "") -> Self:
        return replace(self, valued=f"{self.valued} {valued}", switches=f"{switches} {self.switches}")

    def up_to_operand(self) -> Self:
        return replace(self, stop_at_operand=True)

    def parse(self, args: Sequence[str]) -> Options:
        """The reading in which no unknown option takes a value."""
        return _Reader(self, ()).read(args)

    def readings(self, args: Sequence[str]) -> Iterator[Options]:
        """Each way to read `args`, as an unknown option may or may not take a value. The first is that of `parse`."""
        pending: list[tuple[bool, ...]] = [()]
        for choices in pending:
            reader = _Reader(self, choices)
            yield reader.read(args)
            pending += [(*choices, *[False] * skipped, True) for skipped in range(reader.doubts - len(choices))]

    @property
    def has_clusters(self) -> bool:
        return self.style not in (Style.GO, Style.LONG_ONLY)

    @cached_property
    def table(self) -> dict[str, _Takes]:
        return {
            **dict.fromkeys(("--help", "--version", *self.switches.split()), _Takes.NOTHING),
            **dict.fromkeys(self.attached.split(), _Takes.ATTACHED),
            **dict.fromkeys(self.valued.split(), _Takes.VALUE),
        }

    def full_name(self, name: str) -> str:
        """The option that `name` spells, or `name` itself if that is none or several."""
        if not self.has_clusters:
            bare = name.lstrip("-")
            name = f"-{bare}" if f"-{bare}" in self.table else f"--{bare}"
        if name in self.table or self.style not in (Style.GETOPT, Style.LONG_ONLY):
            return name
        candidates = [each for each in self.table if each.startswith(name)]
        return candidates[0] if len(candidates) == 1 else name


class _Reader:
    """One pass over the arguments. `choices` says, for each unknown option in turn, whether it takes a value."""

    def __init__(self, syntax: Syntax, choices: Sequence[bool]) -> None:
        self.doubts = 0
        self._syntax, self._choices = syntax, choices
        self._given: list[tuple[str, str | None]] = []
        self._unknown: list[str] = []
        self._rest: list[str] = []  # Last word first.

    def read(self, args: Sequence[str]) -> Options:
        operands: list[str] = []
        self._rest = list(reversed(args))
        while self._rest:
            word = self._rest.pop()
            if word == "--":
                break
            if word == "-" or not word.startswith("-"):
                operands.append(word)
                if self._syntax.stop_at_operand:
                    break
            elif word.startswith("--") or word in self._syntax.table or not self._syntax.has_clusters:
                self._word(word)
            else:
                self._cluster(word)
        return Options(self._given, (*operands, *reversed(self._rest)), tuple(self._unknown))

    def _word(self, word: str) -> None:
        spelt, equals, _ = word.partition("=")
        name = self._syntax.full_name(spelt)
        if equals:
            if name not in self._syntax.table:
                self._unknown.append(name)
            self._given.append((name, tail(word, len(spelt) + 1)))
        else:
            self._given.append((name, self._next() if self._takes(name, "") is _Takes.VALUE else None))

    def _cluster(self, word: str) -> None:
        for end, letter in enumerate(word[1:], start=2):
            if letter in _HOLES:  # The letters of a hole's name are no options.
                self._unknown.append(f"-{word[end - 1 :]}")
                return
            name = f"-{letter}"
            if self._syntax.style is Style.PFLAG and word[end : end + 1] == "=":
                self._given.append((name, tail(word, end + 1)))
                return
            takes = self._takes(name, word[end:])
            if takes is _Takes.NOTHING:
                self._given.append((name, None))
                continue
            is_in_next_word = end == len(word) and takes is _Takes.VALUE
            self._given.append((name, self._next() if is_in_next_word else tail(word, end) or None))
            return

    def _takes(self, name: str, attached: str) -> _Takes:
        if takes := self._syntax.table.get(name):
            return takes
        if name[1:].isdigit():  # As in `nice -5` and `gzip -9`.
            return _Takes.NOTHING
        self._unknown.append(name)
        is_value_next = bool(self._rest) and (self._rest[-1] == "-" or not self._rest[-1].startswith("-"))
        if not attached and not is_value_next:
            return _Takes.NOTHING
        self.doubts += 1
        chosen = self.doubts <= len(self._choices) and self._choices[self.doubts - 1]
        return _Takes.VALUE if chosen else _Takes.NOTHING

    def _next(self) -> str | None:
        return self._rest.pop() if self._rest else None


def pflag(valued: str = "", switches: str = "", *, stop_at_operand: bool = False) -> Syntax:
    """The options of a cobra program, all of which take `-h` for `--help`."""
    return Syntax(valued, f"-h {switches}", style=Style.PFLAG, stop_at_operand=stop_at_operand)


def go_flags(valued: str = "", switches: str = "", *, stop_at_operand: bool = False) -> Syntax:
    return Syntax(valued, f"-h {switches}", style=Style.GO, stop_at_operand=stop_at_operand)


_syntax = lru_cache(maxsize=256)(Syntax)


def parse(args: Sequence[str], valued: str = "", *, stop_at_operand: bool = False, attached: str = "") -> Options:
    """Parse `args` where only `valued` and `attached` take a value, and no name is cut short, as in a shell builtin."""
    return _syntax(valued, "", attached, Style.EXACT, stop_at_operand).parse(args)


def tail(word: str, start: int) -> str:
    """`word[start:]`, with its positions if it has them."""
    return word.cut(start) if isinstance(word, Text) else word[start:]
