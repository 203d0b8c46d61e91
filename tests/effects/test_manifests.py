import json

import pytest

from hookcheck.lint.engine import check
from hookcheck.model.bundle import Bundle, Hook, Manifest, Program
from hookcheck.model.source import FileText, Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import places, play, report_on, write

PRIVILEGED = {"securityContext": {"privileged": True}}
NET_ADMIN = {"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}
HOST_PID, HOST_NETWORK = {"hostPID": True}, {"hostNetwork": True}
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: tune}
spec:
  hostPID: true
  volumes: [{name: scripts, configMap: {name: scripts}}]
  containers:
    - name: main
      image: busybox
      securityContext: {privileged: true}
      volumeMounts: [{name: scripts, mountPath: /scripts}]
      command: [sh, /scripts/tune.sh]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  tune.sh: |
    reboot --help
    nsenter -t 1 -m -- systemctl restart kubelet
"""


def findings(root, code):
    hook = Hook("hook", "run", Span(root / "hooks.yaml"), code)
    report = check([Bundle(root, "test", (hook,))], Project.open(root), Plugins.load())
    assert not report.failures
    return places(root, report.findings)


def applied(root, text):
    return findings(root, Manifest("pod.yaml", FileText(text, root / "pod.yaml")))


def mounted(source, target, **options):
    volumes = {"volumes": [{"name": "v", "hostPath": {"path": source}}]}
    return volumes, {"volumeMounts": [{"name": "v", "mountPath": target, **options}]}


@pytest.mark.parametrize(
    ("pod", "container", "script", "rule"),
    [
        ({}, {}, "echo x >> /etc/hosts; iptables -F; reboot; systemctl stop kubelet; migrate", None),
        ({}, {}, "kubectl label node a b=c", "forbidden-node-labels"),
        ({}, {"env": [{"name": "K", "value": "node"}]}, "kubectl label $(K) a b=c", "forbidden-node-labels"),
        (HOST_PID, PRIVILEGED, "nsenter -t 1 -m -u -i -n -p -- systemctl restart kubelet", "forbidden-service-restart"),
        (HOST_PID, PRIVILEGED, "nsenter --target 1 --all sh -c 'echo x >> /etc/hosts'", "not-idempotent"),
        (HOST_PID, PRIVILEGED, "nsenter -t 1 -n iptables -F", "forbidden-firewall-change"),
        (HOST_PID, PRIVILEGED, "nsenter -t 1 -m true; echo x >> /etc/hosts; iptables -F", None),
        (HOST_PID, PRIVILEGED, "migrate", "not-analysed"),
        (HOST_PID, {}, "pkill kubelet", "forbidden-service-restart"),
        (HOST_PID, {}, "nsenter -t 1 -m reboot", None),
        ({}, PRIVILEGED, "nsenter -t 1 -m reboot", None),
        ({}, PRIVILEGED, "mkfs.ext4 /dev/sdb", "forbidden-partition-change"),
        ({}, PRIVILEGED, "echo b > /proc/sysrq-trigger", "forbidden-reboot"),
        (HOST_NETWORK, NET_ADMIN, "iptables -F", "forbidden-firewall-change"),
        (HOST_NETWORK, {}, "iptables -F", None),
        ({}, NET_ADMIN, "iptables -F", None),
        (*mounted("/", "/node"), "chroot /node systemctl reboot", "forbidden-reboot"),
        (*mounted("/", "/node"), "echo reboot > /node/opt/x.sh; chroot /node sh /opt/x.sh", "forbidden-reboot"),
        (*mounted("/etc", "/cfg"), "echo x > /cfg/netplan/a.yaml", "forbidden-network-change"),
        (*mounted("/", "/cfg", subPath="etc"), "echo x > /cfg/netplan/a.yaml", "forbidden-network-change"),
        (*mounted("/etc", "/cfg", readOnly=True), "echo x > /cfg/netplan/a.yaml", None),
        (*mounted("/etc", "/cfg"), "echo x > /etc/netplan/a.yaml", None),
        (*mounted("/etc", "/cfg"), "echo x >> /cfg/hosts", "not-idempotent"),
        (*mounted("/etc", "/cfg"), "grep -q x /cfg/hosts || echo x >> /cfg/hosts", None),
        (*mounted("/run/systemd", "/run/systemd"), "systemctl stop containerd", "forbidden-service-restart"),
    ],
)
def test_only_what_leaves_the_container_counts(tmp_path, pod, container, script, rule):
    main = {"name": "main", "image": "busybox", "command": ["sh", "-c"], "args": [script], **container}
    text = json.dumps({"kind": "Job", "spec": {"template": {"spec": {**pod, "containers": [main]}}}})
    assert [found for found, _ in applied(tmp_path, text)] == ([rule] if rule else [])


def test_a_mounted_script_is_blamed_at_its_own_line(tmp_path):
    assert applied(tmp_path, POD) == [("forbidden-service-restart", "pod.yaml:20")]


def test_a_node_with_labels(tmp_path):
    text = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  labels: {b: c}\n"
    assert applied(tmp_path, text) == [("forbidden-node-labels", "pod.yaml:5")]


def test_a_manifest_from_elsewhere_is_a_note(tmp_path):
    assert findings(tmp_path, Manifest("https://example.com/a.yaml", None)) == [("not-analysed", "hooks.yaml:1")]


def test_a_program_has_no_shell_and_a_script_has_its_shebang(tmp_path):
    write(tmp_path, {"a": '#!/bin/sh\nsystemctl stop "$1"\n', "b": "#!/usr/bin/python3\nreboot\n"})
    assert findings(tmp_path, Program(("echo", "&&", "reboot"))) == []
    assert findings(tmp_path, Program(("reboot",))) == [("forbidden-reboot", "hooks.yaml:1")]
    assert findings(tmp_path, Program(("a", "kubelet"), tmp_path / "a")) == [("forbidden-service-restart", "a:2")]
    assert findings(tmp_path, Program(("b",), tmp_path / "b")) == [("not-analysed", "hooks.yaml:1")]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("kubectl apply -f ns.yaml", [("invalid-object", "ns.yaml:3")]),
        ("cat ns.yaml | kubectl apply -f -", [("invalid-object", "ns.yaml:3")]),
        (
            "kubectl apply -f - <<E\napiVersion: v1\nkind: Namespace\nmetadata: {name: $1, x: y}\nE",
            [("invalid-object", "run.sh:4")],
        ),
        ("sed -i s/NAME/shop/ ns.yaml; kubectl apply -f ns.yaml", []),
        ("sed s/NAME/shop/ ns.yaml | kubectl apply -f -", []),
        ("kubectl delete --ignore-not-found -f ns.yaml", []),
        ("kubectl apply -f pod.yaml", [("forbidden-service-restart", "pod.yaml:20")]),
    ],
)
def test_objects_that_a_script_hands_to_kubectl(tmp_path, script, expected):
    namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: NAME}\n"
    write(tmp_path, {"run.sh": script + "\n", "ns.yaml": namespace, "pod.yaml": POD})
    assert places(tmp_path, report_on(tmp_path, "run.sh").findings) == expected


def test_a_pod_in_an_ansible_task(tmp_path):
    write(tmp_path, {"site.yml": play("- kubernetes.core.k8s: {namespace: a, src: pod.yaml}"), "pod.yaml": POD})
    assert places(tmp_path, report_on(tmp_path).findings) == [("forbidden-service-restart", "pod.yaml:20")]
