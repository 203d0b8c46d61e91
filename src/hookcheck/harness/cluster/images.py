"""Gets a playbook's Pods their images, and ends a wait for one that cannot be had."""

import json
import re
import threading
import time
from contextlib import suppress
from datetime import datetime

from hookcheck.harness.cluster.access import ClusterAccess, Object
from hookcheck.harness.cluster.pods import missing_images
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node

_TASK_FILE = f"{WORKSPACE}/task.json"
ANNOUNCE_TASKS = {"HOOKCHECK_TASK_FILE": _TASK_FILE}  # Has the callback plugin say there which task is running.

_POLL_SECONDS = 1
_GRACE_SECONDS = 5  # `wait: true` returns at once for some kinds.
_WAITING_COMMAND = re.compile(r"\bkubectl\b.* (wait|rollout status) |\bhelm\b.* --(wait|atomic)\b(?!=false)")
# What Ansible's workers started, and not they: the task fails, and `rescue` and `ignore_errors` still hold.
_END_TASK = """
below() { for child in $(pgrep -P "$1"); do echo "$child"; below "$child"; done; }
kill $(for worker in $(pgrep -P "$0"); do below "$worker"; done)
"""


class ImageWatcher:
    """A Pod that nothing waits for may go without its image."""

    def __init__(self, cluster: ClusterAccess, node: Node) -> None:
        self.complaints: dict[str, None] = {}
        self._cluster, self._api, self._node = cluster, cluster.api, node
        self._loaded: dict[str, bool] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_GRACE_SECONDS)

    def _watch(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            with suppress(HookcheckError):  # The task's own timeout remains.
                for pod in self._api.call("GET", "/api/v1/pods", fieldSelector="status.phase=Pending")["items"]:
                    self._inspect({**pod, "kind": "Pod"})

    def _inspect(self, pod: Object) -> None:
        for image, _ in missing_images(pod):
            if self._load(image):
                continue
            workload = self._outermost(pod)
            complaint = (
                f"{workload['kind']} {workload['metadata']['name']} cannot get the image {image}."
                " Build or pull it with your container engine, from which hookcheck loads it."
            )
            self.complaints[complaint] = None
            self._end_wait_for(workload)

    def _load(self, image: str) -> bool:
        if image not in self._loaded:
            self._loaded[image] = self._cluster.load_image(image)
        return self._loaded[image]

    def _outermost(self, item: Object) -> Object:
        for owner in item["metadata"].get("ownerReferences", ()):
            if owner["apiVersion"] in ("apps/v1", "batch/v1"):
                place = f"namespaces/{item['metadata']['namespace']}/{owner['kind'].lower()}s/{owner['name']}"
                return self._outermost(self._api.call("GET", f"/apis/{owner['apiVersion']}/{place}"))
        return item

    def _end_wait_for(self, workload: Object) -> None:
        try:
            task = json.loads(self._node.run(["cat", _TASK_FILE], timeout=30).stdout)
        except ValueError:  # It is being written.
            return
        is_overdue = time.time() - max(task["since"], _created(workload)) > _GRACE_SECONDS
        if is_overdue and waits_for(task, workload) and not self._closed.is_set():
            self._node.run(["sh", "-c", _END_TASK, str(task["controller"])], timeout=30)
            self.complaints["hookcheck ended the task that was waiting for it."] = None


def waits_for(task: Object, workload: Object) -> bool:
    """Whether the task waits, and made or names the workload. Its arguments are as written: a template is a no."""
    arguments, kind, name = task["arguments"], workload["kind"].lower(), workload["metadata"]["name"]
    is_its_own = bool(_created(workload) >= task["since"])
    if command := str(arguments.get("_raw_params") or arguments.get("cmd") or ""):
        named = rf"\b{kind[:3]}[\w.]*[/ ]{re.escape(name)}(?![\w.-])"
        waiting = [line for line in command.splitlines() if _WAITING_COMMAND.search(line)]
        return any(re.search(named, line) or (is_its_own and "helm" in line) for line in waiting)
    flags = (arguments.get("wait", task["action"].endswith("k8s_scale")), arguments.get("atomic"))
    if arguments.get("state") == "absent" or not any(str(flag).lower() in ("true", "yes") for flag in flags):
        return False
    definition = arguments.get("definition")
    if isinstance(definition, dict) and isinstance(definition.get("metadata"), dict):
        arguments = {**arguments, **definition, **definition["metadata"]}
    return is_its_own or (str(arguments.get("kind")).lower(), arguments.get("name")) == (kind, name)


def _created(item: Object) -> float:
    return datetime.fromisoformat(item["metadata"]["creationTimestamp"]).timestamp()
