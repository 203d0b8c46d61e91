"""A real node starts from images that have been through a CI cache."""

import os
import shutil
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from ci_jobs import action_path, action_step, github_runner, gitlab_run, outputs
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from repositories import commit, git

# It changes nothing, and fails in a node whose files have lost their owners or modes.
HOOK = "#!/bin/sh\nset -eu\ntest -e /etc/hookcheck-node\ntest -u /usr/bin/sudo\ntest -O /etc/shadow\n"


@pytest.fixture
def builds():
    """Beside the cache, so that its files can be linked and not copied."""
    with tempfile.TemporaryDirectory(dir=Cache.locate(os.environ).directory("images").parent) as directory:
        yield Path(directory)


def link_the_images_of_a_plain_node(into):
    used = set()

    class Recording(Cache):
        def entry(self, *arguments, **options):
            used.add(entry := super().entry(*arguments, **options))
            return entry

    SandboxDriver(Recording(Cache.locate(os.environ).root)).set_up(NodeSpec(ansible=None), print)
    subprocess.run(["cp", "--archive", "--link", *used, Cache(into).directory("images")], check=True)


def passed(junit):
    return [
        case.get("name")
        for case in ET.parse(junit).iter("testcase")
        if not {"failure", "error", "skipped"} & {each.tag for each in case}
    ]


@pytest.mark.node
def test_the_gitlab_job_builds_nothing_from_the_archive_that_the_action_saved(builds, tmp_path):
    project = commit(tmp_path / "project", {"hookcheck-baseline.json": '{"version": 1, "baseline": []}'})
    git(tmp_path, "clone", str(project), "clone")
    clone = commit(tmp_path / "clone", {"hook.sh": HOOK, "hookcheck.toml": 'version = 1\n[[case]]\npath = "hook.sh"\n'})

    link_the_images_of_a_plain_node(builds / "first")
    runner = github_runner(builds, builds / "first")
    done = action_step(
        "run", clone, builds, runner=runner, run="true", paths="hook.sh", **{"run-arguments": "-k\napply"}
    )
    assert done.returncode == 0, done.stdout
    assert passed(action_path("attach", builds) / "hookcheck-junit.xml") == ["apply[default]"]
    assert outputs(builds)["cache-key"]

    shutil.move(action_path("save", builds), clone / "hookcheck-images.tar")
    done = gitlab_run(clone, builds, "-k apply hook.sh")
    assert done.returncode == 0, done.stdout
    assert passed(clone / "hookcheck-junit.xml") == ["apply[default]"]
    assert "Images restored" in done.stdout
    assert "already holds these images" in done.stdout
