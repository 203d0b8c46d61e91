"""On the real cluster. Every Pod here that reaches into its node is a dry run."""

import subprocess
from contextlib import closing

import pytest
import yaml

from hookcheck.drivers.kind.image_facts import BUSYBOX
from hookcheck.formats import day2, openfuyao
from hookcheck.model.bundle import Bundle
from hookcheck.model.cluster import VOLUMES
from hookcheck.plugins import Plugins
from hookcheck.run.cluster import acceptance, guard
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.cluster.objects import ObjectObserver
from hookcheck.run.options import RunOptions
from hookcheck.syntax.files import Files

pytestmark = [pytest.mark.node, pytest.mark.cluster]

MESS = """
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: stuck, namespace: shop, finalizers: [example.com/hold]}}
  - {apiVersion: v1, kind: Secret, metadata: {name: stray, namespace: kube-system}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: shop}
    spec: {policyName: shop, validationActions: [Warn]}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: tills.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Till, plural: tills}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: orders, namespace: shop}
    spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: idler}
    spec:
      selector: {matchLabels: {app: idler}}
      template:
        metadata: {labels: {app: idler}}
        spec:
          containers: [{name: main, image: "localhost/hookcheck/busybox:1", command: [/bin/sh, -c, sleep 600]}]
"""
HOST_JOB = """
apiVersion: batch/v1
kind: Job
metadata: {name: reach}
spec: {template: {spec: {hostPID: true, restartPolicy: Never, containers: [{name: main, image: none}]}}}
"""
VOLUME = """
apiVersion: v1
kind: PersistentVolume
metadata: {name: reach}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: PATH}}
"""
IMAGE_OF_A_POD = "run probe --image=redis:7 --dry-run=server --output=jsonpath={.spec.containers[0].image}"
LOG_OF_A_POD = IMAGE_OF_A_POD.replace(".image}", ".terminationMessagePolicy}")


@pytest.fixture
def lease():
    clusters = Clusters(Plugins.load().cluster_sources["kind"], RunOptions("sandbox", 60, print))
    with closing(clusters), clusters.lease() as lease:
        yield lease


def test_hooks_are_guarded_and_leave_nothing_for_the_next_case(lease, tmp_path):
    (tmp_path / "config").write_text(lease.open_account())
    lease.renew({"*": BUSYBOX})

    def kubectl(line, stdin=""):
        argv = [lease.access.provided.programs / "kubectl", "--kubeconfig", tmp_path / "config", *line.split()]
        done = subprocess.run(argv, input=stdin, text=True, capture_output=True, env={"HOME": str(tmp_path)})
        return done.stderr if done.returncode else done.stdout if "--output" in line else "done"

    def volumes():
        return lease.access.provided.engine.in_node(["ls", VOLUMES], timeout=60).stdout.split()

    observer = ObjectObserver(lease.api, lease.built_in, lambda _: False)
    fresh = observer.snapshot()
    assert "needs --hookcheck-allow-privileged" in kubectl("create --dry-run=server -f -", HOST_JOB)
    for path in (VOLUMES, f"{VOLUMES}/pvc-{'0' * 36}/link"):
        assert "needs --hookcheck-allow" in kubectl("create --dry-run=server -f -", VOLUME.replace("PATH", path))
    assert kubectl(IMAGE_OF_A_POD) == BUSYBOX

    assert kubectl("apply -f -", MESS) == "done"
    assert kubectl("wait --for=condition=Established crd/tills.example.com") == "done"
    assert kubectl("apply -f -", "apiVersion: example.com/v1\nkind: Till\nmetadata: {name: one}") == "done"
    assert kubectl("wait -n shop --for=jsonpath={.status.phase}=Bound pvc/orders") == "done"
    assert len(volumes()) == 1
    for line in ("label till one a=b", "label nodes --all a=b", "delete -n kube-system configmap kubeadm-config"):
        assert kubectl(line) == "done"
    assert kubectl("delete validatingadmissionpolicybinding shop") == "done"
    assert "forbidden" in kubectl(f"delete --dry-run=server validatingadmissionpolicybinding {guard.NAME}")
    changed = {difference.subject.name for difference in observer.compare(fresh, observer.snapshot())}
    assert {name for name in changed if not name.startswith("Node ")} == {
        "Namespace shop",
        "ConfigMap shop/stuck",
        "PersistentVolumeClaim shop/orders",
        "Secret kube-system/stray",
        "ClusterRole shop",
        "CustomResourceDefinition tills.example.com",
        "Till.example.com one",
        "Deployment default/idler",
        "ConfigMap kube-system/kubeadm-config",
    }
    assert any(name.startswith("Node ") for name in changed)

    assert kubectl("create quota none --namespace kube-system --hard count/serviceaccounts=0") == "done"
    assert kubectl("wait -n kube-system --for=jsonpath={.status.hard} quota/none") == "done"
    (tmp_path / "config").write_text(lease.open_account())
    lease.renew()
    assert kubectl(IMAGE_OF_A_POD) == "redis:7"
    assert kubectl(LOG_OF_A_POD) == "File"
    assert kubectl(f"{LOG_OF_A_POD} --annotations=helm.sh/hook=test") == "FallbackToLogsOnError"
    assert not volumes()
    assert observer.compare(fresh, observer.snapshot()) == []
    assert not [key for key in lease.api.everything() if "shop" in key or key.name.startswith("idler")]


def test_a_reading_of_only_what_was_written_equals_a_whole_one(lease, monkeypatch):
    def own(api):
        return {key: stored.body for key, stored in api.everything().items() if key.name == "tally"}

    lease.renew()
    api, listed = lease.api, []
    monkeypatch.setattr(api, "_list", lambda kind, real=api._list: listed.append(kind) or real(kind))
    counts = []
    for plural in ("configmaps", "secrets", "serviceaccounts"):
        path = f"/api/v1/namespaces/default/{plural}"
        for request in (
            ("POST", path, {"metadata": {"name": "tally"}}),
            ("PATCH", f"{path}/tally", {"metadata": {"labels": {"a": "b"}}}),
            ("DELETE", f"{path}/tally"),
        ):
            before = own(api)
            api.call(*request)
            listed.clear()
            after = own(api)
            counts.append(len(listed))
            api._last_reading = api._last_reading._replace(lists={})
            assert before != after == own(api)
    assert min(counts) < 10


def test_the_api_server_judges_a_bundles_objects(lease, tmp_path):
    lease.renew()
    kinds = {openfuyao: ("v1", "ConfigMap"), day2: ("kaas.mirantis.com/v1alpha1", "HostOSConfiguration")}
    for format_, (version, kind) in kinds.items():
        objects = [
            {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "fleet"}}
            for name in ("init-os", "init_os")
        ]
        (tmp_path / "objects.yaml").write_text(yaml.safe_dump_all(objects))
        [(_, refusal)] = acceptance.refusals(
            lease.api,
            acceptance.objects_of(Bundle(tmp_path, format_.FORMAT.id, kind=format_.FORMAT), Files([tmp_path])),
        )
        assert f"refuses {kind} init_os" in refusal
