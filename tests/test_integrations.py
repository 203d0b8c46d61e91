"""The pre-commit hook, the GitHub Action and the GitLab job, as docs/ci.md shows them."""

import json
import os
import re
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import yaml

from hookcheck.drivers import kind
from repositories import ENVIRONMENT, commit, git
from trees import HARMLESS, REBOOT, module, write

CHECKOUT = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent
PRE_COMMIT, WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text(), re.DOTALL)
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
RESTART = "- ansible.builtin.service: {name: containerd, state: restarted}\n"


def run(*command, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))}
    environment = inherited | ENVIRONMENT | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | variables
    return subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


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
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml"):
        shutil.copy(CHECKOUT / name, root)
    return commit(root)


def action_step(name, cwd, temporary, python=sys.executable, runner=None, **inputs):
    """Runs a step as GitHub would. Expressions are expanded in `env` alone."""
    context = {f"inputs.{key}": inputs.get(key, entry["default"]) for key, entry in ACTION["inputs"].items()}
    context["steps.python.outputs.python-path"] = str(python)
    assert "${{" not in STEPS[name]["run"]
    variables = {key: context[value.strip("${} ")] for key, value in STEPS[name]["env"].items()}
    variables |= {"RUNNER_TEMP": str(temporary), "GITHUB_ACTION_PATH": str(cwd)}
    variables |= {"GITHUB_STEP_SUMMARY": str(temporary / "summary"), "GITHUB_OUTPUT": str(temporary / "output")}
    variables |= runner or {}
    return run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"], cwd=cwd, **variables)


@pytest.mark.slow
def test_pre_commit_stops_the_bad_commit_and_no_other(project, source, tmp_path):
    settings = yaml.safe_load(PRE_COMMIT)
    settings["repos"][0] |= {"repo": str(source), "rev": git(source, "rev-parse", "HEAD").stdout.strip()}
    commit(project, {".pre-commit-config.yaml": yaml.safe_dump(settings)})
    home = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    assert run("pre-commit", "install", cwd=project, **home).returncode == 0

    def attempt(files):
        git(write(project, files), "add", "--all")
        done = run("git", "commit", "--message=change", cwd=project, **home)
        git(project, "reset", "--hard")
        return done

    for harmless in ({"README.md": "Hello\n"}, {"old/notes.txt": "Its fault is known.\n"}):
        done = attempt(harmless)
        assert (done.returncode, "Passed" in done.stdout) == (0, True), done.stdout

    planted = attempt({"shared/tasks.yml": RESTART, **{f"web/files/{number}": "" for number in range(20)}})
    assert planted.returncode == 1
    assert planted.stdout.count("shared/tasks.yml:1:") == 1, planted.stdout
    assert "forbidden-service-restart" in planted.stdout
    assert "forbidden-reboot" not in planted.stdout

    (project / "web/main.yaml").unlink()
    deleted = attempt({})
    assert (deleted.returncode, "web/metadata.yaml" in deleted.stdout) == (1, True), deleted.stdout

    git(project, "rm", "web/main.yaml")
    git(project, "commit", "--no-verify", "--message=unchecked")
    ranged = run("pre-commit", "run", "--from-ref=HEAD~1", "--to-ref=HEAD", cwd=project, **home)
    assert (ranged.returncode, "web/metadata.yaml" in ranged.stdout) == (1, True), ranged.stdout


@pytest.mark.slow
def test_actionlint_accepts_the_workflow_and_the_action_installs(source, tmp_path):
    channel = os.environ.get("HOOKCHECK_CONDA_CHANNEL") or "conda-forge"
    installer = Path(kind.__file__).with_name("tools_install.py")
    subprocess.run([sys.executable, "-P", installer, tmp_path / "tools", channel, "actionlint"], check=True)

    def actionlint(workflow):
        write(source, {".github/workflows/gate.yml": workflow.replace("OWNER/hookcheck@COMMIT", "./")})
        return run(tmp_path / "tools/prefix/bin/actionlint", cwd=source)

    accepted = actionlint(WORKFLOW)
    assert accepted.returncode == 0, accepted.stdout
    assert 'input "base-line" is not defined' in actionlint(WORKFLOW.replace("baseline:", "base-line:")).stdout
    # actionlint does not look into an action's steps, but it does into the same steps in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    inlined = actionlint(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}))
    assert inlined.returncode == 0, inlined.stdout

    installed = action_step("install", source, tmp_path)
    assert installed.returncode == 0, installed.stdout
    assert action_step("lint", write(tmp_path / "clean", module("m")), tmp_path).returncode == 0


