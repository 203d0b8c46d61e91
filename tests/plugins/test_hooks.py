"""A third party's plugin goes through the same hooks as the built-in ones."""

import pytest

from hookcheck import api
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins
from trees import REBOOT, module, places, report_on, write


def plugin(**answers):
    def implementation(answer):
        return api.hookimpl(lambda: answer)

    hooks = {f"hookcheck_{hook}": staticmethod(implementation(answer)) for hook, answer in answers.items()}
    return type("Acme", (), hooks)()


def rule(name, check):
    return api.Rule(name, lambda: api.Page(api.Severity.WARNING, "A summary.", "A remedy."), check)


def find_jobs(search):
    return [api.Claim(path, (path,)) for path in search.files if path.suffix == ".job"]


def load_job(claim, project):
    script = api.ShellScript(project.files.yaml(claim.path)["run"])
    return api.Bundle(claim.path, "job", (api.Hook("job", "nightly", api.Span(claim.path), script),))


def no_accounts(activity):
    for effect in activity.effects:
        if effect.change.resource is api.Resource.ACCOUNT:
            yield api.Problem("no-accounts", effect.change.name, effect.span)


def crash(*_):
    raise ValueError("boom")


def test_a_plugin_adds_a_format_grammars_and_a_rule(tmp_path):
    acme = plugin(
        formats=[api.Format("job", find_jobs, load_job)],
        commands={"enrol": lambda command: [api.Change(api.Verb.CREATE, api.Resource.ACCOUNT, command.args[0])]},
        modules={"cycle": lambda call: [api.RunCommand(("reboot",))]},
        rules=[rule("no-accounts", no_accounts)],
    )
    write(
        tmp_path,
        {"a.job": "run: |\n  enrol ada\n  reboot\n", "m/library/cycle.py": ""} | module("m", "- acme.tools.cycle:"),
    )
    report = report_on(tmp_path, plugins=[acme])
    assert places(tmp_path, report.findings) == [
        ("no-accounts", "a.job:2"),
        ("forbidden-reboot", "a.job:3"),
        ("forbidden-reboot", "m/main.yaml:3"),
    ]
    assert (report.findings[0].message, report.findings[0].remedy) == ("ada", "A remedy.")


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"formats": [api.Format("job", crash, load_job)]}, "format job failed: ValueError: boom"),
        ({"formats": [api.Format("job", find_jobs, crash)]}, "format job, loading a.job, failed"),
        ({"rules": [rule("fragile", crash)]}, "rule fragile, on m/main.yaml, failed"),
        ({"rules": [rule("a", lambda activity: [api.Problem("b", "", activity.hook.span)])]}, "undefined rule b"),
    ],
)
def test_a_faulty_plugin_is_named_and_hides_nothing(tmp_path, answers, cause):
    report = report_on(write(tmp_path, {"a.job": ""} | module("m", REBOOT)), plugins=[plugin(**answers)])
    (failure,) = report.failures
    assert cause in failure.cause
    assert places(tmp_path, report.findings) == [("forbidden-reboot", "m/main.yaml:3")]


def test_a_plugin_cannot_replace_a_rule():
    with pytest.raises(PluginError, match="defines the rule forbidden-reboot again"):
        Plugins.load([plugin(rules=[rule("forbidden-reboot", None)])]).rule("forbidden-reboot")
