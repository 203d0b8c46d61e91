"""The cluster as `pytest --hookcheck` offers it."""

import re
import shutil
import subprocess
import tarfile
import tempfile
import uuid
from pathlib import Path

import pytest

from trees import write

FIXTURE = Path(__file__).parents[3] / "fixtures/ansible/good/addon-round-trip"
POD = """
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec:
  restartPolicy: Never
  containers:
    - {name: main, image: "{{ .Values.image }}", command: [/probe], securityContext: {privileged: true}}
"""
CHART = {"chart/Chart.yaml": "{apiVersion: v2, name: probe, version: 0.1.0}", "chart/templates/pod.yaml": POD}
PLAYBOOK = """
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.helm: {name: probe, chart_ref: chart, release_namespace: default, values: {image: "IMAGE"}}
    - command: kubectl wait pod/probe --for=jsonpath={.status.phase}=Succeeded --timeout=3m
"""
OWN_TEST = """
def test_the_pod_ran(hookcheck_cluster):
    pod = hookcheck_cluster.resources.get(api_version="v1", kind="Pod").get(namespace="default", name="probe")
    assert pod.spec.containers[0].securityContext.privileged
    assert pod.status.phase == "Succeeded"
"""


@pytest.fixture
def build_image(tmp_path_factory, monkeypatch):
    """Puts an image in a Podman store of this test's. All that it holds is `true`, as /probe."""
    store, program = tmp_path_factory.mktemp("store"), shutil.which("true")
    with tarfile.open(store / "files.tar", "w", dereference=True) as files:
        files.add(program, "probe")
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
            files.add(library)

    def build():
        name = f"localhost/{uuid.uuid4().hex}:1"
        subprocess.run(["unshare", "--net", "--mount", "podman", "import", store / "files.tar", name], check=True)
        return name

    with tempfile.TemporaryDirectory() as state:  # Podman refuses a long path.
        (store / "storage.conf").write_text(f'[storage]\ndriver="vfs"\ngraphroot="{store}/data"\nrunroot="{state}"\n')
        monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(store / "storage.conf"))
        yield build


@pytest.mark.node
@pytest.mark.cluster
def test_an_authors_test_sees_a_privileged_pod_of_a_local_image(tmp_path, run_gate, build_image, shared_cluster):
    needed, named = build_image(), build_image()
    write(tmp_path, {**CHART, "site.yml": PLAYBOOK.replace("IMAGE", needed), "test_own.py": OWN_TEST})

    run = run_gate(tmp_path, "test_own.py", "--hookcheck-allow-privileged", f"--hookcheck-image={named}")

    assert run.outcomes == {"test_the_pod_ran": "passed"}, run.output
    listed = shared_cluster.engine.in_node(["ctr", "--namespace=k8s.io", "images", "list", "--quiet"], timeout=60)
    assert named in listed.stdout.decode().split()


@pytest.mark.node
@pytest.mark.parametrize(
    ("engine", "remedy"), [("docker", "To use Docker: "), ("podman", "set HOOKCHECK_CONDA_CHANNEL")]
)
def test_without_an_engine_or_the_programs_every_check_is_an_error(tmp_path, run_gate, engine, remedy):
    write(tmp_path, {"channel/noarch/repodata.json": '{"packages": {}}'})
    env = {"HOOKCHECK_ENGINE": engine, "HOOKCHECK_CONDA_CHANNEL": (tmp_path / "channel").as_uri()}
    env |= {"PATH": str(tmp_path)} if engine == "docker" else {}

    with tempfile.TemporaryDirectory() as cache:
        run = run_gate(shutil.copytree(FIXTURE, tmp_path / "project"), env=env | {"HOOKCHECK_CACHE": cache})

    assert (run.code, run.outcomes.pop("lint")) == (1, "passed"), run.output
    assert list(run.outcomes.values()) == ["error"] * 5
    assert all(remedy in run.messages[item] for item in run.outcomes)
