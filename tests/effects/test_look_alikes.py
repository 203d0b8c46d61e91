"""Operations that sit beside something harmless, and must not be taken for it."""

import pytest

from trees import play, report_on, write

INVALID = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}"


def errors(root, task, script=""):
    report = report_on(write(root, {"site.yml": play(task), "a.sh": f"#!/bin/bash\n{script}\n"}))
    return [finding.rule for finding in report.findings if finding.severity == "error"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("iptables -F -Z", ["forbidden-firewall-change"]),
        ("iptables -Z", []),
        ("# a << b\n" * 21 + "reboot", ["forbidden-reboot"]),
        ("# a << b\n" * 22 + "reboot", ["limit-exceeded"]),
    ],
)
def test_a_script(tmp_path, script, expected):
    assert errors(tmp_path, "- script: a.sh", script) == expected


@pytest.mark.parametrize(("mode", "count"), [("none", 1), ("client", 0)])
def test_only_a_real_dry_run_is_spared_validation(tmp_path, mode, count):
    assert len(errors(tmp_path, "- script: a.sh", f"echo '{INVALID}' | kubectl apply --dry-run={mode} -f -")) == count


def test_a_module_reboots_through_any_name_of_the_target(tmp_path):
    assert errors(tmp_path, "- systemd: {name: runlevel6.target, state: started}") == ["forbidden-reboot"]
