"""A real Docker, with the containerd image store. Only the last test starts a cluster on it."""

import base64
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

import dockerd
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.images.kubernetes import COLLECTION_SERIES
from hookcheck.drivers.kind.docker_daemon import inspect_daemon
from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.image import node_image
from hookcheck.drivers.kind.local_images import export
from hookcheck.drivers.kind.tools import tools
from hookcheck.drivers.pruning import prune
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.maintenance import Health
from hookcheck.model.node import NodeSpec
from image_registry import serving, two_platform_image
from trees import write

pytestmark = pytest.mark.node

PASSWORD = "s3cret%40$word"
GOOD = """
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Start a Pod from the loaded image, which tries the address that the node reaches
      ansible.builtin.shell: >-
        kubectl get pod caller || kubectl run caller --image={image} --restart=Never
        --command -- /busybox sh -c '! /busybox wget -O- http://{server}/v2/'
    - name: See that it had no route
      ansible.builtin.shell: |
        kubectl wait pod/caller --for=jsonpath={{.status.phase}}=Succeeded --timeout=50s
        kubectl logs caller | grep 'Network is unreachable'
    - name: Look for the proxy's password
      ansible.builtin.shell: env && kubectl get pods,daemonsets,configmaps,events,nodes --all-namespaces --output=yaml
      register: seen
      failed_when: "'kube-apiserver' not in seen.stdout or 's3cret' in seen.stdout"
"""
BAD = """
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Create it
      ansible.builtin.command: kubectl create deployment mailer --image=registry.invalid/mailer:1
    - name: Wait for it
      ansible.builtin.command: kubectl rollout status deployment/mailer --timeout=9m
"""
ENGINE_ONLY = """
import os, sys
from pathlib import Path
from hookcheck.drivers.kind import keeper, sharing

def create(home):
    engine, _ = keeper.start(home, "docker")
    assert not engine.run(["network", "create", engine.cluster], timeout=60).code
    node = ["--detach", "--volume=/var", f"--network={engine.cluster}", f"--name={engine.container}"]
    assert not engine.run(["run", *node, "sleeper:1", "/sleep", "600"], timeout=60).code
    home.ready.touch()

with sharing.shared(Path(sys.argv[1]), create, lambda home: True, keep="keep" in sys.argv):
    print("up", flush=True)
    sys.stdin.read()
"""
# In a mount namespace of its own, so this machine keeps its Podman.
WITHOUT_PODMAN = """\
#!/bin/sh
exec {entrance} unshare --mount sh -ec '
    for podman in /usr/bin/podman /usr/local/bin/podman; do [ ! -e $podman ] || mount --bind /dev/null $podman; done
    exec "$@"' sh {python} "$@"
"""


@pytest.fixture
def cache():
    """The usual images, which cannot be fetched from the daemon's network, and no cluster to join."""
    usual = Cache.locate(os.environ)
    node_image(usual, print)
    SandboxDriver().set_up(NodeSpec(ansible=COLLECTION_SERIES, kubernetes_tools=tools(usual, print)), print)
    with tempfile.TemporaryDirectory() as root:  # `tmp_path` is too long for a socket.
        Path(root, "images").symlink_to(usual.directory("images"))
        yield Path(root)


@pytest.fixture(scope="module")
def daemon():
    with dockerd.running() as running:
        yield running


def assert_nothing_is_left(daemon):
    assert not daemon.docker("ps", "--all", "--quiet")
    assert not daemon.docker("network", "ls", "--quiet", "--filter=type=custom")
    assert not daemon.docker("volume", "ls", "--quiet")
    idle = ["cat", "containerd", "dockerd"]
    deadline = time.monotonic() + 60  # A container's shim ends a moment after it.
    while daemon.processes() != idle and time.monotonic() < deadline:
        time.sleep(0.2)
    assert daemon.processes() == idle


def processes_naming(path):
    """Once they have had time to end: the keeper does so just after the run."""
    deadline = time.monotonic() + 60
    while True:
        found = []
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                found += [command] if bytes(path) in command.read_bytes() else []
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)


