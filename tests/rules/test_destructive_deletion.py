import json

import pytest

from trees import report_on, write

DSF = """\
helmRepos: {vendor: 'https://charts.example.com'}
namespaces: {shop: }
apps:
  web: {namespace: shop, enabled: true, chart: vendor/web, version: 1.0.0, hooks: {%s}}
"""
NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: old}\n"
FILES = {
    "old.yaml": NAMESPACE,
    "all/old.yaml": NAMESPACE,
    "settings/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}\n",
}


def warnings(root, files):
    report = report_on(write(root, FILES | files))
    assert report.bundles
    assert not report.failures
    return sum(each.rule == "destructive-deletion" for each in report.findings)


def with_script(script, stage="preUpgrade"):
    return {"d.yaml": DSF % f"{stage}: hook.sh", "hook.sh": f"#!/bin/bash\n{script}\n"}


@pytest.mark.parametrize(
    "script",
    [
        "kubectl -n shop delete persistentvolumeclaims -l app=db",
        "kubectl delete secret,pvc --all",
        "kubectl delete pod/a pv/b || true",
        "kubectl delete ns old --ignore-not-found; kubectl create ns old",
        "kubectl delete crds widgets.example.com",
        "kubectl delete customresourcedefinitions.apiextensions.k8s.io widgets.example.com",
        "oc delete project old",
        'kubectl delete namespace "$1"',
        "kubectl get pvc -o name | xargs kubectl delete",
        "kubectl get crd -o name | grep istio.io | grep -v gateway | xargs -r kubectl delete",
        "kubectl delete $(kubectl get secret,pvc -o name | grep db)",
        'for claim in $(kubectl get pvc -o name); do kubectl delete "$claim"; done',
        "kubectl patch pvc data -p '{}'; kubectl delete pvc data",
        "kubectl create ns shop || true; kubectl -n shop delete pvc --all",
        "kubectl delete -f old.yaml",
        'kubectl delete -f "$(dirname "$0")/all"',
        "kubectl delete -f https://example.com/cert-manager.crds.yaml",
        "kubectl replace --force -f old.yaml",
        f"kubectl delete -f - <<END\n{NAMESPACE}END",
    ],
)
def test_deletions(tmp_path, script):
    assert warnings(tmp_path, with_script(script)) == 1


@pytest.mark.parametrize(
    "script",
    [
        "kubectl delete job,all --all -n pvc",
        "kubectl delete pvc --all --dry-run=server",
        "kubectl delete project old",
        "kubectl get jobs -o name | grep pvc | xargs kubectl delete",
        "kubectl delete -f settings",
        "kubectl replace -f old.yaml",
        "kubectl delete ns a; kubectl create namespace a; kubectl delete pvc --all --namespace=a; kubectl delete ns a",
        "kubectl create ns a --dry-run=client -o yaml | kubectl apply -f -; kubectl delete ns a",
        "trap 'kubectl delete ns a' EXIT; kubectl create ns a",
        'name="a-$RANDOM"; kubectl create ns "$name"; kubectl delete ns "$name"',
        "kubectl apply -f old.yaml; kubectl delete -f old.yaml",
        "kubectl apply -f all; kubectl delete -f all",
    ],
)
def test_harmless_deletions(tmp_path, script):
    assert warnings(tmp_path, with_script(script)) == 0


@pytest.mark.parametrize(("stage", "expected"), [("postInstall", 1), ("preDelete", 0)])
def test_a_pod_counts_where_its_stage_does(tmp_path, stage, expected):
    container = {"name": "a", "image": "bitnami/kubectl", "args": ["delete", "pvc", "--all"]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [container]}}
    assert warnings(tmp_path, {"d.yaml": DSF % f"{stage}: pod.yaml", "pod.yaml": json.dumps(pod)}) == expected


@pytest.mark.parametrize("arguments", ["kind: Namespace, name: old", "src: files/old.yaml"])
def test_a_module_in_an_installer_but_not_in_a_plain_playbook(tmp_path, arguments):
    task = f"kubernetes.core.k8s: {{state: absent, {arguments}}}"
    files = {
        "kubeadm.plugins.d/a/post_init/a.yml": f"- {task}\n",
        "kubeadm.plugins.d/a/post_init/files/old.yaml": NAMESPACE,
    }
    assert warnings(tmp_path / "installer", files) == 1
    assert warnings(tmp_path / "plain", {"site.yml": f"- hosts: all\n  tasks:\n    - {task}\n"}) == 0
