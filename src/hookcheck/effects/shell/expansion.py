"""Turns words into fields, in one world."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from hookcheck.effects.probes import Probes
from hookcheck.effects.shell.quoting import quoted
from hookcheck.effects.shell.result import reused
from hookcheck.effects.shell.state import ARGUMENTS, UNKNOWN_ARGUMENTS, ShellState, Value, keys_of
from hookcheck.effects.worlds import World
from hookcheck.model import limits
from hookcheck.model.effect import Guard
from hookcheck.model.holes import Hole, derived, hole_names, is_known, sole_hole
from hookcheck.model.source import Piece, SplicedText, Text
from hookcheck.syntax.shell import tree

_VOLATILE = {"RANDOM", "SRANDOM", "$", "!", "BASHPID", "SECONDS", "EPOCHSECONDS", "EPOCHREALTIME"}
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ASSIGNED = re.compile(r"(\w+)\s*(?:\+\+|--|[-+*/]?=(?!=))|(?:\+\+|--)(\w+)")
_RANGE = re.compile(r"\{(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.\d+)?\}")
_BLANKS = re.compile(r"(\s+)")


class Expander:
    def __init__(
        self,
        text: Text,
        state: ShellState,
        world: World,
        probes: Probes,
        substitute: Callable[[tree.Substitution], tuple[str, ...]],
    ) -> None:
        self._text = text
        self._state = state
        self._world = world
        self._substitute = substitute
        self.probes = probes
        self.values: Callable[[str], Sequence[Value]] = state.values  # Those that are tried.
        self.reasons: tuple[Guard, ...] = ()  # The guards under which the variables that were read got their values.
        self.read: dict[str, Value] = {}
        self.pipes: dict[str, str] = {}  # What each `<(...)` can be read for.
        self.defaulted: dict[str, str] = {}  # What `${name:=value}` or `$((name++))` has assigned.

    def fields(self, words: Sequence[tree.Word]) -> list[str]:
        return [field for word in words for field in self._fields(word)]

    def string(self, word: tree.Word) -> str:
        """Without splitting, as in an assignment or a here-document."""
        return self._spliced([self._piece(part, _joined(self._value(part))) for part in word])

    def pattern(self, word: tree.Word) -> str:
        """For `fnmatch`: quoted parts match only themselves."""
        values = ((_joined(self._value(part)), part.quoted) for part in word)
        return "".join(re.sub(r"([*?\[])", r"[\1]", value) if is_quoted else value for value, is_quoted in values)

    def _fields(self, word: tree.Word) -> Iterator[str]:
        if len(word) == 1 and isinstance(word[0], tree.LiteralPart) and not word[0].quoted:
            yield from _braces(word[0].text)
            return
        current: list[Piece] = []
        has_braces = any(isinstance(part, tree.LiteralPart) and not part.quoted and "{" in part.text for part in word)
        fields = []
        for part in word:
            for piece in self._split(part, current):
                if piece is not None:
                    current.append(piece)
                elif current:
                    fields.append(self._spliced(current))
                    current.clear()
        if current:
            fields.append(self._spliced(current))
        for field in fields:
            yield from _braces(field) if has_braces else (field,)

    def _split(self, part: tree.Part, current: list[Piece]) -> Iterator[Piece | None]:
        """The pieces of a part, with None where a field ends."""
        value = self._value(part)
        if isinstance(value, str) and (part.quoted or isinstance(part, tree.LiteralPart)):
            yield self._piece(part, value)
        elif part.quoted:
            if not value and not any(piece.content for piece in current):
                current.clear()  # `"$@"` without arguments is no field at all.
            for index, item in enumerate(value):
                if index:
                    yield None
                yield self._piece(part, item)
        else:
            text, separator = _joined(value), self._state.separator
            for chunk in filter(None, _BLANKS.split(text.replace(separator, " ") if separator else text)):
                yield None if chunk.isspace() else self._piece(part, chunk)

    def _piece(self, part: tree.Part, content: str) -> Piece:
        if isinstance(content, Text):
            return Piece(content, content)
        return Piece(content, self._text, part.offset, isinstance(part, tree.LiteralPart))

    def _spliced(self, pieces: list[Piece]) -> str:
        if sum(len(piece.content) for piece in pieces) > limits.TEXT_LENGTH:
            raise limits.LimitError(f"a value grows past the limit of {limits.TEXT_LENGTH:,} characters")
        content = "".join(piece.content for piece in pieces)
        # Only a value with several words can be code of its own, and so need positions.
        return SplicedText(pieces) if " " in content or "\n" in content else content

    def _value(self, part: tree.Part) -> Value:
        match part:
            case tree.LiteralPart():
                return part.text
            case tree.Parameter():
                return self._parameter(part)
            case tree.Substitution():
                output = self._world.choose(id(part), self._substitute(part))
                if not part.as_file:
                    return _chomped(output)
                path = Hole.SCRATCH.named(f"pipe_{part.offset}")
                self.pipes[path] = output
                return path
        names = re.findall(r"[A-Za-z_]\w*", part.text)
        read = (*map(self.variable, names), *map(self._value, part.substitutions))
        number = derived("number", *map(_joined, read))
        self.defaulted.update(("".join(found), number) for found in _ASSIGNED.findall(part.text))
        return number

    def variable(self, name: str) -> Value:
        state = self._state
        if name in _VOLATILE:
            return Hole.VOLATILE.named(name if name.isalpha() else "pid")
        if name == "?":
            return self.probes.status_hole(state.status)
        if name in ("*", "#") or (name.isdecimal() and name != "0"):
            arguments = _items(self.variable(ARGUMENTS))
            unknown = UNKNOWN_ARGUMENTS in arguments
            if name == "#":
                return Hole.UNKNOWN.named("count") if unknown else str(len(arguments))
            if name == "*":
                return arguments
            position = int(name.lstrip("0")[:9] or 0)
            if unknown and position > arguments.index(UNKNOWN_ARGUMENTS):
                return Hole.UNKNOWN.named(f"argument_{name}")
            return arguments[position - 1] if 0 < position <= len(arguments) else ""
        value = self.read[name] = self._world.choose(name, self.values(name))
        self.reasons += state.reasons_for(name, value)
        return value

    def _parameter(self, part: tree.Parameter) -> Value:
        value = self.variable(part.name)
        index = None if part.subscript is None else self.string(part.subscript)
        many = part.name in ("@", "*") or index in ("@", "*")
        if many:
            value = _items(value)
        elif isinstance(value, tuple):
            value = self._element(value, index or "0", part)
        if part.prefix == "#":
            return str(len(value)) if is_known(_joined(value)) else derived("length", _joined(value))
        if part.prefix == "!" and many:
            return self._keys(part.name) or tuple(
                str(at) if is_known(item) else derived("index") for at, item in enumerate(value)
            )
        if part.prefix == "!":
            return self.variable(value) if isinstance(value, str) and value.isidentifier() else derived(part.name)
        if part.operator:
            value = self._operated(value, part)
        return _joined(value) if part.name == "*" or index == "*" else value

    def _keys(self, name: str) -> tuple[str, ...]:
        keys = self.variable(keys_of(name))
        return keys if isinstance(keys, tuple) else ()

    def _element(self, array: tuple[str, ...], index: str, part: tree.Parameter) -> str:
        keys = self._keys(part.name)
        if index in keys and len(keys) == len(array):
            return dict(zip(keys, array, strict=True))[index]
        if re.fullmatch(r"-?\d{1,6}", index):
            return array[int(index)] if -len(array) <= int(index) < len(array) else ""
        return self._world.choose((part.name, index), array or ("",))

    def _operated(self, value: Value, part: tree.Parameter) -> Value:
        operator, text = part.operator, _joined(value)
        if operator[-1] in "-=+":
            is_set = self._world.choose(("set", text), (False, True)) if sole_hole(text) else bool(text)
            if is_set != (operator[-1] == "+"):
                return value if is_set else ""
            replacement = reused([text, self.string(part.argument)])[1]
            if operator[-1] == "=":
                self.defaulted[part.name] = replacement
            return replacement
        if operator == "@" and isinstance(value, str) and self.string(part.argument) == "Q":
            return quoted(value)
        if operator[-1] in "?@":
            return value
        argument = self.pattern(part.argument)
        if operator == ":":
            return _slice(("", *value) if part.name in ("@", "*") else value, argument, part.name)
        if isinstance(value, tuple):
            return tuple(_edited(item, operator, argument) for item in value)
        return _edited(value, operator, argument)


def _edited(value: str, operator: str, argument: str) -> str:
    if operator[0] in "^,":
        return value if not is_known(value) else value.upper() if operator[0] == "^" else value.lower()
    is_plain_replacement = operator[0] == "/" and is_known(argument) and re.match(r"[^*?\[#%/]+/", argument)
    if is_plain_replacement and not is_known(value) and " " in value:  # A command line that is being put together.
        old, _, new = argument.partition("/")
        if not any(old in name for name in hole_names(value)):
            return value.replace(old, new, -1 if operator == "//" else 1)
    if not is_known(value + argument) or len(value) > 1000:
        return value if sole_hole(value) else derived("edited", value)
    if operator[0] == "/":
        old, _, new = argument.partition("/")
        if not old or re.search(r"[*?\[]|^[#%]", old):
            return derived("edited")
        return value.replace(old, new, -1 if operator == "//" else 1)
    cuts = range(len(value) + 1)
    longest_last = cuts if operator in ("#", "%%") else reversed(cuts)
    if operator[0] == "#":
        return next((value[cut:] for cut in longest_last if fnmatchcase(value[:cut], argument)), value)
    return next((value[:cut] for cut in longest_last if fnmatchcase(value[cut:], argument)), value)


def _slice(value: Value, bounds: str, name: str) -> Value:
    match = re.fullmatch(r"\s*(-?\d{1,6})(?::(\d{1,6}))?", bounds)
    if match is None or (isinstance(value, str) and not is_known(value)):
        return derived(name, _joined(value))
    rest = value[int(match[1]) :]
    if isinstance(value, tuple) and UNKNOWN_ARGUMENTS in value and not rest:
        return (UNKNOWN_ARGUMENTS,)
    return rest[: int(match[2])] if match[2] else rest


def _braces(word: str) -> list[str]:
    pending = [_RANGE.sub(derived("range"), word) if ".." in word else word]
    words: list[str] = []
    while pending and len(words) + len(pending) <= limits.LOOP_ITEMS:
        current = pending.pop()
        if match := "{" in current and _BRACES.search(current):
            pending += [current[: match.start()] + item + current[match.end() :] for item in match[1].split(",")[::-1]]
        else:
            words.append(current)
    return [*words, derived("words")] if pending else words


def _chomped(output: str) -> str:
    length = len(output.rstrip("\n"))
    return output.cut(0, length) if isinstance(output, Text) else output[:length]


def _items(value: Value) -> tuple[str, ...]:
    return value if isinstance(value, tuple) else (value,)


def _joined(value: Value) -> str:
    return value if isinstance(value, str) else value[0] if len(value) == 1 else " ".join(value)
