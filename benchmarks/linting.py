"""`hookcheck lint` beside the general linters, on real repositories."""

from collections.abc import Iterator
from functools import partial

from benchmarks.checkouts import KUBESPRAY, MOSK_MODULES
from benchmarks.commands import ansible_lint, hookcheck_lint, yamllint
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Contender, interleaved


def kubespray(settings: Settings) -> Iterator[Result]:
    root = KUBESPRAY.copy(settings)
    lint = partial(hookcheck_lint, root, "roles", bundles=100, rule="forbidden-service-restart")
    ours, yaml, ansible = timings = interleaved(
        Contender("hookcheck lint", lint, settings.repetitions),
        Contender("yamllint", partial(yamllint, root, "roles", files=400), settings.repetitions),
        Contender("ansible-lint", partial(ansible_lint, root, "roles", files=100), settings.slowest_repetitions),
    )
    assert ours.megabytes is not None
    figures = [
        Figure("Faster than ansible-lint", ansible.seconds / ours.seconds, "times", ("at least", 50)),
        Figure("Faster than yamllint", yaml.seconds / ours.seconds, "times", ("at least", 3)),
        Figure("Peak memory", ours.megabytes, "MB", ("under", 100)),
    ]
    yield Result("Lint kubespray's `roles`", timings, figures, [str(KUBESPRAY)])


def ntp(settings: Settings) -> Iterator[Result]:
    root = MOSK_MODULES.copy(settings)
    lint = partial(hookcheck_lint, root, "ntp", bundles=1, rule="missing-reset")
    ours, _, ansible = timings = interleaved(
        Contender("hookcheck lint", lint, settings.repetitions),
        Contender("yamllint", partial(yamllint, root, "ntp", files=2), settings.repetitions),
        Contender("ansible-lint", partial(ansible_lint, root, "ntp", files=2), settings.repetitions),
    )
    figure = Figure("Faster than ansible-lint", ansible.seconds / ours.seconds, "times", ("at least", 12))
    yield Result("Lint `ntp`", timings, [figure], [str(MOSK_MODULES)])
