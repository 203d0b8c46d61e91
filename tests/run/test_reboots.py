"""When nodes are rebooted, and what becomes of the rounds that follow."""

import pytest

from contexts import context
from hookcheck.api import Completed
from hookcheck.project import Project
from hookcheck.run.checks import persistent, reset
from hookcheck.run.options import RunOptions
from hookcheck.run.runner import Runner
from hookcheck.testing import FakeDriver
from trees import bundles_in, module, write


def judged(root, driver, **options):
    [bundle] = bundles_in(write(root, module("m"))).values()
    runner = Runner(driver, RunOptions("fake", 5, print, **options), Project.open(root, []))
    asked = context(bundle, runner.project, throwaway=driver.throwaway, reset={"state": "absent"})
    return runner.run(asked, [reset.CHECK, persistent.CHECK])


def writing(path):
    def behave(node, argv, env):
        if argv[0] == "ansible-playbook":
            node.files[path] = b"x"

    return behave


@pytest.mark.parametrize(("path", "nodes"), [("/etc/a", 1), ("/run/day2/reboot-required", 1), ("/run/a", 2)])
def test_the_reset_follows_on_the_same_node_unless_something_was_lost(tmp_path, path, nodes):
    driver = FakeDriver(writing(path))
    judged(tmp_path, driver)
    assert len(driver.nodes) == nodes


@pytest.mark.parametrize("allowed", [False, True])
def test_a_real_machine_is_rebooted_only_on_request(tmp_path, allowed):
    driver = FakeDriver(writing("/run/a"), throwaway=False)
    run = judged(tmp_path, driver, allow_reboot=allowed)
    assert (("/sbin/init",) in driver.nodes[0].commands) == allowed
    assert ("--hookcheck-allow-reboot" in run.unserved.get("persistent", "")) != allowed
    assert "reset" in [each.purpose for each in run.trace.rounds]


def test_a_node_that_does_not_come_up_leaves_the_reset_to_another(tmp_path):
    driver = FakeDriver(lambda node, argv, env: Completed(1, b"", b"stuck") if argv == ["/sbin/init"] else None)
    run = judged(tmp_path, driver)
    assert [each.fault for each in run.trace.rounds if each.fault] == ["the boot failed: stuck"]
    assert len(driver.nodes) == 2
