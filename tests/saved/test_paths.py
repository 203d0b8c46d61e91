"""Accents, spaces, links, `.gitignore` and permissions."""

import json
import os
import subprocess
import sys

import pytest

from saved_projects import REBOOT, SAMPLES, TASKS, Sample, faults_in, lay_out, report_of
from trees import play, write

ODD = "dépôt d'été (2)"
SEARCHED = [kind for kind in SAMPLES if kind != "shell"]
# Root reads any file, unless it gives up these capabilities.
UNPRIVILEGED = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")


def under(directory, sample):
    top = f"{directory}/{sample.archive}".rstrip("/")
    return sorted((rule, f"{top}/{path}", *place) for rule, path, *place in sample.faults)


def lint_process(root, *before, **env):
    command = [*before, sys.executable, "-m", "hookcheck", "lint", "--format=json"]
    done = subprocess.run(command, cwd=root, env={**os.environ, **env}, capture_output=True, check=False)
    assert done.stderr == b""
    findings = json.loads(done.stdout)["findings"]
    return sorted((each["rule"], each["path"], each["line"], each["column"]) for each in findings)


@pytest.mark.parametrize("kind", SAMPLES)
def test_accents_and_spaces_and_an_allow_list_gitignore(tmp_path, kind):
    root = write(tmp_path / ODD, {".gitignore": "*\n!README.md\n", ".git/HEAD": ""})
    assert faults_in(lay_out(root, SAMPLES[kind]), SAMPLES[kind]) == sorted(SAMPLES[kind].faults)


def test_an_included_file_with_an_odd_name_is_no_bundle_of_its_own(tmp_path):
    name = "mes tâches (2).yaml"
    sample = Sample({"site.yaml": play(f"- import_tasks: {name}"), name: TASKS}, set())
    assert faults_in(lay_out(tmp_path, sample), sample) == [(REBOOT, name, 4, 13)]
    assert [bundle.path.name for bundle in report_of(tmp_path, sample).bundles] == ["site.yaml"]


@pytest.mark.parametrize("utf8_mode", ["", "0"], ids=["default", "utf8-mode-off"])
@pytest.mark.posix
def test_an_ascii_locale(tmp_path, utf8_mode):
    write(tmp_path / ODD, {"site.yaml": play("- import_tasks: tâches.yaml"), "tâches.yaml": TASKS})
    assert lint_process(tmp_path, LC_ALL="C", PYTHONUTF8=utf8_mode) == [(REBOOT, f"{ODD}/tâches.yaml", 4, 13)]


@pytest.mark.parametrize("kind", SEARCHED)
@pytest.mark.parametrize(("start", "reported"), [("deploy", "deploy/link"), (".", "store")])
def test_a_linked_directory_is_searched_once(tmp_path, kind, start, reported):
    lay_out(tmp_path / "store", SAMPLES[kind])
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/link").symlink_to("../store")
    (tmp_path / "deploy/twin").symlink_to("link")
    (tmp_path / "deploy/up").symlink_to("..")
    assert faults_in(tmp_path, Sample({}, set(), (start,))) == under(reported, SAMPLES[kind])


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("ansible", "main.yaml"),
        ("helmsman-yaml", "dsf.yaml"),
        ("day2-objects", "objects.yaml"),
        ("openfuyao", "maps.yaml"),
    ],
)
def test_a_second_name_doubles_nothing(tmp_path, kind, name):
    lay_out(tmp_path, SAMPLES[kind])
    (tmp_path / "alias.yaml").symlink_to(name)
    assert faults_in(tmp_path, SAMPLES[kind]) == sorted(SAMPLES[kind].faults)


def test_a_linked_playbook_has_the_includes_of_its_own_directory(tmp_path):
    write(tmp_path, {"a/site.yaml": play("- import_tasks: steps.yaml\n- reboot:"), "a/steps.yaml": "[]", "b/x": ""})
    (tmp_path / "b/site.yaml").symlink_to("../a/site.yaml")
    expected = [(REBOOT, "a/site.yaml", 4, 7), ("missing-include", "b/site.yaml", 3, 7)]
    assert faults_in(tmp_path, Sample({}, set())) == expected


def test_links_that_are_not_followed_are_reported(tmp_path):
    root = write(tmp_path, {"outside/site.yaml": play("- reboot:"), "project/README.md": ""}) / "project"
    for name, target in {"a.yaml": "../outside/site.yaml", "b.toml": "absent", "c": "../outside"}.items():
        (root / name).symlink_to(target)
    findings = report_of(root, Sample({}, set())).findings
    assert [(each.rule, each.span.path.name, each.severity) for each in findings] == [
        ("unreadable-file", "a.yaml", "warning"),
        ("unreadable-file", "b.toml", "warning"),
        ("unreadable-file", "c", "note"),
    ]


@pytest.mark.posix
def test_each_unreadable_file_is_reported(tmp_path):
    locked = {}
    for kind in SEARCHED:
        sample = SAMPLES[kind]
        for number, name in enumerate([sample.archive] if sample.archive else sample.files):
            locked[f"{kind}-{number}/{name}"] = 0o100
            lay_out(tmp_path / f"{kind}-{number}", sample)
    for name, mode in {"closed": 0o000, "listed-only": 0o400}.items():
        lay_out(tmp_path / name, SAMPLES["openfuyao"])
        locked[name] = mode
    for name, mode in locked.items():
        (tmp_path / name).chmod(mode)
    try:
        before = () if os.geteuid() else UNPRIVILEGED
        found = [path for rule, path, *_ in lint_process(tmp_path, *before) if rule == "unreadable-file"]
    finally:
        for name in locked:
            (tmp_path / name).chmod(0o700)
    assert found == sorted({*locked, "listed-only/maps.yaml"} - {"listed-only"})
