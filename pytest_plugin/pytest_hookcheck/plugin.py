"""The entry point, which every pytest run imports. Without `--hookcheck` it only declares options and fixtures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from pytest_hookcheck import reporting

if TYPE_CHECKING:
    from kubernetes.dynamic import DynamicClient
    from testinfra.host import Host

    from pytest_hookcheck.hosts import Hosts


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hookcheck")
    group.addoption(
        "--hookcheck",
        action="store_true",
        help="lint the bundles under the given paths, and run them on throwaway nodes",
    )
    group.addoption(
        "--hookcheck-checks",
        action="append",
        default=[],
        metavar="NAMES",
        help="which of the checks that are made on request: all, none, or some of persistent, transition, resumable",
    )
    group.addoption(
        "--hookcheck-upgrade-from",
        metavar="REF",
        help="also apply each bundle over its version at this git revision, such as the target branch",
    )
    group.addoption(
        "--hookcheck-driver",
        default="sandbox",
        metavar="NAME",
        help="what provides the nodes (default: sandbox)",
    )
    group.addoption(
        "--hookcheck-driver-option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option that the driver declares (may be repeated)",
    )
    group.addoption(
        "--hookcheck-cluster",
        metavar="NAME",
        help="what provides the cluster (default: kind)",
    )
    group.addoption(
        "--hookcheck-timeout",
        type=float,
        default=600,
        metavar="SECONDS",
        help="how long one run of one hook may take (default: 600)",
    )
    group.addoption(
        "--hookcheck-allow-network",
        action="store_true",
        help="give the network to the cases that declare a need for it",
    )
    group.addoption(
        "--hookcheck-allow-reboot",
        action="store_true",
        help="let checks reboot a real machine",
    )
    group.addoption(
        "--hookcheck-rootfs",
        metavar="TARBALL",
        help="make the nodes from this operating-system image",
    )
    group.addoption(
        "--hookcheck-keep",
        action="store_true",
        help="keep the nodes of a failed case, and show how to enter them",
    )
    group.addoption(
        "--hookcheck-keep-cluster",
        action="store_true",
        help="leave the cluster running for the next run",
    )
    group.addoption(
        "--hookcheck-allow-privileged",
        action="store_true",
        help="admit Pods that are privileged or reach into their node, and so perhaps into this machine",
    )
    group.addoption(
        "--hookcheck-image",
        action="append",
        default=[],
        metavar="NAME",
        help="load this image from your container engine into the cluster (may be repeated)",
    )
    group.addoption(
        "--hookcheck-ssh",
        metavar="HOST",
        help="the test machine for --hookcheck-driver=ssh",
    )
    group.addoption(
        "--hookcheck-shard",
        metavar="I/N",
        help="run only the I-th of N shares of the items, as one machine of a CI matrix",
    )
    _add_lint_options(group)
    reporting.add_options(group)


def _add_lint_options(group: pytest.OptionGroup) -> None:
    group.addoption("--hookcheck-strict", action="store_true", help="fail `lint` on warnings too")
    group.addoption("--hookcheck-strict-analysis", action="store_true", help="fail `lint` on what it cannot analyse")
    group.addoption("--hookcheck-baseline", metavar="FILE", help="waive the findings that FILE records")
    group.addoption(
        "--hookcheck-changed-since",
        metavar="REF",
        help="check only the bundles that the changes since a git revision touch",
    )
    for flag, metavar, purpose in (
        ("--hookcheck-select", "RULES", "report only these rules, such as 'forbidden-*'"),
        ("--hookcheck-ignore", "RULES", "do not report these rules"),
        ("--hookcheck-with", "PROGRAMS", "also run these in `lint`: helm, yamllint, ansible-lint, shellcheck"),
        ("--hookcheck-rules-dir", "DIR", "load and run the rules in DIR"),
    ):
        group.addoption(flag, action="append", default=[], metavar=metavar, help=f"{purpose} (may be repeated)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "hookcheck: a check of a bundle")
    config.addinivalue_line(
        "markers", "hookcheck_host(bundle=None, case=None, target=None): the node that the fixture hookcheck_host gives"
    )
    if config.getoption("hookcheck") and not config.getoption("help"):
        from pytest_hookcheck.wiring import activate

        activate(config)


@pytest.fixture(scope="module")
def _hookcheck_hosts(pytestconfig: pytest.Config) -> Iterator["Hosts"]:
    if not pytestconfig.getoption("hookcheck"):
        pytest.fail("hookcheck_host and hookcheck_cluster need a node. Run pytest with --hookcheck.", pytrace=False)
    from pytest_hookcheck.wiring import open_hosts

    with open_hosts(pytestconfig) as hosts:
        yield hosts


@pytest.fixture
def hookcheck_host(request: pytest.FixtureRequest, _hookcheck_hosts: "Hosts") -> "Host":
    """A testinfra host on a node to which a bundle has been applied once. The tests of one file share it."""
    return _hookcheck_hosts.for_test(request.node)


@pytest.fixture
def hookcheck_cluster(request: pytest.FixtureRequest, _hookcheck_hosts: "Hosts") -> "DynamicClient":
    """A client for the cluster to which a bundle has been applied once. The marker hookcheck_host picks the case."""
    return _hookcheck_hosts.cluster_for_test(request.node)
