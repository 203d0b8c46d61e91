"""Which playbooks get a cluster, and which the stand-in for the historic module."""

import pytest

from hookcheck import lint
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.platforms import platform_for

HISTORIC = "kubernetes: {api_endpoint: cluster.invalid, file_reference: /a.yml}"
CASE = '[[case]]\npath = "site.yml"\nname = "on"\nvalues = { wanted = true }\n'


def platform(root, task, files=None, hosts="all", named="site.yml"):
    play = f"- hosts: {hosts}\n  vars: {{wanted: false}}\n  tasks:\n    - {{{task}}}\n"
    for name, content in {"site.yml": play, **(files or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    project = Project.open(root, [root / named])
    (bundle,) = lint.discover([root / named], project, Plugins.load()).bundles
    return platform_for(bundle, project)


@pytest.mark.parametrize(
    ("task", "needed"),
    [
        ("kubernetes.core.k8s_info: {kind: Pod}", True),
        ("kubernetes.core.k8s_info: {kind: Pod}, when: wanted", True),
        (HISTORIC, True),
        ("command: kubectl get nodes", True),
        ("command: kubectl get nodes, when: wanted", True),
        ("shell: 'sudo /usr/local/bin/helm list | grep web'", True),
        ("script: deploy.sh", True),
        ("command: kubectl get nodes, when: false", False),
        ("command: echo kubectl", False),
        ("file: {path: /usr/bin/kubectl, state: absent}", False),
    ],
)
def test_what_needs_a_cluster(tmp_path, task, needed):
    files = {"deploy.sh": "#!/bin/sh\nhelm upgrade --install web ./chart\n", "hookcheck.toml": CASE}
    assert platform(tmp_path, task, files).needs_cluster() is needed


@pytest.mark.parametrize(
    ("task", "files", "listed"),
    [
        (HISTORIC, {}, True),
        (f"{HISTORIC}, when: false", {}, True),  # Ansible resolves the name all the same.
        (HISTORIC, {"library/kubernetes.py": ""}, False),
        ("k8s_facts: {kind: Pod}", {}, False),
    ],
)
def test_the_stand_in_is_listed_where_it_is_used(tmp_path, task, files, listed):
    phrases = platform(tmp_path, task, files).stand_ins()
    assert any("`kubernetes` module" in phrase for phrase in phrases) is listed


@pytest.mark.parametrize(
    ("hosts", "task", "run"),
    [
        ("localhost", "command: kubectl get nodes", True),
        ("localhost", "command: date", False),
        ("masters", "command: kubectl get nodes", False),
        ("masters", "kubernetes.core.helm: {name: web, chart_ref: chart, namespace: shop}", True),
    ],
)
def test_what_is_run_without_a_case_or_being_named(tmp_path, hosts, task, run):
    assert platform(tmp_path, task, hosts=hosts, named=".").is_run(has_case=False) is run
