"""The example plugin, as a third party would ship it."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hookcheck import api
from hookcheck.plugins import Plugins

EXAMPLE = Path(__file__).parents[2] / "examples/hookcheck-k0sctl"


def test_it_imports_only_the_public_api():
    imported = set()
    for file in EXAMPLE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    ours = {name for name in imported if name.partition(".")[0] in ("hookcheck", "hookcheck_rules", "pytest_hookcheck")}
    assert ours
    assert ours <= {f"hookcheck.api.{name}" for name in api.__all__}


def test_its_command_is_not_known_without_it():
    assert "dinitctl" not in Plugins.load().commands


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment variable that adds the installed plugin to this Python."""
    site = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", site, EXAMPLE], check=True)
    return {"PYTHONPATH": str(site)}


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(EXAMPLE / "sample", tmp_path / "sample")


@pytest.mark.slow
def test_it_lints_plans_explains_and_passes_its_own_tests(installed, sample):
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
    assert [step["stage"] for step in plan["steps"]] == ["apply.before", "apply.after"]
    assert "provider: calico" in python("hookcheck", "explain", "k0s-config-edited")
    python("pytest", "-p", "no:cacheprovider", EXAMPLE / "tests")


@pytest.mark.slow
@pytest.mark.node
def test_its_bundles_run_if_they_have_a_case(installed, sample, run_gate):
    sound = (sample / "sound.yaml").read_text()
    (sample / "grows.yaml").write_text(sound.replace(" > ", " >> "))
    (sample / "caseless.yaml").write_text(sound)
    with (sample / "hookcheck.toml").open("a") as configuration:
        configuration.write('[[case]]\npath = "grows.yaml"\nvalues = { ZONE = "south" }\n')

    run = run_gate(sample, "sound.yaml", env=installed)
    items = ["lint", *(f"{check}[default]" for check in ("apply", "idempotent", "forbidden"))]
    assert run.outcomes == dict.fromkeys(items, "passed"), run.output
    assert "k0sctl itself" in run.output

    run = run_gate(sample, "grows.yaml::idempotent", env=installed)
    assert "+south" in run.messages["idempotent[default]"], run.output

    run = run_gate(sample, "caseless.yaml", env=installed)
    assert run.outcomes == {"lint": "passed"}
    assert "only linted" in run.output
