"""Splits a command's arguments into options and operands, as getopt does."""

from collections.abc import Sequence

from hookcheck.model.source import Text


class Options:
    """Parsed arguments. Options are named with their dashes; operands and values keep their positions."""

    __slots__ = ("given", "operands")

    def __init__(self, given: list[tuple[str, str | None]], operands: tuple[str, ...]) -> None:
        self.given = given
        self.operands = operands

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names and value is not None]

    def value(self, *names: str) -> str | None:
        """The last value given, which is the one that most commands use."""
        values = self.values(*names)
        return values[-1] if values else None

    def operand(self, index: int) -> str:
        """The operand at `index`, or an empty string."""
        return self.operands[index] if index < len(self.operands) else ""


def parse(args: Sequence[str], valued: str = "", *, stop_at_operand: bool = False, attached: str = "") -> Options:
    """Parse `args`, given the space-separated options that take a value.

    Options in `attached` take a value only in the same word, like sed's `-i.bak`. With `stop_at_operand`, everything
    from the first operand on is an operand.
    """
    takes_value, takes_attached = valued.split(), attached.split()
    given: list[tuple[str, str | None]] = []
    operands: list[str] = []
    words = iter(args)
    for word in words:
        if word == "--":
            operands.extend(words)
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
            if stop_at_operand:
                operands.extend(words)
        elif word in takes_value:
            given.append((word, next(words, None)))
        elif word.startswith("--"):
            name, equals, _ = word.partition("=")
            given.append((name, tail(word, len(name) + 1) if equals else None))
        else:
            for end, letter in enumerate(word[1:], start=2):
                name = f"-{letter}"
                if name in takes_value or name in takes_attached:
                    absent = next(words, None) if end == len(word) and name in takes_value else None
                    given.append((name, tail(word, end) or absent))
                    break
                given.append((name, None))
    return Options(given, tuple(operands))


def tail(word: str, start: int) -> str:
    """`word[start:]`, with its positions if it has them."""
    return word.cut(start) if isinstance(word, Text) else word[start:]
