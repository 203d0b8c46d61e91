"""Has kind start a cluster, and waits until it can run Pods."""

import json
import os
import socket
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import docker, image_facts, keeper
from hookcheck.drivers.kind.base import Base
from hookcheck.drivers.kind.engine import succeeded
from hookcheck.drivers.kind.home import Home
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

# Waits for what a hook's first Pod would otherwise race with.
_SETTLE = """
# hookcheck provides the volumes. The provisioner of kindest/node mounts any path that a class names.
kubectl --namespace=local-path-storage delete deployments --all
kubectl replace --force --filename=- <<CLASS
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: hookcheck/directory
allowVolumeExpansion: true
CLASS
# CoreDNS waits for the proxy. Its readiness is probed every second, not every ten.
dns='{"name": "coredns", "readinessProbe": {"periodSeconds": 1, "failureThreshold": 30}}'
kubectl --namespace=kube-system patch deployment/coredns \\
    --patch='{"spec": {"replicas": 0, "template": {"spec": {"containers": ['"$dns"']}}}}'
# The nodes that hooks run on join later. A proxy there would change the firewall while it is watched.
here='{"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "'$(uname -n)'"}}}}}'
for daemons in $(kubectl --namespace=kube-system get daemonsets --output=name); do
    kubectl --namespace=kube-system patch "$daemons" --patch="$here"
    kubectl --namespace=kube-system rollout status "$daemons" --timeout=180s
done
kubectl wait --timeout=180s --for=condition=Ready nodes --all
kubectl wait --timeout=60s --for=create serviceaccount/default
# A CoreDNS that starts before the proxy has made its rules loses half a minute on its first connection.
until iptables-save | grep -q default/kubernetes:https; do sleep 0.2; done
kubectl --namespace=kube-system scale deployment/coredns --replicas=1
kubectl --namespace=kube-system rollout status deployment/coredns --timeout=180s
"""
_ADMIN = {"KUBECONFIG": "/etc/kubernetes/admin.conf"}


def create(home: Home, program: str, programs: Path, base: Base, cache: Cache, progress: Progress) -> None:
    progress(f"Starting a kind cluster on {program.capitalize()}")
    engine, port = keeper.start(home, program)
    base.install(engine, home.path, cache, progress)
    config = home.path / "kind.json"
    config.write_text(json.dumps(_config(base, port)))
    kubeconfig = f"--kubeconfig={home.kubeconfig}"
    options = [f"--name={engine.cluster}", f"--image={base.name}", f"--config={config}", kubeconfig]
    succeeded(engine.beside([programs / "kind", "create", "cluster", *options], timeout=600), "start the cluster")
    base.complete(engine, home.path, programs, cache, progress)
    if program == "docker":
        docker.set_up_network(engine, os.environ)
        _require_answer(port)
    progress("Waiting for the cluster's node, proxy and DNS")
    succeeded(engine.in_node(["sh", "-exc", _SETTLE], timeout=420, env=_ADMIN), "get the cluster ready")
    home.ready.write_text(json.dumps({"port": port, "programs": str(programs), "stock": base.stock}))


def _require_answer(port: int) -> None:
    """A socket that is forwarded from another machine looks like a local daemon's, until now."""
    try:
        socket.create_connection(("127.0.0.1", port), timeout=30).close()
    except OSError as error:
        raise RuntimeUnavailableError(
            f"The cluster is up, but Docker did not publish its API server on this machine's 127.0.0.1:{port}.",
            "Run hookcheck on the machine that runs Docker's daemon.",
        ) from error


def _config(base: Base, port: int) -> dict[str, object]:
    networking = {"apiServerAddress": "127.0.0.1", "apiServerPort": port}
    return {
        "kind": "Cluster",
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        # For a case's map of images.
        "featureGates": {"MutatingAdmissionPolicy": True},
        "runtimeConfig": {"admissionregistration.k8s.io/v1beta1": "true"},
        "networking": networking if base.stock else networking | image_facts.NETWORKING,
        "kubeadmConfigPatches": () if base.stock else image_facts.KUBEADM_PATCHES,
    }
