"""Rules from a directory that the command line names."""

import pytest

from hookcheck.cli import main
from trees import module, write

PAGE = "# no-motd (error)\n\nThe greeting is changed.\n\n**Fix:** Leave it.\n"
CHECK = """
from hookcheck.api import Problem
def check(activity):
    return [Problem("no-motd", "no", each.span) for each in activity.effects if each.change.name == "/etc/motd"]
"""
RULE = {"ours/no_motd/README.md": PAGE, "ours/no_motd/__init__.py": CHECK}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, module("m", "- ansible.builtin.copy: {dest: /etc/motd, content: hello}")))


@pytest.mark.parametrize(("command", "code"), [(["lint"], 1), (["rules"], 0), (["explain", "no-motd"], 0)])
def test_the_rule_is_loaded_only_when_asked_for(tmp_path, capsys, command, code):
    write(tmp_path, RULE | {"ours/__init__.py": "", "ours/no_motd/failing/library/a.py": ""})
    main(command)
    assert "no-motd" not in capsys.readouterr().out
    assert main([*command, "--rules-dir", "ours", "--rules-dir", str(tmp_path / "ours")]) == code
    assert "no-motd" in capsys.readouterr().out


def test_pytest_loads_it_too(tmp_path, run_gate):
    run = run_gate(write(tmp_path, RULE), "m::lint", "--hookcheck-rules-dir", "ours")
    assert "no-motd" in run.messages["lint"], run.output


def test_the_configuration_cannot_name_a_directory(tmp_path, capsys):
    write(tmp_path, RULE | {"hookcheck.toml": 'rules-dir = "ours"'})
    assert main(["lint"]) == 2
    assert "unknown key `rules-dir`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "code", "cause"),
    [
        ({}, 2, "ours cannot be read"),
        ({"ours": ""}, 2, "ours cannot be read"),
        ({"ours/notes.txt": ""}, 2, "ours holds no rule"),
        (RULE | {"ours/loose.py": CHECK}, 2, "loose.py is not part of a rule"),
        (RULE | {"ours/__init__.py": CHECK}, 2, "__init__.py is not part of a rule"),
        (RULE | {"ours/pageless/__init__.py": CHECK}, 2, "__init__.py is not part of a rule"),
        ({"ours/no_motd/README.md": PAGE, "ours/no_motd/check.py": CHECK}, 2, "check.py is not part of a rule"),
        (RULE | {"ours/no_motd/README.md": "No."}, 4, "is not a page for the rule no-motd"),
        (RULE | {"ours/no_motd/__init__.py": "raise SystemExit"}, 4, "The rule no-motd cannot be imported"),
        (RULE | {"ours/no_motd/__init__.py": "def check(_): 1 / 0"}, 4, "plugin ours/: rule no-motd"),
    ],
)
def test_a_faulty_directory_is_refused(tmp_path, capsys, files, code, cause):
    write(tmp_path, files)
    assert main(["lint", "--rules-dir", "ours"]) == code
    assert cause in capsys.readouterr().err
