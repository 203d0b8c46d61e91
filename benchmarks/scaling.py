"""How lint's time and memory grow with the number of bundles, and with the size of one."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import projects
from benchmarks.commands import hookcheck_lint
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Contender, Timing, interleaved, require

_FORMATS = {
    "Day-2": projects.day2_module,
    "ansible-kubeadm": projects.kubeadm_plugin,
    "Helmsman": projects.helmsman_file,
}
_BUNDLES = 40
_PARTS_OF_EACH = 3
_PARTS_OF_ONE = 120


def scaling(settings: Settings) -> Iterator[Result]:
    for name, bundle in _FORMATS.items():
        lint = partial(_lint, settings.scratch / name, bundle, settings.repetitions)
        start_up, few, many, small, large = interleaved(
            lint(bundles=1, parts=1),
            lint(bundles=_BUNDLES, parts=_PARTS_OF_EACH),
            lint(bundles=10 * _BUNDLES, parts=_PARTS_OF_EACH),
            lint(bundles=1, parts=_PARTS_OF_ONE),
            lint(bundles=1, parts=10 * _PARTS_OF_ONE),
        )
        yield Result(f"{name}: ten times the bundles", [start_up, few, many], growth(start_up, few, many))
        yield Result(f"{name}: a bundle ten times as large", [small, large], growth(start_up, small, large))


def growth(start_up: Timing, before: Timing, after: Timing) -> list[Figure]:
    assert before.megabytes is not None
    assert after.megabytes is not None
    require(before.seconds > start_up.seconds, "The smaller project took no longer than start-up. Is the machine idle?")
    beyond_start_up = (after.seconds - start_up.seconds) / (before.seconds - start_up.seconds)
    return [
        Figure("Time", after.seconds / before.seconds, "times", ("at most", 11)),
        Figure("Time, less start-up", beyond_start_up, "times", ("at most", 11)),
        Figure("Peak memory", after.megabytes / before.megabytes, "times", ("at most", 11)),
    ]


def _lint(directory: Path, bundle: projects.Bundle, repetitions: int, *, bundles: int, parts: int) -> Contender:
    root = projects.generate(directory / f"{bundles}x{parts}", bundle, bundles=bundles, parts=parts)
    run = partial(hookcheck_lint, root, ".", "--jobs=1", bundles=bundles, rule="forbidden-service-restart")
    return Contender(f"Bundles: {bundles}, parts in each: {parts}", run, repetitions)
