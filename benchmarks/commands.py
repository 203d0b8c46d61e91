"""The timed commands of this machine, each with the proof that it did its job."""

import json
import os
import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.timing import Sample, require, timed, tool

_FOUND_SOMETHING = 1
_ANSIBLE_LINT_FOUND_SOMETHING = 2


def hookcheck_lint(root: Path, *arguments: str, bundles: int, rule: str, cache: Path | None = None) -> Sample:
    """It has to find at least that many bundles, and a fault that `rule` is known to see there.

    Without `cache`, it starts with an empty one.
    """
    with tempfile.TemporaryDirectory() as empty:
        env = {**os.environ, "HOOKCHECK_CACHE": str(cache or empty)}
        command: list[str | Path] = [tool("hookcheck"), "lint", *arguments, "--format=json"]
        sample = timed(command, root, codes=(0, _FOUND_SOMETHING), env=env)
    check_lint_report(sample.output, bundles=bundles, rule=rule)
    return sample


def check_lint_report(text: str, *, bundles: int, rule: str) -> None:
    require(text.startswith("{"), "hookcheck printed no report.", text)
    report = json.loads(text)
    require(len(report["bundles"]) >= bundles, f"hookcheck found {len(report['bundles'])} of {bundles} bundles.")
    require(not report["failures"], f"hookcheck failed: {report['failures']}")
    require(not report["left_out"]["rules"], f"Rules were off: {report['left_out']['rules']}")
    require(rule in {finding["rule"] for finding in report["findings"]}, f"hookcheck reported no {rule}.")


def yamllint(root: Path, path: str, *, files: int) -> Sample:
    # It prints nothing about a clean file, so it is asked beforehand what it will read.
    listed = timed([tool("yamllint"), "--list-files", path], root).output.splitlines()
    require(len(listed) >= files, f"yamllint sees {len(listed)} of {files} files.")
    sample = timed([tool("yamllint"), path], root, codes=(0, _FOUND_SOMETHING))
    require(not sample.errors, "yamllint failed:", sample.errors)
    return sample


def ansible_lint(root: Path, path: str, *, files: int) -> Sample:
    program = tool("ansible-lint")
    env = {
        **os.environ,
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_HOME": str(root.parent / "ansible-home"),
    }
    sample = timed([program, "--offline", "--nocolor", path], root, codes=(0, _ANSIBLE_LINT_FOUND_SOMETHING), env=env)
    processed = re.search(r"(\d+) files processed", sample.errors + sample.output)
    require(processed and int(processed[1]) >= files, f"ansible-lint read fewer than {files} files:", sample.errors)
    return sample


def pytest_hookcheck(root: Path, *arguments: str, bundles: int, checks: Collection[str]) -> Sample:
    """Each of `checks` has to pass for each bundle."""
    report = root.parent / "junit.xml"
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(root.parent / "bytecode"))
    sample = timed([tool("pytest"), "--hookcheck", f"--junitxml={report}", *arguments], root, env=env)
    check_junit_report(report.read_text(), bundles=bundles, checks=checks)
    return sample


def check_junit_report(text: str, *, bundles: int, checks: Collection[str]) -> None:
    passed = [
        item.attrib["name"].partition("[")[0]
        for item in ElementTree.fromstring(text).iter("testcase")
        if not any(child.tag in {"failure", "error", "skipped"} for child in item)
    ]
    for check in checks:
        require(passed.count(check) == bundles, f"`{check}` passed for {passed.count(check)} of {bundles} bundles.")
