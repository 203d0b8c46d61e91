import shutil

import pytest

from ci_jobs import CHECKOUT, run
from repositories import commit
from trees import HARMLESS, REBOOT, module, write


@pytest.fixture
def project(tmp_path):
    """It has an old fault, which is in the baseline, and a module with a shared include."""
    include = "- ansible.builtin.include_tasks: ../shared/tasks.yml"
    root = write(tmp_path / "project", module("old", REBOOT) | module("web", include) | {"shared/tasks.yml": HARMLESS})
    done = run("hookcheck", "lint", "--write-baseline", "hookcheck-baseline.json", cwd=root)
    assert done.returncode == 0, done.stdout
    return commit(root)


@pytest.fixture
def source(tmp_path):
    """A repository of hookcheck as it is in this checkout."""
    root = tmp_path / "source"
    for name in ("src", "rules", "pytest_plugin"):
        shutil.copytree(CHECKOUT / name, root / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml", "constraints.txt"):
        shutil.copy(CHECKOUT / name, root)
    return commit(root)
