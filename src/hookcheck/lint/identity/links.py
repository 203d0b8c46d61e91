"""Keeps a fault from being reported under each name that symbolic links give its file."""

import os
from collections.abc import Sequence
from pathlib import Path

from hookcheck.model.finding import Problem, key_of


def under_one_name(problems: Sequence[Problem]) -> list[Problem]:
    """The file's own name is preferred. A fault that shows only through a link stays there."""
    real = {path: Path(os.path.realpath(path)) for path in {problem.span.path for problem in problems}}
    if len(set(real.values())) == len(real):
        return list(problems)

    def fault(problem: Problem) -> tuple[object, ...]:
        span, rule, message = key_of(problem)
        return real[span.path], span.line, span.column, rule, message, problem.severity, problem.stage

    names: dict[tuple[object, ...], Path] = {}
    for problem in sorted(problems, key=lambda each: (each.span.path != real[each.span.path], each.span.path)):
        names.setdefault(fault(problem), problem.span.path)
    return [problem for problem in problems if names[fault(problem)] == problem.span.path]
