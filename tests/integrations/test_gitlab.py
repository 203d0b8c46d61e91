"""The scripts of the GitLab jobs, as docs/ci.md shows them."""

import json
import xml.etree.ElementTree as ET

import pytest
import yaml

from ci_jobs import GITLAB, RESTART, gitlab_run, made_up_image, run
from repositories import commit, git
from trees import HARMLESS

JOB = yaml.safe_load(GITLAB)["hookcheck-run"]
(ARCHIVE,) = JOB["cache"]["paths"]


@pytest.fixture
def clone(project, tmp_path):
    git(tmp_path, "clone", str(project), "clone")
    git(tmp_path / "clone", "update-ref", "--no-deref", "-d", "refs/remotes/origin/main")
    return tmp_path / "clone"


def test_the_run_fetches_the_target_branch_and_has_all_checks(clone, tmp_path):
    commit(clone, {"shared/tasks.yml": HARMLESS * 2, "conftest.py": "raise SystemExit(9)\n"})
    (clone / ARCHIVE).write_text("damaged")
    done = gitlab_run(clone, tmp_path, "--collect-only -q")
    assert done.returncode == 0, done.stdout
    assert {"web::persistent[default]", "web::upgrade[default]"} <= set(done.stdout.splitlines())
    assert not (clone / ARCHIVE).exists()


@pytest.mark.node  # Packing takes the rights over a node's files.
def test_a_failed_run_leaves_its_report_and_ignores_a_committed_archive(clone, tmp_path):
    planted = made_up_image(tmp_path / "planted", "system")
    assert run("hookcheck", "cache", "save", ARCHIVE, cwd=clone, HOOKCHECK_CACHE=str(planted)).returncode == 0
    done = gitlab_run(commit(clone, {"shared/tasks.yml": RESTART}), tmp_path, "-k lint")
    assert (done.returncode, "has no images" in done.stdout) == (1, True), done.stdout
    assert JOB["artifacts"]["when"] == JOB["cache"]["when"] == "always"
    for name in JOB["artifacts"]["paths"]:
        assert "forbidden-service-restart" in (clone / name).read_text()


def test_the_gitlab_job_writes_the_reports_that_it_declares(project):
    job = yaml.safe_load(GITLAB)["hookcheck"]
    script, reports = "\n".join(job["script"]), job["artifacts"]["reports"]
    assert run("sh", "-ec", script, cwd=project).returncode == 0

    base = git(project, "rev-parse", "HEAD").stdout.strip()
    commit(project, {"shared/tasks.yml": RESTART})
    done = run("sh", "-ec", script, cwd=project, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert done.returncode == 1, done.stdout
    issues = json.loads((project / reports["codequality"]).read_text())
    assert ("forbidden-service-restart", "shared/tasks.yml") in [
        (i["check_name"], i["location"]["path"]) for i in issues
    ]
    assert list(ET.parse(project / reports["junit"]).iter("failure"))

    # GitLab would show the finding as fixed, if a request that leaves it alone did not report it.
    base = git(project, "rev-parse", "HEAD").stdout.strip()
    commit(project, {"README.md": "Hello\n"})
    run("sh", "-ec", script, cwd=project, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert json.loads((project / reports["codequality"]).read_text()) == issues
