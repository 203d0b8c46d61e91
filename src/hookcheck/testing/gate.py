"""Judges a project's items in this process, on the nodes of a given driver."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from hookcheck.hookspecs import hookimpl
from hookcheck.model.node import Driver
from hookcheck.model.verdict import CheckResult
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite

_STEP_SECONDS = 600


def verdicts_of(bundle: Path, driver: Driver, plugins: Iterable[object] = ()) -> dict[str, CheckResult]:
    """What `pytest --hookcheck` would say of one bundle, by item: `lint`, `apply[default]` and so on.

    Neither `driver` nor `plugins` may be installed ones. Raises what would make an item an error.
    """

    class Provider:
        @hookimpl
        def hookcheck_drivers(self) -> list[Driver]:
            return [driver]

    path = bundle.absolute()
    options = RunOptions(driver.name, _STEP_SECONDS, lambda message: None)
    with closing(Suite(path if path.is_dir() else path.parent, [path], options, [Provider(), *plugins])) as suite:
        assert len(suite.bundles) == 1, f"{bundle} holds {len(suite.bundles)} bundles, not one."
        return {name: judge() for name, judge in suite.items(suite.bundles[0]).items()}
