"""What each check of a node's later life adds to one case of `grub_settings`."""

from collections.abc import Iterator
from functools import partial

from benchmarks.checkouts import MOSK_MODULES
from benchmarks.commands import pytest_hookcheck
from benchmarks.nodes import ansible_version
from benchmarks.projects import write
from benchmarks.results import Figure, Result
from benchmarks.running import GRUB_CASE
from benchmarks.settings import Settings
from benchmarks.timing import Contender, Sample, interleaved
from hookcheck.formats.day2.platform import Day2

_ALWAYS = ("apply", "idempotent", "reset", "forbidden")
_EARLIER_REVISION = "0229718"  # The module's release before this one.
# It is the first, so that the measured case follows it. Its own items are not selected, so it is not run.
_EARLIER_CASE = '[[case]]\npath = "grub_settings"\nname = "earlier"\nvalues = { options = { grub_timeout = 3 } }\n\n'
_WITHOUT_HEALTHY = 'skip = { healthy = "it is measured by itself" }\n'
_OPTIONS = {
    "healthy": (),
    "persistent": ("--hookcheck-checks=persistent",),
    "transition": ("--hookcheck-checks=transition",),
    "resumable": ("--hookcheck-checks=resumable",),
    "upgrade": (f"--hookcheck-upgrade-from={_EARLIER_REVISION}",),
}
_MOST_PERCENT = {"healthy": 10, "persistent": 30}


def each_check(settings: Settings) -> Iterator[Result]:
    root = MOSK_MODULES.copy(settings)
    ansible = ansible_version(Day2.node)

    def run(*added: str) -> Sample:
        write(root, {"hookcheck.toml": _EARLIER_CASE + GRUB_CASE + ("" if "healthy" in added else _WITHOUT_HEALTHY)})
        options = (option for check in added for option in _OPTIONS[check])
        return pytest_hookcheck(root, "grub_settings", "-k", "timeout", *options, bundles=1, checks=(*_ALWAYS, *added))

    without, *others = timings = interleaved(
        Contender("With none of them", run, settings.slow_repetitions),
        *(Contender(f"With `{check}`", partial(run, check), settings.slow_repetitions) for check in _OPTIONS),
    )
    figures = [
        Figure(
            f"`{check}` adds",
            100 * (timing.seconds / without.seconds - 1),
            "%",
            ("at most", _MOST_PERCENT[check]) if check in _MOST_PERCENT else None,
        )
        for check, timing in zip(_OPTIONS, others, strict=True)
    ]
    yield Result("One case of `grub_settings`", timings, figures, [str(MOSK_MODULES), f"{ansible} for `grub_settings`"])
