"""What lint says of schedules, of fields taken together and of updates. The real API server judges the same tables."""

from contextlib import closing

import pytest
import yaml

from hookcheck.harness.cluster.api import ApiError
from hookcheck.kubernetes import object_problems
from hookcheck.kubernetes.updates import refused_fields
from hookcheck.model.holes import Hole
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.options import RunOptions

RBAC = "rbac.authorization.k8s.io/v1"
CLAIM = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"


def item(version, kind, fields):
    return yaml.safe_load(f"{{apiVersion: {version}, kind: {kind}, metadata: {{name: it}}, {fields}}}")


def template(container="", pod="", app="a"):
    containers = f"containers: [{{name: main, image: 'localhost/hookcheck/busybox:1', {container}}}]"
    return f"template: {{metadata: {{labels: {{app: {app}}}}}, spec: {{{containers}, {pod}}}}}"


def workload(container="", pod="", spec="", kind="Deployment", app="a"):
    selector = f"selector: {{matchLabels: {{app: {app}}}}}"
    return item("apps/v1", kind, f"spec: {{replicas: 0, {selector}, {template(container, pod, app)}, {spec}}}")


def stateful(spec="", claim=CLAIM, head=""):
    claims = f"volumeClaimTemplates: [{{{head}metadata: {{name: data}}, spec: {{{claim}}}}}]"
    return workload(spec=f"{claims}, {spec}", kind="StatefulSet")


def job(container="", spec=""):
    return item("batch/v1", "Job", f"spec: {{parallelism: 0, {template(container, 'restartPolicy: Never')}, {spec}}}")


def cron(schedule):
    jobs = f"jobTemplate: {{spec: {{{template(pod='restartPolicy: Never')}}}}}"
    return item("batch/v1", "CronJob", f"spec: {{schedule: '{schedule}', {jobs}}}")


def core(kind, spec):
    return item("v1", kind, f"spec: {{{spec}}}")


def service(spec="", ports="{port: 80}"):
    return core("Service", f"ports: [{ports}], {spec}")


def claim(spec="", size="1Gi"):
    return core("PersistentVolumeClaim", f"{CLAIM.replace('1Gi', size)}, {spec}")


def volume(source="csi: {driver: a.invalid, volumeHandle: a}", size="1Gi"):
    return core("PersistentVolume", f"accessModes: [ReadWriteOnce], capacity: {{storage: {size}}}, {source}")


def affinity(node):
    terms = f"[{{matchExpressions: [{{key: node, operator: In, values: [{node}]}}]}}]"
    return volume(
        f"csi: {{driver: a.invalid, volumeHandle: a}}, nodeAffinity: {{required: {{nodeSelectorTerms: {terms}}}}}"
    )


def binding(role):
    return item(RBAC, "RoleBinding", f"roleRef: {{kind: Role, {role}}}")


def storage(fields=""):
    return item("storage.k8s.io/v1", "StorageClass", f"provisioner: a.invalid/a, {fields}")


def ingress(path, port="number: 80"):
    backend = f"backend: {{service: {{name: a, port: {{{port}}}}}}}"
    rules = f"[{{http: {{paths: [{{path: '{path}', pathType: Prefix, {backend}}}]}}}}]"
    return item("networking.k8s.io/v1", "Ingress", f"spec: {{rules: {rules}}}")


def autoscaler(least):
    target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}"
    return item(
        "autoscaling/v2", "HorizontalPodAutoscaler", f"spec: {{{target}, minReplicas: {least}, maxReplicas: 2}}"
    )


def mounts(*fields):
    return workload(f"volumeMounts: [{', '.join(f'{{name: a, {each}}}' for each in fields)}]", "volumes: [{name: a}]")


