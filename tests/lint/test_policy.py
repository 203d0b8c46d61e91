import pytest

from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Severity
from trees import REBOOT, module, places, report_on, write


@pytest.mark.parametrize(
    ("scope", "standing"),
    [
        ('path = "mods/a"', ["b"]),
        ('path = "./mods/a/"', ["b"]),
        ('path = "**/b/*.yaml"', ["a"]),
        ('path = "**/mods"', []),
        ('stage = "app*"', []),
        ('stage = "post_run"', ["a", "b"]),
        ('stage = "post_run"\npath = "mods/a"', ["a", "b"]),
    ],
)
def test_an_allowance_waives_only_what_it_covers(tmp_path, scope, standing):
    config = f'[[allow]]\nrule = "forbidden-reboot"\nreason = "drained"\n{scope}\n'
    write(tmp_path, module("mods/a", REBOOT) | module("mods/b", REBOOT) | {"hookcheck.toml": config})
    report = report_on(tmp_path)
    assert [each.span.path.parent.name for each in report.findings if each.rule == "forbidden-reboot"] == standing
    assert [entry.reason for entry in report.waived] == ["drained"] * (2 - len(standing))


def test_severity_can_be_changed(tmp_path):
    write(tmp_path, module("m", REBOOT) | {"hookcheck.toml": '[severity]\nforbidden-reboot = "note"\n'})
    assert [finding.severity for finding in report_on(tmp_path).findings] == [Severity.NOTE]


def test_a_team_can_protect_its_own_units(tmp_path):
    write(tmp_path, module("m", "- service: name=vault-agent state=restarted"))
    assert report_on(tmp_path).findings == ()
    write(tmp_path, {"hookcheck.toml": '[protect]\nunits = ["vault*"]\n'})
    assert places(tmp_path, report_on(tmp_path).findings) == [("forbidden-service-restart", "m/main.yaml:3")]


def test_a_misspelt_rule_is_refused(tmp_path):
    write(tmp_path, module("m") | {"hookcheck.toml": '[severity]\nforbiden-reboot = "note"\n'})
    with pytest.raises(UsageError, match="Did you mean `forbidden-reboot`"):
        report_on(tmp_path)


def test_what_two_bundles_reach_is_reported_once(tmp_path):
    write(tmp_path, {"site.yml": "- hosts: all\n  roles: [r]\n", "roles/r/tasks/main.yml": REBOOT})
    report = report_on(tmp_path)
    assert len(report.bundles) == 2
    assert places(tmp_path, report.findings) == [("forbidden-reboot", "roles/r/tasks/main.yml:1")]
