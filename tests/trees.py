"""Small projects on disk, for the tests of lint."""

from pathlib import Path
from textwrap import dedent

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


def report_on(root, *named, plugins=()):
    paths = [Path(name) for name in named]
    return lint(paths, Project.open(root, paths), Plugins.load(plugins))


def places(root, faults):
    return [(fault.rule, f"{fault.span.path.relative_to(root).as_posix()}:{fault.span.line}") for fault in faults]
