"""What a run makes of helm's records and the cluster's objects. In the fixtures, real helm writes them."""

import base64
import gzip
import json
import re
import threading
from pathlib import Path
from queue import Empty, SimpleQueue
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from hookcheck.formats.helm.platform import release
from hookcheck.formats.helm.platform.mentions import may_have_hooks
from hookcheck.harness.cluster import workstation
from hookcheck.harness.cluster.api import ApiError
from hookcheck.harness.cluster.workstation import Workstation
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.node import Completed
from hookcheck.model.source import Span
from hookcheck.project import Project

PODS, RECORDS, EVENTS = "/api/v1/pods", "/api/v1/namespaces/shop/secrets", "/api/v1/namespaces/shop/events"
STEP = Step("web/release", Hook("web", "release", Span(Path("helmsman.yaml")), Program(("helm",))))


class Cluster:
    """An API server in memory, and a node whose helm does what the test says."""

    def __init__(self):
        self.items = {PODS: {}, RECORDS: {}, EVENTS: {}}
        self.changes = {path: SimpleQueue() for path in self.items}
        self.version, self.said = 0, b""
        self.killed = threading.Event()

    def put(self, path, name, metadata=(), **body):
        self.version += 1
        own = {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "9999"}
        item = {"metadata": {**own, "resourceVersion": str(self.version), **dict(metadata)}, **body}
        self.items[path][name] = item
        self.changes[path].put({"type": "MODIFIED", "object": item})

    def record(self, hooks, phases, manifest=(), status="pending-install", revision=1):
        """`phases` has the last run of each hook that has had one, as `name: (phase, start)`."""
        runs = {name: {"phase": phase, "started_at": start} for name, (phase, start) in phases.items()}
        record = {
            "namespace": "shop",
            "info": {"status": status},
            "hooks": [{**each, "last_run": runs.get(each["name"], {})} for each in hooks],
            "manifest": "".join(f"---\n# Source: web/templates/all.yaml\n{json.dumps(each)}\n" for each in manifest),
        }
        data = {"release": base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode()))).decode()}
        labels = {"labels": {"owner": "helm", "name": "web"}}
        self.put(RECORDS, f"sh.helm.release.v1.web.v{revision}", labels, type="helm.sh/release.v1", data=data)

    def pod(self, owner, phase, state, kind="Job"):
        metadata = {"ownerReferences": [{"kind": kind, "name": owner, "uid": owner}], "labels": {"app": owner}}
        status = {"phase": phase, "containerStatuses": [{"name": "main", "image": "shop:1", "state": state}]}
        self.put(PODS, f"{owner}-abcde", metadata, spec={"restartPolicy": "Never"}, status=status)

    def call(self, method, path):
        return {"metadata": {"resourceVersion": "0"}, "items": list(self.items[path].values())}

    def read(self, path):
        return self.call("GET", path)

    def watch(self, path, since, seconds):
        try:
            yield self.changes[path].get(timeout=0.01)
        except Empty:
            return

    def find(self, wanted):
        return {}

    def text(self, path, **query):
        return "no table"

    def play(self, helm, *flags):
        """`helm` returns its exit status, or None to wait until it is killed."""

        def run(argv, **options):
            if "kill" in argv[2]:
                self.killed.set()
                return Completed(0, b"", b"")
            code = helm()
            if code is None:
                assert self.killed.wait(30)
            return Completed(137 if code is None else code, b"", self.said)

        access = SimpleNamespace(api=self, load_image=lambda _: False)
        station = Workstation(SimpleNamespace(run=run), access, "/", {}, 60, set())
        commands = [["helm", "upgrade", "web", "chart", "--install", *flags]]
        return release.play(STEP, commands, release.Release("web", "shop", None), station, Project.open(Path(), []))


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    monkeypatch.setattr(workstation, "_POLL_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)
    return Cluster()


def workload(name, kind="Job", **container):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", **container}]}}
    return {"apiVersion": "batch/v1", "kind": kind, "metadata": {"name": name}, "spec": {"template": template}}


def secret(name):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}


