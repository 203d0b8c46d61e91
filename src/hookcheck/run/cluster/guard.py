"""Has the API server refuse Pods that reach into their node, and proves that it does."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path

import yaml

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import PARALLEL_REQUESTS, Api, ApiError, Key, Stored
from hookcheck.model.errors import HookcheckError

NAME = "hookcheck-guard"  # Of the policy, and of the hooks' account and role.
PLURALS = ("validatingadmissionpolicies", "validatingadmissionpolicybindings")

_OPTION = "--hookcheck-allow-privileged"
_SECONDS = 30
_KINDS = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ClusterRole", "ClusterRoleBinding")
# A plugin's cluster may have kind's own, which mounts the node's files.
_PROVISIONER = "system:serviceaccount:local-path-storage:local-path-provisioner-service-account"
_NOT_THE_PROVISIONER = {"name": "not-the-provisioner", "expression": f"request.userInfo.username != '{_PROVISIONER}'"}


def owns(key: Key) -> bool:
    return key.name == NAME and (key.kind in _KINDS or (key.kind, key.namespace) == ("ServiceAccount", "kube-system"))


def enforce(api: Api, *, allow_privileged: bool, has_provisioner: bool = False) -> None:
    """Returns once the API server behaves as asked, which is a moment after it has stored the policy."""
    documents = list(yaml.load_all(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader))
    if has_provisioner:
        documents[0]["spec"]["matchConditions"].append(_NOT_THE_PROVISIONER)
    for stored in map(Stored, PLURALS, documents):
        if allow_privileged:
            api.call("DELETE", stored.path, unless=[HTTPStatus.NOT_FOUND])
        else:
            api.put(stored)
    wanted = list(dict(_probes())) if allow_privileged else []
    deadline = time.monotonic() + _SECONDS
    while (found := admitted(api)) != wanted:
        if time.monotonic() > deadline:
            raise HookcheckError(
                f"no hook was run, as the cluster's guard was not proved: it admits {', '.join(found) or 'nothing'}",
                "Run again on a new cluster. It needs Kubernetes 1.30 or later.",
            )
        time.sleep(0.2)


def admitted(api: Api) -> list[str]:
    """The ways into the node that the policy does not refuse. These are dry runs: no Pod is made."""
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        refusals = {name: pool.submit(_is_refused, api, spec) for name, spec in _probes()}
    return [name for name, refusal in refusals.items() if not refusal.result()]


def _is_refused(api: Api, spec: Object) -> bool:
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": f"{NAME}-"}, "spec": spec}
    try:
        api.call("POST", "/api/v1/namespaces/kube-system/pods", pod, dryRun="All")
    except ApiError as error:
        return _OPTION in error.message
    return False


def _probes() -> Iterator[tuple[str, Object]]:
    container = {"name": "probe", "image": "localhost/hookcheck/none", "imagePullPolicy": "Never"}
    yield "privileged", {"containers": [{**container, "securityContext": {"privileged": True}}]}
    yield "capabilities", {"containers": [{**container, "securityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}}]}
    yield "hostPath", {"containers": [container], "volumes": [{"name": "probe", "hostPath": {"path": "/none"}}]}
    for namespace in ("hostPID", "hostIPC", "hostNetwork"):
        yield namespace, {"containers": [container], namespace: True}
