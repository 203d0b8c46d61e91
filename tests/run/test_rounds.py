"""Which nodes the runner makes for each format, and which rounds it plays on them."""

import json
import re

import pytest

from contexts import context
from hookcheck.api import Completed
from hookcheck.project import Project
from hookcheck.run.options import RunOptions
from hookcheck.run.runner import Runner
from hookcheck.testing import FakeDriver
from trees import HARMLESS, bundles_in, module, play, write

DAY2 = module("m")
RESET = {"state": "absent"}


def kubeadm(*stages):
    return {f"kubeadm.plugins.d/p/{stage}/a.yml": HARMLESS for stage in stages}


def openfuyao(**orders):
    def config_map(name, data, **labels):
        metadata = {"name": name, "namespace": "user-system", "labels": labels}
        return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    listed = [{"scriptName": f"{name}.sh", "order": order} for name, order in orders.items()]
    config = config_map("preprocess-all-config", {"config.json": json.dumps({"scripts": listed})})
    label = {"bke.preprocess.script": "true"}
    scripts = [config_map(f"{name}.sh", {f"{name}.sh": "true\n"}, **label) for name in orders]
    return {"prep/scripts.yaml": "\n---\n".join([config, *scripts])}


class Run:
    """`calls` holds each call of a hook: the node's number, then what was run. `effect(node, call, count)` acts it."""

    def __init__(self, root, files, *named, effect=None, throwaway=True, keep=False, **case):
        [bundle] = bundles_in(write(root, files), *named).values()
        self.calls, self._effect = [], effect
        self.driver = FakeDriver(self._behave, throwaway=throwaway)
        runner = Runner(self.driver, RunOptions("fake", 5, print, keep_failed=keep), Project.open(root, []))
        asked = context(bundle, runner.project, throwaway=throwaway, **case)
        usual = [check for check in asked.services.plugins.checks if not check.on_request]
        self.trace = runner.run(asked, usual).trace
        self.rounds = [f"{each.purpose} {each.scenario}" for each in self.trace.rounds]
        self.hosts = [node.spec.hostname for node in self.driver.nodes]

    def _behave(self, node, argv, env):
        if argv[0] == "ansible-playbook":
            variables = json.loads(node.files[argv[4].removeprefix("@")])
            what = variables.get("values", {}).get("state", "play")
        elif argv[0] == "/bin/sh":
            what = re.match(r"\w+", argv[-1].rpartition("/")[2])[0]
        else:
            return None
        self.calls.append(f"{self.driver.nodes.index(node)}:{what}")
        return self._effect and self._effect(node, what, len(self.calls))


def failing_at(number):
    return lambda node, what, count: Completed(1, b"", b"no") if count == number else None


def test_apply_repeat_and_reset_share_one_node(tmp_path):
    run = Run(tmp_path, DAY2, values={"state": "present"}, reset=RESET)
    assert run.rounds == ["apply apply", "repeat apply", "reset apply", "reset_again apply"]
    assert (run.hosts, run.calls) == (["node"], ["0:present", "0:present", "0:absent", "0:absent"])
    assert not run.driver.nodes[0].running


@pytest.mark.parametrize(
    ("files", "named"), [({"site.yml": play(HARMLESS)}, "site.yml"), ({"a.sh": "true\n"}, "a.sh"), (DAY2, "m")]
)
def test_without_reset_values_there_are_two_rounds(tmp_path, files, named):
    run = Run(tmp_path, files, named)
    assert [each.purpose for each in run.trace.rounds] == ["apply", "repeat"]
    assert (len(run.hosts), len(run.calls)) == (1, 2)


def test_nothing_follows_a_failed_apply(tmp_path):
    run = Run(tmp_path, DAY2, reset=RESET, effect=failing_at(1))
    assert (run.rounds, run.calls) == (["apply apply"], ["0:play"])


