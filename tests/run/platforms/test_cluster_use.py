import pytest

from hookcheck.harness.cluster.use import ClusterUse
from hookcheck.project import Project
from trees import bundles_in, write


@pytest.mark.parametrize(
    ("task", "replaced", "expected"),
    [
        ("command: kubectl get nodes", [], True),
        ("command: {argv: [/usr/bin/kubectl, get, nodes]}", [], True),
        ("shell: cat a.yaml | kubectl apply -f -", [], True),
        ("command: '{{ kubectl_bin }} get nodes'", [], True),
        ("script: label.sh", [], True),
        ("kubernetes.core.k8s_info: {kind: Node}", [], True),
        ("debug: {msg: \"{{ lookup('kubernetes.core.k8s', kind='Node') }}\"}", [], True),
        ("command: kubectl get nodes", ["/usr/bin/kubectl"], False),
        ("kubernetes.core.helm: {name: a, chart_ref: b, release_namespace: c}", [], True),
        ("kubernetes.core.helm: {name: a, chart_ref: b, release_namespace: c}", ["helm"], False),
        ("{command: '{{ kubectl_bin }} get nodes', when: false}", [], False),
        ("shell: '{{ bin_dir }}/kubectl get nodes'", [], True),
        ("shell: timeout 60 sh -c 'until kubectl get nodes; do sleep 1; done'", [], True),
        ("command: helm list", ["kubectl"], True),
        ("block: [{copy: {src: label.sh, dest: /opt/label.sh}}, {command: sh /opt/label.sh}]", [], True),
        ("shell: command -v kubectl || true", [], False),
        ("command: apt-mark hold kubelet kubectl kubeadm", [], False),
        ("shell: kubectl completion bash > /etc/bash_completion.d/kubectl", [], True),
        ("apt: {name: kubectl}", [], False),
        ("debug: {msg: Now run kubectl get nodes}", [], False),
    ],
)
def test_which_tasks_need_a_cluster(task, replaced, expected, tmp_path):
    files = {"hook.yml": f"- {task}\n", "label.sh": "kubectl label node a b=c\n"}
    write(tmp_path, {f"kubeadm.plugins.d/p/post_run/{name}": text for name, text in files.items()})
    [bundle] = bundles_in(tmp_path).values()
    assert ClusterUse(bundle, Project.open(tmp_path), replaced).is_needed is expected
