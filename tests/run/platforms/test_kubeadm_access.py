import pytest

from hookcheck.effects.outline.walk import outline
from hookcheck.formats.kubeadm.access import uses_cluster
from hookcheck.syntax.files import Files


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
        ("command: helm list", ["kubectl"], True),
        ("shell: command -v kubectl || true", [], False),
        ("command: apt-mark hold kubelet kubectl kubeadm", [], False),
        ("shell: kubectl completion bash > /etc/bash_completion.d/kubectl", [], True),
        ("apt: {name: kubectl}", [], False),
        ("debug: {msg: Now run kubectl get nodes}", [], False),
    ],
)
def test_which_tasks_need_a_cluster(task, replaced, expected, tmp_path):
    (tmp_path / "hook.yml").write_text(f"- {task}\n")
    (tmp_path / "label.sh").write_text("kubectl label node a b=c\n")
    files = Files([tmp_path])

    assert uses_cluster(outline(tmp_path / "hook.yml", files).tasks, files, replaced) is expected
