"""Lint and `plan` need nothing that Windows lacks, and the repository can be checked out on any system."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from hookcheck.syntax.files import as_on_linux
from trees import programs_of

CHECKOUT = Path(__file__).parents[1]
SAMPLES = [path.parent for path in sorted(CHECKOUT.glob("fixtures/*/*/*/findings.txt")) if not programs_of(path.parent)]
ILLEGAL_ON_WINDOWS = re.compile(r'(?i)[<>:"|?*\\\x00-\x1f]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)')
WITHOUT_POSIX = """
import os, shutil, signal, subprocess, sys, tempfile  # The standard library chooses by platform, and may keep its own.

for name in "fcntl grp pty pwd resource syslog termios tty".split():
    sys.modules[name] = None
for name in '''chown fork getegid geteuid getgid getpgid getuid getxattr killpg lchown mkfifo mknod nice pidfd_open
        sched_getaffinity setsid sync sysconf uname wait4'''.split():
    vars(os).pop(name, None)
for name in "SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGPIPE SIGPROF SIGUSR1 alarm setitimer".split():
    vars(signal).pop(name, None)
"""
LINT_AND_PLAN = """
import contextlib, io, json, os, shutil, sys
import hookcheck.testing
from hookcheck.cli import main

reports = [f"--format={name}=../{name}" for name in ("text", "sarif", "github", "gitlab", "junit", "markdown")]
for number, sample in enumerate(sys.argv[2:]):
    os.chdir(shutil.copytree(sample, os.path.join(sys.argv[1], str(number))))
    with contextlib.redirect_stdout(io.StringIO()) as linted:
        codes = [main(["lint", "--format=json", *reports])]
    with contextlib.redirect_stdout(io.StringIO()):
        codes.append(main(["plan"]))
        if sample == sys.argv[2]:
            codes += [main(["lint", option]) for option in ("--write-baseline=../base.json", "--baseline=../base.json")]
    findings = json.loads(linted.getvalue())["findings"]
    print(json.dumps([codes, ["{path}:{line}:{column}: {severity} [{rule}] {message}".format(**f) for f in findings]]))
"""


def test_lint_and_plan_need_no_posix_module_and_no_default_encoding(tmp_path):
    strict = ["-X", "warn_default_encoding", "-W", "error::EncodingWarning"]
    command = [sys.executable, *strict, "-c", WITHOUT_POSIX + LINT_AND_PLAN, tmp_path, *SAMPLES]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for sample, line in zip(SAMPLES, done.stdout.splitlines(), strict=True):
        (lint, plan, *baseline), findings = json.loads(line)
        assert findings == (sample / "findings.txt").read_text("utf-8").splitlines(), done.stderr
        assert lint == (sample.parent.name == "bad"), done.stderr
        assert plan in (0, lint), done.stderr
        assert baseline == ([0, 0] if sample == SAMPLES[0] else []), done.stderr


def test_no_code_needs_a_function_that_condas_python_lacks():
    """It is built for old C libraries and kernels."""
    lacking = re.compile(r"\b(?:os|signal)\.(?:pidfd_\w+|memfd_create|copy_file_range)\(")
    assert [path for path in CHECKOUT.glob("src/**/*.py") if lacking.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "directory", [PurePosixPath("/work/site"), PureWindowsPath(r"D:\work\site"), PureWindowsPath(r"\\nas\a\work\site")]
)
def test_a_directory_in_a_variable_reads_as_on_linux_and_leads_back(directory):
    assert as_on_linux(directory) == "/work/site"
    assert directory / "roles" / f"{as_on_linux(directory)}/a.sh" == directory / "a.sh"


def test_every_tracked_name_can_be_checked_out_on_windows_and_macos():
    listing = subprocess.run(["git", "ls-files", "-z", "--stage"], cwd=CHECKOUT, capture_output=True, check=True)
    entries = [entry.split("\t", 1) for entry in listing.stdout.decode().split("\0") if entry]
    files = [PurePosixPath(name) for _, name in entries]
    paths = {path for file in files for path in (file, *file.parents)}
    assert [path for path in paths if ILLEGAL_ON_WINDOWS.search(path.name)] == []
    assert [name for name, count in Counter(str(path).casefold() for path in paths).items() if count > 1] == []
    assert [name for stage, name in entries if stage.startswith("120000")] == [], "Git for Windows makes no links."
    assert [file for file in files if len(str(file)) > 150] == [], "With its clone's path, it may pass 260 characters."


@pytest.mark.parametrize("name", ["a:b.yml", "aux.sh", "NUL", "notes.", "what?"])
def test_a_name_that_windows_refuses_is_known(name):
    assert ILLEGAL_ON_WINDOWS.search(name)
