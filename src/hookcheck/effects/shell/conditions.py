"""`test`, `[` and `[[`."""

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from hookcheck.effects.commands.streams import FOUND
from hookcheck.effects.probes import Probes
from hookcheck.effects.shell.result import EITHER, PROBE_EITHER_WAY, both, either, negated
from hookcheck.model.effect import Guard, Test
from hookcheck.model.grammar import Verdict
from hookcheck.model.holes import fill, is_known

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


def evaluate(words: Sequence[str], probes: Probes, globs: bool) -> Verdict:
    """With `globs`, the right side of `==` is a pattern."""
    for separators, combine in ((("||", "-o"), either), (("&&", "-a"), both)):
        if at := _outermost(words, separators):
            return combine(evaluate(words[:at], probes, globs), evaluate(words[at + 1 :], probes, globs))
    match words:
        case ["!", *rest] if rest:
            return negated(evaluate(rest, probes, globs))
        case ["(", *inner, ")"]:
            return evaluate(inner, probes, globs)
        case [flag, path] if flag in _FILE_TESTS:
            return exists(path)
        case ["-z", text]:
            return negated(_not_empty(text, probes))
        case ["-n", text] | [text]:
            return _not_empty(text, probes)
        case [text, "=" | "==" | "!=" as comparison, ""] | ["", "=" | "==" | "!=" as comparison, text]:
            return _not_empty(text, probes) if comparison == "!=" else negated(_not_empty(text, probes))
        case [left, comparison, right] if is_known(left + right):
            return _compared(left, comparison, right, globs)
        case [left, comparison, right] if _NUMBER.fullmatch(right):
            return _counted(left, comparison, right, probes)
    return probes.undecided(*words)


def _counted(number: str, comparison: str, bound: str, probes: Probes) -> Verdict:
    """A test of an exit status or of a count tells zero from the rest."""
    holds_for_zero = _compared("0", comparison, bound, globs=False).succeeds
    if holds_for_zero is None:
        return probes.undecided(number)
    is_zero = probes.status_in(number) or negated(probes.has_something(number))
    return is_zero if holds_for_zero else negated(is_zero)


def _outermost(words: Sequence[str], separators: tuple[str, str]) -> int:
    depth = 0
    for at, word in enumerate(words[:-1]):
        depth += (word == "(") - (word == ")")
        if at and not depth and word in separators:
            return at
    return 0


def _not_empty(text: str, probes: Probes) -> Verdict:
    if text in probes.located:
        return probes.locate([text]).verdict
    is_certain = is_known(text) or (fill(text, "") and FOUND not in text)
    return Verdict(bool(text)) if is_certain else probes.has_something(text)


def _compared(left: str, comparison: str, right: str, globs: bool) -> Verdict:
    if comparison in ("=", "==", "!="):
        same = left == right or (globs and fnmatchcase(left, right))
        return Verdict(same != (comparison == "!="))
    if comparison in _NUMERIC and _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right):
        return Verdict(_NUMERIC[comparison](int(left), int(right)))
    if comparison in ("-nt", "-ot", "-ef"):
        return PROBE_EITHER_WAY
    return EITHER
