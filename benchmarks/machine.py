"""The hardware and the versions that figures belong to."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.results import Result

_PACKAGES = ("hookcheck", "ansible-lint", "ansible-core", "yamllint", "pytest", "pytest-xdist")


def describe(results: Sequence[Result]) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    system = f"Linux {platform.release().partition('-')[0]}, Python {platform.python_version()}"
    lines = [
        f"- Machine: {cores}, {gigabytes:.0f} GB of memory, {system}.",
        f"- Programs: {', '.join(f'{package} {version(package)}' for package in _PACKAGES)}.",
    ]
    if used := dict.fromkeys(entry for result in results for entry in result.versions):
        lines.append(f"- Inputs and nodes: {'; '.join(used)}.")
    return "\n".join(lines)
