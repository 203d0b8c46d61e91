"""Which checks a run makes, by the configuration and the options, and how it tells of the others."""

import pytest

from hookcheck.checking import Check
from hookcheck.model.errors import HookcheckError
from hookcheck.project import Project
from hookcheck.run.options import RunOptions
from hookcheck.run.requested import requested
from trees import module, write

CHECKS = [
    Check("apply", print),
    Check("healthy", print, may_be_skipped=True),
    *(Check(name, print, on_request=True) for name in ("persistent", "resumable", "upgrade")),
]
CASE = '[[case]]\npath = "m"\n'
PLUGIN = """
from hookcheck.api import Check, CheckResult, hookimpl
from hookcheck.testing import FakeDriver

@hookimpl
def hookcheck_drivers():
    return [FakeDriver()]

@hookimpl
def hookcheck_checks():
    return [Check("costly", lambda context, trace: CheckResult.of(""), on_request=True)]
"""


def ask(root, config="", **options):
    project = Project.open(write(root, {**module("m"), "hookcheck.toml": config}), [])
    return requested(CHECKS, project.config, RunOptions("fake", 1, print, **options))


@pytest.mark.parametrize(
    ("config", "options", "more"),
    [
        ("", {}, []),
        ('checks = "all"', {}, ["persistent", "resumable"]),
        ('checks = ["resumable", "upgrade"]', {}, ["resumable"]),
        ("checks = []", {"checks": ("all",)}, ["persistent", "resumable"]),
        ('checks = "all"', {"checks": ("none",)}, []),
        ('checks = ["resumable"]', {"checks": ("persistent",)}, ["persistent"]),
        ("", {"upgrade_from": "main"}, ["upgrade"]),
    ],
)
def test_what_is_made(tmp_path, config, options, more):
    assert [check.name for check in ask(tmp_path, config, **options).made] == ["apply", "healthy", *more]


def test_what_is_left_out_comes_with_the_option_that_adds_it(tmp_path):
    assert ask(tmp_path).left_out == (
        "persistent, resumable (--hookcheck-checks=all)",
        "upgrade (--hookcheck-upgrade-from=REF)",
    )
    assert ask(tmp_path, 'checks = "all"', upgrade_from="main").left_out == ()


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ('checks = ["persistant"]', {}, "Did you mean persistent"),
        ('checks = "persistent"', {}, "checks"),
        ("", {"checks": ("everything",)}, "not a check"),
        ("", {"checks": ("upgrade",)}, "needs a revision"),
        (CASE + 'skip = { apply = "slow" }', {}, "which every case gets"),
        (CASE + 'skip = { helthy = "slow" }', {}, "Did you mean healthy"),
        (CASE + 'skip = { healthy = "" }', {}, "healthy"),
        (CASE + 'skip = ["healthy"]', {}, "skip"),
    ],
)
def test_what_is_refused(tmp_path, config, options, message):
    with pytest.raises(HookcheckError, match=message):
        ask(tmp_path, config, **options)


def test_the_output_and_the_reports_name_what_was_left_out(tmp_path, run_gate):
    plugin = {
        "site/sample.py": PLUGIN,
        "site/sample-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1\n",
        "site/sample-1.dist-info/entry_points.txt": "[hookcheck]\nsample = sample\n",
    }
    write(tmp_path, {**plugin, **module("m"), "hookcheck.toml": CASE + 'skip = { healthy = "no units here" }\n'})

    def run(*options):
        reports = ("--hookcheck-report=r.html", "--hookcheck-report=r.md")
        done = run_gate(tmp_path, "m", "--hookcheck-driver=fake", *reports, *options, env={"PYTHONPATH": "site"})
        texts = (done.output, (tmp_path / "r.html").read_text(), (tmp_path / "r.md").read_text())
        return done, ["costly" in text.partition("Checks that were not asked for:")[2][:100] for text in texts]

    done, named = run()
    assert named == [True] * 3, done.output
    assert "costly[default]" not in done.outcomes
    assert done.outcomes["healthy[default]"] == "skipped"
    assert "the case leaves it out: no units here" in done.output
    assert run("--hookcheck-checks=costly")[0].outcomes["costly[default]"] == "passed"
