"""Parses and simulates the part of GNU sed's language that edits of configuration files use."""

import re
from dataclasses import dataclass, field

from hookcheck.effects.commands.experiment import MAX_LINE, UndecidedError
from hookcheck.effects.commands.regex import compile_safe, from_posix

Address = re.Pattern[str] | int | str  # A string is "$" or "+N".

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_REPLACEMENT_PART = re.compile(r"\\(.)|&", re.DOTALL)
_MAX_INSTRUCTIONS = 60


@dataclass(slots=True)
class Instruction:
    name: str
    addresses: tuple[Address, ...] = ()
    negated: bool = False
    text: str = ""  # What `a`, `i` and `c` insert, or the replacement of `s`.
    pattern: re.Pattern[str] | None = None
    flags: str = ""
    file: str = ""  # What `w` writes, as a command or as a flag of `s`.
    end: int = 0  # For `{`: where its block ends.


def parse(script: str, dialect: str) -> list[Instruction]:
    """`dialect` is that of the expressions: basic, extended or perl."""
    return _Parser(script, dialect).instructions()


@dataclass(slots=True)
class _Parser:
    rest: str
    dialect: str
    last_pattern: re.Pattern[str] | None = None

    def instructions(self) -> list[Instruction]:
        program: list[Instruction] = []
        blocks: list[Instruction] = []
        while True:
            self._take(r"(?:[\s;]|#.*)*")
            if not self.rest and not blocks:
                return program
            instruction = self._instruction()
            if instruction.name == "{":
                blocks.append(instruction)
            elif instruction.name == "}" and blocks:
                blocks.pop().end = len(program)
            program.append(instruction)
            if len(program) > _MAX_INSTRUCTIONS:
                raise UndecidedError

    def _take(self, pattern: str) -> str:
        match = re.match(pattern, self.rest)
        taken = match[0] if match else ""
        self.rest = self.rest[len(taken) :]
        return taken

    def _instruction(self) -> Instruction:
        addresses = [self._address()]
        if self._take(r"\s*,\s*"):
            addresses.append(self._address())
        negated = bool(self._take(r"\s*!"))
        name = self._take(r"\s*(?:[saicrdpnqw{}]|b(?=\s*(?:[;}\n]|$)))").strip()
        if not name:
            raise UndecidedError
        instruction = Instruction(name, tuple(address for address in addresses if address is not None), negated)
        if name == "s":
            delimiter = self._take(".")
            source, instruction.text = self._delimited(delimiter), self._delimited(delimiter)
            instruction.flags = self._take(r"[gpiImM]*\d{0,4}[gpiImM]*")
            instruction.pattern = self._compile(source, "i" in instruction.flags.lower())
            if self.dialect == "perl":
                instruction.text = _from_perl(instruction.text)
            if self.dialect != "perl" and self._take("w"):
                instruction.file = self._take(".*").strip()
            if not re.match(r"[ \t]*(?:[;}#\n]|$)", self.rest):
                raise UndecidedError
        elif name == "w":
            instruction.file = self._take(".*").strip()
        elif name in "aicr":
            self._take(r"[ \t]*(?:\\\n?)?")
            text = self._take(r"(?s)(?:\\.|[^\n])*")
            instruction.text = re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
        return instruction

    def _address(self) -> Address | None:
        if number := self._take(r"\d{1,9}"):
            return int(number)
        if opening := self._take(r"/|\\."):
            return self._compile(self._delimited(opening[-1]), bool(self._take("I")))
        return self._take(r"\$|\+\d{1,9}") or None

    def _delimited(self, delimiter: str) -> str:
        if not delimiter:
            raise UndecidedError
        mark = re.escape(delimiter)
        text = self._take(rf"(?s)(?:\\.|[^{mark}\\])*+{mark}")
        if not text:
            raise UndecidedError
        if self.dialect == "basic" and delimiter in "|+?":
            return text[:-1].replace("\\" + delimiter, delimiter)
        return text[:-1]

    def _compile(self, source: str, ignore_case: bool) -> re.Pattern[str]:
        if source:
            if self.dialect != "perl":
                source = from_posix(source, extended=self.dialect == "extended")
            self.last_pattern = compile_safe(source, re.IGNORECASE if ignore_case else 0)
        if self.last_pattern is None:
            raise UndecidedError
        return self.last_pattern