@pytest.fixture
def refusal(daemon, tmp_path):
    """Why the real client is refused with these variables. It runs in the daemon's network, and obeys file modes."""
    confined = [*daemon.entrance, "setpriv", "--bounding-set=-dac_override", str(daemon.programs / "usr/bin/docker")]
    (tmp_path / "docker").write_text(f'#!/bin/sh\nexec {shlex.join(confined)} "$@"\n')
    (tmp_path / "docker").chmod(0o755)

    def ask(**variables):
        with pytest.raises(RuntimeUnavailableError) as raised:
            inspect_daemon(daemon.env | {"PATH": f"{tmp_path}:{daemon.env['PATH']}"} | variables)
        return str(raised.value)

    return ask


def test_cleaning_removes_only_our_images_that_nothing_needs(daemon, tmp_path):
    cache, ours = Cache(tmp_path / "cache"), "localhost/hookcheck/node"
    needed = f"{ours}:{cache.entry('kind-node', 1, print, print).name}"
    old, running, theirs = f"{ours}:kind-node-{'0' * 12}", f"{ours}:kind-node-{'1' * 12}", "localhost/theirs:1"
    for number, name in enumerate((needed, old, running, theirs)):
        with tarfile.open(tmp_path / "root.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(f"file-{number}"))
        daemon.docker("import", tmp_path / "root.tar", name)
    container = daemon.docker("create", running, "/absent").strip()

    def left():
        return set(daemon.docker("image", "ls", "--format={{.Repository}}:{{.Tag}}").split())

    before = left()
    try:
        assert f"Would remove Docker's image {old} (" in "".join(prune(cache, daemon.env, days=30, dry_run=True))
        assert left() == before
        said = "".join(prune(cache, daemon.env, days=30, dry_run=False))
        assert before - left() == {old}
        assert f"Removed Docker's image {old} (" in said
        assert f"Left Docker's image {running} (" in said
    finally:
        daemon.docker("rm", container)
        daemon.docker("image", "rm", "--force", needed, running, theirs)


def test_a_daemon_that_is_out_of_reach_is_refused(daemon, refusal):
    assert f"remote daemon, tcp://{dockerd.ADDRESS}:2376" in refusal(DOCKER_HOST=f"tcp://{dockerd.ADDRESS}:2376")
    daemon.docker("context", "create", "far", f"--docker=host=ssh://me@{dockerd.ADDRESS}")
    assert "The Docker context far names a remote daemon" in refusal(DOCKER_HOST="", DOCKER_CONTEXT="far")
    assert "cannot tell which daemon" in refusal(DOCKER_HOST="", DOCKER_CONTEXT="absent")
    assert "systemctl start docker" in refusal(DOCKER_HOST=f"unix://{daemon.directory}/absent.sock")
    closed = daemon.directory / "closed.sock"
    with socket.create_server(str(closed), family=socket.AF_UNIX):
        closed.chmod(0)
        assert "usermod -aG docker" in refusal(DOCKER_HOST=f"unix://{closed}")


def test_doctor_tries_docker_and_leaves_nothing(daemon, monkeypatch):
    for name, value in (daemon.env | {"HOOKCHECK_ENGINE": "docker"}).items():
        monkeypatch.setenv(name, value)
    images = daemon.docker("images", "--quiet")
    with tempfile.TemporaryDirectory() as root:
        first, *_ = KindDriver(Cache(Path(root))).diagnose()
    assert first.health is Health.OK, first
    assert first.finding.startswith("Docker started")
    assert daemon.docker("images", "--quiet") == images
    assert_nothing_is_left(daemon)


def test_an_image_that_docker_saves_without_its_layers_is_refused(daemon, tmp_path):
    (tmp_path / "file").write_text("in two images")
    with tarfile.open(tmp_path / "root.tar", "w") as root:
        root.add(tmp_path / "file", "busybox")
    daemon.docker("import", tmp_path / "root.tar", "earlier:1")
    listener = daemon.listen()
    image = f"127.0.0.1:{listener.getsockname()[1]}/later:1"
    with serving(listener, two_platform_image(tmp_path / "file")):
        daemon.docker("pull", image)
        with pytest.raises(RuntimeUnavailableError, match="without its layers"):
            export(image, tmp_path / "saved.tar", daemon.env)
        daemon.docker("image", "rm", image, "earlier:1")
        daemon.docker("pull", image)
    assert export(image, tmp_path / "saved.tar", daemon.env) == image


@pytest.mark.parametrize("ending", ["the run is killed", "the cache is deleted"])
def test_the_keeper_removes_the_node(daemon, tmp_path, ending):
    with tarfile.open(tmp_path / "root.tar", "w") as root:
        root.add(daemon.programs / "bin/busybox", "sleep")
    daemon.docker("import", tmp_path / "root.tar", "sleeper:1")
    keep = ["keep"] if ending == "the cache is deleted" else []
    with tempfile.TemporaryDirectory() as gate:
        argv, pipe = [sys.executable, "-c", ENGINE_ONLY, gate, *keep], subprocess.PIPE
        with subprocess.Popen(argv, env=os.environ | daemon.env, stdin=pipe, stdout=pipe) as user:
            assert user.stdout.readline() == b"up\n"
            assert "sleep" in daemon.docker("ps")
            user.kill()
        if keep:
            shutil.rmtree(gate)
        assert not processes_naming(Path(gate))
    assert_nothing_is_left(daemon)


def test_a_run_behind_a_proxy_on_a_machine_without_podman(cache, daemon, run_gate, tmp_path, tmp_path_factory):
    python = tmp_path_factory.mktemp("bin") / "python"
    python.write_text(WITHOUT_PODMAN.format(entrance=shlex.join(daemon.entrance), python=shlex.quote(sys.executable)))
    python.chmod(0o755)
    listener = daemon.listen()
    port = listener.getsockname()[1]
    image, server = f"127.0.0.1:{port}/caller:1", f"{dockerd.ADDRESS}:{port}"
    proxy = f"http://user:{PASSWORD}@{server}"
    write(tmp_path, {"good/site.yml": GOOD.format(image=image, server=server), "bad/site.yml": BAD})
    write(
        tmp_path,
        {"hookcheck.toml": "".join(f'[[case]]\npath = "{n}/site.yml"\nname = "{n}"\n' for n in ("good", "bad"))},
    )
    # Docker itself would hand these to the node.
    settings = {"proxies": {"default": {"httpProxy": proxy, "httpsProxy": proxy}}}
    Path(daemon.env["DOCKER_CONFIG"], "config.json").write_text(json.dumps(settings))
    env = daemon.env | {"HOOKCHECK_CACHE": str(cache), "HOOKCHECK_ENGINE": ""}
    env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "", "no_proxy": ""}

    with serving(listener, two_platform_image(daemon.programs / "bin/busybox")) as asked:
        daemon.docker("pull", image)
        assert "io.containerd.snapshotter" in daemon.docker("info")
        run = run_gate(tmp_path, f"--hookcheck-image={image}", env=env, python=python)

    assert "Starting a kind cluster on Docker" in run.output
    good = {outcome for name, outcome in run.outcomes.items() if name.endswith("[good]")}
    assert good == {"passed"}, run.output
    assert run.outcomes["apply[bad]"] == "failed", run.output
    assert "cannot get the image registry.invalid/mailer:1" in run.messages["apply[bad]"]
    # containerd used the proxy, and nothing else did.
    credentials = base64.b64encode(b"user:s3cret@$word").decode()
    assert set(asked.tunnels) == {("registry.invalid:443", f"Basic {credentials}")}
    assert "s3cret" not in run.output + "".join(run.messages.values())
    assert_nothing_is_left(daemon)
    assert not processes_naming(cache / "clusters")
    assert not list(cache.glob("clusters/*"))
