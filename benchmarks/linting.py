"""`hookcheck lint` beside the general linters, on real repositories."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.checkouts import KUBESPRAY, MOSK_MODULES
from benchmarks.commands import ansible_lint, hookcheck_lint, yamllint
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Contender, Sample, interleaved

_EDITED_FILES = 15


def kubespray(settings: Settings) -> Iterator[Result]:
    root = KUBESPRAY.copy(settings)
    lint = partial(hookcheck_lint, root, "roles", bundles=100, rule="forbidden-service-restart")
    cached = partial(lint, cache=settings.scratch / "cache")
    cached()
    tasks = sorted(root.glob("roles/**/tasks/**/*.yml"))
    sample = tasks[:: len(tasks) // _EDITED_FILES][:_EDITED_FILES]
    cold, alone, _, edited, yaml, ansible = timings = interleaved(
        Contender("hookcheck lint", lint, settings.repetitions),
        Contender("hookcheck lint --jobs=1", partial(lint, "--jobs=1"), settings.repetitions),
        Contender("hookcheck lint, nothing edited", cached, settings.repetitions),
        Contender("hookcheck lint, one task file edited", _after_editing(sample, cached), len(sample)),
        Contender("yamllint", partial(yamllint, root, "roles", files=400), settings.repetitions),
        Contender("ansible-lint", partial(ansible_lint, root, "roles", files=100), settings.slowest_repetitions),
    )
    figures = [
        Figure("Faster than ansible-lint", ansible.seconds / cold.seconds, "times", ("at least", 30)),
        Figure("Faster than yamllint", yaml.seconds / cold.seconds, "times", ("at least", 1)),
        Figure("Faster than ansible-lint after an edit", ansible.seconds / edited.seconds, "times", ("at least", 100)),
        Figure("Peak memory", max(each.megabytes or 0 for each in (cold, alone, edited)), "MB", ("at most", 150)),
    ]
    yield Result("Lint kubespray's `roles`", timings, figures, [str(KUBESPRAY)])


def _after_editing(paths: Sequence[Path], lint: Callable[[], Sample]) -> Callable[[], Sample]:
    """Each call edits the next of the files first."""
    remaining = iter(paths)

    def run() -> Sample:
        with next(remaining).open("a") as file:
            file.write("# Edited.\n")
        return lint()

    return run


def ntp(settings: Settings) -> Iterator[Result]:
    root = MOSK_MODULES.copy(settings)
    lint = partial(hookcheck_lint, root, "ntp", bundles=1, rule="missing-reset")
    ours, _, ansible = timings = interleaved(
        Contender("hookcheck lint", lint, settings.repetitions),
        Contender("yamllint", partial(yamllint, root, "ntp", files=2), settings.repetitions),
        Contender("ansible-lint", partial(ansible_lint, root, "ntp", files=2), settings.repetitions),
    )
    figure = Figure("Faster than ansible-lint", ansible.seconds / ours.seconds, "times", ("at least", 15))
    yield Result("Lint `ntp`", timings, [figure], [str(MOSK_MODULES)])
