"""A third party's run-time check, written with `hookcheck.api` alone, on fake nodes."""

import json
from contextlib import closing

import pytest

from contexts import context
from hookcheck.api import Capability, Check, CheckResult, Completed, Fresh, Play, Query, hookimpl
from hookcheck.model.errors import PluginError
from hookcheck.run.options import RunOptions
from hookcheck.run.runner import Runner
from hookcheck.run.suite import Suite
from hookcheck.testing import FakeDriver, verdicts_of
from trees import module, write

CASE = '[[case]]\npath = "m"\nname = "a"\nvalues = { motd = "first" }\n'


class Plugin:
    def __init__(self, *checks, driver=None):
        self._checks, self._driver = checks, driver

    @hookimpl
    def hookcheck_checks(self):
        return self._checks

    @hookimpl
    def hookcheck_drivers(self):
        return [self._driver] if self._driver else []


def driver_of(work, **options):
    """`work(node, motd)` is what the module does."""

    def behaviour(node, argv, env):
        if argv[0] != "ansible-playbook":
            return None
        motd = json.loads(node.files[argv[4].removeprefix("@")])["values"]["motd"]
        node.played = [*getattr(node, "played", ()), motd]
        event = {"id": "1", "action": "copy", "name": "Work", "status": "ok", "where": "", "detail": "", "started": 1}
        return work(node, motd) or Completed(0, json.dumps({"hookcheck": event}).encode(), b"")

    return FakeDriver(behaviour, **options)


def overwrites(node, motd):
    node.files["/etc/motd"] = motd.encode()


def writes_once(node, motd):
    node.files.setdefault("/etc/motd", motd.encode())


def refusing(refused):
    return lambda node, motd: Completed(2, b"", b"not that") if motd == refused else overwrites(node, motd)


def judge_update(context, trace):
    before, after = (answer["node"].stdout.decode() for answer in trace.answers)
    changed = [change.subject.name for change in trace.rounds[-1].changes]
    return CheckResult.of(
        "" if (before, after, changed) == ("first", "second", ["/etc/motd"]) else f"it is still {after}"
    )


READ = Query(("cat", "/etc/motd"))
UPDATES = Check(
    "updates", judge_update, rounds=lambda context: [*context.schedule, READ, Play({"motd": "second"}), READ]
)


def passes(context, trace):
    return CheckResult.of("")


@pytest.fixture
def bundle(tmp_path):
    return write(tmp_path, {**module("m"), "hookcheck.toml": CASE}) / "m"


@pytest.mark.parametrize(("work", "message"), [(overwrites, ""), (writes_once, "it is still first")])
def test_a_round_of_its_own_goes_on_from_the_shared_ones(bundle, work, message):
    driver = driver_of(work)
    verdicts = verdicts_of(bundle, driver, [Plugin(UPDATES)])
    assert list(verdicts) == ["lint", "apply[a]", "idempotent[a]", "healthy[a]", "forbidden[a]", "updates[a]"]
    assert [verdict.message for verdict in verdicts.values()] == ["", "", "", "", "", message]
    assert [node.played for node in driver.nodes] == [["first", "first", "second"]]


def test_rounds_that_part_from_the_others_get_fresh_nodes(bundle):
    write(bundle.parent, {"hookcheck.toml": CASE + 'reset = { motd = "none" }\n'})
    alone = Check("alone", passes, rounds=lambda context: [Play(), Fresh(), Play({"motd": "second"})])
    driver = driver_of(overwrites)
    verdicts = verdicts_of(bundle, driver, [Plugin(UPDATES, alone)])
    assert verdicts["updates[a]"].outcome == "passed"
    assert [node.played for node in driver.nodes] == [
        ["first", "first", "none", "none"],
        ["first", "first", "second"],
        ["second"],
    ]


def test_a_failure_of_its_own_round_fails_it_alone(bundle):
    verdicts = verdicts_of(bundle, driver_of(refusing("second")), [Plugin(UPDATES)])
    assert [name for name, verdict in verdicts.items() if verdict.outcome != "passed"] == ["updates[a]"]
    assert verdicts["updates[a]"].outcome == "failed"
    assert "not that" in verdicts["updates[a]"].message


