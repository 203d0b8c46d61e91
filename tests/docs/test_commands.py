"""Each command in the manual is run in a scratch project, or is listed in not_run.toml with the reason why not."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path

import pytest

from hookcheck.cli.commands import _parser
from manual import CHECKOUT, PAGES, commands, read
from trees import module, write

NOT_RUN = tomllib.loads(Path(__file__).with_name("not_run.toml").read_text())
WITH_A_NODE = "docs/first-run.md"
COMMANDS = {page: found for page in PAGES if (found := commands(read(page)))}
# What may be run on this machine. Anything else has to be listed.
HARMLESS = re.compile(
    r"hookcheck (lint|plan|rules|explain|init|new|pack|schema|--version)\b|git (add|commit|diff|switch|status)\b"
    r"|(cat|cd|cp|echo|grep|head|mkdir|mktemp|printf)\b"
)


def is_listed(page, command):
    return page != WITH_A_NODE and any(matches(command, entry) for entry in NOT_RUN)


def matches(command, pattern):
    return fnmatchcase(command.text, pattern)


def calls(command):
    """The words of each simple command, from the program on."""
    lexer = shlex.shlex(command.text.partition("\n")[0], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_operator, group in groupby(lexer, lambda word: word in {"|", "||", "&&", ";", "(", ")"}):
        words = list(group)
        words = words[: next((index for index, word in enumerate(words) if word in {">", ">>", "<<"}), None)]
        while words and re.fullmatch(r"env|\w+=.*", words[0]):
            del words[0]
        if words and not is_operator:
            yield words


def shows(shown, output):
    """`...` stands for any text."""
    parts = re.split(r"\n?\.\.\.\n?", shown.strip())
    return re.fullmatch(".*".join(map(re.escape, parts)), re.sub(r" +\n", "\n", output).strip(), re.DOTALL)


@pytest.fixture
def environment(tmp_path):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "GIT", "COLUMNS"))
    }
    identity = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return inherited | identity | {"PATH": path, "TMPDIR": str(tmp_path), "GIT_CONFIG_GLOBAL": os.devnull}


def scratch_project(root, script, environment):
    """A repository with a module and whichever of our samples the script names."""
    write(root, module("modules/chrony"))
    for sample in re.findall(r"\bfixtures/[\w./-]+", script):
        shutil.copytree(CHECKOUT / sample, root / sample, dirs_exist_ok=True)
    history = "git init -qb main && git add . && git commit -qm Start && git update-ref refs/remotes/origin/main HEAD"
    subprocess.run(history, shell=True, cwd=root, env=environment, check=True)
    return root


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.node] * (page == WITH_A_NODE)) for page in COMMANDS]
)
def test_the_commands_work_as_written(page, tmp_path, environment):
    chosen = [command for command in COMMANDS[page] if not is_listed(page, command)]
    for call in (" ".join(words) for command in chosen for words in calls(command)):
        runnable = HARMLESS.match(call) or (page == WITH_A_NODE and call.startswith("pytest --hookcheck"))
        assert runnable, f"`{call}` is not known to be harmless. Add it to HARMLESS or to not_run.toml."

    script = "".join(f"{command.text}\nprintf '\\0%d\\0' $?\n" for command in chosen)
    project = scratch_project(tmp_path / "project", script, environment)
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1 </dev/null\n{script}"], cwd=project, env=environment, capture_output=True, text=True
    )
    fields = done.stdout.split("\0")[:-1]
    for command, output, code in zip(chosen, fields[::2], fields[1::2], strict=True):
        may_find_faults = re.search(r"\b(hookcheck lint|pytest)\b", command.text)
        assert code == "0" or (code == "1" and may_find_faults), f"$ {command.text}\n{output}"
        assert not command.shown.strip() or shows(command.shown, output), f"$ {command.text}\n{output}"


@pytest.mark.parametrize("page", COMMANDS)
def test_what_is_not_run_has_real_options(page, pytester):
    for words in (words for command in COMMANDS[page] if is_listed(page, command) for words in calls(command)):
        if "pytest" in words:
            pytester.parseconfig(*words[words.index("pytest") + 1 :])
        elif words[0] == "hookcheck":
            _parser().parse_args(words[1:])
        elif words[0].startswith(("scripts/", ".ci/")):
            assert os.access(CHECKOUT / words[0], os.X_OK)


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_each_exemption_is_still_needed(pattern):
    assert any(matches(command, pattern) for found in COMMANDS.values() for command in found)


def test_other_output_is_noticed():
    assert shows("one\n...\nfour in ...", "one\ntwo\nthree\nfour in 1s\n")
    assert not shows("one\n...\nfour", "one\ntwo\nfive\n")
    assert not shows("one", "one\ntwo\n")
