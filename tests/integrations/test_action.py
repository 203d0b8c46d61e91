"""The shell steps of the GitHub Action."""

import xml.etree.ElementTree as ET

import pytest

from ci_jobs import PROGRAMS, RESTART, STEPS, action_path, action_step, github_runner, made_up_image, outputs
from repositories import git
from trees import module, write

COLLECTING = {"run": "true", "paths": "web\n", "run-arguments": "--collect-only\n-q"}


@pytest.mark.slow
def test_the_action_installs(source, tmp_path):
    installed = action_step("install", source, tmp_path)
    assert installed.returncode == 0, installed.stdout
    assert action_step("lint", write(tmp_path / "clean", module("m")), tmp_path).returncode == 0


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


def test_the_action_tells_its_python_where_libpython_is(tmp_path):
    needs_library = '#!/bin/sh\ntest -f "${LD_LIBRARY_PATH%%:*}/libpython.so"\n'
    programs = ("python/bin/python", "hookcheck/bin/pip", "hookcheck/bin/hookcheck")
    write(tmp_path, dict.fromkeys(programs, needs_library) | {"python/lib/libpython.so": ""})
    for program in programs:
        (tmp_path / program).chmod(0o755)
    for step in ("install", "lint"):
        assert action_step(step, tmp_path, tmp_path, python=tmp_path / programs[0]).returncode == 0


def test_the_action_runs_with_all_checks_from_the_target_branch(project, tmp_path):
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    write(project, {"conftest.py": "raise SystemExit(9)\n"})
    runner = github_runner(tmp_path, tmp_path / "cache") | {"GITHUB_BASE_REF": "main"}
    done = action_step("run", project, tmp_path, runner=runner, **COLLECTING)
    assert done.returncode == 0, done.stdout
    assert {"web::persistent[default]", "web::upgrade[default]"} <= set(done.stdout.splitlines())
    assert "old::" not in done.stdout
    assert "cache-key" not in outputs(tmp_path)


@pytest.mark.parametrize("wrong", ["run", "cache", "attach-report"])
def test_a_switch_is_true_or_false(tmp_path, wrong):
    done = action_step("run", tmp_path, tmp_path, **{"run": "true", wrong: "yes"})
    assert (done.returncode, done.stdout) == (2, f"::error::The input {wrong} must be true or false.\n")


def test_a_run_is_refused_on_macos(tmp_path):
    done = action_step("run", tmp_path, tmp_path, runner={"RUNNER_OS": "macOS"}, run="true")
    assert (done.returncode, "needs a Linux runner" in done.stdout) == (2, True)


@pytest.mark.parametrize(("chosen", "engine"), [("", "docker"), ("podman", "podman")])
def test_the_runners_docker_holds_the_cluster_unless_the_job_chooses(tmp_path, chosen, engine):
    write(tmp_path, {"engine.py": "import os\nos.write(1, os.environ['HOOKCHECK_ENGINE'].encode())\nos._exit(0)\n"})
    runner = github_runner(tmp_path, tmp_path / "cache", docker="#!/bin/sh\n") | {"HOOKCHECK_ENGINE": chosen}
    arguments = {"run-arguments": f"-s\n-o\npythonpath={tmp_path}\n-p\nengine"}
    assert (
        action_step("run", tmp_path, tmp_path, runner=runner, run="true", cache="false", **arguments).stdout == engine
    )


@pytest.mark.node  # Packing takes the rights over a node's files.
def test_the_report_is_attached_and_the_images_are_saved_when_lint_and_the_run_fail(project, tmp_path):
    runner = github_runner(tmp_path, made_up_image(tmp_path / "cache", "system"))
    assert action_step("lint", project, tmp_path).returncode == 1
    done = action_step("run", project, tmp_path, runner=runner, run="true", **{"run-arguments": "-k\nold and lint"})
    assert done.returncode == 1, done.stdout
    assert "forbidden-reboot" in (action_path("attach", tmp_path) / "hookcheck.html").read_text()
    assert list(ET.parse(action_path("attach", tmp_path) / "hookcheck-junit.xml").iter("failure"))
    assert action_path("save", tmp_path).is_file()
    # Without a status function, GitHub leaves out a step after one that failed.
    for step in ("restore", "run", "attach", "save"):
        assert STEPS[step]["if"].startswith(("${{ !cancelled() && ", "${{ always() && "))


@pytest.mark.node  # Packing takes the rights over a node's files.
def test_images_are_saved_again_only_if_they_have_changed(project, tmp_path):
    def job(name, earlier=None, built=None, **variables):
        temporary = tmp_path / name
        runner = github_runner(temporary, temporary / "cache") | variables
        write(temporary / "cache/images", {f"unused-{len(name):012}/root/etc/motd": "unused"})
        if built:
            made_up_image(temporary / "cache", built)
        if earlier:
            action_path("restore", temporary).write_bytes(action_path("save", earlier).read_bytes())
        restored = outputs(earlier)["cache-key"] if earlier else ""
        done = action_step("run", project, temporary, runner=runner, restored=restored, **COLLECTING)
        assert done.returncode == 0, done.stdout
        return temporary

    first = job("first", built="system")
    assert outputs(first)["cache-key"].startswith(
        STEPS["restore"]["with"]["restore-keys"].replace("${{ runner.arch }}", "X64")
    )
    same = job("same", first)
    assert [file.read_text() for file in same.glob("cache/images/*/root/etc/motd")] == ["system"]
    assert "cache-key" not in outputs(same)
    assert "cache-key" not in outputs(job("stranger", built="system", GITHUB_EVENT_NAME="pull_request_target"))


def test_a_damaged_cache_is_a_warning(project, tmp_path):
    runner = github_runner(tmp_path, tmp_path / "cache")
    action_path("restore", tmp_path).write_text("damaged")
    done = action_step("run", project, tmp_path, runner=runner, restored="old-key", **COLLECTING)
    assert (done.returncode, "::warning::The images are built again. Delete old-key" in done.stdout) == (0, True)
