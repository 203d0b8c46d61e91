import contextlib
import json
import os
import subprocess
import sys

import pytest

from trees import REBOOT, module, write


def test_several_reports_in_one_run(run, tmp_path):
    code, out, _ = run(module("m", REBOOT), "--format", "text", "--format", "sarif=new/out.sarif")
    assert (code, "error[forbidden-reboot]" in out) == (1, True)
    assert json.loads((tmp_path / "new/out.sarif").read_text())["version"] == "2.1.0"
    assert run({}, "--format", "json", "-o", "out.json") == (1, "", "")
    assert json.loads((tmp_path / "out.json").read_text())["summary"]["errors"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--format text --format json", "both go to standard output"),
        ("--format text=a --format json=m/../a", "both go to m/../a"),
        ("--format text --format json -o a", "both go to a"),
        ("--format json=a -o b", "no report to take"),
        ("--format json=", "empty name"),
        ("--format json=m", "m cannot be written: Is a directory"),
        ("-o m/main.yaml/a", "cannot be written: Not a directory"),
    ],
)
@pytest.mark.posix
def test_a_bad_destination_is_refused_before_the_lint(run, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.setattr("hookcheck.cli.lint.lint", lambda *_: pytest.fail("linted"))
    code, out, err = run(module("m"), *arguments.split())
    assert (code, out) == (2, "")
    assert cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == [".git", "m"]


def test_only_the_chosen_reporter_is_imported(tmp_path):
    script = "import sys; from hookcheck.cli import main; main(['lint', '--format=gitlab']); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=write(tmp_path, module("m")), text=True)
    names = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")
    assert [name for name in names if f"hookcheck.report.{name}" in output.split()] == ["gitlab"]


@pytest.mark.parametrize(("variables", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
@pytest.mark.linux
def test_a_narrow_terminal(tmp_path, variables, is_coloured):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 36))
    command = [sys.executable, "-m", "hookcheck", "lint", "--format=text", "--format=text=copy"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "", "NO_COLOR": "", **variables}
    shown = b""
    with subprocess.Popen(command, cwd=write(tmp_path, module("m", REBOOT)), stdout=theirs, env=environment):
        os.close(theirs)
        with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:  # Linux ends it with EIO.
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"error[forbidden-reboot]" in shown
    assert (b"\x1b[" in shown) is is_coloured
    assert "\x1b" not in (tmp_path / "copy").read_text()
    if not is_coloured:
        assert [line for line in shown.decode().splitlines() if len(line) > 36 and " " in line.strip()] == []
