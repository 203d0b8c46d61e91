"""The entry point, which every pytest run imports. Without `--hookcheck` it only adds options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hookcheck")
    group.addoption(
        "--hookcheck",
        action="store_true",
        help="lint the bundles under the given paths, and run them on throwaway nodes",
    )
    group.addoption(
        "--hookcheck-driver",
        default="sandbox",
        metavar="NAME",
        help="what provides the nodes (default: sandbox)",
    )
    group.addoption(
        "--hookcheck-timeout",
        type=float,
        default=600,
        metavar="SECONDS",
        help="how long one run of one hook may take (default: 600)",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("hookcheck") and not config.getoption("help"):
        from pytest_hookcheck.collection import Collection
        from pytest_hookcheck.summary import Summary

        config.addinivalue_line("markers", "hookcheck: a check of a bundle")
        config.pluginmanager.register(Collection(config), "hookcheck-collection")
        config.pluginmanager.register(Summary(), "hookcheck-summary")
