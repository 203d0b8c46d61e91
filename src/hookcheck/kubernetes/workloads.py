"""What the API server demands of a workload's fields taken together."""

from collections.abc import Iterator, Mapping

from hookcheck.kubernetes.cron import schedule_remedy
from hookcheck.kubernetes.objects import Fault, Object, Trail, dig, entries, known_text, pod_trail, required, spelt

_BATCH = ("Job", "CronJob")


def workload_faults(document: Object, *, partial: bool) -> Iterator[Fault]:
    if (trail := pod_trail(document)) is None:
        return
    kind, pod = str(document["kind"]), dig(document, *trail)
    if (schedule := known_text(dig(document, "spec", "schedule"))) and (remedy := schedule_remedy(schedule)):
        yield Fault(("spec", "schedule"), f"`{schedule}` in `spec.schedule` is not a cron schedule", remedy)
    if isinstance(pod, Mapping):
        yield from _restart_policy(kind, trail, pod, partial)
        yield from _duplicates(trail, pod)
    if partial:
        return
    if isinstance(pod, Mapping):
        yield from _containers(document, trail, pod)
        yield from _selector(document)
    for depth, step in enumerate(trail):
        if isinstance(holder := dig(document, *trail[:depth]), Mapping) and step not in holder:
            yield required(trail[:depth], step)


def _restart_policy(kind: str, trail: Trail, pod: Object, partial: bool) -> Iterator[Fault]:
    at, policy = (*trail, "restartPolicy"), pod.get("restartPolicy")
    if kind in _BATCH:
        remedy = "Set `restartPolicy` to `Never` or `OnFailure`."
        if policy == "Always":
            yield Fault(at, f"`{spelt(at)}` cannot be `Always` in a {kind}", remedy)
        elif "restartPolicy" not in pod and not partial:
            message = f"`{spelt(at)}` is required in a {kind}, which refuses the default `Always`"
            yield Fault(trail, message, remedy, absent="restartPolicy")
    elif kind != "Pod" and policy in ("Never", "OnFailure"):
        yield Fault(at, f"`{spelt(at)}` cannot be `{policy}` in a {kind}", "Use `Always`, or make it a Job.")


def _each_container(trail: Trail, pod: Object) -> Iterator[tuple[Trail, Object]]:
    for field in ("initContainers", "containers"):
        for index, container in enumerate(pod[field] if isinstance(pod.get(field), list) else ()):
            if isinstance(container, Mapping):
                yield (*trail, field, index), container


def _duplicates(trail: Trail, pod: Object) -> Iterator[Fault]:
    seen = set()
    for at, container in _each_container(trail, pod):
        if (name := known_text(container.get("name"))) and name in seen:
            yield Fault((*at, "name"), f"two containers have the name `{name}`", "Rename one of them.")
        seen.add(name)


def _containers(document: Object, trail: Trail, pod: Object) -> Iterator[Fault]:
    if pod.get("containers") == []:
        yield Fault((*trail, "containers"), f"`{spelt((*trail, 'containers'))}` is empty", "Add a container.")
    volumes = _volume_names(document, pod)
    for at, container in _each_container(trail, pod):
        if "image" not in container:
            yield required(at, "image")
        for index, mount in enumerate(entries(container, "volumeMounts")):
            if (name := known_text(mount.get("name"))) and volumes is not None and name not in volumes:
                where = (*at, "volumeMounts", index, "name")
                remedy = f"Add `{name}` to `{spelt((*trail, 'volumes'))}`."
                yield Fault(where, f"`{spelt(where)}` is `{name}`, and the Pod has no such volume", remedy)


def _volume_names(document: Object, pod: Object) -> list[str | None] | None:
    """None if any of them is not known."""
    volumes, claims = pod.get("volumes") or [], dig(document, "spec", "volumeClaimTemplates") or []
    if not isinstance(volumes, list) or not isinstance(claims, list):
        return None
    found = [*(dig(volume, "name") for volume in volumes), *(dig(claim, "metadata", "name") for claim in claims)]
    return found if all(map(known_text, found)) else None


def _selector(document: Object) -> Iterator[Fault]:
    trail = ("spec", "selector", "matchLabels")
    wanted, metadata = dig(document, *trail), dig(document, "spec", "template", "metadata") or {}
    labels = (metadata.get("labels") or {}) if isinstance(metadata, Mapping) else None
    if document["kind"] in _BATCH or not isinstance(wanted, Mapping) or not isinstance(labels, Mapping):
        return
    for key, value in wanted.items() if all(map(known_text, (*labels, *wanted))) else ():
        if known_text(value) and (key not in labels or known_text(labels[key]) not in (None, value)):
            message = f"the selector `{key}: {value}` does not match the labels in `spec.template.metadata`"
            yield Fault((*trail, key), message, f"Give the template the label `{key}: {value}`.")
