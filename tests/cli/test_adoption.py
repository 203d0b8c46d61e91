"""Baselines, fingerprints and the choice of rules, through the command."""

import json
import shutil
from pathlib import Path

import pytest

from hookcheck.cli import main
from hookcheck.effects.analyser import Analyser
from trees import HARMLESS, REBOOT, play, write

SAMPLE = Path(__file__).parent / "baseline_v1"
RESTART = "- name: Restart\n  service: {name: containerd, state: restarted}\n"
ONE, TWO = "- debug: {msg: one}\n", "- debug: {msg: two}\n"
WRITE, USE = ("--write-baseline", "base.json"), ("--baseline", "base.json")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(files, *arguments, cwd="."):
        monkeypatch.chdir(write(tmp_path, files) / cwd)
        return main(["lint", *arguments]), *capsys.readouterr()

    return run


@pytest.fixture
def report(run):
    return lambda files, *arguments, **where: json.loads(run(files, *arguments, "--format=json", **where)[1])


def site(tasks):
    return {"site.yml": play(tasks)}


def script(body):
    return "- shell: |\n" + "".join(f"    {line}\n" for line in body.split(";"))


@pytest.mark.parametrize(
    ("before", "after", "new_lines"),
    [
        (RESTART, f"# note\n\n{ONE}{RESTART}{TWO}", []),
        (RESTART + REBOOT, REBOOT + RESTART, []),
        (RESTART, RESTART.replace("Restart", "Restart  # note"), []),
        (script("true;reboot"), script("# note;date;true;reboot;date"), []),
        (ONE + RESTART, ONE + RESTART + TWO + RESTART, [7]),
        (ONE + RESTART, RESTART + ONE + RESTART, [3]),
        (RESTART + ONE, RESTART + TWO + RESTART + ONE, [3]),
        (RESTART, RESTART + RESTART, [5]),
        (ONE + RESTART, f"{ONE}# hookcheck: ignore[forbidden-service-restart] why\n{RESTART}{TWO}{RESTART}", [8]),
        (RESTART, RESTART.replace("containerd", "kubelet"), [3]),
        (RESTART + "  when: drained\n", RESTART, [3]),
        (script("date;reboot;id"), script("reboot;ls;date;reboot;id"), [4]),
        (script("reboot"), script("reboot -f"), [4]),
        (script("reboot") + "  when: drained\n", script("reboot"), [4]),
    ],
)
def test_a_baseline_waives_the_old_and_only_the_old(run, report, before, after, new_lines):
    assert run(site(before), *WRITE)[0] == 0
    found = report(site(after), *USE, "--select=forbidden-*")["findings"]
    assert [finding["line"] for finding in found] == new_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_encodings_do_not_matter(run, tmp_path, encoding):
    run(site(RESTART + script("reboot")), *WRITE)
    files = {
        name: (tmp_path / name).read_text().replace("\n", "\r\n").encode(encoding) for name in ("site.yml", USE[1])
    }
    # Ansible refuses UTF-16, and that is a new fault.
    new = ("--ignore", "wrong-encoding") if encoding == "utf-16" else ()
    assert run(files, *USE, "--strict", *new)[0] == 0


@pytest.mark.parametrize("marker", [{}, {".git/HEAD": ""}, {"hookcheck.toml": ""}])
def test_the_working_directory_does_not_matter(run, tmp_path, marker):
    run({"deep/site.yml": play(REBOOT)} | marker, *WRITE)
    written = (tmp_path / "base.json").read_text()
    assert run({}, "--baseline=../base.json", cwd="deep")[0] == 0
    assert run({}, "--write-baseline=../base.json", cwd="deep")[0] == 0
    assert (tmp_path / "base.json").read_text() == written


def test_a_line_number_in_a_message_may_change(run, report):
    twin = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: preprocess-all-config, namespace: user-system}\n"
    files = {"maps/a.yaml": twin, "maps/b.yaml": twin}
    assert any("a.yaml:" in finding["message"] for finding in report(files)["findings"])
    run({}, *WRITE)
    moved = dict.fromkeys(files, f"# note\n---\n{twin}")
    assert report(moved, "--baseline=../base.json", cwd="maps")["findings"] == []


