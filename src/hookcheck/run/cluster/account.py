"""The hooks' credentials: an administrator's, but for changing and deleting the guard."""

import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from http import HTTPStatus

import yaml

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, Stored
from hookcheck.harness.cluster.follower import Follower
from hookcheck.model.cluster import Cluster
from hookcheck.run.cluster.guard import NAME, PLURALS

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_ALTER = ["update", "patch", "delete", "deletecollection"]
_TOKEN_SECONDS = 24 * 3600


def open_account(api: Api, cluster: Cluster, *, unlimited: bool) -> str:
    """Returns its kubeconfig. That of an earlier case stops working."""
    metadata = {"name": NAME, "namespace": "kube-system"}
    account = Stored("serviceaccounts", {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    binding = _rbac(
        "ClusterRoleBinding",
        roleRef={"apiGroup": _RBAC, "kind": "ClusterRole", "name": "cluster-admin" if unlimited else NAME},
        subjects=[{"kind": "ServiceAccount", **metadata}],
    )
    _grant(api)
    for stored in (account, binding):
        api.call("DELETE", stored.path, unless=[HTTPStatus.NOT_FOUND])
        api.call("POST", stored.collection, stored.body)
    token = api.call("POST", f"{account.path}/token", {"spec": {"expirationSeconds": _TOKEN_SECONDS}})
    server = yaml.load(cluster.kubeconfig.read_bytes(), yaml.CSafeLoader)["clusters"][0]["cluster"]
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "hookcheck",
            "contexts": [{"name": "hookcheck", "context": {"cluster": "hookcheck", "user": "hookcheck"}}],
            "clusters": [{"name": "hookcheck", "cluster": server}],
            "users": [{"name": "hookcheck", "user": {"token": token["status"]["token"]}}],
        }
    )


@contextmanager
def rights_kept_current(api: Api) -> Iterator[None]:
    """RBAC cannot say "all but", so the role lists API groups and policies, and has to learn of each new one."""
    groups: set[str] = set()  # Discovery lists a group a moment after it is defined.
    policies: set[str] = set()
    lock = threading.Lock()

    def learn(before: Object, after: Object) -> None:
        if before or not after or after["metadata"]["name"] == NAME:
            return
        with lock:
            if after["kind"] == "CustomResourceDefinition":
                groups.add(after["spec"]["group"])
            else:
                policies.add(after["metadata"]["name"])
            _grant(api, groups, policies)

    with ExitStack() as stack:
        for path in (DEFINITIONS, *(f"/apis/{_ADMISSION}/v1/{plural}" for plural in PLURALS)):
            stack.enter_context(closing(Follower(api, path, learn)))
        yield


def may_alter(api: Api, group: str) -> bool:
    """Whether the account has learnt of this API group."""
    asked = {
        "user": f"system:serviceaccount:kube-system:{NAME}",
        "resourceAttributes": {"group": group, "resource": "*", "verb": "patch"},
    }
    review = api.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": asked})
    return bool(review["status"]["allowed"])


def _grant(api: Api, new_groups: Collection[str] = (), policies: Collection[str] = ()) -> None:
    groups = {"", *new_groups, *(group["name"] for group in api.call("GET", "/apis")["groups"])} - {_ADMISSION}
    webhooks = ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]
    rules = [
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch", "create", "bind", "escalate"]},
        {"apiGroups": sorted(groups), "resources": ["*"], "verbs": [*_ALTER, "approve", "sign"]},
        {"apiGroups": [_ADMISSION], "resources": webhooks, "verbs": _ALTER},
        {"nonResourceURLs": ["*"], "verbs": ["get"]},
    ]
    if policies:  # No names would mean all.
        own = {"resources": list(PLURALS), "resourceNames": sorted(policies)}
        rules.append({"apiGroups": [_ADMISSION], "verbs": _ALTER, **own})
    api.put(_rbac("ClusterRole", rules=rules))


def _rbac(kind: str, **fields: object) -> Stored:
    body: Object = {"apiVersion": f"{_RBAC}/v1", "kind": kind, "metadata": {"name": NAME}, **fields}
    return Stored(f"{kind.lower()}s", body)
