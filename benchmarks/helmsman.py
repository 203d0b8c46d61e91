"""What a Helmsman case costs on a running cluster, beyond the commands that Helmsman itself would run.

Theirs: the hooks, `kubectl apply`, `wait` and `delete`, and `helm upgrade` and `uninstall`.
Ours: all the rest, with `helm template` and the way into the node for each of those commands.
"""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any
from unittest import mock

from benchmarks.nodes import sandbox, timed_in
from benchmarks.projects import to_yaml, write
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Sample, Timing, require
from hookcheck.drivers.kind.image_facts import BUSYBOX
from hookcheck.drivers.kind.tools import KUBERNETES
from hookcheck.formats.helmsman.platform import Helmsman
from hookcheck.harness.cluster.workstation import CommandResult, Workstation
from hookcheck.model.verdict import CheckStatus
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite

_CHECKS = ["apply", "idempotent", "success", "forbidden"]
_COMMANDS = 10  # The namespace, three for the Job, the script twice, and helm in each of the four rounds.
_CASE = '[[case]]\npath = "helmsman.yaml"\nname = "{}"\n'
_HOOKS = {
    "preInstall": "hooks/migrate.yaml",
    "postUpgrade": "hooks/check.sh",
    "successCondition": "Complete",
    "successTimeout": "60s",
    "deleteOnSuccess": True,
}
_APP = {"namespace": "shop", "enabled": True, "chart": "chart", "version": "0.1.0", "hooks": _HOOKS}
_POD = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": BUSYBOX, "command": ["true"]}]}}
_JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}, "spec": {"template": _POD}}
_PROJECT = {
    "helmsman.yaml": to_yaml({"namespaces": {"shop": {"protected": False}}, "apps": {"db": _APP}}),
    "hooks/migrate.yaml": to_yaml(_JOB),
    "hooks/check.sh": "#!/bin/sh\nkubectl get configmap db --namespace shop\n",
    "chart/Chart.yaml": to_yaml({"apiVersion": "v2", "name": "db", "version": "0.1.0"}),
    "chart/templates/settings.yaml": to_yaml({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "db"}}),
}


def second_case(settings: Settings) -> Iterator[Result]:
    """The first case starts the cluster and is not counted. Each later one clears up after the one before."""
    names = [f"case{number}" for number in range(1 + settings.slow_repetitions)]
    root = write(settings.scratch, {**_PROJECT, "hookcheck.toml": "\n".join(map(_CASE.format, names))})
    entering = _COMMANDS * _seconds_to_enter()
    with closing(Suite(root, [root], RunOptions("sandbox", 120, _progress))) as suite:
        _, *later = (_timed_case(suite, name) for name in names)
    whole = Timing("The whole case", [Sample(seconds) for seconds, _ in later])
    theirs = Timing("kubectl, helm and the hooks", [Sample(commands - entering) for _, commands in later])
    ours = Timing("hookcheck's own", [Sample(seconds - commands + entering) for seconds, commands in later])
    figure = Figure("hookcheck's own", ours.seconds, "s", ("under", 3))
    yield Result("A second Helmsman case", [whole, theirs, ours], [figure], [f"Kubernetes {KUBERNETES}"])


def _timed_case(suite: Suite, name: str) -> tuple[float, float]:
    """The seconds in all, and those in Helmsman's commands."""
    [bundle] = suite.bundles
    checks = [(case, check) for case, check in suite.checks(bundle) if case.name == name]
    run, commands = Workstation.run, []

    def timed_run(self: Workstation, argv: Sequence[str], **options: Any) -> CommandResult:
        start = time.perf_counter()
        result = run(self, argv, **options)
        commands.append(time.perf_counter() - start)
        return result

    with mock.patch.object(Workstation, "run", timed_run):
        start = time.perf_counter()
        verdicts = {check.name: suite.judge(bundle, case, check) for case, check in checks}
        seconds = time.perf_counter() - start
    passed = [check for check, verdict in verdicts.items() if verdict.outcome is CheckStatus.PASSED]
    require(passed == _CHECKS, f"Of {_CHECKS}, only {passed} passed.", str(verdicts))
    # A command of hookcheck's own must never be counted as Helmsman's.
    require(len(commands) == _COMMANDS, f"The case ran {len(commands)} commands, not {_COMMANDS}.")
    print(f"  {name}: {seconds:.2f} s, of which {sum(commands):.2f} s in commands", file=sys.stderr)
    return seconds, sum(commands)


def _progress(message: str) -> None:
    require("waiting for another case" not in message, "Another run is using the cluster, and its time would count.")
    print(message, file=sys.stderr)


def _seconds_to_enter() -> float:
    with sandbox(Helmsman.node) as node:
        return statistics.median(timed_in(node, ["true"]).seconds for _ in range(9))