def test_version_1_still_opens(run, tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    assert run({})[0] == 1
    code, out, _ = run({}, "--baseline=baseline.json", "--strict")
    assert (code, "no longer found" in out) == (0, False)


@pytest.mark.parametrize("flag", [WRITE, USE])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 3}', "is of version 3"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ('{"version": 1, "findings": []}', "is not a baseline"),
        ('{"version": 1, "baseline": [{"path": "a"}]}', "entry 1 has no valid `rule`"),
    ],
)
def test_a_bad_baseline_is_refused_and_left_alone(run, tmp_path, flag, content, cause):
    code, _, err = run(site(REBOOT) | {"base.json": content}, *flag)
    assert (code, cause in err, (tmp_path / "base.json").read_text()) == (2, True, content)


def test_stale_entries_are_counted_and_dropped(run, report):
    run({"a.yml": play(REBOOT), "b.yml": play(REBOOT)}, *WRITE)
    assert report({"a.yml": play(HARMLESS)}, *USE, "b.yml")["baseline"]["stale"] == 0
    assert "records 1 finding no longer found" in run({}, *USE)[1]
    assert "Recorded 1 finding in base.json. Dropped 1 no longer found." in run({}, *WRITE)[1]


@pytest.mark.parametrize(
    ("edit", "arguments"), [({}, ["a.yml"]), ({}, ["--select=forbidden-reboot"]), ({"b.yml": play("- a: b: c")}, [])]
)
def test_a_partial_lint_keeps_what_it_did_not_cover(run, edit, arguments):
    files = {"a.yml": play(REBOOT), "b.yml": play(RESTART)}
    run(files, *WRITE)
    assert "kept 1 that this lint did not cover" in run(edit, *WRITE, *arguments)[1]
    assert run(files, *USE)[0] == 0


def test_a_failed_or_empty_lint_writes_nothing(run, tmp_path, monkeypatch):
    run(site(REBOOT), *WRITE)
    written = (tmp_path / "base.json").read_text()
    monkeypatch.delattr(Analyser, "analyse")
    for arguments, expected in (([], 4), (["empty"], 3)):
        code, _, err = run({"empty/README": ""}, *WRITE, *arguments)
        assert (code, "was not written" in err, (tmp_path / "base.json").read_text()) == (expected, True, written)


def test_fingerprints_are_unique_and_survive_a_move(report):
    def fingerprints(tasks, **where):
        files = {".git/HEAD": "", "deep/site.yml": play(tasks)}
        return [finding["fingerprint"] for finding in report(files, **where)["findings"]]

    before = fingerprints(RESTART + RESTART + REBOOT)
    assert len(set(before)) == 3
    assert fingerprints(ONE + RESTART + TWO + RESTART + REBOOT, cwd="deep") == before


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--select=forbidden-reboot"], 1, "Left out 1 finding of"),
        (["--ignore=forbidden-reboot,yamllint/*"], 1, "Left out 1 finding of 1 deselected rule."),
        (["--ignore=forbidden-reboot", "--ignore=*-restart"], 0, "Left out 2 findings of 2 deselected rules."),
        (["--select=forbidden-rebot"], 2, "Did you mean `forbidden-reboot`?"),
        (["--ignore=nothing-*"], 2, "There is no rule `nothing-*`."),
        (["--select="], 2, "--select was given no name."),
        (["--select=yamllint/*"], 2, "Add `--with yamllint`."),
        (["--ignore=*"], 2, "Leave at least one rule"),
        (["--baseline=absent.json"], 2, "There is no baseline"),
    ],
)
def test_choosing_rules(run, arguments, code, words):
    actual, out, err = run(site(REBOOT + RESTART), *arguments)
    assert actual == code
    assert words in out + err
