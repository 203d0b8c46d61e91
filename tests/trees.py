"""Small projects on disk, for the tests of lint."""

from pathlib import Path
from textwrap import dedent

import pytest

from hookcheck.lint import discover, lint
from hookcheck.plugins import Plugins
from hookcheck.project import Project

METADATA = "name: demo\nversion: 1.0.0\nplaybook: main.yaml\n"
HARMLESS = "- ansible.builtin.ping:\n"
REBOOT = "- ansible.builtin.reboot:\n"


def play(tasks):
    """A playbook whose first task is on line 3."""
    return "- hosts: all\n  tasks:\n" + "".join(f"    {line}\n" for line in dedent(tasks).strip().splitlines())


def module(directory, tasks=HARMLESS):
    return {f"{directory}/metadata.yaml": METADATA, f"{directory}/main.yaml": play(tasks)}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def bundles_in(root, *named):
    paths = [Path(name) for name in named]
    found = discover(paths, Project.open(root, paths), Plugins.load())
    assert not found.failures
    return {bundle.path.relative_to(root).as_posix(): bundle for bundle in found.bundles}


def report_on(root, *named, plugins=(), asked_with=()):
    paths, loaded = [Path(name) for name in named], Plugins.load(plugins)
    return lint(
        paths, loaded.open_project(root, paths, asked_with) if asked_with else Project.open(root, paths), loaded
    )


def programs_of(project):
    """What a sample is linted `--with`."""
    return (project / "with.txt").read_text().split() if (project / "with.txt").exists() else []


def with_helm_if_asked(value, project, name):
    return pytest.param(value, id=name, marks=[pytest.mark.slow(helm=True)] if programs_of(project) else [])


def places(root, faults):
    return [(fault.rule, f"{fault.span.path.relative_to(root).as_posix()}:{fault.span.line}") for fault in faults]
