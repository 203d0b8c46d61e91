"""What a suppression comment covers, and when it is itself at fault."""

from pathlib import Path

import pytest

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.lint.policy import comments
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.files import Files
from trees import HARMLESS, REBOOT, play, report_on, write

MARK = "# hookcheck: ignore[forbidden-reboot] it is drained"


def covered(tmp_path, name, text):
    """The lines that are covered. `@` stands for the comment."""
    file = write(tmp_path, {name: text.replace("@", MARK)}) / name
    found = comments.Comments(Files([tmp_path]))
    return [line for line in range(1, text.count("\n") + 1) if found.covering("forbidden-reboot", Span(file, line))]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.yml", "- a: é\n@\n# more\n#\n- b: 1\n  c: 2\n- d: 1\n", [5, 6]),
        ("a.yml", "- a: 1\n@\n# yamllint disable-line rule:truthy\n# see: the runbook\n- b: 1\n", [5]),
        ("a.yml", "- a: 1\n@\n\n- b: 1\n", []),
        ("a.yml", "- a: 1\n@\n# - name: Old\n#   reboot:\n- b: 1\n", []),
        ("a.yml", "- a: 1\n# - reboot: @\n- b: 1\n", []),
        ("a.yml", "- a: 1\n# - name: Old\n#   reboot:\n#   @\n- b: 1\n", []),
        ("a.yml", "- hosts: a\n  tasks:\n    - b: 1\n    @\n    # - reboot:\n- hosts: b\n", []),
        ("a.yml", "- shell: |\n    x\n    @\n    # reboot\n    y\n", []),
        ("a.yml", "@\n\n- b: 1\n", [1]),
        ("a.yml", "@\n---\n- b: 1\n", [1, 2, 3]),
        ("a.sh", "x\n@\n\ny\n", []),
        ("a.sh", "x\n@\n# systemctl stop docker\ny\n", []),
        ("a.sh", "x\n@\n#shutdown -r now for the upgrade\ny\n", []),
        ("a.sh", "x\n# reboot @\ny\n", []),
        ("a.sh", "x\n@\n# until the next release\n# shellcheck disable=SC2086\ny\n", [5]),
        ("a.toml", "a = 1\n@\n\nb = 1\n", []),
        ("a.toml", "a = 1\n@\n# b = 'reboot'\nc = 1\n", []),
        ("a.toml", "a = 1\n@\n# [b]\n[c]\n", []),
        ("a.yml", "- a: 1\n- b: 1 @\n  c: 2\n- d: 1\n", [2, 3]),
        ("a.yml", "- a: 1\n- b: 1\n  c:\n    e: 2 @\n- d: 1\n", [2, 3, 4]),
        ("a.yml", "- a: 1\n- b: 1\n  @\n  c: 2\n- d: 1\n", [2, 3, 4]),
        ("a.yml", "- a: 1\n- @\n  b: 1\n- d: 1\n", [3]),
        ("a.yml", "- a: 1\n@\n- block:\n    - b: 1\n    - c: 1\n- d: 1\n", [3, 4, 5]),
        ("a.yml", "- block:\n    - b: 1 @\n    - c: 1\n", [2]),
        ("a.yml", "- hosts: all\n  tasks:\n    @\n    - b: 1\n    - c: 1\n", [4]),
        ("a.yml", "a: 1\nb: @\n  c: 1\n  d: [1,\n    2]\ne: 1\n", [2, 3, 4, 5]),
        ("a.yml", "a: 1\nb:\n  @\n  c: 1\n  d: 1\n", [4]),
        ("a.yml", "a: 1\n---\n@\nb: 1\nc: 1\n", [4]),
        ("a.yml", "a: 1\nb: | @\n  x\n\nc: 1\n", [2, 3]),
        ("a.yml", "a: 1\nb: |\n  x\n@\nc: 1\n", [5]),
        ("a.yml", "a: 1\nb: 'x @'\nc: \"y\n  @\n  z\"\nd: 1\n", []),
        ("a.yml", "a: 1\n# Write `@` to waive.\nb: 1\n", []),
        ("a.yml", "a: 1\nb: 1 # noqa: x @\n", [2]),
        ("a.yml", "a: 1\n@\n", []),
        ("a.yml", "a: 1\n@\nb: {{ c }}: d: e\nf: 1\n", [3]),
        ("a.yml", "data:\n  a.sh: |\n    x\n    @\n    y \\\n      {{ z | f('#') }}\n    w\n", [5, 6]),
        ("a.yml", "a.sh: |\n  #!/bin/sh\n  @\n  x\n  y\n", [2, 3, 4]),
        ("a.yml", "- shell: |\n    x\n    @\n- reboot:\n", []),
        ("a.yml", "- shell: |\n    echo '@'\n    y\n", []),
        ("a.sh", "x\n@\ny |\n  z\nw\n", [3, 4]),
        ("a.sh", "x\ny \\\n  z @\nw\n", [2, 3]),
        ("a.sh", "x\n@\nif y; then\n  z\nfi\nw\n", [3, 4, 5]),
        ("a.sh", "x\nif y; then\n  z\nelse\n  v\n  @\nfi\nw\n", []),
        ("a.sh", "x\nf() {\n  @\n  y; z\n  w\n}\n", [4]),
        ("a.sh", "x\ncase $1 in\n  a) y ;;\n  @\n  b) z ;;\n  c) w ;;\nesac\n", [5]),
        ("a.sh", 'x\necho "\n@\n"\ny\n', []),
        ("a.sh", "x\ncat <<E\n@\nE\ny\n", []),
        ("a.sh", "#!/bin/sh\n@\nx\ny\n", [1, 2, 3]),
        ("a.toml", "a = 1\n@\n[b]\nc = 1\n\n# next\n[d]\n", [3, 4]),
        ("a.toml", "[b]\nc = [\n  1, @\n]\nd = 1\n", [2, 3, 4]),
        ("a.toml", "[b]\nc = 1\n@\n[d]\ne = 1\n", [4, 5]),
        ("a.toml", '[b]\nc = """\n@\n"""\nd = "@"\n', []),
        ("dsf", "[b]\n@\nc = 1\nd = 1\n", [3]),
    ],
)
def test_what_is_covered(tmp_path, name, text, lines, newline):
    assert covered(tmp_path, name, text.replace("\n", newline)) == lines


