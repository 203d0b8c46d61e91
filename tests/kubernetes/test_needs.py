from pathlib import Path

from hookcheck.api import load_yaml, pod_needs
from hookcheck.model.source import FileText

JOB = """\
kind: Job
spec:
  template:
    spec:
      serviceAccountName: migrator
      imagePullSecrets: [{name: registry}]
      volumes:
        - {name: a, secret: {secretName: tls}}
        - {name: b, configMap: {name: extra, optional: true}}
        - {name: c, projected: {sources: [{configMap: {name: kube-root-ca.crt}}, {configMap: {name: ca}}]}}
        - {name: d, persistentVolumeClaim: {claimName: data}}
      initContainers:
        - envFrom: [{secretRef: {name: tls}}, {configMapRef: {name: settings}}]
      containers:
        - env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: a}}}, 7]
"""


def needs(text):
    return {(need.kind, need.name, need.span.line) for need in pod_needs(load_yaml(FileText(text, Path("a")))[0])}


def test_a_pod_needs_what_it_names_and_cannot_do_without():
    assert needs(JOB) == {
        ("ServiceAccount", "migrator", 5),
        ("Secret", "tls", 8),
        ("ConfigMap", "ca", 10),
        ("PersistentVolumeClaim", "data", 11),
        ("ConfigMap", "settings", 13),
        ("Secret", "db", 15),
    }


def test_an_object_without_pods_needs_nothing():
    assert needs(JOB.replace("Job", "Widget")) == set()