def test_reset_follows_a_failed_repeat(tmp_path):
    run = Run(tmp_path, DAY2, reset=RESET, effect=failing_at(2))
    assert run.calls == ["0:play", "0:play", "0:absent", "0:absent"]


def test_each_round_has_its_changes_and_its_drift(tmp_path):
    def effect(node, what, count):
        node.files[f"/etc/{count}"] = b"x"

    rounds = Run(tmp_path, DAY2, effect=effect).trace.rounds
    assert [[c.subject.name for c in each.changes] for each in rounds] == [["/etc/1"], ["/etc/2"]]
    assert [c.subject.name for c in rounds[1].drift] == ["/etc/1", "/etc/2"]


def test_kubeadm_has_a_node_for_each_target(tmp_path):
    run = Run(tmp_path, kubeadm("pre_run", "post_workers_join"), reset={})
    assert run.hosts == ["control-plane", "worker"]
    assert run.rounds == ["apply init", "repeat rerun", "reset rerun", "reset_again rerun"]
    assert run.calls == ["0:play", "1:play"] * 4


def test_kubeadm_plays_the_scenarios_in_which_hooks_still_wait(tmp_path):
    run = Run(tmp_path, kubeadm("pre_run", "post_nodes_upgrade"), reset={})
    assert run.rounds[:5] == ["apply init", "repeat rerun", "apply upgrade", "repeat upgrade", "reset upgrade"]
    assert run.hosts == ["control-plane", "worker"]


def test_a_failed_repeat_ends_the_scenarios(tmp_path):
    run = Run(tmp_path, kubeadm("pre_run", "post_nodes_upgrade"), reset={}, effect=failing_at(2))
    assert run.rounds == ["apply init", "repeat rerun", "reset upgrade", "reset_again upgrade"]


def test_ties_are_reversed_last_and_on_a_fresh_node(tmp_path):
    run = Run(tmp_path, openfuyao(a=1, b=1, c=2), reset={})
    assert run.rounds == ["apply install", "repeat install", "reset install", "reset_again install", "reverse install"]
    assert run.calls == [*["0:a", "0:b", "0:c"] * 4, "1:b", "1:a", "1:c"]


def test_a_reversed_round_is_compared_with_the_listed_one(tmp_path):
    def effect(node, what, count):
        node.files["/etc/winner"] = what.encode()

    [change] = Run(tmp_path, openfuyao(a=1, b=1), effect=effect).trace.rounds[-1].changes
    assert (change.before.text, change.after.text) == ("b", "a")


def test_without_a_tie_there_is_one_node(tmp_path):
    assert Run(tmp_path, openfuyao(a=1, b=2), order=("a.sh", "b.sh")).calls == ["0:a", "0:b"] * 2


@pytest.mark.parametrize(("failing", "calls"), [(1, ["0:a"]), (3, ["0:a", "0:b", "0:a", "1:b", "1:a"])])
def test_ties_are_reversed_unless_the_first_round_failed(tmp_path, failing, calls):
    assert Run(tmp_path, openfuyao(a=1, b=1), effect=failing_at(failing)).calls == calls


def test_a_real_machine_is_not_renewed_for_a_tie(tmp_path):
    run = Run(tmp_path, openfuyao(a=1, b=1), throwaway=False)
    assert run.calls == ["0:a", "0:b"] * 2


def test_a_real_machine_plays_the_first_target_only(tmp_path):
    run = Run(tmp_path, kubeadm("pre_run", "post_workers_join"), throwaway=False)
    assert (run.hosts, run.calls) == (["control-plane"], ["0:play"] * 2)
    assert "the steps of worker were not run" in run.trace.stand_ins[-1]


@pytest.mark.parametrize(("failing", "kept"), [(0, [False, False]), (5, [True, True])])
def test_every_node_of_a_failed_case_is_kept_on_request(tmp_path, failing, kept):
    run = Run(tmp_path, openfuyao(a=1, b=1), keep=True, effect=failing_at(failing))
    assert [node.is_kept for node in run.driver.nodes] == kept
