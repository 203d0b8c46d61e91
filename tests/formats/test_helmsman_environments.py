"""A base DSF with each of its overlays is a bundle of its own."""

import json

import pytest

from hookcheck.cli import main
from hookcheck.lint import discover
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import places, report_on, write

BASE = """\
helmRepos: {example: 'https://charts.example.com'}
namespaces: {shop: }
apps:
  web: {namespace: shop, enabled: true, chart: example/web, version: 1.0.0, hooks: {preInstall: 'true'}}
"""
OVERLAY = "apps:\n  web:\n    wait: true\n"
BROKEN = "apps:\n  web:\n    valuesFiles: [gone.yaml]\n"
TREE = {"base.yaml": BASE, "envs/prod.yaml": OVERLAY, "envs/staging.yaml": OVERLAY}


def table(overlay, more=""):
    return f"[[bundle]]\npath = 'base.yaml'\nformat = 'helmsman'\nfiles = ['{overlay}']\n{more}\n"


BOTH = table("envs/prod.yaml") + table("envs/staging.yaml")


def bundles(root, *named):
    paths = [root / name for name in named]
    found = discover(paths, Project.open(root, paths), Plugins.load())
    assert not found.failures
    return {each.path.relative_to(root).as_posix() + each.variant.suffix: each for each in found.bundles}


def faults(root, *named):
    report = report_on(root, *named)
    assert not report.failures
    return places(root, [each for each in report.findings if each.severity != "note"])


@pytest.mark.parametrize("overlay", ["envs/prod.yaml", "envs/staging.yaml"])
def test_each_declared_environment_is_linted(tmp_path, overlay):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH, overlay: BROKEN})
    assert faults(tmp_path) == faults(tmp_path, overlay) == [("missing-dsf-file", f"{overlay}:3")]


def test_a_shared_fault_is_reported_once_and_keeps_its_fingerprint(tmp_path):
    write(tmp_path, TREE | {"base.yaml": BASE.replace("hooks:", "valuesFile: gone.yaml, hooks:")})

    def errors(config):
        findings = report_on(write(tmp_path, {"hookcheck.toml": config})).findings
        return [each.fingerprint for each in findings if each.severity == "error"]

    assert len(errors(BOTH)) == 1
    assert errors(BOTH) == errors(table("envs/prod.yaml"))


@pytest.mark.parametrize(
    ("config", "names"),
    [
        (table("envs/prod.yaml") * 2, [""]),
        (BOTH, ["+prod", "+staging"]),
        (table("envs/prod.yaml", "name = 'staging'") + table("envs/staging.yaml"), ["+staging", "+envs"]),
        (
            table("envs/prod.yaml", "flags = ['-e', 'a.env']") + table("envs/prod.yaml", "flags = ['-e=b.env']"),
            ["+a", "+b"],
        ),
        (table("envs/prod.yaml", "flags = ['--debug']") + table("envs/prod.yaml"), ["+prod", "+prod-2"]),
    ],
)
def test_names(tmp_path, config, names):
    found = bundles(write(tmp_path, TREE | {"hookcheck.toml": config}), "base.yaml")
    assert list(found) == [f"base.yaml{name}" for name in names]


def test_two_environments_cannot_share_a_name(tmp_path):
    write(
        tmp_path,
        TREE | {"hookcheck.toml": table("envs/prod.yaml", "name = 'a'") + table("envs/staging.yaml", "name = 'a'")},
    )
    with pytest.raises(UsageError, match="two environments named 'a'"):
        bundles(tmp_path)


def test_the_plan_names_each_environment(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, TREE | {"hookcheck.toml": BOTH}))
    assert main(["plan", "--format", "json"]) == 0
    plans = json.loads(capsys.readouterr().out)["plans"]
    assert {(plan["bundle"], plan["environment"]) for plan in plans} == {
        ("base.yaml", "prod"),
        ("base.yaml", "staging"),
    }


CASES = """
[[case]]
path = "base.yaml"
name = "all"
[[case]]
path = "envs/prod.yaml"
name = "own"
[[case]]
path = "base.yaml"
name = "all"
environment = "staging"
run = false
"""


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (".", ["prod::lint", "prod::apply[all]", "prod::apply[own]", "staging::lint"]),
        ("envs/staging.yaml", ["staging::lint"]),
        ("base.yaml+prod::lint", ["prod::lint"]),
    ],
)
def test_items(tmp_path, run_gate, argument, expected):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH + CASES})
    lines = run_gate(tmp_path, "--collect-only", "-q", "-k", "lint or apply", argument).output.splitlines()
    assert [line for line in lines if "::" in line] == [f"base.yaml+{name}" for name in expected]


def test_a_case_for_an_unknown_environment_is_reported(tmp_path, run_gate):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH + "[[case]]\npath = 'base.yaml'\nenvironment = 'pord'\n"})
    assert [rule for rule, _ in faults(tmp_path)] == ["unused-configuration"]
    assert "one of: prod, staging" in run_gate(tmp_path, "--collect-only").output