def hook(document, *events):
    name = document["metadata"]["name"]
    path = f"web/templates/{name}.yaml"
    return {"name": name, "kind": document["kind"], "path": path, "manifest": json.dumps(document), "events": events}


def fired(run):
    return [(each.hook.name, each.hook.stage, each.failure) for each in run.nested]


NEEDS_TOKEN = {"envFrom": [{"secretRef": {"name": "token"}}]}
HELD_UP = {"waiting": {"reason": "CreateContainerConfigError"}}


def test_a_hook_of_two_events_is_seen_in_each(cluster):
    hooks = [hook(secret("both"), "pre-upgrade", "post-upgrade"), hook(secret("idle"), "pre-install")]

    def helm():
        for phases in ({}, {"both": ("Running", "1")}, {"both": ("Running", "2")}, {"both": ("Succeeded", "2")}):
            cluster.record(hooks, phases, status="pending-upgrade", revision=2)
        return 0

    run = cluster.play(helm)
    assert fired(run) == [("both", "pre-upgrade", ""), ("both", "post-upgrade", "")]
    assert [each.is_early for each in run.nested] == [True, False]


def test_the_clean_up_after_atomic_is_not_taken_for_the_failed_hook(cluster):
    hooks = [hook(workload("migrate"), "pre-install"), hook(secret("farewell"), "pre-delete")]

    def helm():
        cluster.record(hooks, {"migrate": ("Running", "1")})
        cluster.pod("migrate", "Failed", {"terminated": {"exitCode": 3, "containerID": "a"}})
        cluster.record(hooks, {"migrate": ("Failed", "1"), "farewell": ("Running", "2")}, status="uninstalling")
        return 1

    run = cluster.play(helm, "--atomic")
    failure = "failed: Job migrate failed (the container main exited with status 3)"
    assert fired(run) == [("migrate", "pre-install", failure)]
    assert "log of main: no table" in run.nested[0].evidence


@pytest.mark.parametrize("answer", [ApiError(404, "not found"), "unable to retrieve container logs for containerd://a"])
@pytest.mark.parametrize("earlier", ["", "half-a-secret" * 200 + "\n"], ids=["whole", "cut"])
def test_the_log_of_a_hook_that_is_deleted_at_once_comes_from_its_status(cluster, answer, earlier):
    cluster.text = Mock(side_effect=[answer] * 9)

    def helm():
        cluster.record([hook(workload("migrate"), "pre-install")], {"migrate": ("Running", "1")})
        end = {"exitCode": 3, "containerID": "a", "message": f"{earlier}table locked\n"[-2048:]}
        cluster.pod("migrate", "Failed", {"terminated": end})
        return 1

    evidence = cluster.play(helm).nested[0].evidence
    assert [line for line in evidence.splitlines() if "log of" in line] == ["  log of main: table locked"]


@pytest.mark.parametrize("start", ["Error: Job is invalid: ", "Error: "])
def test_a_long_output_is_not_cut_within_a_secret(cluster, start):
    cluster.said = (start + 'Value:"ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ", ' * 200 + "field is immutable").encode()
    output = cluster.play(lambda: 1).stdout
    assert output.endswith("field is immutable")
    assert len(output) <= 4000
    assert {len(each) for each in re.findall("Z+", output)} == {39}


@pytest.mark.parametrize(
    ("name", "counts"),
    [("templates/job", True), ("templates/a/job.gotmpl", True), ("templates/NOTES.txt", False), ("README.md", False)],
)
def test_a_template_of_any_name_may_hold_a_hook(tmp_path, name, counts):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("metadata:\n  annotations:\n    helm.sh/hook: pre-install\n")
    assert may_have_hooks([tmp_path], Project.open(tmp_path, []), tests=False, others=True) is counts


def test_a_pre_install_hook_that_needs_an_object_of_the_release_stops_helm(cluster):
    def helm():
        hooks = [hook(workload("migrate", **NEEDS_TOKEN), "pre-install")]
        cluster.record(hooks, {"migrate": ("Running", "1")}, [secret("token")])
        cluster.pod("migrate", "Pending", HELD_UP)

    assert "needs the Secret token, which helm makes only afterwards, with the release's" in cluster.play(helm).failure


