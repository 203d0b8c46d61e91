"""The tables in `cases/`.

A case starts with its verdict and its first task. Each indented line is another task, a key of the play
(`+ key: value`), or a file (`> path content`, with `¶` for a line break).
"""

import re
from pathlib import Path

import pytest

from trees import report_on, write

# The cases are kept short, so some have a fault besides the one that they are about.
OTHER_FAULTS = {"conflicting-tasks", "not-executable", "unknown-module", "world-readable-secret"}
VERDICTS = {
    "ok": set(),
    "again": {("not-idempotent", "error")},
    "unseen": {("not-analysed", "note")},
    "missing": {("missing-include", "error")},
    "endless": {("limit-exceeded", "error")},
    "restart": {("forbidden-service-restart", "error")},
    "labels": {("forbidden-node-labels", "error")},
    "reboot": {("forbidden-reboot", "error")},
    "network": {("forbidden-network-change", "error")},
    "firewall": {("forbidden-firewall-change", "error")},
    "disk": {("forbidden-partition-change", "error")},
    "bundle": {("forbidden-mke-bundle", "error")},
    "mke": {("forbidden-mke-change", "error")},
}


def cases():
    for table in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        text = table.read_text(encoding="utf-8")
        for case in re.finditer(r"^(\w+) +(.*(?:\n .*)*)", text, re.MULTILINE):
            line = text.count("\n", 0, case.start()) + 1
            yield pytest.param(case[1], case[2], id=f"{table.name}:{line}")


def project(case):
    files, keys, tasks = {}, "", ""
    for line in map(str.strip, case.splitlines()):
        if line.startswith(">"):
            _, path, content = line.split(" ", 2)
            files[path] = content.replace("¶", "\n") + "\n"
        elif line.startswith("+"):
            keys += f"  {line[2:]}\n"
        else:
            tasks += f"    - {line}\n"
    return {"site.yml": f"- hosts: all\n{keys}  tasks:\n{tasks}", **files}


@pytest.mark.parametrize(("verdict", "case"), list(cases()))
def test_verdict(tmp_path, verdict, case):
    findings = report_on(write(tmp_path, project(case)), "site.yml").findings
    found = {(finding.rule, finding.severity) for finding in findings if finding.rule not in OTHER_FAULTS}
    if verdict not in ("unseen", "missing"):
        found -= VERDICTS["unseen"]
    assert found == VERDICTS[verdict], [finding.message for finding in findings]
