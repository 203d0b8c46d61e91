"""The example plugin, as a third party would ship it, and as one that copied its first release still does."""

import ast
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from hookcheck import api, testing
from hookcheck.plugins import Plugins

EXAMPLE = Path(__file__).parents[2] / "examples/hookcheck-k0sctl"
RELEASED = Path(__file__).with_name("released_example")  # As it was first published. It is never edited.


@pytest.mark.parametrize(("part", "modules"), [("hookcheck_k0sctl", [api]), ("tests", [api, testing])])
def test_it_imports_only_the_public_api(part, modules):
    imported = set()
    for file in (EXAMPLE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    ours = {name for name in imported if name.partition(".")[0] in ("hookcheck", "hookcheck_rules", "pytest_hookcheck")}
    assert ours
    assert ours <= {f"{module.__name__}.{name}" for module in modules for name in module.__all__}


def test_its_command_is_not_known_without_it():
    assert "dinitctl" not in Plugins.load().commands


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Installs a plugin, and gives the environment variable that adds it to this Python."""

    @cache
    def installed(package):
        site = tmp_path_factory.mktemp("site")
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", site, package], check=True)
        return {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}

    return installed


@pytest.mark.slow
@pytest.mark.parametrize("package", [EXAMPLE, RELEASED], ids=["current", "released"])
def test_it_lints_plans_explains_and_passes_its_own_tests(install, package, tmp_path):
    installed, copy = install(package), shutil.copytree(package, tmp_path / "plugin")
    sample = copy / "sample"

    def python(*arguments, code=0):
        environment = os.environ | installed
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=sample, env=environment, capture_output=True)
        assert done.returncode == code, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    report = json.loads(python("hookcheck", "lint", "--format", "json", code=1))
    assert [(bundle["path"], bundle["format"]) for bundle in report["bundles"]] == [
        ("faulty.yaml", "k0sctl"),
        ("sound.yaml", "k0sctl"),
    ]
    assert [(each["rule"], each["path"], each["line"], each["column"]) for each in report["findings"]] == [
        ("k0s-config-edited", "faulty.yaml", 10, 15),
        ("forbidden-service-restart", "faulty.yaml", 11, 15),
    ]
    (plan,) = json.loads(python("hookcheck", "plan", "sound.yaml", "--format", "json"))["plans"]
    assert [step["stage"] for step in plan["steps"]][:2] == ["apply.before", "apply.after"]
    assert "provider: calico" in python("hookcheck", "explain", "k0s-config-edited")
    python("pytest", "-p", "no:cacheprovider", copy / "tests")


@pytest.mark.slow
@pytest.mark.node
def test_the_released_ones_bundles_run_if_they_have_a_case(install, tmp_path, run_gate):
    installed, sample = install(RELEASED), shutil.copytree(RELEASED / "sample", tmp_path / "sample")
    sound = (sample / "sound.yaml").read_text()
    (sample / "grows.yaml").write_text(sound.replace(" > ", " >> "))
    (sample / "caseless.yaml").write_text(sound)
    with (sample / "hookcheck.toml").open("a") as configuration:
        configuration.write('[[case]]\npath = "grows.yaml"\nvalues = { ZONE = "south" }\n')

    run = run_gate(sample, "sound.yaml", env=installed)
    items = ["lint", *(f"{check}[default]" for check in ("apply", "idempotent", "healthy", "forbidden"))]
    assert run.outcomes == dict.fromkeys(items, "passed"), run.output
    assert "k0sctl itself" in run.output

    run = run_gate(sample, "grows.yaml::idempotent", env=installed)
    assert "+south" in run.messages["idempotent[default]"], run.output

    run = run_gate(sample, "caseless.yaml", env=installed)
    assert run.outcomes == {"lint": "passed"}
    assert "only linted" in run.output


@pytest.fixture
def gate(install, tmp_path, run_gate):
    """Runs the sample's sound cluster file, after one edit to a file of the sample."""

    def run(file="sound.yaml", old="", new=""):
        sample = shutil.copytree(EXAMPLE / "sample", tmp_path / "sample")
        text = (sample / file).read_text()
        assert old in text
        (sample / file).write_text(text.replace(old, new))
        return run_gate(sample, "sound.yaml", env=install(EXAMPLE))

    return run


@pytest.mark.slow
@pytest.mark.node
def test_its_sound_sample_passes_on_its_platform(gate):
    run = gate()
    items = ["lint", *(f"{check}[default]" for check in ("apply", "idempotent", "healthy", "forbidden", "converges"))]
    assert run.outcomes == dict.fromkeys(items, "passed"), run.output
    assert "k0s is not installed" in run.output


@pytest.mark.slow
@pytest.mark.node
@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(("k0s.yaml", "calico", "kuberouter"), id="the setting names another configuration"),
        pytest.param(("sound.yaml", "mkdir -p /etc/site", "grep -q calico /etc/k0s/k0s.yaml"), id="read too early"),
    ],
)
def test_its_platform_fails_a_hook(gate, edit):
    run = gate(*edit)
    assert run.outcomes["apply[default]"] == "failed", run.output
    assert ("apply.after.2" if edit[0] == "k0s.yaml" else "apply.before.1") in run.messages["apply[default]"]


@pytest.mark.slow
@pytest.mark.node
def test_its_check_alone_fails_a_hook_that_keeps_an_old_value(gate):
    run = gate("sound.yaml", "- echo", "- test -e /etc/site/zone || echo")
    assert {item: outcome for item, outcome in run.outcomes.items() if outcome != "passed"} == {
        "converges[default]": "failed"
    }, run.output
    assert "/etc/site/zone on host-1 is not as on a new host" in run.messages["converges[default]"]


@pytest.mark.slow
def test_its_setting_is_validated(gate):
    run = gate("hookcheck.toml", '{ ZONE = "south" }', '"south"')
    assert run.code == pytest.ExitCode.USAGE_ERROR, run.output
    assert "Give a table of the values" in run.output


@pytest.mark.slow
def test_its_rule_fails_the_gate_for_a_day2_module_only(install, tmp_path, run_gate):
    project = shutil.copytree(EXAMPLE / "hookcheck_k0sctl/rules/package_latest/failing", tmp_path / "tools")
    run = run_gate(project, "-k", "lint", env=install(EXAMPLE))
    assert run.outcomes == {"lint": "failed"}, run.output
    assert "package-latest" in run.messages["lint"]

    (project / "metadata.yaml").unlink()
    run = run_gate(project, "-k", "lint", env=install(EXAMPLE))
    assert run.outcomes == {"lint": "passed"}, run.output
