"""The order of the text report, its folded notes, and what its summary admits to."""

import json
import re

import pytest

from hookcheck.lint.examination import Examination
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Problem
from hookcheck.model.report import Report
from hookcheck.model.source import Span
from hookcheck.report.summary import summary
from trees import HARMLESS, REBOOT, module, play

UNKNOWN = "- command: frobnicate\n"
SITE = {"site.yml": play(HARMLESS)}
ROLE = {"roles/web/tasks/main.yml": HARMLESS}
MIXED = {"a.yml": play(UNKNOWN * 3 + "- command: twiddle"), "z.yml": play(REBOOT)}
MIXED["b.yml"] = play("- ping:  # hookcheck: ignore[forbidden-reboot] unused")


def kinds(out):
    return re.findall(r"(?m)^\S+:\d+:\d+: (\w+)\[", out)


def test_errors_come_first_and_notes_are_folded_by_cause(run):
    _, out, _ = run(MIXED)
    assert kinds(out) == ["error", "warning"]
    folded = out.split("\n\n")[2].splitlines()
    assert folded[0] == "note[not-analysed] 4 in 1 file: Lint could not tell what a step does."
    assert re.fullmatch(r" +3  .*`frobnicate`.* \(first at a.yml:3\)", folded[1])
    assert re.fullmatch(r" +1  .*`twiddle`.* \(a.yml:6\)", folded[2])
    assert "--show-notes" in folded[3]


def test_show_notes_lists_them_last_and_json_always_has_them(run):
    assert kinds(run(MIXED, "--show-notes")[1]) == ["error", "warning", *["note"] * 4]
    findings = json.loads(run({}, "--format=json")[1])["findings"]
    assert [each["severity"] for each in findings] == [*["note"] * 4, "warning", "error"]


def test_many_causes_still_take_a_few_lines(run):
    _, out, _ = run({"a.yml": play("".join(f"- command: tool{number}\n" for number in range(50)))})
    assert len(out.splitlines()) == 10
    assert "and 45 other causes" in out


GAPS = {
    "broken": ({"b.yml": play("- reboot: a: b")}, "syntax-error"),
    "encrypted": ({"b.yml": "$ANSIBLE_VAULT;1.1;AES256\n6231\n"}, "not-analysed"),
    "undecoded": ({"b.yml": play(REBOOT).encode("utf-16-le")}, "wrong-encoding"),
}


@pytest.mark.parametrize(("files", "rule"), GAPS.values(), ids=GAPS)
def test_an_unread_file_is_admitted_however_its_finding_is_hidden(run, files, rule):
    assert "in full" in run(SITE)[1]
    assert run(files, "--strict-analysis")[0] == 1
    for arguments in ([], [f"--ignore={rule}"], ["--write-baseline=b.json"], ["--baseline=b.json"]):
        out = run({}, *arguments)[1]
        assert "in full" not in out
        assert "1 file could not be read" in out


def test_a_step_that_is_switched_off_is_not_counted_as_analysed(tmp_path):
    steps = Span(tmp_path, 1), Span(tmp_path, 2)
    examined = Examination((Problem("switched-off", "", steps[1]),), frozenset(steps[:1]), ())
    text = summary(Report((Bundle(tmp_path, "ansible"),), (), coverage=examined.coverage))
    assert text.endswith("Analysed 1 of 2 tasks and commands; variables switch off 1 forbidden step.")


def test_strict_analysis_fails_on_what_is_not_waived(run, reports):
    assert run(SITE, "--strict-analysis")[0] == 0
    assert run({"a.yml": play(UNKNOWN)}, "--strict")[0] == 0
    code, texts = reports({}, "--strict-analysis")
    assert (code, kinds(texts["text"])) == (1, ["note"])
    assert "--strict-analysis fails on 1 finding." in texts["text"]
    assert "<failure" in texts["junit"]
    assert "lint failed" in texts["markdown"]
    assert run({}, "--strict-analysis", "--select=forbidden-*")[0] == 1
    run({}, "--write-baseline=b.json")
    assert run({}, "--strict-analysis", "--baseline=b.json")[0] == 0


def test_scripts_that_no_bundle_runs_are_counted(run):
    files = {"site.yml": play("- script: used.sh"), "used.sh": "mkdir -p /a\n", "my tools/a.sh": "reboot\n"}
    code, out, _ = run(files | {"tool": "#!/bin/bash\nreboot\n", "LICENSE": "None.\n", "b.sh": "#!/bin/python\n"})
    assert code == 0
    assert "2 shell scripts that no bundle runs: name one to lint it, as in `hookcheck lint 'my tools/a.sh'`" in out
    assert "in full" not in out
    assert run({}, "my tools/a.sh")[0] == 1


def test_a_project_of_scripts_alone_is_told_how_to_lint_them(run):
    code, _, err = run({"a.sh": "reboot\n"})
    assert (code, "`hookcheck lint a.sh`" in err) == (3, True)


@pytest.mark.parametrize(
    ("directory", "beside"),
    [
        ("molecule", {}),
        ("roles/web/molecule", ROLE),
        ("roles/web/tests", ROLE),
        ("ns/tools/tests", {"ns/tools/galaxy.yml": "name: tools\n"}),
        ("test/integration/targets", {}),
    ],
)
def test_scaffolding_is_passed_over_unless_it_is_named(run, directory, beside):
    playbook = f"{directory}/default/prepare.yml"
    code, out, _ = run(SITE | beside | {playbook: play(REBOOT)})
    assert (code, "in full" in out) == (0, False)
    assert f"1 directory of test scaffolding: name it to lint it, as in `hookcheck lint {directory}`" in out
    for named in ([directory], [playbook], [".", f"{directory}/default"]):
        assert run({}, *named)[0] == 1
    assert run({}, cwd=directory)[0] == 1


@pytest.mark.parametrize(
    "files",
    [
        {"site.yml": play("- include_tasks: molecule/t.yml"), "molecule/t.yml": REBOOT},
        {"t.yml": REBOOT, "molecule/default/converge.yml": play("- include_tasks: ../../t.yml")},
        {"roles/molecule/tasks/main.yml": REBOOT},
        ROLE | {"roles/web/tasks/molecule/t.yml": REBOOT},
        {"tests/site.yml": play(REBOOT)},
        module("molecule/m", REBOOT),
        {"molecule/kubeadm.plugins.d/p/pre_run/t.yml": REBOOT},
        {"molecule/a.yml": play(REBOOT), "hookcheck.toml": '[[case]]\npath = "molecule/a.yml"\n'},
    ],
)
def test_the_name_of_a_directory_hides_no_real_code(run, files):
    code, out, _ = run(SITE | files)
    assert (code, "forbidden-reboot" in out) == (1, True)


def test_what_is_waived_in_scaffolding_is_not_called_unused(run):
    comment = "- reboot:  # hookcheck: ignore[forbidden-reboot] a throwaway machine\n"
    files = ROLE | {"roles/web/molecule/a.yml": play(comment), "roles/web/tests/b.yml": play(REBOOT)}
    run(files, "roles/web/tests", "--write-baseline=b.json")
    code, out, _ = run({}, "--strict", "--baseline=b.json")
    assert (code, "no longer found" in out) == (0, False)
