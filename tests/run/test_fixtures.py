"""Every sample project gives the results in its expected.yaml."""

import shutil
from pathlib import Path

import pytest
import yaml

from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROJECTS = sorted(path.parent for path in FIXTURES.glob("*/*/*/expected.yaml"))


def marked(project):
    suite = Suite(project, [project], RunOptions("sandbox", 1, print))
    marks = [pytest.mark.cluster] if any(map(suite.uses_cluster, suite.bundles)) else []
    return pytest.param(project, marks=marks, id=project.relative_to(FIXTURES).as_posix())


@pytest.mark.node
@pytest.mark.parametrize("project", [marked(project) for project in PROJECTS])
def test_fixture(project, run_gate, tmp_path):
    written = yaml.safe_load((project / "expected.yaml").read_text())
    expected = {item: (want, []) if isinstance(want, str) else want.popitem() for item, want in written.items()}

    run = run_gate(shutil.copytree(project, tmp_path / "project"))

    if "lint" not in expected:
        assert run.outcomes.pop("lint") != "error", run.output
    assert run.outcomes == {item: outcome for item, (outcome, _) in expected.items()}, run.output
    for item, (_, phrases) in expected.items():
        for phrase in phrases:
            assert phrase in run.messages[item]
    assert run.code == (0 if project.parent.name == "good" else 1)
    assert "Traceback" not in run.output
