"""Has kind start a cluster, and waits until it can run Pods."""

import json
from pathlib import Path

from hookcheck.drivers.kind import image_facts, keeper
from hookcheck.drivers.kind.base import Base
from hookcheck.drivers.kind.engine import succeeded
from hookcheck.drivers.kind.home import Home
from hookcheck.model.node import Progress

# Each wait is for something that a hook's first Pod would otherwise race with.
_SETTLED = (
    ("--for=condition=Ready", "nodes", "--all"),
    ("--for=create", "serviceaccount/default", "--namespace=default"),
    ("--for=jsonpath={.status.numberReady}=1", "daemonset/kube-proxy", "--namespace=kube-system"),
    ("--for=condition=Available", "deployment/coredns", "--namespace=kube-system"),
)


def create(home: Home, program: str, programs: Path, base: Base, progress: Progress) -> None:
    progress(f"Starting a kind cluster on {program.capitalize()}")
    engine, port = keeper.start(home, program)
    config = home.path / "kind.json"
    config.write_text(json.dumps(_config(base, port)))
    kubeconfig = f"--kubeconfig={home.kubeconfig}"
    options = [f"--name={engine.cluster}", f"--image={base.install(engine)}", f"--config={config}", kubeconfig]
    succeeded(engine.beside([programs / "kind", "create", "cluster", *options], timeout=600), "start the cluster")
    progress("Waiting for the cluster's node, proxy and DNS")
    for wait in _SETTLED:
        argv = [programs / "kubectl", kubeconfig, f"--cache-dir={home.path}/kubectl", "wait", "--timeout=180s", *wait]
        succeeded(
            engine.beside([str(word) for word in argv], timeout=200), f"use the cluster: {wait[1]} did not come up"
        )
    home.ready.write_text(json.dumps({"port": port, "programs": str(programs), "stock": base.stock}))


def _config(base: Base, port: int) -> dict[str, object]:
    networking = {"apiServerAddress": "127.0.0.1", "apiServerPort": port}
    return {
        "kind": "Cluster",
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "networking": networking if base.stock else networking | image_facts.NETWORKING,
        "kubeadmConfigPatches": () if base.stock else image_facts.KUBEADM_PATCHES,
    }