TCP, SECRET = "tcpSocket: {port: 80}", "valueFrom: {secretKeyRef: {name: a, key: a}}"
VALID = [
    *map(cron, ("0 3 * * 0", "*/5 1-5,7 ? JAN-mar Sun", "5/10 * 31 12 6", "@daily", "@every 1h30m")),
    workload("resources: {requests: {cpu: 1000m, memory: 1G}, limits: {cpu: 1, memory: 1Gi}}"),
    workload(f"env: [{{name: A, value: '', {SECRET}}}], readinessProbe: {{{TCP}, successThreshold: 2}}"),
    workload(spec="strategy: {type: Recreate, rollingUpdate: null}"),
    mounts("mountPath: /a, subPath: a..b", "mountPath: /b"),
    service(ports="{name: a, port: 53, nodePort: null}, {name: b, port: 53, protocol: UDP}"),
    item("v1", "Secret", "type: kubernetes.io/tls, data: {tls.crt: ''}, stringData: {tls.key: ''}"),
    ingress("/"),
    autoscaler(2),
]
INVALID = [
    *map(cron, ("0 3 * * 7", "60 * * * *", "0 24 * * *", "0 0 0 * *", "*/0 * * * *", "0 5-1 * * *", "0 0 L * *")),
    *map(cron, ("0 0 * * FRI-SUN", "0 0 * * 1#2", "@reboot", "@every 1d", "0 0 0 * * *")),
    workload("resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}"),
    workload(f"env: [{{name: A, value: a, {SECRET}}}]"),
    workload("envFrom: [{secretRef: {name: a}, configMapRef: {name: a}}]"),
    workload(f"livenessProbe: {{{TCP}, successThreshold: 2}}"),
    workload(f"livenessProbe: {{{TCP}, httpGet: {{port: 80}}}}"),
    workload("livenessProbe: {periodSeconds: 5}"),
    workload("ports: [{name: a, containerPort: 1}, {name: a, containerPort: 2}]"),
    workload("securityContext: {privileged: true, allowPrivilegeEscalation: false}"),
    workload(pod="volumes: [{name: a}, {name: a}]"),
    workload(pod="volumes: [{name: a, emptyDir: {}, secret: {secretName: a}}]"),
    workload(pod="tolerations: [{key: a, operator: Exists, value: a}]"),
    workload(spec="strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}"),
    workload(spec="strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}"),
    mounts("mountPath: /a", "mountPath: /a"),
    mounts("mountPath: /a, subPath: /a"),
    service(ports="{name: a, port: 80}, {port: 81}"),
    service(ports="{name: a, port: 80}, {name: a, port: 81}"),
    service(ports="{name: a, port: 80}, {name: b, port: 80, protocol: TCP}"),
    service(ports="{port: 80, nodePort: 30080}"),
    service("type: NodePort, clusterIP: None"),
    core("PersistentVolumeClaim", "accessModes: [ReadWriteOnce]"),
    core("PersistentVolumeClaim", "resources: {requests: {storage: 1Gi}}"),
    item("v1", "Secret", "type: kubernetes.io/tls, stringData: {tls.crt: a}"),
    item("policy/v1", "PodDisruptionBudget", "spec: {minAvailable: 1, maxUnavailable: 1}"),
    ingress("api"),
    ingress("/", "number: 80, name: http"),
    autoscaler(3),
]
TAKEN = [
    (workload(), workload("args: [a]")),
    (stateful(), stateful("podManagementPolicy: OrderedReady, minReadySeconds: 3")),
    (stateful(), stateful(claim=f"{CLAIM.replace('1Gi', '1024Mi')}, volumeMode: Filesystem")),
    (stateful(), stateful(head="apiVersion: v1, kind: PersistentVolumeClaim, ")),
    (job(), job("imagePullPolicy: IfNotPresent, env: [], resources: {}", "backoffLimit: 1")),
    (claim(), claim("volumeMode: Filesystem", "1024Mi")),
    (volume(), volume(size="2Gi")),
    (volume(), affinity("a")),
    (service("clusterIP: None"), service()),
    (service(), service("type: NodePort")),
    (item("v1", "Secret", ""), item("v1", "Secret", "type: Opaque, stringData: {a: b}")),
    (binding("name: a"), binding("name: a, apiGroup: rbac.authorization.k8s.io")),
    (storage(), storage("reclaimPolicy: Delete, allowVolumeExpansion: true")),
]
REFUSED = [
    (workload(), workload(app="b")),
    (stateful(), stateful("serviceName: a")),
    (stateful(), stateful("podManagementPolicy: Parallel")),
    (stateful(), stateful(claim=CLAIM.replace("1Gi", "2Gi"))),
    (stateful(), stateful(claim=f"{CLAIM}, storageClassName: a")),
    (stateful(), workload(kind="StatefulSet")),
    (job(), job("args: [a]")),
    (job(spec="completions: 1"), job(spec="completions: 2")),
    (claim(), claim(size="1G")),
    (claim(), claim("volumeMode: Block")),
    (claim("storageClassName: a"), claim("storageClassName: b")),
    (claim("storageClassName: a"), claim()),
    (claim("volumeName: a"), claim("volumeName: b")),
    (volume(), volume("csi: {driver: a.invalid, volumeHandle: b}")),
    (volume("nfs: {server: a.invalid, path: /a}"), volume("nfs: {server: b.invalid, path: /a}")),
    (affinity("a"), affinity("b")),
    (item("v1", "Secret", ""), item("v1", "Secret", "type: example.com/a")),
    (
        item("v1", "ConfigMap", "immutable: true, data: {a: b}"),
        item("v1", "ConfigMap", "immutable: true, data: {a: c}"),
    ),
    (binding("name: a"), binding("name: b")),
    (storage(), storage("reclaimPolicy: Retain")),
    (storage(), storage("parameters: {a: b}")),
    (
        item("scheduling.k8s.io/v1", "PriorityClass", "value: 1"),
        item("scheduling.k8s.io/v1", "PriorityClass", "value: 2"),
    ),
]


