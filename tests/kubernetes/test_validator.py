from dataclasses import replace

import pytest

from hookcheck.kubernetes import object_problems
from hookcheck.model.holes import Hole
from hookcheck.model.source import FileText
from hookcheck.project import Project
from hookcheck.syntax.yaml import load_all
from trees import write

JOB = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  labels: {app: shop}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          ports: [{containerPort: 80, protocol: TCP}]
          resources: {limits: {cpu: 1, memory: 64Mi}}
"""
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  template:
    metadata: {labels: {app: web, tier: front}, creationTimestamp: null}
    spec:
      containers: [{name: web, image: web, volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{emptyDir: {}, name: "data"}]
"""
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:\n  password: aHVudGVyMg==\n"
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: backups.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [target, mode]
              properties:
                target: {type: string, $ref: "https://example.invalid/never-read"}
                mode: {type: string, default: full, enum: [full, delta]}
                keep: {x-kubernetes-int-or-string: true}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
"""
BACKUP = (
    "apiVersion: example.com/v1\nkind: Backup\nmetadata: {name: a}\nspec:\n  target: db\n  keep: 3\n  extra: {a: 1}\n"
)
HOLE = Hole.UNKNOWN.named("x")


def problems(root, text, version=None, **options):
    project = Project.open(root)
    project = replace(project, config=replace(project.config, kubernetes_version=version))
    return object_problems(load_all(FileText(text, root / "object.yaml"))[0], project, **options)


@pytest.mark.parametrize("text", [JOB, DEPLOYMENT, SECRET, CRD.replace("$ref", "description"), BACKUP])
def test_valid_objects_pass(tmp_path, text):
    assert problems(write(tmp_path, {"crds/backup.yaml": CRD}), text) == []


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "words"),
    [
        (JOB, "containers", "contianers", 11, "Did you mean `containers`?"),
        (JOB, "backoffLimit: 0", "backoffLimit: '0'", 7, "must be an integer"),
        (JOB, "backoffLimit: 0", "backoffLimit: -1", 7, "outside 0 to"),
        (JOB, "Never", "Always", 10, "cannot be `Always`"),
        (JOB, "Never", "never", 10, "Did you mean `Never`?"),
        (JOB, "restartPolicy: Never", "hostPID: false", 9, "is required in a Job"),
        (JOB, "image: busybox", "tty: true", 12, "image` is required"),
        (JOB, "migrate", "Migrate_DB", 4, "not a valid name"),
        (JOB, "migrate", "m" * 64, 4, "longer than 63"),
        (JOB, "  name: migrate\n", "", 3, "`metadata.name` is required"),
        (JOB, "app: shop", "app: my shop", 5, "label value"),
        (JOB, "app: shop", "a/b/c: shop", 5, "label key"),
        (JOB, "app: shop", "1: true", 5, "Put the value in quotes"),
        (JOB, "64Mi", "64MB", 15, "quantity"),
        (JOB, "TCP", "HTTP", 14, "not one of TCP"),
        (JOB, "batch/v1", "v1", 1, "batch/v1"),
        (JOB, "Job", "Jobb", 2, "Did you mean `Job`?"),
        (JOB, "apiVersion", "apiversion", 1, "Did you mean `apiVersion`?"),
        (DEPLOYMENT, "app: web, tier", "app: shop, tier", 5, "does not match"),
        (DEPLOYMENT, '"data"', "cache", 10, "no such volume"),
        (DEPLOYMENT, "25%", "[1]", 6, "a string or an integer"),
        (SECRET, "aHVudGVyMg==", "hunter2", 5, "not valid base64"),
        (SECRET, "password", "pass word", 5, "not a valid key"),
        (BACKUP, "target", "targett", 5, "Did you mean `target`?"),
        (BACKUP, "keep: 3", "mode: half", 6, "delta"),
        (BACKUP, "/v1", "/v2", 1, "does not serve `v2`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_fault_is_one_problem_at_its_line(tmp_path, text, old, new, line, words):
    [problem] = problems(write(tmp_path, {"crds/backup.yaml": CRD}), text.replace(old, new))
    assert (problem.rule, problem.span.line) == ("invalid-object", line)
    assert words in f"{problem.message} {problem.remedy}"
    assert "hunter2" not in problem.message


@pytest.mark.parametrize("old", ["migrate", "Never", "64Mi", "80", "{app: shop}", "backoffLimit", "batch/v1"])
def test_what_is_not_known_passes(tmp_path, old):
    assert problems(tmp_path, JOB.replace(old, HOLE)) == []


def test_a_partial_object_may_lack_fields_but_not_invent_them(tmp_path):
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}\n"
    assert len(problems(tmp_path, patch)) == 2
    assert problems(tmp_path, patch, partial=True) == []
    assert len(problems(tmp_path, patch.replace("replicas", "replica"), partial=True)) == 1


@pytest.mark.parametrize(
    ("api", "kind", "last", "gone"),
    [
        ("batch/v1beta1", "CronJob", "1.24", "1.25"),
        ("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", "1.31", "v1.32.4"),
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.25", None),
    ],
)
def test_a_removal_depends_on_the_configured_version(tmp_path, api, kind, last, gone):
    text = f"apiVersion: {api}\nkind: {kind}\nmetadata: {{name: a}}\n"
    assert "removed-api-version" not in [problem.rule for problem in problems(tmp_path, text, last)]
    assert [problem.rule for problem in problems(tmp_path, text, gone)] == ["removed-api-version"]


def test_an_unknown_custom_resource_still_has_its_metadata_checked(tmp_path):
    found = problems(tmp_path, BACKUP.replace("name: a", "name: a, labels: {a: 1}"))
    assert [problem.rule for problem in found] == ["unknown-custom-resource", "invalid-object"]


@pytest.mark.parametrize("text", [JOB, DEPLOYMENT, SECRET, CRD, BACKUP])
def test_a_value_of_any_type_anywhere_is_survived(tmp_path, text):
    project = Project.open(write(tmp_path, {"crds/backup.yaml": CRD}))
    [document] = load_all(FileText(text, tmp_path / "object.yaml"))
    pending, refused = [document], 0
    while pending:
        holder = pending.pop()
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            original = holder[key]
            for wrong in (None, True, 2**70, float("nan"), "x", [], [[None]], {}, {1: {None: []}}):
                holder[key] = wrong
                refused += bool(object_problems(document, project))
            holder[key] = original
            pending += [original] if isinstance(original, dict | list) else []
    assert refused > 10
