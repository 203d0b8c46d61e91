import json

import pytest

from hookcheck.cli import main
from trees import METADATA, REBOOT, module, write

PLUGINS = {
    "kubeadm.plugins.d/os/pre_run/b.yml": "- service: {name: chrony, state: restarted}\n",
    "kubeadm.plugins.d/os/pre_run/a.yml": "- copy: {dest: /etc/motd, content: hello}\n",
    "kubeadm.plugins.d/os/post_cp_upgrades/a.yml": REBOOT,
}
SCRIPT = """
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: user-system, labels: {bke.preprocess.script: "true"}}
data: {NAME: "true"}
---"""
TIED = {
    "scripts.yaml": SCRIPT.replace("NAME", "a.sh")
    + SCRIPT.replace("NAME", "b.sh")
    + SCRIPT.replace("NAME", "c.sh")
    + """
apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data:
  config.json: '{"scripts": [{"scriptName": "a.sh"}, {"scriptName": "b.sh"}, {"scriptName": "c.sh", "order": 2}]}'
"""
}


@pytest.fixture
def plan(tmp_path, monkeypatch, capsys):
    def run(files, *arguments):
        monkeypatch.chdir(write(tmp_path, files))
        return main(["plan", *arguments]), *capsys.readouterr()

    return run


def test_the_tree_shows_steps_with_their_effects(plan):
    assert plan(module("m", REBOOT))[:2] == (
        0,
        "m (day2)\n└─ apply\n   └─ 1. apply: demo on node\n      └─ reboot the node\n",
    )


def test_json_has_steps_in_firing_order_and_the_hooks_that_never_fire(plan):
    document = json.loads(plan(PLUGINS, "--scenario", "init", "--format", "json")[1])

    (only,) = document["plans"]
    assert [(step["name"], step["target"], step["effects"][0]["name"]) for step in only["steps"]] == [
        ("os/pre_run/a.yml", "control-plane", "/etc/motd"),
        ("os/pre_run/b.yml", "control-plane", "chrony"),
    ]
    assert len({step["id"] for step in only["steps"]}) == 2
    assert [hook["name"] for hook in document["never_fire"]] == ["os/post_cp_upgrades/a.yml"]


def test_ties_show_in_the_tree_and_stand_side_by_side_in_mermaid(plan):
    assert plan(TIED)[1].count("steps 1, 2 have no defined order") == 2
    edges = [line.strip() for line in plan(TIED, "--format", "mermaid")[1].splitlines() if "-->" in line]
    assert edges == ["b0p0s0 --> b0p0s2", "b0p0s1 --> b0p0s2"]


def test_a_name_stays_text_in_mermaid(plan):
    hostile = {"m/metadata.yaml": METADATA.replace("demo", "'a\"] --> <b>`x`'")}
    assert "a#34;#93; --#62; #60;b#62;#96;x#96;" in plan(module("m") | hostile, "--format", "mermaid")[1]


@pytest.mark.parametrize(
    ("files", "arguments", "code", "words"),
    [
        (PLUGINS, ["--scenario", "upgrad"], 2, "Did you mean `upgrade`?"),
        ({"m/metadata.yaml": METADATA}, [], 1, "cannot be planned"),
        ({"notes.txt": ""}, [], 3, "nothing to check"),
    ],
)
def test_what_cannot_be_planned_says_why(plan, files, arguments, code, words):
    status, out, err = plan(files, *arguments)
    assert (status, words in out + err) == (code, True)
