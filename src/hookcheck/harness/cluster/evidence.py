"""What an author would look up about an object that went wrong: its conditions, events and container logs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from hookcheck.harness.cluster import work
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api, ApiError
from hookcheck.harness.cluster.pods import containers

_MAX_OBJECTS = 3
_MAX_EVENTS = 8
_LOG_LINES = 15
_LOG_BYTES = 64 * 1024
_LOG_IS_GONE = "unable to retrieve container logs for "  # The kubelet sends this as if it were the log.
_MESSAGE_BYTES = 2048  # Of a log, in a container's status.


def gather(api: Api, namespace: str, objects: Sequence[Object]) -> str:
    all_pods, all_events = pods(api, namespace), events(api, namespace)
    lines: list[str] = []
    for item in objects[:_MAX_OBJECTS]:
        own = work.pods_of(item, all_pods)[-1:]
        uids = {subject["metadata"]["uid"] for subject in (item, *own)}
        lines += summary(item, (event for event in all_events if event["involvedObject"].get("uid") in uids))
        lines += (line for pod in own for each in containers(pod) for line in log(api, pod, each["name"]))
    return "\n".join(lines)


def summary(item: Object, its_events: Iterable[Object]) -> Iterator[str]:
    yield f"{work.label(item)}:"
    yield from [_condition(each) for each in work.conditions(item)] or ["  no conditions"]
    for event in sorted(its_events, key=lambda event: event["metadata"]["creationTimestamp"])[-_MAX_EVENTS:]:
        yield f"  event {event.get('reason')}: {event.get('message')}"


def log(api: Api, pod: Object, container: str) -> list[str]:
    """Its last lines. Of one that is gone, those that its status had. None if it has not started."""
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/log"
    try:
        text = api.text(path, container=container, tailLines=_LOG_LINES, limitBytes=_LOG_BYTES)
    except ApiError:
        text = ""
    if not text or text.startswith(_LOG_IS_GONE):
        text = _last_words(pod, container)
    return [f"  log of {container}: {line}" for line in text.splitlines()[-_LOG_LINES:]]


def _last_words(pod: Object, container: str) -> str:
    statuses = (each for each in containers(pod) if each["name"] == container)
    ends = (each.get(when, {}).get("terminated", {}) for each in statuses for when in ("state", "lastState"))
    message: str = next((end["message"] for end in ends if end.get("message")), "")
    # The kubelet cuts it anywhere, and half a secret would not be masked.
    return re.sub(r"\A\S*\s*", "", message) if len(message.encode()) >= _MESSAGE_BYTES else message


def pods(api: Api, namespace: str) -> list[Object]:
    return [{**pod, "kind": "Pod"} for pod in _listed(api, "pods", namespace)]


def events(api: Api, namespace: str) -> list[Object]:
    return _listed(api, "events", namespace)


def _listed(api: Api, plural: str, namespace: str) -> list[Object]:
    return list(api.read(f"/api/v1/namespaces/{namespace or 'default'}/{plural}").get("items") or ())


def _condition(condition: Object) -> str:
    why = ": ".join(filter(None, (condition.get("reason"), condition.get("message"))))
    return f"  condition {condition.get('type')}={condition.get('status')} {why}".rstrip()
