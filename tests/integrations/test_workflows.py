"""The project's own workflow, the action's steps and the example in docs/ci.md, as far as they can be read."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from ci_jobs import ACTION, CHECKOUT, GITLAB, WORKFLOW, run
from hookcheck.drivers import kind
from trees import write

OWN = (CHECKOUT / ".github/workflows/ci.yml").read_text()


@pytest.mark.slow
def test_actionlint_accepts_them(source, tmp_path):
    channel = os.environ.get("HOOKCHECK_CONDA_CHANNEL") or "conda-forge"
    installer = Path(kind.__file__).with_name("tools_install.py")
    subprocess.run([sys.executable, "-P", installer, tmp_path / "tools", channel, "actionlint"], check=True)

    def actionlint(workflow):
        write(source, {".github/workflows/gate.yml": workflow.replace("OWNER/hookcheck@COMMIT", "./")})
        return run(tmp_path / "tools/prefix/bin/actionlint", cwd=source)

    for workflow in (WORKFLOW, OWN):
        accepted = actionlint(workflow)
        assert accepted.returncode == 0, accepted.stdout
    assert '"pyton" is not defined' in actionlint(OWN.replace("matrix.python", "matrix.pyton")).stdout
    assert 'input "base-line" is not defined' in actionlint(WORKFLOW.replace("baseline:", "base-line:")).stdout
    # actionlint does not look into an action's steps, but it does into the same steps in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    inlined = actionlint(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}))
    assert inlined.returncode == 0, inlined.stdout


@pytest.mark.parametrize("text", [OWN, WORKFLOW], ids=["own", "example"])
def test_a_workflow_can_only_read_and_ends(text):
    workflow = yaml.safe_load(text)
    assert workflow["permissions"] == {"contents": "read"}
    for job in workflow["jobs"].values():
        assert job["timeout-minutes"]
        assert "permissions" not in job
        (checkout,) = (step for step in job["steps"] if step.get("uses", "").startswith("actions/checkout@"))
        assert checkout["with"]["persist-credentials"] is False


def test_actions_and_images_are_pinned():
    used = set(re.findall(r"uses: (\S+)", OWN + WORKFLOW + yaml.safe_dump(ACTION)))
    assert {each for each in used if not re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", each)} == {"OWNER/hookcheck@COMMIT"}
    assert re.fullmatch(r"\S+@sha256:[0-9a-f]{64}", yaml.safe_load(GITLAB)["hookcheck"]["image"])


def test_the_quick_tests_run_on_each_python_that_the_package_names():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    named = re.findall(r"Python :: (3\.\d+)", "\n".join(project["classifiers"]))
    assert yaml.safe_load(OWN)["jobs"]["quick"]["strategy"]["matrix"]["python"] == named
    assert project["requires-python"] == f">={named[0]}"