def test_an_object_that_the_chart_never_makes_is_waited_for_and_then_named(cluster):
    def helm():
        hooks = [hook(workload("migrate", **NEEDS_TOKEN), "pre-install")]
        cluster.record(hooks, {"migrate": ("Running", "1")})
        cluster.pod("migrate", "Pending", HELD_UP)
        assert not cluster.killed.wait(0.2)
        return 1

    assert "Job migrate waits for the missing Secret token" in cluster.play(helm).failure


def test_a_server_that_needs_a_post_install_hook_is_blamed_and_not_the_hook_before_it(cluster):
    def helm():
        hooks = [hook(workload("migrate"), "pre-install"), hook(secret("token"), "post-install")]
        cluster.record(hooks, {"migrate": ("Running", "1")}, [workload("api", "Deployment", **NEEDS_TOKEN)])
        cluster.pod("migrate", "Succeeded", {"terminated": {"exitCode": 0}})
        cluster.pod("api", "Pending", HELD_UP, "ReplicaSet")

    run = cluster.play(helm, "--wait")
    assert "Deployment api needs the Secret token, which helm makes only afterwards, as a post-install" in run.failure
    assert fired(run) == [("migrate", "pre-install", "")]


@pytest.mark.parametrize(("flags", "stops"), [((), False), (("--wait",), True)])
def test_only_an_image_that_helm_waits_for_stops_it(cluster, flags, stops):
    def helm():
        cluster.record([], {}, [workload("api", "Deployment")])
        cluster.pod("api", "Pending", {"waiting": {"reason": "ErrImagePull"}}, "ReplicaSet")
        return None if stops else int(cluster.killed.wait(0.2))

    failure = cluster.play(helm, *flags).failure
    assert "Deployment api cannot get the image shop:1" in failure if stops else not failure


def test_a_pod_that_a_quota_will_never_admit_stops_helm(cluster):
    def helm():
        cluster.record([hook(workload("migrate"), "pre-install")], {"migrate": ("Running", "1")})
        subject = {"kind": "Job", "name": "migrate"}
        cluster.put(EVENTS, "a", involvedObject=subject, reason="FailedCreate", message="must specify limits.cpu")

    assert "Job migrate gets no Pod: must specify limits.cpu" in cluster.play(helm).failure


@pytest.mark.parametrize(("name", "fails"), [("preinstall", True), ("crd-install", False)])
def test_a_hook_that_helm_skips_is_a_failure_unless_it_is_one_of_helm_2(cluster, name, fails):
    cluster.said = f'manifest_sorter.go:192: info: skipping unknown hook: "{name}"'.encode()
    assert any(f"no hook `{name}`" in each.failure for each in cluster.play(lambda: 0).nested) is fails


@pytest.mark.parametrize(("flags", "runs_code"), [((), False), (("--post-renderer=./patch.sh",), True)])
def test_a_post_renderer_is_code_that_runs_on_the_node(cluster, flags, runs_code):
    assert cluster.play(lambda: 0, *flags).only_calls_cluster is not runs_code


def test_the_preview_lacks_the_flags_that_only_an_upgrade_takes():
    upgrade = "helm upgrade web chart --install --history-max 3 --wait --reuse-values --history-max=4 -f a.yaml"
    assert release.template_command(upgrade.split()) == ["helm", "template", "web", "chart", "--wait", "-f", "a.yaml"]


@pytest.mark.parametrize(("kind", "is_state"), [("Job", False), ("Pod", False), ("ConfigMap", True)])
def test_only_the_jobs_and_pods_of_hooks_are_not_state(kind, is_state):
    metadata = {"name": "migrate", "annotations": {"helm.sh/hook": "pre-upgrade"}}
    assert release.is_bookkeeping({"kind": kind, "metadata": metadata}) is not is_state
    assert not release.is_bookkeeping({"kind": kind, "metadata": {"name": "migrate"}})
