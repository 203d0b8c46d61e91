"""Adds the bundles under the command line's paths to what pytest collects by itself."""

import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from hookcheck.model.bundle import Bundle
from hookcheck.report.summary import counted, unread
from hookcheck.run.suite import Suite
from pytest_hookcheck.items import BundleCollector, Judge, harmless
from pytest_hookcheck.summary import HOST


@dataclass(frozen=True, slots=True)
class Argument:
    """`PATH`, `PATH::CHECK` or `PATH::CHECK[CASE]`. `PATH+ENVIRONMENT` may stand for `PATH`."""

    text: str
    path: Path
    item: str
    environment: str = ""

    @classmethod
    def parse(cls, text: str, cwd: Path) -> "Argument":
        path, _, item = text.partition("::")
        base, _, environment = path.rpartition("+")
        if os.path.isfile(cwd / base) and not os.path.lexists(cwd / path):  # noqa: PTH113 (`Path.is_file` can raise)
            return cls(text, Path(os.path.normpath(cwd / base)), item, environment)
        return cls(text, Path(os.path.normpath(cwd / path)), item)

    @property
    def is_python(self) -> bool:
        return self.path.suffix == ".py"

    def selects(self, bundle: Bundle, name: str) -> bool:
        is_under = any(path.is_relative_to(self.path) for path in (bundle.path, *bundle.variant.files))
        related = (is_under or self.path.is_relative_to(bundle.path)) and self.environment in ("", bundle.variant.name)
        return related and self.item in ("", name, name.partition("[")[0])


def take_arguments(config: pytest.Config) -> list[Argument]:
    """The arguments that may name bundles. pytest is left with those that it can collect by itself."""
    # `testpaths` says where the Python tests are, not where the bundles are.
    named = config.args_source is pytest.Config.ArgsSource.ARGS
    arguments = [Argument.parse(text, config.invocation_params.dir) for text in (config.args if named else ["."])]
    if named:
        config.args[:] = [a.text for a in arguments if a.is_python or (a.path.is_dir() and not a.item)]
    return [argument for argument in arguments if not argument.is_python]


class Collection:
    def __init__(self, config: pytest.Config, suite: Suite, arguments: Sequence[Argument]) -> None:
        self._config = config
        self._suite = suite
        self._arguments = arguments
        self._host_was_used = False
        self._refuse_unknown_items()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result[:0] = self._collectors(collector)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._host_was_used |= any(label == HOST for label, _ in report.user_properties)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._found_nothing and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
        elif self._nothing_is_touched and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._found_nothing:
            terminalreporter.write_line(
                "hookcheck: nothing to check. Name a bundle, or a directory that holds one.", red=True
            )
        for bundle, releases in self._suite.deleted().items():
            told = f"{bundle} was deleted. Its releases stay installed, and unmanaged: {', '.join(releases)}"
            terminalreporter.write_line(harmless(f"hookcheck: warning: {told}"), yellow=True)
        for hooks in self._suite.unread_hooks():
            terminalreporter.write_line(harmless(f"hookcheck: {unread(hooks)}"))
        if untouched := self._suite.untouched:
            lead = "no bundle is touched by the changes; " if self._nothing_is_touched else ""
            terminalreporter.write_line(f"hookcheck: {lead}{counted(untouched, 'untouched bundle')} left out.")

    @property
    def _nothing_is_touched(self) -> bool:
        return bool(self._suite.untouched) and not self._suite.bundles

    @property
    def _found_nothing(self) -> bool:
        return not (self._suite.discovery.bundles or self._suite.discovery.failures or self._host_was_used)

    def _collectors(self, session: pytest.Session) -> Iterator[BundleCollector]:
        def collector(path: Path, judges: dict[str, Judge], suffix: str = "") -> BundleCollector:
            name = Path(os.path.relpath(path, self._config.rootpath)).as_posix() + suffix
            return BundleCollector.from_parent(session, name=name, nodeid=name, path=path, judges=judges)

        # An item rather than a collection error, which would keep the other bundles from running.
        if self._suite.discovery.failures or self._suite.discovery.problems:
            yield collector(self._config.rootpath, {"discovery": self._suite.judge_discovery})
        for bundle in self._suite.bundles:
            judges = self._suite.items(bundle)
            selected = [name for name in judges if any(argument.selects(bundle, name) for argument in self._arguments)]
            yield collector(bundle.path, {name: judges[name] for name in selected}, bundle.variant.suffix)

    def _refuse_unknown_items(self) -> None:
        items = [(bundle, name) for bundle in self._suite.discovery.bundles for name in self._suite.items(bundle)]
        for argument in self._arguments:
            is_narrow = argument.item or argument.environment
            if is_narrow and not any(argument.selects(bundle, name) for bundle, name in items):
                raise pytest.UsageError(f"hookcheck: there is no {argument.text}\n--collect-only lists the items.")
