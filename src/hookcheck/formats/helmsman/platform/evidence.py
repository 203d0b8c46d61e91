"""What an author would look up about an object that went wrong: its conditions, events and container logs."""

from collections.abc import Iterator, Sequence

from hookcheck.formats.helmsman.platform import lookup, work
from hookcheck.formats.helmsman.platform.terminal import Workstation
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.pods import containers

_MAX_OBJECTS = 3
_MAX_EVENTS = 8
_LOG_LINES = 15


def gather(terminal: Workstation, namespace: str, objects: Sequence[Object]) -> str:
    pods, events = lookup.pods(terminal.api, namespace), lookup.events(terminal.api, namespace)
    lines = []
    for item in objects[:_MAX_OBJECTS]:
        own = work.pods_of(item, pods)[-1:]
        lines.append(f"{work.label(item)}:")
        lines += [_condition(each) for each in work.conditions(item)] or ["  no conditions"]
        lines += _events(events, [item, *own])[-_MAX_EVENTS:]
        lines += (line for pod in own for line in _logs(terminal, namespace, pod))
    return "\n".join(lines)


def _condition(condition: Object) -> str:
    why = ": ".join(filter(None, (condition.get("reason"), condition.get("message"))))
    return f"  condition {condition.get('type')}={condition.get('status')} {why}".rstrip()


def _events(events: Sequence[Object], subjects: Sequence[Object]) -> list[str]:
    uids = {subject["metadata"]["uid"] for subject in subjects}
    own = (event for event in events if event["involvedObject"].get("uid") in uids)
    in_order = sorted(own, key=lambda event: event["metadata"]["creationTimestamp"])
    return [f"  event {event.get('reason')}: {event.get('message')}" for event in in_order]


def _logs(terminal: Workstation, namespace: str, pod: Object) -> Iterator[str]:
    for container in containers(pod):
        name = container["name"]
        log = terminal.run(
            ["kubectl", "logs", "-n", namespace, pod["metadata"]["name"], "-c", name, f"--tail={_LOG_LINES}"]
        )
        yield from (f"  log of {name}: {line}" for line in log.output.splitlines() if not log.failure)
