"""Stands in for the `kubernetes` module of Ansible 2.1 to 2.8. It talks to the test cluster, and to nothing else."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from ansible.module_utils.basic import AnsibleModule  # type: ignore[import-not-found, import-untyped, unused-ignore]
from kubernetes.client import ApiException
from kubernetes.config import new_client_from_config
from urllib3.exceptions import HTTPError

KUBECONFIG = "/root/.kube/config"
NOT_FOUND, CONFLICT = 404, 409
# The kinds that the module knew. No server has extensions/v1beta1 any more, so workloads go where they are today.
COLLECTIONS = {
    **{kind: f"/api/v1/{kind}s" for kind in ("namespace", "node", "persistentvolume")},
    **{
        kind: f"/api/v1/namespaces/{{}}/{kind.removesuffix('s')}s"
        for kind in (
            *("binding", "configmap", "endpoints", "limitrange", "persistentvolumeclaim", "pod", "podtemplate"),
            *("replicationcontroller", "resourcequota", "secret", "service", "serviceaccount"),
        )
    },
    "daemonset": "/apis/apps/v1/namespaces/{}/daemonsets",
    "deployment": "/apis/apps/v1/namespaces/{}/deployments",
    "horizontalpodautoscaler": "/apis/autoscaling/v1/namespaces/{}/horizontalpodautoscalers",
    "ingress": "/apis/networking.k8s.io/v1/namespaces/{}/ingresses",
    "job": "/apis/batch/v1/namespaces/{}/jobs",
}
METHODS = {"present": "POST", "absent": "DELETE", "replace": "PUT", "update": "PATCH"}
PATCH_TYPES = {
    "Strategic Merge Patch": "application/strategic-merge-patch+json",
    "Merge Patch": "application/merge-patch+json",
    "JSON Patch": "application/json-patch+json",
}
PARAMETERS = {
    "state": {"default": "present", "choices": list(METHODS)},
    "inline_data": {"type": "raw"},
    "file_reference": {},
    "patch_operation": {
        "default": "Strategic Merge Patch",
        "choices": list(PATCH_TYPES),
        "aliases": ["patch_strategy"],
    },
    # Accepted and not used:
    "api_endpoint": {"required": True},
    "url_username": {"aliases": ["username"]},
    "url_password": {"aliases": ["password"], "no_log": True},
    "certificate_authority_data": {},
    "http_agent": {},
    **{name: {"type": "bool"} for name in ("insecure", "validate_certs", "force_basic_auth")},
}


class TaskError(Exception):
    pass


def objects(inline: Any, file: str | None) -> list[Any]:
    try:
        if file:
            found = [each for each in yaml.safe_load_all(Path(file).read_bytes()) if each is not None]
        else:
            found = yaml.safe_load(inline) if isinstance(inline, str) else inline
    except (OSError, yaml.YAMLError) as error:
        raise TaskError(f"cannot read {file or 'inline_data'}: {error}") from error
    if not found:
        raise TaskError(f"{file or 'inline_data'} holds no object")
    return found if isinstance(found, list) else [found]


def request(client: Any, method: str, path: str, body: object = None, media_type: str = "application/json") -> Any:
    headers = {"Content-Type": media_type, "Accept": "application/json"}
    client.update_params_for_auth(headers, [], ["BearerToken"])
    # The client's own methods would choose the type of a patch themselves.
    answer = client.rest_client.pool_manager.request(
        method,
        client.configuration.host + path,
        body=None if body is None else json.dumps(body, default=str),
        headers=headers,
        timeout=60,
    )
    if answer.status >= 400:
        raise ApiException(answer.status, answer.data.decode(errors="replace"))
    return json.loads(answer.data)


def send(client: Any, item: Any, state: str, patch_operation: str) -> tuple[bool, Any]:
    """Whether the task counts this as a change, and the server's answer."""
    if not isinstance(item, dict) or not isinstance(item.get("metadata"), dict):
        raise TaskError("an object has no metadata")
    kind, name = str(item.get("kind", "")), item["metadata"].get("name")
    if kind.lower() not in COLLECTIONS:
        raise TaskError(f"the `kubernetes` module does not know the kind {kind!r}")
    if not name and state != "present":
        raise TaskError(f"`state: {state}` needs the {kind}'s metadata.name")
    collection = COLLECTIONS[kind.lower()].format(quote(str(item["metadata"].get("namespace", "default"))))
    path = f"{collection}/{quote(str(name))}"
    body = None if state == "absent" else item
    media_type = PATCH_TYPES[patch_operation] if state == "update" else "application/json"
    try:
        return True, request(client, METHODS[state], collection if state == "present" else path, body, media_type)
    except ApiException as error:
        if state == "absent" and error.status == NOT_FOUND:
            return False, f"{kind} {name} is already absent"
        if state != "absent" and error.status == CONFLICT:
            return False, request(client, "GET", path)
        raise TaskError(f"{METHODS[state]} of {kind} {name} got {error.status}: {complaint(error.reason)}") from error


def complaint(answer: str) -> str:
    try:
        return str(json.loads(answer)["message"])
    except (ValueError, KeyError, TypeError):
        return answer


def main() -> None:
    sources = ("inline_data", "file_reference")
    module = AnsibleModule(
        PARAMETERS,
        mutually_exclusive=[sources, ("insecure", "url_username"), ("insecure", "url_password")],
        required_one_of=[sources],
    )
    given = module.params
    client = new_client_from_config(KUBECONFIG, persist_config=False)
    try:
        items = objects(given["inline_data"], given["file_reference"])
        results = [send(client, item, given["state"], given["patch_operation"]) for item in items]
    except (TaskError, ApiException, HTTPError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=any(changed for changed, _ in results), api_response=[answer for _, answer in results])


if __name__ == "__main__":
    main()