def test_it_is_skipped_if_apply_fails(bundle):
    verdict = verdicts_of(bundle, driver_of(refusing("first")), [Plugin(UPDATES)])["updates[a]"]
    assert verdict.outcome == "skipped"
    assert verdict.message.startswith("not judged, because apply failed")


def test_forbidden_judges_its_round_too(bundle):
    def reboots_on_update(node, motd):
        node.running = motd != "second"

    verdicts = verdicts_of(bundle, driver_of(reboots_on_update), [Plugin(UPDATES)])
    assert "forbidden-reboot" in verdicts["forbidden[a]"].message


def test_a_check_that_the_driver_cannot_serve_says_so_and_is_not_played(bundle):
    check = Check("joined", passes, needs=(Capability.CLUSTER_NODES,), rounds=UPDATES.rounds)
    driver = driver_of(overwrites)
    verdict = verdicts_of(bundle, driver, [Plugin(check)])["joined[a]"]
    assert (verdict.outcome, verdict.message) == ("skipped", "not judged, because the fake driver lacks cluster-nodes")
    assert driver.nodes[0].played == ["first", "first"]


def test_a_real_machine_cannot_serve_a_second_set_of_nodes(bundle):
    check = Check("alone", passes, rounds=lambda context: [Play({"motd": "second"})])
    suite = Suite(bundle, [bundle], RunOptions("sandbox", 5, print))
    asked = context(suite.bundles[0], suite._project, throwaway=False, values={"motd": "first"})
    runner = Runner(driver_of(overwrites, throwaway=False), RunOptions("fake", 5, print), asked.project)
    usual = [each for each in asked.services.plugins.checks if not each.on_request]
    verdict = runner.run(asked, [*usual, check]).judge(check, asked)
    assert (verdict.outcome, verdict.message) == ("skipped", "not judged, because this machine cannot be renewed")


def test_its_verdict_has_no_secrets(bundle):
    write(bundle.parent, {"hookcheck.toml": CASE + 'secret_values = { token = "hunter2hunter2" }\n'})
    check = Check("tells", lambda context, trace: CheckResult.of(f"saw {context.case.secret_values['token']}"))
    message = verdicts_of(bundle, driver_of(overwrites), [Plugin(check)])["tells[a]"].message
    assert message.startswith("saw ")
    assert "hunter2" not in message


def boom(*arguments):
    raise ValueError("boom")


@pytest.mark.parametrize(
    ("parts", "fault"),
    [
        ({"judge": boom}, "ValueError: boom"),
        ({"judge": lambda context, trace: True}, "not CheckResult"),
        ({"judge": passes, "applies": boom}, "ValueError: boom"),
        ({"judge": passes, "rounds": boom}, "ValueError: boom"),
        ({"judge": passes, "rounds": lambda context: ["apply"]}, "not Fresh or Play or Query"),
        ({"judge": passes, "rounds": lambda context: [Query("cat /etc/motd")]}, "Query.argv"),
        ({"judge": passes, "rounds": lambda context: [Play("absent")]}, "Play.values"),
    ],
)
def test_a_faulty_check_is_named_and_the_others_go_on(bundle, parts, fault):
    plugin = Plugin(Check("faulty", **parts), driver=driver_of(overwrites))
    with closing(Suite(bundle, [bundle], RunOptions("fake", 5, print, keep_failed=True), [plugin])) as suite:
        items = suite.items(suite.bundles[0])
        with pytest.raises(PluginError, match=f"plugin Plugin: check faulty failed: .*{fault}"):
            items["faulty[a]"]()
        assert items["apply[a]"]().outcome == "passed"


@pytest.mark.parametrize("name", ["apply", "lint", "a[b]"])
def test_a_name_that_would_hide_another_item_is_refused(bundle, name):
    with pytest.raises(PluginError, match="plugin Plugin"):
        verdicts_of(bundle, FakeDriver(), [Plugin(Check(name, passes))])
