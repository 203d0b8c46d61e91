"""What a benchmark reports, and its Markdown."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from benchmarks.timing import Timing

_MEETS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: float
    unit: Literal["times", "s", "MB", "%"]
    target: tuple[Literal["at least", "at most", "under"], float] | None = None

    @property
    def missed(self) -> bool:
        return self.target is not None and not _MEETS[self.target[0]](self.value, self.target[1])


@dataclass(frozen=True, slots=True)
class Result:
    work: str
    timings: Sequence[Timing]
    figures: Sequence[Figure]
    versions: Sequence[str] = ()
    """Of the inputs and programs that only this benchmark uses."""


def markdown(results: Sequence[Result]) -> str:
    figures = [(result.work, *_figure_cells(figure)) for result in results for figure in result.figures]
    timings = [(result.work, *_timing_cells(timing)) for result in results for timing in result.timings]
    return "\n\n".join(
        [
            _table(("Work", "Figure", "Measured", "Target", "Result"), figures),
            _table(("Work", "Timed", "Median", "Range", "Runs", "Peak memory"), timings),
        ]
    )


def _figure_cells(figure: Figure) -> tuple[str, ...]:
    measured = f"{figure.value:.{0 if figure.unit in ('MB', '%') else 2}f} {figure.unit}"
    if figure.target is None:
        return figure.name, measured, "", ""
    relation, bound = figure.target
    return figure.name, measured, f"{relation} {bound:g} {figure.unit}", "**not met**" if figure.missed else "met"


def _timing_cells(timing: Timing) -> tuple[str, ...]:
    seconds = [sample.seconds for sample in timing.samples]
    spread = f"{min(seconds):.2f} to {max(seconds):.2f} s" if len(seconds) > 1 else ""
    memory = "" if timing.megabytes is None else f"{timing.megabytes:.0f} MB"
    return timing.name, f"{timing.seconds:.2f} s", spread, str(len(seconds)), memory


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A first cell that repeats the one above is left empty."""
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    above = None
    for first, *rest in rows:
        lines.append(f"| {' | '.join(['' if first == above else first, *rest])} |")
        above = first
    return "\n".join(lines)