@pytest.mark.parametrize("marked", ["@\n  y\n", "y @\n"])
def test_a_comment_in_a_here_document_stays_in_it(tmp_path, marked):
    text = f"x\nsh <<E\nv\n{marked}z\nE\nw\n"
    assert covered(tmp_path, "a.sh", text) == [3 + marked.count("\n")]


def rules(report):
    return [finding.rule for finding in report.findings]


def test_a_command_in_a_task_is_waived_and_the_next_is_not(tmp_path):
    report = report_on(write(tmp_path, {"site.yml": play(f"- shell: |\n    {MARK}\n    reboot\n    poweroff\n")}))
    assert [(each.finding.span.line, each.by, each.reason) for each in report.waived] == [
        (5, "comment", "it is drained")
    ]
    assert [each.span.line for each in report.findings if each.rule == "forbidden-reboot"] == [6]
    assert "unused-suppression" not in rules(report)


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("ignore[forbidden-reboot, yamllint/truthy] why", []),
        ("ignore[forbidden-reboot] --", ["unexplained-suppression"]),
        ("ignore[forbidden-reboot,not-idempotent] why", ["unused-suppression"]),
        ("ignore[forbidden-*] why", ["unknown-suppression", "forbidden-reboot"]),
        ("ignore[] why", ["malformed-suppression", "forbidden-reboot"]),
        ("ignore[forbidden-reboot why", ["malformed-suppression", "forbidden-reboot"]),
        ("ingore[forbidden-reboot] why", ["malformed-suppression", "forbidden-reboot"]),
        ("a note for the reader", ["forbidden-reboot"]),
    ],
)
def test_faults_of_a_comment(tmp_path, comment, expected):
    assert rules(report_on(write(tmp_path, {"site.yml": play(f"# hookcheck: {comment}\n{REBOOT}")}))) == expected


def test_a_string_that_is_no_script_holds_no_comment(tmp_path):
    tasks = "- debug:\n    msg: |\n      # hookcheck: ignore[nonsense]\n      text\n"
    assert rules(report_on(write(tmp_path, {"site.yml": play(tasks)}))) == []


def test_a_comment_for_an_ignored_rule_is_not_unused(tmp_path):
    project = Project.open(write(tmp_path, {"site.yml": play(f"{MARK}\n{HARMLESS}")}))
    assert rules(lint([], project, Plugins.load())) == ["unused-suppression"]
    assert rules(lint([], project, Plugins.load(), LintOptions(ignore=("forbidden-reboot",)))) == []


def test_a_comment_that_another_bundle_needs_is_not_unused(tmp_path):
    files = {
        f"{unit}.yml": play(f"- include_tasks: shared/restart.yml\n  vars: {{unit: {unit}}}\n")
        for unit in ("nginx", "kubelet")
    }
    files["shared/restart.yml"] = (
        "# hookcheck: ignore[forbidden-service-restart] why\n- service: {name: '{{ unit }}', state: restarted}\n"
    )
    assert rules(report_on(write(tmp_path, files), "nginx.yml")) == []
    (tmp_path / "kubelet.yml").unlink()
    assert rules(report_on(tmp_path, "nginx.yml")) == ["unused-suppression"]


def test_a_file_without_the_mark_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(comments, "outline_of_file")
    assert rules(report_on(write(tmp_path, {"site.yml": play(f"# hookcheck is run on this\n{REBOOT}")}))) == [
        "forbidden-reboot"
    ]


def test_a_waived_finding_is_not_one_of_another_file(tmp_path):
    report = report_on(write(tmp_path, {"a.yml": play(f"{REBOOT[:-1]} {MARK}"), "b.yml": play(REBOOT)}))
    assert [finding.span.path.relative_to(tmp_path) for finding in report.findings] == [Path("b.yml")]
