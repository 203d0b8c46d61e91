"""Fields that the API server takes one by one, and refuses together. A patch may complete them, so it is not judged."""

from collections.abc import Callable, Iterator, Mapping

from hookcheck.kubernetes.objects import Fault, Object, Trail, dig, known_text, required, spelt
from hookcheck.kubernetes.quantities import exceeds

_HANDLERS = ("exec", "httpGet", "tcpSocket", "grpc", "sleep")
_SOURCES = ("configMap", "secret", "emptyDir", "hostPath", "persistentVolumeClaim", "nfs", "projected", "csi")
_EXCLUSIVE = {
    "EnvVar": ("value", "valueFrom"),
    "EnvVarSource": ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef"),
    "EnvFromSource": ("configMapRef", "secretRef"),
    "Probe": _HANDLERS,
    "LifecycleHandler": _HANDLERS,
    "Volume": (*_SOURCES, "downwardAPI", "ephemeral"),
    "VolumeMount": ("subPath", "subPathExpr"),
    "PodDisruptionBudgetSpec": ("minAvailable", "maxUnavailable"),
    "ServiceBackendPort": ("name", "number"),
}
_UNIQUE = {  # A list, and the field in which its items must differ.
    "PodSpec": ("volumes", "name"),
    "ServiceSpec": ("ports", "name"),
    "Container": ("volumeMounts", "mountPath"),
}
_SECRET_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
}


def combination_faults(trail: Trail, type_name: str, value: object) -> Iterator[Fault]:
    if not isinstance(value, Mapping) or not all(map(known_text, value)):
        return
    if len(given := [field for field in _EXCLUSIVE.get(type_name, ()) if _is_given(value.get(field))]) > 1:
        yield _fault((*trail, given[1]), f"cannot be set together with `{given[0]}`", "Remove one of them.")
    if type_name in _UNIQUE:
        yield from _repeated(trail, value, *_UNIQUE[type_name])
    if type_name in _CHECKS:
        yield from _CHECKS[type_name](trail, value)


def _is_given(value: object) -> bool:
    return bool(known_text(value)) if isinstance(value, str) else value is not None and value != 0


def _fault(trail: Trail, told: str, remedy: str) -> Fault:
    return Fault(trail, f"`{spelt(trail)}` {told}", remedy)


def _items(value: Object, field: str) -> list[tuple[int, Object]]:
    found = value[field] if isinstance(value.get(field), list) else ()
    return [(at, item) for at, item in enumerate(found) if isinstance(item, Mapping) and all(map(known_text, item))]


def _repeated(trail: Trail, value: Object, field: str, key: str) -> Iterator[Fault]:
    seen = set()
    for index, item in _items(value, field):
        if (text := known_text(item.get(key))) and text in seen:
            yield _fault((*trail, field, index, key), f"repeats `{text[:80]}`", "Change or remove one of them.")
        seen.add(text)


def _container(trail: Trail, container: Object) -> Iterator[Fault]:
    yield from _repeated(trail, container, "ports", "name")
    for probe in ("livenessProbe", "startupProbe"):
        if type(count := dig(container, probe, "successThreshold")) is int and count > 1:
            yield _fault((*trail, probe, "successThreshold"), "must be 1", "Only a `readinessProbe` may ask for more.")


def _probe(trail: Trail, probe: Object) -> Iterator[Fault]:
    if all(probe.get(handler) is None for handler in _HANDLERS):
        message = f"`{spelt(trail)}` does not say what to probe"
        yield Fault(trail, message, "Add `exec`, `httpGet`, `tcpSocket` or `grpc`.", absent="httpGet")


def _resources(trail: Trail, resources: Object) -> Iterator[Fault]:
    for name, asked in resources["requests"].items() if isinstance(resources.get("requests"), Mapping) else ():
        if exceeds(asked, limit := dig(resources, "limits", name)):
            told = f"is {asked}, which is above its limit of {limit}"
            yield _fault((*trail, "requests", name), told, "Lower the request, or raise the limit.")


def _mount(trail: Trail, mount: Object) -> Iterator[Fault]:
    if (path := known_text(mount.get("subPath"))) and (path.startswith("/") or ".." in path.split("/")):
        at = (*trail, "subPath")
        message = f"`{spelt(at)}` leads out of its volume"
        yield Fault(at, message, "Give a relative path without `..`.", has_gap=path.startswith("/"))


