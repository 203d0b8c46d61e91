"""The adapter, without a node."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CASES = """
[[case]]
path = "modules/a"
name = "one"
values = {}
reset = {}

[[case]]
path = "modules/a"
name = "two"
"""
TWO = ["apply[two]", "idempotent[two]", "healthy[two]", "forbidden[two]"]
A = ["lint", "apply[one]", "idempotent[one]", "healthy[one]", "reset[one]", "forbidden[one]", *TWO]
B = ["lint", "apply[default]", "idempotent[default]", "healthy[default]", "forbidden[default]"]


@pytest.fixture
def project(day2_module, tmp_path):
    day2_module("a")
    day2_module("b")
    (tmp_path / "hookcheck.toml").write_text(CASES)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "a", "b"),
    [
        ([], A, B),
        (["modules", "modules/b"], A, B),
        (["modules/b"], [], B),
        (["modules/b/main.yaml"], [], B),
        (["modules/a::apply"], ["apply[one]", "apply[two]"], []),
        (["modules/a::reset[one]", "modules/b::lint"], ["reset[one]"], ["lint"]),
        (["-k", "two"], TWO, []),
    ],
)
def test_item_names(project, run_gate, arguments, a, b):
    lines = run_gate(project, "--collect-only", "-q", *arguments).output.splitlines()
    expected = [f"modules/a::{name}" for name in a] + [f"modules/b::{name}" for name in b]
    assert [line for line in lines if "::" in line] == expected


def test_inert_without_the_option(project):
    (project / "test_own.py").write_text("import sys\ndef test(): assert 'hookcheck' not in sys.modules\n")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project, capture_output=True, text=True)
    assert "1 passed in" in done.stdout.splitlines()[-1], done.stdout


def test_the_projects_own_tests_run_too(project, run_gate):
    (project / "pytest.ini").write_text("[pytest]\ntestpaths = tests\n")
    (project / "tests").mkdir()
    (project / "tests/test_own.py").write_text("def test_own(): pass\n")
    assert run_gate(project, "-k", "own or lint").outcomes == {"lint": "passed", "test_own": "passed"}


def test_nothing_found_is_not_a_pass(run_gate, tmp_path):
    (tmp_path / "test_own.py").write_text("def test_own(): pass\n")
    run = run_gate(tmp_path)
    assert run.code == pytest.ExitCode.NO_TESTS_COLLECTED
    assert "nothing to check" in run.output


@pytest.mark.parametrize(
    ("arguments", "config", "cause"),
    [
        (["modules/c"], "", "does not exist"),
        (["modules/a::aply"], "", "there is no modules/a::aply"),
        (["--hookcheck-driver=sandbx"], "", "sandbx"),
        (["--hookcheck-driver-option=size=1"], "", "the sandbox driver has no option `size`"),
        (["--hookcheck-cluster=knid"], "", "Did you mean `kind`?"),
        (["--hookcheck-timeout=0"], "", "above 0"),
        (["--hookcheck-driver=ssh"], "", "no default host"),
        (["--hookcheck-ssh=lab.invalid"], "", "Add --hookcheck-driver=ssh"),
        (["--hookcheck-driver=ssh", "--hookcheck-ssh=lab.invalid", "-n2", "-k", "lint"], "", "Leave out -n"),
        (["--hookcheck-rootfs=os.tar"], "", "there is no file"),
        ([], "cases = []", "cases"),
        ([], '[[case]]\npath = "modules"', "there is no bundle"),
    ],
)
def test_bad_usage(project, run_gate, arguments, config, cause):
    (project / "hookcheck.toml").write_text(config)
    run = run_gate(project, *arguments)
    assert run.code == pytest.ExitCode.USAGE_ERROR
    assert cause in run.output
    assert "Traceback" not in run.output


def test_a_broken_bundle_fails_and_hides_no_other(project, run_gate):
    (project / "modules/b/main.yaml").unlink()
    run = run_gate(project, "-v", "modules/b", "modules/a::lint")
    for verdict in ("a::lint PASSED", "b::lint FAILED", "b::apply[default] FAILED", "b::idempotent[default] SKIPPED"):
        assert verdict in run.output


def test_verbose_output_keeps_the_dots_of_a_path(project, run_gate):
    (project / "modules/b").rename(project / "modules/b.v2")
    (project / "hookcheck.toml").unlink()
    assert "modules/b.v2::lint " in run_gate(project, "-v", "modules/b.v2::lint").output


def test_a_missing_runtime_is_an_error(project, run_gate):
    run = run_gate(project, "modules/b", env={"HOOKCHECK_CACHE": str(project / "hookcheck.toml")})
    assert run.outcomes == dict.fromkeys(B, "error") | {"lint": "passed"}
    assert run.code == 1
    assert "Traceback" not in run.output


def test_last_failed_reruns_only_the_failure(project, run_gate):
    (project / "modules/b/main.yaml").unlink()
    run_gate(project, "-k", "lint")
    assert f"1 failed, {len(A + B) - 1} deselected" in run_gate(project, "--lf").output
    assert run_gate(project, "--lf", "-n", "2").outcomes == {"lint": "failed"}


def test_exitfirst_starts_no_node_after_a_failed_lint(project, run_gate):
    (project / "modules/a/main.yaml").unlink()
    assert run_gate(project, "-x").outcomes == {"lint": "failed"}


def test_a_directory_that_was_not_searched_shows(project, run_gate):
    # Root can read any directory, but not by a path that is too long.
    subprocess.run(["mkdir", "-p", "/".join(["d" * 200] * 21)], cwd=project, check=True)
    run = run_gate(project, "--ignore", "d" * 200, "-k", "discovery")
    assert "this directory was not searched" in run.messages["discovery"]


def test_hookcheck_host_says_what_to_name(project, run_gate):
    markers = {
        "": 'hookcheck_host(bundle="..."): modules/a, modules/b',
        "'modules/c'": "there is no bundle 'modules/c'",
        "'modules/a'": 'hookcheck_host(case="..."): one, two',
        "'modules/b/', target='worker'": "there is no target 'worker'",
        "cas='one'": "not understood",
    }
    tests = (f"@pytest.mark.hookcheck_host({m})\ndef test_{n}(hookcheck_host): pass" for n, m in enumerate(markers))
    (project / "test_own.py").write_text("\n".join(["import pytest", *tests]))
    run = run_gate(project, "test_own.py")
    for number, message in enumerate(markers.values()):
        assert message in run.messages[f"test_{number}"]
    plain = subprocess.run([sys.executable, "-m", "pytest"], cwd=project, capture_output=True, text=True)
    assert "Run pytest with --hookcheck" in plain.stdout


def test_a_bundle_that_is_not_run_says_so(run_gate, tmp_path):
    (tmp_path / "site.yml").write_text("- hosts: all\n  tasks:\n    - ansible.builtin.ping:\n")
    run = run_gate(tmp_path)
    assert run.outcomes == {"lint": "passed"}
    assert "only linted" in run.output


def test_the_network_is_granted_only_on_the_command_line(project, run_gate):
    (project / "hookcheck.toml").write_text('[[case]]\npath = "modules/b"\nnetwork = true')
    no_runtime = {"HOOKCHECK_CACHE": str(project / "hookcheck.toml")}
    assert "needs the network" in run_gate(project, "modules/b::apply", env=no_runtime).output
    granted = run_gate(project, "modules/b::apply", "--hookcheck-allow-network", env=no_runtime)
    assert "HOOKCHECK_CACHE" in granted.messages["apply[default]"]


def test_the_manuals_command_for_untrusted_code_runs_none_of_it(project, run_gate):
    manual = (Path(__file__).parents[2] / "docs/running.md").read_text()
    [options] = re.findall(r"^\$ pytest --hookcheck (.*--noconftest.*)$", manual, re.MULTILINE)
    marks = {"conftest.py": "", "modules/a/test_own.py": "", "modules/a/test.txt": ">>> "}
    for number, (name, prompt) in enumerate(marks.items()):
        (project / name).write_text(f"{prompt}open('ran-{number}', 'w').close()\n")
    (project / "pytest.ini").write_text("[pytest]\nlog_file = ran-ini\n")
    only_harmless = ("-k", "lint or test.txt")

    assert run_gate(project, *options.split(), *only_harmless).outcomes == {"lint": "passed"}
    assert not list(project.glob("ran-*"))
    run_gate(project, *only_harmless)
    assert sorted(path.name for path in project.glob("ran-*")) == ["ran-0", "ran-1", "ran-2", "ran-ini"]
