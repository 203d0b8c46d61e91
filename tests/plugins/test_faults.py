"""Plugins that come through a real entry point: each kind works, and a faulty one is named."""

import sys
from textwrap import dedent

import pytest

from hookcheck.api import NodeSpec, RuntimeUnavailableError
from hookcheck.cli import main
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins
from trees import module, write

SOUND = """
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from hookcheck.api import *

def find(search): return [Claim(path, (path,)) for path in search.files if path.suffix == ".job"]
def load(claim, project):
    hook = Hook("job", "nightly", Span(claim.path), ShellScript(project.files.yaml(claim.path)["run"]))
    return Bundle(claim.path, "job", (hook,), (Plan("night", (Step("1", hook),)),))
def command(call): yield Change(Verb.CREATE, Resource.ACCOUNT, call.args[0])
def task(call): yield Change(Verb.CREATE, Resource.ACCOUNT, call.args["name"])
def page(): return Page(Severity.ERROR, "A summary.", "A remedy.")
def check(activity):
    for effect in activity.effects:
        yield Problem("no-accounts", effect.change.name, effect.span)
def render(report, project, terminal): return " ".join(finding.message for finding in report.findings)
def run(argv, timeout): return Completed(0, b"from the lab", b"")
def make(): return SimpleNamespace(run=run, running=True)
def remove(): pass
@contextmanager
def node(spec, progress):
    yield make()
    remove()

def formats(): return [Format("job", find, load)]
def commands(): return {"enrol": command}
def modules(): return {"enrolment": task}
def rules(): return [Rule("no-accounts", page, check)]
def reporters(): return [Reporter("names", render)]
def drivers(): return [SimpleNamespace(name="lab", throwaway=True, node=node)]
for kind in ("formats", "commands", "modules", "rules", "reporters", "drivers"):
    globals()[f"hookcheck_{kind}"] = hookimpl(lambda kind=kind: globals()[kind]())
"""
FAULTS = {"raise ValueError('boom')": "ValueError: boom", "sys.exit(0)": "SystemExit: 0", "return 42": "42"}
LINT = ["lint", "--format", "names"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def with_changes(code=""):
        site = {
            "acme_hooks.py": SOUND + dedent(code),
            "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
            "acme-1.dist-info/entry_points.txt": "[hookcheck]\nacme = acme_hooks\n",
        }
        monkeypatch.syspath_prepend(write(tmp_path / "site", site))
        project = {"a.job": "run: enrol ada\n", "m/library/enrolment.py": ""} | module("m", "- enrolment: {name: bob}")
        monkeypatch.chdir(write(tmp_path / "project", project))

    yield with_changes
    sys.modules.pop("acme_hooks", None)


def use_a_node():
    with Plugins.load().driver("lab").node(NodeSpec(), print) as node:
        assert node.running
        return node.run(["true"], timeout=1).stdout


def test_each_kind_comes_from_an_entry_point(install, capsys):
    install()
    assert main(LINT) == 1
    assert capsys.readouterr().out.strip() == "ada bob"
    assert use_a_node() == b"from the lab"


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("function", "part"),
    [
        *((hook, f"hookcheck_{hook}") for hook in ("formats", "commands", "modules", "rules", "reporters")),
        ("find", "format job"),
        ("load", "format job, loading a.job,"),
        ("command", "the grammar of `enrol`"),
        ("task", "the grammar of `enrolment`"),
        ("page", "rule no-accounts"),
        ("check", "rule no-accounts, on a.job,"),
        ("render", "report format names"),
    ],
)
def test_a_fault_in_a_lint_names_the_plugin(install, capsys, function, part, fault):
    install(f"def {function}(*_): {fault}")
    assert main(LINT) == 4
    complaints = capsys.readouterr().err
    assert f"plugin acme: {part}" in complaints
    assert FAULTS[fault] in complaints or "'int' object" in complaints


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent", "loading acme_hooks failed: ModuleNotFoundError"),
        ("sys.exit()", "loading acme_hooks failed: SystemExit"),
        ("def broken(", "loading acme_hooks failed: SyntaxError"),
        ("hookcheck_rule = hookimpl(lambda: [])", "unknown hook 'hookcheck_rule'"),
        ("def hookcheck_rules(): return []", "hookcheck_rules would never be called"),
        ("def commands(): return {'enrol': None}", "the value for enrol is None"),
        ("def command(call): yield Change('create', Resource.ACCOUNT)", "Change.verb is 'create', not Verb"),
        ("def check(activity): yield Problem('no-accounts', '', None)", "Problem.span is None, not Span"),
        ("def check(activity): yield Problem('other', '', activity.hook.span)", "undefined rule other"),
        ("def load(claim, project): return Bundle(claim.path, 'job', (None,))", "an item of Bundle.hooks is None"),
        ("def find(search): yield Claim('a.job', ())", "Claim.path is 'a.job', not Path"),
    ],
)
def test_the_cause_is_told(install, capsys, code, cause):
    install(code)
    assert main(LINT) == 4
    complaints = capsys.readouterr().err
    assert "plugin acme: " in complaints
    assert cause in complaints


@pytest.mark.parametrize(
    ("function", "command"), [("command", "plan"), ("load", "plan"), ("page", "rules"), ("drivers", "doctor")]
)
def test_other_commands_name_the_plugin_and_show_where(install, capsys, function, command):
    install(f"def {function}(*_): sys.exit(0)")
    assert main([command, "--traceback"]) == 4
    complaints = capsys.readouterr().err
    assert "plugin acme: " in complaints
    assert "acme_hooks.py" in complaints


def test_input_that_does_not_parse_is_a_finding(install, capsys, tmp_path):
    install()
    write(tmp_path / "project", {"a.job": "run: [\n"})
    assert main(["lint", "a.job"]) == 1
    assert "syntax-error" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        *((function, fault) for function in ("drivers", "node", "make", "run") for fault in FAULTS),
        ("remove", "sys.exit(0)"),
    ],
)
def test_a_faulty_driver_is_named(install, function, fault):
    install(f"def {function}(*_, **__): {fault}")
    with pytest.raises(PluginError, match=r"plugin acme: .*driver"):
        use_a_node()


def test_a_driver_may_say_that_it_has_no_node(install):
    install("def make(): raise RuntimeUnavailableError('The lab is full.')")
    with pytest.raises(RuntimeUnavailableError, match="The lab is full"):
        use_a_node()


def test_pytest_names_a_driver_that_exits(install, run_gate, tmp_path):
    install("def make(): sys.exit(0)")
    run = run_gate(
        tmp_path / "project", "m::apply", "--hookcheck-driver=lab", env={"PYTHONPATH": str(tmp_path / "site")}
    )
    assert run.code == 1
    assert "plugin acme: driver lab failed: SystemExit" in run.output


def test_pytest_says_that_it_did_not_run_a_hook_of_another_kind(install, run_gate, tmp_path):
    install("ShellScript = lambda text: Playbook(text.span().path.parent / 'm/main.yaml')")
    project = write(tmp_path / "project", {"hookcheck.toml": '[[case]]\npath = "a.job"\nvalues = {}\n'})
    run = run_gate(project, "a.job::apply", "--hookcheck-driver=lab", env={"PYTHONPATH": str(tmp_path / "site")})
    assert run.code == 1
    assert "this job bundle was not run: its hook job is not a shell script" in run.output