def _from_perl(replacement: str) -> str:
    return re.sub(r"\$\{?(\d)\}?", r"\\\1", replacement.replace("$&", "$0").replace("&", r"\&"))


def run(program: list[Instruction], text: str, *, quiet: bool = False) -> str:
    """What sed prints for the input `text`."""
    return _Machine(program, text.removesuffix("\n").split("\n") if text else [], quiet).output()


@dataclass(slots=True)
class _Machine:
    program: list[Instruction]
    lines: list[str]
    quiet: bool
    number: int = 0
    line: str = ""
    printed: list[str] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)
    open_ranges: dict[int, int] = field(default_factory=dict)  # By instruction: the line on which it opened.

    def output(self) -> str:
        self.open_ranges = {index: 0 for index, step in enumerate(self.program) if step.addresses[:1] == (0,)}
        while self.number < len(self.lines):
            self._read()
            self._flush(keep=self._cycle())
        return "".join(line + "\n" for line in self.printed)

    def _read(self) -> None:
        self.line = self.lines[self.number]
        self.number += 1

    def _flush(self, *, keep: bool) -> None:
        if keep and not self.quiet:
            self.printed.append(self.line)
        self.printed += self.appended
        self.appended.clear()

    def _cycle(self) -> bool:
        """Runs the program on the current line, and says whether the line is kept."""
        skip_to = 0
        for index, step in enumerate(self.program):
            if index < skip_to:
                continue
            if self._selects(index, step.addresses) == step.negated:
                skip_to = step.end
                continue
            match step.name:
                case "s":
                    self._substitute(step)
                case "a" | "r":
                    self.appended.append(step.text)
                case "i":
                    self.printed.append(step.text)
                case "p":
                    self.printed.append(self.line)
                case "c" | "d":
                    if step.name == "c" and index not in self.open_ranges:
                        self.printed.append(step.text)
                    return False
                case "n" if self.number < len(self.lines):
                    self._flush(keep=True)
                    self._read()
                case "q":
                    self.number = len(self.lines)
                    break
                case "b" | "n":
                    break
        return True

    def _selects(self, index: int, addresses: tuple[Address, ...]) -> bool:
        if len(addresses) < 2:
            return all(map(self._matches, addresses))
        first, last = addresses
        opens = index not in self.open_ranges
        if opens and not self._matches(first):
            return False
        start = self.open_ranges.setdefault(index, self.number)
        if isinstance(last, str) and last != "$":
            last = start + int(last)
        if self.number >= last if isinstance(last, int) else (not opens and self._matches(last)):
            del self.open_ranges[index]
        return True

    def _matches(self, address: Address) -> bool:
        if isinstance(address, re.Pattern):
            return bool(address.search(self.line))
        return self.number == (len(self.lines) if address == "$" else address)

    def _substitute(self, step: Instruction) -> None:
        if step.pattern is None or len(self.line) > MAX_LINE:
            raise UndecidedError
        # Unlike Python, sed does not match the empty string right after a match.
        matches: list[re.Match[str]] = []
        for match in step.pattern.finditer(self.line):
            if match[0] or not matches or matches[-1].end() != match.start():
                matches.append(match)
        first = int(re.sub(r"\D", "", step.flags) or 1) - 1
        chosen = matches[first:] if "g" in step.flags else matches[first : first + 1]
        for match in reversed(chosen):
            self.line = self.line[: match.start()] + _expand(step.text, match) + self.line[match.end() :]
        if chosen and "p" in step.flags:
            self.printed.append(self.line)


def _expand(replacement: str, match: re.Match[str]) -> str:
    def part(found: re.Match[str]) -> str:
        name = found[1] or "0"
        if name in "ULEul" or (name in "123456789" and int(name) > match.re.groups):
            raise UndecidedError
        return (match[int(name)] or "") if name in "0123456789" else _ESCAPES.get(name, name)

    return _REPLACEMENT_PART.sub(part, replacement)
