"""For rules that may meet one fault along several ways."""

from collections.abc import Iterable, Iterator

from hookcheck.api import Problem


def once_each(problems: Iterable[Problem]) -> Iterator[Problem]:
    """The first at each place, however many loop items, values and hooks lead there."""
    seen = set()
    for problem in problems:
        if problem.span not in seen:
            seen.add(problem.span)
            yield problem