def test_the_commit_hook_passes_where_there_is_no_bundle_yet(tmp_path):
    done = run("hookcheck", "lint", "--changed", "README.md", cwd=write(tmp_path, {"README.md": ""}))
    assert (done.returncode, "Found nothing to check" in done.stdout) == (0, True)


def test_the_action_annotates_summarises_and_takes_inputs_as_text(project, tmp_path):
    (tmp_path / "hookcheck").symlink_to(PROGRAMS.parent)
    known = {"baseline": "hookcheck-baseline.json", "changed-since": "main"}
    assert action_step("lint", project, tmp_path, **known).returncode == 0

    odd = "-a b; $(touch expanded)"
    write(project, module(odd, RESTART))
    done = action_step("lint", project, tmp_path, **known, paths=f"{odd}\nold\n", **{"sarif-file": "a b.sarif"})
    assert done.returncode == 1, done.stdout
    assert [line.partition(",")[0] for line in done.stdout.splitlines() if line.startswith("::error")] == [
        f"::error file={odd}/main.yaml"
    ]
    assert not (project / "expanded").exists()
    assert "forbidden-service-restart" in (tmp_path / "summary").read_text().replace("\\", "")
    assert "forbidden-service-restart" in (project / "a b.sarif").read_text()
    assert (tmp_path / "output").read_text() == "exit-code=0\nexit-code=1\n"
    assert action_step("lint", project, tmp_path, arguments="--ignore\nforbidden-*,lost-in-archive").returncode == 0
    assert action_step("lint", project, tmp_path, strict="yes").returncode == 2


def test_the_action_runs_with_all_checks_from_the_target_branch(project, tmp_path):
    (tmp_path / "hookcheck").symlink_to(PROGRAMS.parent)
    write(tmp_path, {"bin/sudo": '#!/bin/sh\n[ "$1" = apt-get ] || exec "$@"\n'})
    (tmp_path / "bin/sudo").chmod(0o755)
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    write(project, {"conftest.py": "raise SystemExit(9)\n"})
    runner = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", "GITHUB_BASE_REF": "main"}
    inputs = {"run": "true", "paths": "web\n", "run-arguments": "--collect-only\n-q"}
    done = action_step("run", project, tmp_path, runner=runner, **inputs)
    assert done.returncode == 0, done.stdout
    assert {"web::persistent[default]", "web::upgrade[default]"} <= set(done.stdout.splitlines())
    assert "old::" not in done.stdout
    assert action_step("run", project, tmp_path, runner=runner, run="yes").returncode == 2


def test_the_gitlab_run_fetches_the_target_branch_and_has_all_checks(project, tmp_path):
    git(tmp_path, "clone", str(project), "clone")
    clone = commit(tmp_path / "clone", {"shared/tasks.yml": HARMLESS * 2})
    git(clone, "update-ref", "--no-deref", "-d", "refs/remotes/origin/main")
    script = "\n".join(yaml.safe_load(GITLAB)["hookcheck-run"]["script"]) + " --collect-only -q"
    done = run("sh", "-ec", script, cwd=clone, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main")
    assert done.returncode == 0, done.stdout
    assert {"web::persistent[default]", "web::upgrade[default]"} <= set(done.stdout.splitlines())


def test_the_action_tells_its_python_where_libpython_is(tmp_path):
    needs_library = '#!/bin/sh\ntest -f "${LD_LIBRARY_PATH%%:*}/libpython.so"\n'
    programs = ("python/bin/python", "hookcheck/bin/pip", "hookcheck/bin/hookcheck")
    write(tmp_path, dict.fromkeys(programs, needs_library) | {"python/lib/libpython.so": ""})
    for program in programs:
        (tmp_path / program).chmod(0o755)
    for step in ("install", "lint"):
        assert action_step(step, tmp_path, tmp_path, python=tmp_path / programs[0]).returncode == 0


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