def test_lint_refuses_the_invalid_objects_alone(tmp_path):
    project = Project.open(tmp_path)
    assert [each for each in (*VALID, *INVALID) if bool(object_problems(each, project)) != (each in INVALID)] == []


def test_the_refused_updates_alone_are_foreseen():
    assert [pair for pair in (*TAKEN, *REFUSED) if bool(refused_fields(*pair)) != (pair in REFUSED)] == []


def test_what_may_be_the_same_is_not_refused():
    assert not refused_fields(workload(), workload() | {"spec": {"selector": Hole.UNKNOWN.named("A")}})
    assert not refused_fields(claim(), claim("storageClassName: standard"))
    assert not refused_fields(claim(), claim(size="2Gi"))


@pytest.mark.node
@pytest.mark.cluster
def test_the_api_server_agrees():
    clusters = Clusters(Plugins.load().cluster_sources["kind"], RunOptions("sandbox", 60, print))
    with closing(clusters), clusters.lease() as lease:
        api = lease.api

        def collection(each):
            root = f"/apis/{each['apiVersion']}" if "/" in each["apiVersion"] else "/api/v1"
            kind = next(one for one in api.read(root)["resources"] if one["kind"] == each["kind"])
            return f"{root}{'/namespaces/default' * kind['namespaced']}/{kind['name']}"

        def is_refused(method, path, body):
            try:
                api.call(method, path, body, dryRun="All")
            except ApiError as error:
                if error.status not in (403, 422):
                    raise
                return True
            return False

        def is_update_refused(number, old, new):
            named = {"metadata": {"name": f"it-{number}"}}
            api.call("POST", collection(old), old | named)
            return is_refused("PATCH", f"{collection(old)}/it-{number}", merge_patch(old, new) | named)

        objects, updates = (*VALID, *INVALID), enumerate((*TAKEN, *REFUSED))
        wrong = [each for each in objects if is_refused("POST", collection(each), each) != (each in INVALID)]
        wrong += [pair for number, pair in updates if is_update_refused(number, *pair) != (pair in REFUSED)]
        assert wrong == []


def merge_patch(old, new):
    """As kubectl and helm send it: what the new manifest leaves out is removed."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: merge_patch(old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}
