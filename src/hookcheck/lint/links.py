"""Symbolic links: what is behind them is searched once, and reported once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files


class Link(NamedTuple):
    """A link to a directory."""

    path: Path


class Links:
    def __init__(self, starts: Iterable[Path], files: Files) -> None:
        self._files = files
        self._searched = [start.resolve() for start in starts if start.is_dir()]

    def enters(self, link: Path) -> bool:
        """Whether it leads to a part of the project that is not searched yet, and not up to what holds one."""
        target = link.resolve()
        overlaps = (target.is_relative_to(place) or place.is_relative_to(target) for place in self._searched)
        if is_new := self._files.is_dir(link) and not any(overlaps):
            self._searched.append(target)
        return is_new

    def leading_outside(self, links: Iterable[Path]) -> Iterator[Problem]:
        for link in links:
            if not self._files.is_dir(link):
                message = "this link leads out of the project, so it was not searched"
                remedy = "To check what is there, name that directory on the command line."
                yield Problem("unreadable-file", message, Span(link), remedy=remedy, severity=Severity.NOTE)


def under_one_name(problems: Sequence[Problem]) -> list[Problem]:
    """The file's own name is preferred. A fault that shows only through a link stays there."""
    real = {path: Path(os.path.realpath(path)) for path in {problem.span.path for problem in problems}}
    if len(set(real.values())) == len(real):
        return list(problems)

    def fault(problem: Problem) -> tuple[object, ...]:
        span = problem.span
        return real[span.path], span.line, span.column, problem.rule, problem.message, problem.severity, problem.stage

    names: dict[tuple[object, ...], Path] = {}
    for problem in sorted(problems, key=lambda each: (each.span.path != real[each.span.path], each.span.path)):
        names.setdefault(fault(problem), problem.span.path)
    return [problem for problem in problems if names[fault(problem)] == problem.span.path]
