"""Molecule's converge and idempotence beside `pytest --hookcheck`, on one role and one kind of node."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import yaml

from benchmarks.checkouts import MOSK_MODULES
from benchmarks.commands import pytest_hookcheck
from benchmarks.nodes import ansible_version, sandbox, timed_in
from benchmarks.projects import to_yaml, write
from benchmarks.results import Figure, Result
from benchmarks.running import GRUB_VALUES, changed
from benchmarks.settings import Settings
from benchmarks.timing import Contender, Sample, interleaved, require, timed
from hookcheck.model.node import NodeSpec

_VERSION = "26.9.0"
_NODE = NodeSpec(ansible="2.16")  # What hookcheck runs a role on.
_NODE_PYTHON = "3.11"
_LIBRARIES = "/opt/molecule"
# Not PYTHONPATH: Ansible would inherit it, and run on other libraries than it does for hookcheck.
_LAUNCHER = f"import sys; sys.path.insert(0, '{_LIBRARIES}'); from molecule.__main__ import main; sys.exit(main())"
_CASE = """\
[[case]]
path = "roles/grub_settings"
name = "timeout"
values = { values = { options = { grub_timeout = 10 } } }
"""
_HOST = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3", "values": GRUB_VALUES}
_SCENARIO = {
    "prerun": False,
    "driver": {"name": "default", "options": {"managed": False}},
    "platforms": [{"name": "node"}],
    "provisioner": {"name": "ansible", "inventory": {"host_vars": {"node": _HOST}}},
    "scenario": {"test_sequence": ["converge", "idempotence"]},
}
_CONVERGE = [{"hosts": "all", "roles": ["/srv/project/roles/grub_settings"]}]


def molecule(settings: Settings) -> Iterator[Result]:
    root = _project(MOSK_MODULES.copy(settings) / "grub_settings", settings.scratch / "project")
    ansible = ansible_version(_NODE)
    libraries = _download(settings.scratch / "libraries", ansible.replace(" ", "=="))
    checks = ("lint", "apply", "idempotent", "healthy", "forbidden")
    gate = partial(pytest_hookcheck, root, "roles/grub_settings", bundles=1, checks=checks)
    ours, peer = timings = interleaved(
        Contender("pytest --hookcheck", gate, settings.slow_repetitions),
        Contender("Molecule's converge and idempotence", partial(_test, root, libraries), settings.slow_repetitions),
    )
    figure = Figure("Time over Molecule's", ours.seconds / peer.seconds, "times")
    versions = [str(MOSK_MODULES), f"Molecule {_VERSION} and {ansible} for the role"]
    yield Result("Apply and again of `grub_settings` as a role", timings, [figure], versions)


def _project(module: Path, root: Path) -> Path:
    """The module's one play, made into a role."""
    (play,) = yaml.safe_load((module / "main.yaml").read_text())
    files = {f"roles/grub_settings/{part}/main.yml": to_yaml(play[part]) for part in ("tasks", "handlers", "vars")}
    files["roles/grub_settings/templates/grub_settings.j2"] = (module / "grub_settings.j2").read_text()
    files["molecule/default/molecule.yml"] = to_yaml(_SCENARIO)
    files["molecule/default/converge.yml"] = to_yaml(_CONVERGE)
    return write(root, {**files, "hookcheck.toml": _CASE})


def _download(target: Path, ansible: str) -> Path:
    """Only wheels, so that nothing of theirs runs on this machine."""
    pip = [sys.executable, "-m", "pip", "install", f"--target={target}", "--no-compile", "--only-binary=:all:"]
    timed([*pip, f"--python-version={_NODE_PYTHON}", f"molecule=={_VERSION}", ansible], target.parent)
    for own_ansible in ("ansible", "ansible_test", "bin"):  # It is to use the node's.
        shutil.rmtree(target / own_ansible)
    return target


def _test(root: Path, libraries: Path) -> Sample:
    with sandbox(_NODE) as node:
        node.put(root, "/srv/project")
        node.put(libraries, _LIBRARIES)
        timed_in(node, ["python3", "-m", "compileall", "-q", _LIBRARIES])
        sample = timed_in(node, ["env", "NO_COLOR=1", "python3", "-c", _LAUNCHER, "test"], "/srv/project")
    output = sample.output + sample.errors
    require(changed(output) == [True, False], "Converge, and only it, has to change the node:", output)
    return sample
