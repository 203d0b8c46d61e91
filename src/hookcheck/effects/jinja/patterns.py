"""Regular expressions. Python's engine backtracks, so a pattern is run only if its worst case is small."""

from __future__ import annotations

import math
import re
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

from hookcheck.effects.jinja.operators import bounded
from hookcheck.effects.jinja.values import NotModelledError

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator

_LONGEST_PATTERN = 500
_MOST_WORK = 20_000_000  # Characters compared, at worst.
_WORK_PER_STEP = 20_000
_ATOM = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
# A repeated group can take exponential time. Comments and verbose mode could hide one.
_UNBOUNDED = re.compile(r"\)[*+{]|\(\?(?:#|[a-zA-Z-]*x)|\d{4}[,}]")
_GROUP = re.compile(r"\\g<(\S+)>|\\(\d+)")


def compiled(evaluator: Evaluator, pattern: str, text: str, ignorecase: object, multiline: object) -> re.Pattern[str]:
    expression, repeats, forks = _analysed(pattern, (re.I if ignorecase else 0) | (re.M if multiline else 0))
    work = math.comb(len(text) + repeats + 1, repeats + 1) * forks * len(pattern)
    if work > _MOST_WORK:
        raise NotModelledError
    evaluator.spend(work // _WORK_PER_STEP)
    return expression


@lru_cache(maxsize=512)
def _analysed(pattern: str, flags: int) -> tuple[re.Pattern[str], int, int]:
    """The expression, its number of repeats, and the number of ways through its alternatives."""
    if len(pattern) > _LONGEST_PATTERN or _UNBOUNDED.search(outline := _ATOM.sub("a", pattern)):
        raise NotModelledError
    outline = re.sub(r"(?<=[(*+}])\?", "", outline)
    alternatives = outline.count("|")
    forks = 2**alternatives if outline.count("(") > 1 else alternatives + 1
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, flags), sum(map(outline.count, "*+{")), forks * 2 ** outline.count("?")
    except re.error as error:
        raise NotModelledError from error


def regex_replace(
    evaluator: Evaluator,
    text: str,
    /,
    pattern: str = "",
    replacement: str = "",
    ignorecase: bool = False,
    multiline: bool = False,
    count: int = 0,
) -> str:
    length = len(text)

    def expand(match: re.Match[str]) -> str:
        nonlocal length
        evaluator.spend()
        bounded(length + len(replacement) + replacement.count("\\") * len(text))
        expanded = match.expand(replacement)
        length += len(expanded)
        return expanded

    try:
        return compiled(evaluator, pattern, text, ignorecase, multiline).sub(expand, text, count)
    except re.error as error:
        raise NotModelledError from error


def regex_search(
    evaluator: Evaluator, text: str, regex: str, /, *groups: str, ignorecase: bool = False, multiline: bool = False
) -> object:
    match = compiled(evaluator, regex, text, ignorecase, multiline).search(text)
    if not match or not groups:
        return match and match[0]
    references = [reference for group in groups if (reference := _GROUP.match(group))]
    if len(references) != len(groups):
        raise NotModelledError
    return [match[reference[1] or int(reference[2])] for reference in references]


def regex_findall(
    evaluator: Evaluator, text: str, /, regex: str, multiline: bool = False, ignorecase: bool = False
) -> list[object]:
    expression = compiled(evaluator, regex, text, ignorecase, multiline)
    evaluator.spend(len(text) * (expression.groups + 1) // 100)
    return expression.findall(text)
