import os

from hookcheck.model.report import Coverage
from trees import REBOOT, bundles_in, module, places, report_on, write


def test_one_broken_bundle_does_not_hide_the_others(tmp_path):
    files = module("a") | module("b") | module("c", REBOOT) | {"a/main.yaml": "- hosts: [\n"}
    (write(tmp_path, files) / "b/main.yaml").unlink()
    assert places(tmp_path, report_on(tmp_path).findings) == [
        ("syntax-error", "a/main.yaml:1"),
        ("missing-playbook", "b/metadata.yaml:3"),
        ("forbidden-reboot", "c/main.yaml:3"),
    ]


def test_what_was_not_analysed_counts_as_unresolved(tmp_path):
    report = report_on(write(tmp_path, {"a.sh": 'mkdir -p /opt/a\neval "$1"\n'}), "a.sh")
    assert places(tmp_path, report.findings) == [("not-analysed", "a.sh:2")]
    assert report.coverage == Coverage(steps=2, unresolved=1)


def test_tool_directories_and_links_to_directories_are_not_entered(tmp_path):
    write(tmp_path, module("m") | module("node_modules/m") | module("env/m") | {"env/pyvenv.cfg": ""})
    (tmp_path / "m/again").symlink_to(tmp_path)
    assert list(bundles_in(tmp_path)) == ["m"]


def test_a_directory_that_cannot_be_searched_is_reported(tmp_path, monkeypatch):
    scandir = os.scandir

    def refusing(path):  # File modes would not stop root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    write(tmp_path, module("m") | module("locked/m"))
    monkeypatch.setattr(os, "scandir", refusing)
    assert places(tmp_path, report_on(tmp_path).findings) == [("unreadable-file", "locked:1")]
