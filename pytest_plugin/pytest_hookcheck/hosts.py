"""What is behind the fixtures `hookcheck_host` and `hookcheck_cluster`: a bundle that has been applied once."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from testinfra.backend.base import BaseBackend, CommandResult
from testinfra.host import Host

from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.suite import Suite
from pytest_hookcheck.items import harmless
from pytest_hookcheck.summary import HOST, STAND_IN

if TYPE_CHECKING:
    from kubernetes.dynamic import DynamicClient

_MARKER_USAGE = 'Write @pytest.mark.hookcheck_host("PATH", case="NAME", target="NAME"). Each part is optional.'


class NodeBackend(BaseBackend):
    NAME = "hookcheck"

    def __init__(self, node: Node, target: str, seconds: float) -> None:
        super().__init__(target)
        self._node = node
        self._seconds = seconds

    def run(self, command: str, *args: str, **kwargs: Any) -> CommandResult:
        line = self.get_command(command, *args)
        done = self._node.run(["/bin/sh", "-c", line], timeout=self._seconds)
        # Given as an exit status, each of these would make `not host.file(...).exists` true.
        if done.timed_out:
            pytest.fail(f"`{line}` did not finish in {self._seconds:g} s")
        if done.code and not self._node.running:
            pytest.fail(f"`{line}` could not be run: the node is down")
        if done.truncated:
            pytest.fail(f"`{line}` printed more than is kept")
        return self.result(done.code, line.encode(), done.stdout, done.stderr)

    def run_local(self, command: str, *args: str) -> CommandResult:
        raise RuntimeError("hookcheck_host runs nothing on the local machine")

    def get_encoding(self) -> str:
        return "UTF-8"


class Hosts:
    """The applied nodes of one test file."""

    def __init__(self, suite: Suite, seconds: float) -> None:
        self._suite = suite
        self._seconds = seconds
        self._stack = ExitStack()
        self._applied: dict[tuple[Path, str, str], Testbed | HookcheckError] = {}

    def close(self) -> None:
        self._stack.close()

    def for_test(self, test: pytest.Item) -> Host:
        try:
            wanted = _wanted(test)
            bundle, case, target = self._suite.choose(test.path, **wanted)
            node = self._testbed(bundle, case).nodes[target]
        except HookcheckError as error:
            raise pytest.fail.Exception(harmless(f"hookcheck_host: {error}"), pytrace=False) from None
        test.user_properties.append((HOST, f"{bundle.path.name}{bundle.variant.suffix}[{case.name}] on {target}"))
        test.user_properties.extend((STAND_IN, str(phrase)) for phrase in node.stand_ins)
        backend = NodeBackend(node, target, self._seconds)
        host = Host(backend)
        backend.set_host(host)
        return host

    def cluster_for_test(self, test: pytest.Item) -> "DynamicClient":
        try:
            bundle, case, _ = self._suite.choose(test.path, **_wanted(test))
            if not self._suite.uses_cluster(bundle):
                raise UsageError(f"{bundle.path.name} is run without a cluster", "Add --hookcheck-driver=kind.")
            testbed = self._testbed(bundle, case)
        except HookcheckError as error:
            raise pytest.fail.Exception(harmless(f"hookcheck_cluster: {error}"), pytrace=False) from None
        assert testbed.cluster
        test.user_properties.append((HOST, f"{bundle.path.name}{bundle.variant.suffix}[{case.name}] on the cluster"))
        test.user_properties.extend((STAND_IN, str(phrase)) for phrase in testbed.stand_ins)
        return testbed.cluster.client

    def _testbed(self, bundle: Bundle, case: Case) -> Testbed:
        key = (bundle.path, bundle.variant.name, case.name)
        if key not in self._applied:
            # The one machine, or the one cluster, is about to hold another case.
            if not self._suite.throwaway or self._suite.uses_cluster(bundle):
                self._stack.close()
                self._applied.clear()
            try:
                self._applied[key] = self._stack.enter_context(self._suite.applied(bundle, case))
            except HookcheckError as error:
                self._applied[key] = error
        applied = self._applied[key]
        if isinstance(applied, HookcheckError):
            raise applied
        return applied


def _wanted(test: pytest.Item) -> dict[str, str]:
    """The marker nearest to the test has the last word on each part."""
    wanted: dict[str, str] = {}
    for marker in reversed(list(test.iter_markers("hookcheck_host"))):
        wanted |= dict(zip(["bundle"], marker.args, strict=False)) | dict(marker.kwargs)
        known = wanted.keys() <= {"bundle", "case", "target"} and len(marker.args) <= 1
        if not known or not all(isinstance(value, str) for value in wanted.values()):
            raise UsageError("the marker's arguments are not understood", _MARKER_USAGE)
    return wanted
