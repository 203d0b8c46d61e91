"""A third party's format, with a platform, settings and inputs made of `hookcheck.api` alone."""

from dataclasses import replace
from pathlib import Path

import pytest

from contexts import context
from hookcheck import api
from hookcheck.lint import discover, lint
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import PluginError, UsageError
from hookcheck.plugins import Plugins
from hookcheck.run.options import RunOptions
from hookcheck.run.runner import Runner
from hookcheck.testing import FakeDriver
from trees import play, write

ZONE = api.Setting("zone", {"description": "Use `east` or `west`.", "enum": ["east", "west"]}, "east")
KEYS = api.Setting("keys", {"type": "array", "items": {"type": "string"}}, (), holds_paths=True)
CASE = '[[case]]\npath = "job"\n'
JOB = {
    "job/job.marker": "",
    "job/site.yml": play("- copy: {dest: /etc/zone, content: '{{ zone }}'}"),
    "job/after.sh": 'echo "$ZONE" >> /etc/visits\n',
}


def find(search):
    return [api.Claim(path.parent, (path.parent,)) for path in search.files if path.name == "job.marker"]


def load(claim, project):
    playbook, script = claim.path / "site.yml", claim.path / "after.sh"
    hooks = (
        api.Hook("site", "install", api.Span(playbook), api.Playbook(playbook)),
        api.Hook("after", "install", api.Span(script), api.ShellScript(project.files.text(script))),
    )
    return api.Bundle(claim.path, "job", hooks, (api.Plan("install", tuple(api.Step(h.name, h) for h in hooks)),))


class Installer(api.Platform):
    node = api.NodeSpec(ansible="2.16")

    def install(self, node):
        api.Workspace(self.bundle.path, self.project.files).copy_to(node)

    def fire(self, step, pass_):
        if isinstance(step.hook.code, api.ShellScript):
            return api.run_script(step, pass_, {"ZONE": ZONE.of(self.case)})
        workspace = api.Workspace(self.bundle.path, self.project.files)
        return api.run_ansible(step, pass_, workspace, {"zone": ZONE.of(self.case)})


def inputs(bundle, project):
    yield bundle.path.parent / "installer.lock"


def plugins_with(**changes):
    kind = api.Format("job", find, load, platform=Installer, settings=api.Settings(case=(ZONE, KEYS)), inputs=inputs)
    hook = staticmethod(api.hookimpl(lambda: [replace(kind, **changes)]))
    return Plugins.load([type("Acme", (), {"hookcheck_formats": hook})()])


def run(root, driver, keys="", **changes):
    plugins = plugins_with(**changes)
    project = plugins.open_project(write(root, JOB | {"hookcheck.toml": CASE + keys}))
    [bundle] = discover([], project, plugins).bundles
    asked = replace(context(bundle, project, plugins=plugins), case=project.config.cases[0])
    usual = [check for check in plugins.checks if not check.on_request]
    return Runner(driver, RunOptions(driver.name, 60, print), project).run(asked, usual).trace


@pytest.mark.node
def test_it_runs_a_playbook_and_a_script(tmp_path):
    first, second = run(tmp_path, Plugins.load().driver("sandbox"), 'zone = "west"').rounds
    assert first.succeeded
    assert second.succeeded
    assert "/etc/zone" in repr(first.changes)
    assert "west" in repr(first.changes)
    assert len(second.changes) == 1
    assert "/etc/visits" in repr(second.changes)


@pytest.mark.parametrize(("settings", "zone"), [("", "east"), ('zone = "west"', "west")])
def test_the_platform_gets_its_case_setting(tmp_path, settings, zone):
    seen = []
    run(tmp_path, FakeDriver(lambda node, argv, env: seen.append(env.get("ZONE"))), settings)
    assert list(filter(None, seen)) == [zone, zone]


@pytest.mark.parametrize(
    ("settings", "cause", "remedy"),
    [
        ('zone = "north"', "case #1.zone", "Use `east` or `west`."),
        ('zones = "west"', "unknown key `zones`", "Did you mean `zone`?"),
        ('keys = ["gone"]', "names 'gone', which does not exist", "Give a path that exists, relative to"),
    ],
)
def test_a_wrong_setting_is_refused(tmp_path, settings, cause, remedy):
    with pytest.raises(UsageError) as raised:
        run(tmp_path, FakeDriver(), settings)
    assert cause in raised.value.cause
    assert remedy in raised.value.remedy


def test_its_setting_is_unknown_without_the_plugin(tmp_path):
    with pytest.raises(UsageError, match="unknown key `zone`"):
        Plugins.load().open_project(write(tmp_path, JOB | {"hookcheck.toml": f'{CASE}zone = "west"'}))


class Crashing(Installer):
    def install(self, node):
        raise ValueError("boom")


class Silent(Installer):
    def fire(self, step, pass_):
        pass


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"platform": Crashing}, "plugin Acme: the platform of format job failed: ValueError: boom"),
        ({"platform": lambda bundle, project: 42}, "is 42, not Platform"),
        ({"settings": api.Settings(case=(api.Setting("ssm", {}),))}, "key `ssm` again"),
        ({"settings": api.Settings(case=(api.Setting("zone", {"type": "word"}),))}, "plugin Acme"),
    ],
)
def test_a_fault_is_the_plugins(tmp_path, changes, cause):
    with pytest.raises(PluginError) as raised:
        run(tmp_path, FakeDriver(), **changes)
    assert cause in raised.value.cause


@pytest.mark.parametrize(("changed", "selected"), [("installer.lock", 1), ("keys/a.pub", 1), ("other/notes.md", 0)])
def test_a_change_to_an_input_selects_the_bundle(tmp_path, changed, selected):
    others = dict.fromkeys(("installer.lock", "keys/a.pub", "other/notes.md"), "")
    plugins = plugins_with()
    project = plugins.open_project(write(tmp_path, JOB | others | {"hookcheck.toml": f'{CASE}keys = ["keys"]'}))
    assert len(lint([], project, plugins, LintOptions(changed=(Path(changed),))).bundles) == selected


def test_a_platform_that_reports_nothing_fails_the_round(tmp_path):
    [first] = run(tmp_path, FakeDriver(), platform=Silent).rounds
    assert "the platform of format job failed: TypeError: fire gave NoneType, not StepRun" in first.steps[0].failure
