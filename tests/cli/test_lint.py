import json
import subprocess
import sys

import pytest

from hookcheck.cli import main
from trees import REBOOT, module, write

AS_WARNING = {"hookcheck.toml": '[severity]\nforbidden-reboot = "warning"\n'}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(files, *arguments):
        monkeypatch.chdir(write(tmp_path, files))
        return main(["lint", *arguments]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("files", "arguments", "code", "words"),
    [
        (module("m"), [], 0, "Checked 1 bundle: no findings."),
        (module("m", REBOOT), [], 1, "error[forbidden-reboot]"),
        (module("m", REBOOT) | AS_WARNING, [], 0, "1 warning"),
        (module("m", REBOOT) | AS_WARNING, ["--strict"], 1, "1 warning"),
        (module("m") | {"m/main.yaml": "a: b: c\n"}, [], 1, "not valid YAML"),
        ({"m/metadata.yaml": module("m")["m/metadata.yaml"]}, [], 1, "fix: Add the playbook"),
    ],
)
def test_results_go_to_standard_output(run, files, arguments, code, words):
    actual, out, err = run(files, *arguments)
    assert (actual, err) == (code, "")
    assert words in out


@pytest.mark.parametrize(
    ("files", "arguments", "code", "cause", "remedy"),
    [
        (module("modules"), ["moduls"], 2, "moduls does not exist", "Did you mean modules?"),
        ({"file": ""}, ["file/below"], 2, "does not exist", "Name a file"),
        (module("m"), ["--format", "jsn"], 2, "no report format `jsn`", "Did you mean `json`?"),
        (module("m") | {"hookcheck.toml": "[[alow]]"}, [], 2, "unknown key `alow`", "Did you mean `allow`?"),
        ({"notes.txt": ""}, [], 3, "nothing to check", "day2"),
    ],
)
def test_bad_usage_gets_a_cause_and_a_remedy(run, files, arguments, code, cause, remedy):
    actual, out, err = run(files, *arguments)
    first, second = err.splitlines()
    assert (actual, out) == (code, "")
    assert cause in first
    assert remedy in second


def test_a_dangling_link_is_bad_usage(run, tmp_path):
    (tmp_path / "a.sh").symlink_to("gone")
    code, _, err = run({}, "a.sh")
    assert code == 2
    assert "leads nowhere" in err


def test_an_installed_plugin_that_crashes_is_named(run, tmp_path, monkeypatch):
    site = {
        "site/acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "site/acme-1.dist-info/entry_points.txt": "[hookcheck]\nacme = acme_checks\n",
        "site/acme_checks.py": "raise ValueError('boom')\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path, site) / "site")
    code, _, err = run(module("m"))
    assert code == 4
    assert err.startswith("hookcheck: plugin acme: loading acme_checks failed: ValueError: boom\n")
    assert "Traceback" not in err
    assert "Traceback" in run({}, "--traceback")[2]


def test_json_follows_the_contract(run):
    files = module("m", "- include_tasks: more.yaml") | {"m/more.yaml": "- shell: |\n    sync\n    reboot\n"}
    code, out, _ = run(files, "--format", "json")
    document = json.loads(out)
    (finding,) = document["findings"]
    assert (code, document["version"], document["bundles"]) == (1, 1, [{"path": "m", "format": "day2"}])
    assert [finding[key] for key in ("rule", "severity")] == ["forbidden-reboot", "error"]
    assert [finding[key] for key in ("path", "line", "column")] == ["m/more.yaml", 3, 5]
    assert finding["message"]
    assert finding["remedy"]
    assert ("m/main.yaml", 3) in [(hop["path"], hop["line"]) for hop in finding["via"]]


def test_json_is_printed_even_with_nothing_to_check(run):
    code, out, _ = run({}, "--format", "json")
    assert (code, json.loads(out)["bundles"]) == (3, [])


def test_a_plain_lint_imports_no_library_that_it_does_not_need(tmp_path):
    script = "import sys; from hookcheck.cli import main; assert main(['lint']) == 0; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=write(tmp_path, module("m")), text=True)
    assert {"ansible", "pytest", "jsonschema_rs", "tree_sitter_toml"}.isdisjoint(output.split())
