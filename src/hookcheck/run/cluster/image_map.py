"""Has the API server give each new Pod a local image in place of one that the cluster cannot get."""

import hashlib
import json
import re
import time
from collections.abc import Collection, Mapping
from http import HTTPStatus

from hookcheck.drivers.kind.local_images import full_name
from hookcheck.harness.cluster.api import Api, Key, Stored
from hookcheck.harness.cluster.pods import MAPPED
from hookcheck.model.errors import HookcheckError
from hookcheck.run.cluster import pod_mutation
from hookcheck.run.cluster.pod_mutation import CONTAINER_FIELDS, POLICIES, VERSION

_NAME = "hookcheck-images"
_PROBE = "localhost/hookcheck/probe"
_SECONDS = 30
# For each container in FIELD, its local image or ''. One that has been given its image keeps it.
_LOCAL = """
object.spec.?FIELD.orValue([]).map(c,
  c.image in variables.spared
  || (c.?imagePullPolicy.orValue('') == 'Never' && variables.rules.exists(rule, rule[1] == c.image)) ? ''
  : (variables.rules.filter(rule, c.image.matches(rule[0])) + [['', '']])[0][1])
"""
_PATCHES = f"""
variables.FIELD.transformList(i, local, local != '', JSONPatch{{op: 'add', value: object.spec.FIELD[i].image,
  path: '/metadata/annotations/' + jsonpatch.escapeKey('{MAPPED}' + object.spec.FIELD[i].name)}})
+ variables.FIELD.transformList(i, local, local != '',
  JSONPatch{{op: 'add', path: '/spec/FIELD/' + string(i) + '/image', value: local}})
+ variables.FIELD.transformList(i, local, local != '',
  JSONPatch{{op: 'add', path: '/spec/FIELD/' + string(i) + '/imagePullPolicy', value: 'Never'}})
"""
_ANNOTATIONS = """
(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}])
"""


def owns(key: Key) -> bool:
    return pod_mutation.is_part_of(_NAME, key)


def enforce(api: Api, images: Mapping[str, str], spared: Collection[str]) -> None:
    """Call it on a cleared cluster. Returns once this map is in force, and an earlier case's is not.

    `spared` are the images of the cluster itself, which not even `*` replaces.
    """
    wanted = _PROBE
    if images:
        if not any(each["name"] == POLICIES for each in api.read(f"/apis/{VERSION}").get("resources", ())):
            raise HookcheckError(
                "`prepare.images` needs mutating admission policies, which this cluster does not serve",
                "If it is a kept one, remove it: hookcheck clean --kept",
            )
        wanted = f"{_PROBE}:{hashlib.sha256(json.dumps(dict(images)).encode()).hexdigest()}"
        for stored in _policy([(f"^{_PROBE}$", wanted), *rules(images)], spared):
            api.put(stored)
    deadline = time.monotonic() + _SECONDS
    while _image_of_probe(api) != wanted:
        if time.monotonic() > deadline:
            raise HookcheckError("the cluster did not take up the case's map of images", "Run again on a new cluster.")
        time.sleep(0.1)


def rules(images: Mapping[str, str]) -> list[tuple[str, str]]:
    """Regular expressions with their images, the most specific first."""
    names = sorted(images, key=lambda name: ("*" in name, not _has_version(name), -len(name)))
    return [(_pattern(name), images[name]) for name in names]


def _has_version(name: str) -> bool:
    return ":" in name.rpartition("/")[2]


def _pattern(name: str) -> str:
    """For each spelling of the name: `redis` is also `library/redis` and `docker.io/library/redis`."""
    registry = ""
    if not name.startswith("*"):
        whole = full_name(name.removeprefix("index."))
        if whole.startswith("docker.io/"):
            path = (whole if _has_version(name) else whole.removesuffix(":latest")).removeprefix("docker.io/")
            name = path.removeprefix("library/")
            registry = r"((index\.)?docker\.io/)?" + ("(library/)?" if name != path else "")
    repository, _, digest = name.partition("@")
    tag = "(:[^/@]*)?"
    if _has_version(repository):
        repository, _, written = repository.rpartition(":")
        tag = "(:latest)?" if written == "latest" else f":{_escaped(written)}"
    return f"^{registry}{_escaped(repository)}{tag}{f'@{_escaped(digest)}' if digest else '(@.*)?'}$"


def _escaped(glob: str) -> str:
    return re.escape(glob).replace(r"\*", ".*")


def _policy(replacements: list[tuple[str, str]], spared: Collection[str]) -> tuple[Stored, Stored]:
    patches = (_ANNOTATIONS, *(_PATCHES.replace("FIELD", field) for field in CONTAINER_FIELDS))
    policy = {
        "failurePolicy": "Fail",
        "reinvocationPolicy": "IfNeeded",  # A webhook may add a container.
        "matchConditions": [
            {"name": "not-a-mirror", "expression": "!request.userInfo.username.startsWith('system:node:')"}
        ],
        "variables": [
            {"name": "rules", "expression": json.dumps(replacements)},
            {"name": "spared", "expression": json.dumps(sorted(spared) or [""])},
            *({"name": field, "expression": _LOCAL.replace("FIELD", field)} for field in CONTAINER_FIELDS),
        ],
    }
    return pod_mutation.policy(_NAME, ["CREATE", "UPDATE"], patches, policy)


def _image_of_probe(api: Api) -> str:
    spec = {"containers": [{"name": "probe", "image": _PROBE}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": f"{_NAME}-"}, "spec": spec}
    # The policy fails for a moment if the server has not yet read the schema of Pods.
    not_yet = [HTTPStatus.SERVICE_UNAVAILABLE]
    made = api.call("POST", "/api/v1/namespaces/kube-system/pods", pod, unless=not_yet, dryRun="All")
    return str(made["spec"]["containers"][0]["image"]) if made else ""