def _security(trail: Trail, context: Object) -> Iterator[Fault]:
    if context.get("privileged") is True and context.get("allowPrivilegeEscalation") is False:
        yield _fault((*trail, "allowPrivilegeEscalation"), "cannot be false in a privileged container", "Remove it.")


def _toleration(trail: Trail, toleration: Object) -> Iterator[Fault]:
    if toleration.get("operator") == "Exists" and known_text(toleration.get("value")):
        yield _fault((*trail, "value"), "cannot be set with `operator: Exists`", "Remove it, or use `Equal`.")


def _strategy(trail: Trail, strategy: Object) -> Iterator[Fault]:
    at, rolling = (*trail, "rollingUpdate"), strategy.get("rollingUpdate")
    if strategy.get("type") == "Recreate" and isinstance(rolling, Mapping):
        yield _fault(at, "cannot be set with `type: Recreate`", "Remove it.")
    elif all(dig(rolling, field) in (0, "0%") for field in ("maxSurge", "maxUnavailable")):
        yield _fault(at, "has 0 for both `maxSurge` and `maxUnavailable`", "Raise one of them.")


def _service(trail: Trail, spec: Object) -> Iterator[Fault]:
    kind, ports, seen = spec.get("type") or "ClusterIP", _items(spec, "ports"), []
    if kind in ("NodePort", "LoadBalancer") and spec.get("clusterIP") == "None":
        yield _fault((*trail, "clusterIP"), f"cannot be `None` in a {kind}", "Remove it, or use `type: ClusterIP`.")
    for index, port in ports:
        at = (*trail, "ports", index)
        if len(ports) > 1 and "name" not in port:
            yield required(at, "name")
        if kind == "ClusterIP" and type(port.get("nodePort")) is int and port["nodePort"]:
            yield _fault((*at, "nodePort"), "cannot be set in a ClusterIP", "Remove it, or use `type: NodePort`.")
        if (pair := (port.get("port"), port.get("protocol") or "TCP")) in seen and type(pair[0]) is int:
            yield _fault((*at, "port"), f"repeats {pair[0]}", "Change or remove one of them.")
        seen.append(pair)


def _path(trail: Trail, rule: Object) -> Iterator[Fault]:
    if (path := known_text(rule.get("path"))) and not path.startswith("/"):
        yield _fault((*trail, "path"), "must start with `/`", "Put a `/` in front.")


def _claim(trail: Trail, claim: Object) -> Iterator[Fault]:
    # The API server does not look into the claim templates of a StatefulSet in every release.
    for wanted in () if trail else (("spec", "accessModes"), ("spec", "resources", "requests", "storage")):
        for depth, step in enumerate(wanted):
            holder = dig(claim, *wanted[:depth])
            if isinstance(holder, Mapping) and step not in holder and all(map(known_text, holder)):
                yield required(wanted[:depth], step)


def _secret(trail: Trail, secret: Object) -> Iterator[Fault]:
    tables = [secret.get(field) or {} for field in ("data", "stringData")]
    if all(isinstance(table, Mapping) and all(map(known_text, table)) for table in tables):
        for key in _SECRET_KEYS.get(str(secret.get("type")), ()):
            if not any(key in table for table in tables):
                yield _fault((*trail, "type"), f"asks for the key `{key}`", "Add it, or use `type: Opaque`.")


def _autoscaler(trail: Trail, spec: Object) -> Iterator[Fault]:
    if exceeds(spec.get("minReplicas"), spec.get("maxReplicas")):
        yield _fault((*trail, "minReplicas"), "is above `maxReplicas`", "Lower it, or raise `maxReplicas`.")


_CHECKS: dict[str, Callable[[Trail, Object], Iterator[Fault]]] = {
    "Container": _container,
    "Probe": _probe,
    "ResourceRequirements": _resources,
    "VolumeMount": _mount,
    "SecurityContext": _security,
    "Toleration": _toleration,
    "DeploymentStrategy": _strategy,
    "ServiceSpec": _service,
    "HTTPIngressPath": _path,
    "PersistentVolumeClaim": _claim,
    "Secret": _secret,
    "HorizontalPodAutoscalerSpec": _autoscaler,
}
