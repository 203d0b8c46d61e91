"""Every report admits to hooks of the kinds that no format reads."""

import json

import pytest

from trees import HARMLESS, play

HELMFILE = "releases:\n  - name: {{ .name }}\n    hooks:\n      - events: [presync]\n        command: reboot\n"


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("helmfile.yaml.gotmpl", HELMFILE, "helmfile hooks"),
        ("helmfile.d/a.yaml", "hooks:\r\n- command: a\r\n  events:\r\n  - prepare\r\n", "helmfile hooks"),
        ("user-data", "#cloud-config\nruncmd:\n  # first\n  - reboot\n", "cloud-init commands"),
        ("main.tf", "user_data = <<E\nbootcmd: [reboot]\nE\n", "cloud-init commands"),
        ("a.yaml", "spec:\n  preKubeadmCommands:\n  - reboot\n", "Cluster API commands"),
        ("a.json", '{"spec": {"postKubeadmCommands": ["reboot"]}}', "Cluster API commands"),
        ("a.yaml", "- {op: add, path: /spec/preKubeadmCommands/-, value: reboot}\n", "Cluster API commands"),
        ("a.yaml", "nodeGroups:\n- preBootstrapCommands: [reboot]\n", "EKS bootstrap commands"),
        ("a.yaml", "apiVersion: kops.k8s.io/v1alpha2\nspec:\n  hooks:\n  - name: a\n", "kOps hooks"),
        ("a.yaml", "apiVersion: upgrade.cattle.io/v1\nkind: Plan\n", "system-upgrade Plans"),
        ("a.bu", "variant: fcos\nsystemd:\n  units:\n    - name: a.service\n", "Ignition units"),
    ],
)
def test_they_are_named_when_there_is_nothing_else(run, name, content, kind):
    code, _, err = run({name: content})
    assert code == 3
    assert f"Passed over {kind}, which hookcheck does not read, in {name}." in err
    assert json.loads(run({}, "--format=json")[1])["passed_over"]["hooks"] == [{"kind": kind, "paths": [name]}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("helmfile.yaml", "releases:\n  - name: a\n"),
        ("a.yaml", "runcmd: []\n# bootcmd: [reboot]\npreKubeadmCommands: []\n"),
        ("crd.yaml", "preKubeadmCommands:\n  description: Commands.\n  items: {type: string}\n"),
        ("cloud-init.md", "runcmd: [reboot]\n"),
        (".pre-commit-config.yaml", "repos:\n- hooks:\n  - id: a\n"),
    ],
)
def test_look_alikes_are_not(run, name, content):
    assert "in full" in run({"site.yml": play(HARMLESS), name: content})[1]


@pytest.mark.parametrize("arguments", [(), ("--changed", "helmfile.yaml")])
def test_each_report_says_so(reports, arguments):
    code, texts = reports({"site.yml": play(HARMLESS), "helmfile.yaml": HELMFILE}, *arguments)
    assert code == 0
    assert [name for name, text in texts.items() if "helmfile hooks" not in text] == []
    assert "in full" not in texts["text"]
