"""Turns the command line into a suite, and registers the parts of the adapter."""

from contextlib import closing
from pathlib import Path

import pytest

from hookcheck.lint.options import LintOptions, names_in
from hookcheck.model.errors import HookcheckError
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite
from pytest_hookcheck import reporting
from pytest_hookcheck.collection import Collection, take_arguments
from pytest_hookcheck.hosts import Hosts
from pytest_hookcheck.progress import Progress
from pytest_hookcheck.scheduling import Scheduling
from pytest_hookcheck.sharding import Shard
from pytest_hookcheck.summary import Summary

_SUITE = pytest.StashKey[Suite]()


def activate(config: pytest.Config) -> None:
    progress = Progress(config)
    config.add_cleanup(progress.close)
    arguments = take_arguments(config)
    try:
        options = _options(config, progress)
        suite = Suite(config.invocation_params.dir, [argument.path for argument in arguments], options)
    except HookcheckError as error:
        raise pytest.UsageError(f"hookcheck: {error}") from None
    if not suite.throwaway and len(config.getoption("tx", None) or ()) > 1:
        raise pytest.UsageError("hookcheck: workers would disturb each other on one machine. Leave out -n.")
    config.add_cleanup(suite.close)
    config.stash[_SUITE] = suite
    config.pluginmanager.register(Collection(config, suite, arguments), "hookcheck-collection")
    config.pluginmanager.register(Scheduling(), "hookcheck-scheduling")
    config.pluginmanager.register(progress, "hookcheck-progress")
    config.pluginmanager.register(Summary(suite.left_out), "hookcheck-summary")
    if (shard := config.getoption("hookcheck_shard")) is not None:
        config.pluginmanager.register(Shard(shard), "hookcheck-shard")
    reporting.register(config, suite.left_out)


def open_hosts(config: pytest.Config) -> closing[Hosts]:
    return closing(Hosts(config.stash[_SUITE], config.getoption("hookcheck_timeout")))


def _options(config: pytest.Config, progress: Progress) -> RunOptions:
    rootfs: str | None = config.getoption("hookcheck_rootfs")
    return RunOptions(
        driver=config.getoption("hookcheck_driver"),
        driver_options=tuple(config.getoption("hookcheck_driver_option")),
        cluster=config.getoption("hookcheck_cluster"),
        step_seconds=config.getoption("hookcheck_timeout"),
        progress=progress.show,
        allow_network=config.getoption("hookcheck_allow_network"),
        allow_reboot=config.getoption("hookcheck_allow_reboot"),
        rootfs=None if rootfs is None else _path(config, rootfs),
        address=config.getoption("hookcheck_ssh"),
        keep_failed=config.getoption("hookcheck_keep"),
        keep_cluster=config.getoption("hookcheck_keep_cluster"),
        allow_privileged=config.getoption("hookcheck_allow_privileged"),
        images=tuple(config.getoption("hookcheck_image")),
        checks=names_in(config.getoption("hookcheck_checks"), "--hookcheck-checks"),
        upgrade_from=config.getoption("hookcheck_upgrade_from"),
        lint=_lint_options(config),
        rule_directories=tuple(_path(config, name) for name in config.getoption("hookcheck_rules_dir")),
    )


def _lint_options(config: pytest.Config) -> LintOptions:
    def names(flag: str) -> tuple[str, ...]:
        return names_in(config.getoption(flag), flag)

    baseline: str | None = config.getoption("hookcheck_baseline")
    return LintOptions(
        strict=config.getoption("hookcheck_strict"),
        strict_analysis=config.getoption("hookcheck_strict_analysis"),
        select=names("--hookcheck-select"),
        ignore=names("--hookcheck-ignore"),
        baseline=None if baseline is None else _path(config, baseline),
        changed_since=config.getoption("hookcheck_changed_since"),
        linters=names("--hookcheck-with"),
    )


def _path(config: pytest.Config, name: str) -> Path:
    return config.invocation_params.dir / Path(name).expanduser()
