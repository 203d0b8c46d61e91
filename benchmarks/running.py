"""What a node and `pytest --hookcheck` cost."""

import json
import re
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.checkouts import MOSK_MODULES
from benchmarks.commands import pytest_hookcheck
from benchmarks.nodes import ansible_version, sandbox, timed_in
from benchmarks.projects import write
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Contender, Sample, interleaved, require
from hookcheck.formats.day2.platform import Day2

GRUB_VALUES = {"options": {"grub_timeout": 10}}
_GRUB_RESET = {"grub_reset_to_defaults": True}
GRUB_CASE = """\
[[case]]
path = "grub_settings"
name = "timeout"
values = { options = { grub_timeout = 10 } }
reset = { grub_reset_to_defaults = true }
"""
_MOTD = Path(__file__).parents[1] / "fixtures/day2/good/sample-motd/modules/motd"
_MOTD_CASE = '[[case]]\npath = "{}"\nname = "welcome"\nvalues = {{ text = "Hello" }}\nreset = {{ state = "absent" }}\n'
_CHECKS = ("lint", "apply", "idempotent", "healthy", "reset", "forbidden")


def fresh_node(settings: Settings) -> Iterator[Result]:
    ansible_version(Day2.node)
    (ready,) = interleaved(Contender("Until its first command ends", _start_node, settings.repetitions))
    yield Result("A fresh sandbox node", [ready], [Figure("Ready in", ready.seconds, "s", ("under", 1))])


def grub_settings(settings: Settings) -> Iterator[Result]:
    root = write(MOSK_MODULES.copy(settings), {"hookcheck.toml": GRUB_CASE})
    ansible = ansible_version(Day2.node)
    gate = partial(pytest_hookcheck, root, "grub_settings", bundles=1, checks=_CHECKS)
    gate()  # It leaves the bytecode that an installed hookcheck has, as Ansible does in the node.
    first_three: list[float] = []
    four_times = partial(_bare, root / "grub_settings", first_three)
    ours, bare = timings = interleaved(
        Contender("pytest --hookcheck", gate, settings.slow_repetitions),
        Contender("ansible-playbook, four times", four_times, settings.slow_repetitions),
    )
    figures = [
        Figure("Time over the same four bare runs", ours.seconds / bare.seconds, "times", ("at most", 0.7)),
        Figure("Time over the first three of them", ours.seconds / median(first_three), "times", ("at most", 0.7)),
    ]
    versions = [str(MOSK_MODULES), f"{ansible} for `grub_settings`"]
    yield Result("Apply and reset, each twice, of `grub_settings`", timings, figures, versions)


def two_workers(settings: Settings) -> Iterator[Result]:
    names = [f"motd{number}" for number in range(8)]
    root = write(settings.scratch / "project", {"hookcheck.toml": "\n".join(map(_MOTD_CASE.format, names))})
    for name in names:
        metadata = shutil.copytree(_MOTD, root / name) / "metadata.yaml"
        metadata.write_text(metadata.read_text().replace("name: motd", f"name: {name}"))
    ansible_version(Day2.node)
    gate = partial(pytest_hookcheck, root, bundles=len(names), checks=_CHECKS)
    one, two = timings = interleaved(
        Contender("pytest --hookcheck", gate, settings.slow_repetitions),
        Contender("pytest --hookcheck -n 2", partial(gate, "-n", "2"), settings.slow_repetitions),
    )
    figure = Figure("Two workers faster than one", one.seconds / two.seconds, "times", ("at least", 1.6))
    yield Result("Run eight bundles", timings, [figure])


def _start_node() -> Sample:
    start = time.perf_counter()
    with sandbox(Day2.node) as node:
        timed_in(node, ["systemctl", "is-system-running"])  # It fails unless the boot is complete.
        return Sample(time.perf_counter() - start)


def _bare(module: Path, first_three: list[float]) -> Sample:
    """The time of apply, apply again and the first reset is also added to `first_three`."""
    # Naming the interpreter spares Ansible its discovery, which would flatter the ratio.
    playbook = ["ansible-playbook", "-i", "node,", "-c", "local", "-e", "ansible_python_interpreter=/usr/bin/python3"]
    with sandbox(Day2.node) as node:
        node.put(module, "/srv/module")
        runs = [
            timed_in(node, [*playbook, "-e", json.dumps({"values": values}), "main.yaml"], "/srv/module")
            for values in (GRUB_VALUES, GRUB_VALUES, _GRUB_RESET, _GRUB_RESET)
        ]
    output = "".join(run.output for run in runs)
    require(
        changed(output) == [True, False, True, False],
        "Apply and reset, and only they, have to change the node:",
        output,
    )
    first_three.append(sum(run.seconds for run in runs[:3]))
    return Sample(sum(run.seconds for run in runs))


def changed(output: str) -> list[bool]:
    """Whether each play recap counts a change."""
    return [count != "0" for count in re.findall(r"\bok=\d+ +changed=(\d+)", output)]
