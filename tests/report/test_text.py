from hookcheck.hookspecs import Terminal
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Coverage, Report
from hookcheck.model.source import Hop, Span
from hookcheck.project import Project
from hookcheck.report.text import render
from trees import write


def rendered(root, line, column, message="It reboots.", **terminal):
    path = write(root, {"a.sh": f"main\n{line}\n"}) / "a.sh"
    finding = Finding("r", Severity.ERROR, message, "Ask.", Span(path, 2, column), (Hop(Span(path), "called here"),))
    report = Report((Bundle(path, "shell"),), (finding,), coverage=Coverage(3, 1))
    return render(report, Project.open(root), Terminal(**terminal))


def test_a_finding_shows_its_line_its_reason_and_its_remedy(tmp_path):
    assert rendered(tmp_path, "\tsync; reboot", 8).splitlines() == [
        "a.sh:2:8: error[r]",
        "  It reboots.",
        "  2 | sync; reboot",
        "    |       ^",
        "  via a.sh:1: called here",
        "  fix: Ask.",
        "",
        "Checked 1 bundle: 1 error. Analysed 2 of 3 tasks and commands in full.",
    ]


def test_a_narrow_terminal_keeps_the_caret_on_the_command(tmp_path):
    lines = rendered(tmp_path, "sync; " * 30 + "reboot" + "; sync" * 30, 181, width=40).splitlines()
    assert max(map(len, lines)) <= 40
    assert lines[2].index("reboot") == lines[3].index("^")


def test_input_cannot_control_the_terminal(tmp_path):
    text = rendered(tmp_path, "echo \x1b[2J", 1, message="a\n::error::b\x1b[2J")
    assert "\x1b" not in text
    assert "\n::error" not in text


def test_colour_marks_the_severity(tmp_path):
    assert "\x1b[1;31merror[r]\x1b[0m" in rendered(tmp_path, "reboot", 1, colour=True)
