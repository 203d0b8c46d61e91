"""`test`, `[` and `[[`."""

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.shell.result import EITHER, PROBE_EITHER_WAY, both, either, negated
from hookcheck.model.effect import Guard, Test
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import Hole, fill, is_known

_FILE_TESTS = {"-e", "-f", "-d", "-L", "-h", "-s", "-x", "-r", "-w", "-b", "-c", "-S", "-p", "-a"}
_NUMERIC = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
_NUMBER = re.compile(r"-?\d{1,18}")


def exists(path: str) -> Verdict:
    return Verdict(None, (Guard(Test.EXISTS, path),), (Guard(Test.MISSING, path),))


def evaluate(words: Sequence[str], globs: bool) -> Verdict:
    """With `globs`, the right side of `==` is a pattern."""
    for separators, combine in ((("||", "-o"), either), (("&&", "-a"), both)):
        if at := _outermost(words, separators):
            return combine(evaluate(words[:at], globs), evaluate(words[at + 1 :], globs))
    match words:
        case ["!", *rest] if rest:
            return negated(evaluate(rest, globs))
        case ["(", *inner, ")"]:
            return evaluate(inner, globs)
        case [flag, path] if flag in _FILE_TESTS:
            return exists(path)
        case ["-z", text]:
            return negated(_not_empty(text))
        case ["-n", text] | [text]:
            return _not_empty(text)
        case [left, comparison, right] if is_known(left + right):
            return _compared(left, comparison, right, globs)
    return undecided(*words)


def undecided(*words: str) -> Verdict:
    return PROBE_EITHER_WAY if any(Hole.PROBED.within(word) for word in words) else EITHER


def _outermost(words: Sequence[str], separators: tuple[str, str]) -> int:
    depth = 0
    for at, word in enumerate(words[:-1]):
        depth += (word == "(") - (word == ")")
        if at and not depth and word in separators:
            return at
    return 0


def _not_empty(text: str) -> Verdict:
    is_certain = is_known(text) or (fill(text, "") and FOUND not in text)
    return Verdict(bool(text)) if is_certain else undecided(text)


def _compared(left: str, comparison: str, right: str, globs: bool) -> Verdict:
    if comparison in ("=", "==", "!="):
        same = left == right or (globs and fnmatchcase(left, right))
        return Verdict(same != (comparison == "!="))
    if comparison in _NUMERIC and _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right):
        return Verdict(_NUMERIC[comparison](int(left), int(right)))
    if comparison in ("-nt", "-ot", "-ef"):
        return PROBE_EITHER_WAY
    return EITHER
