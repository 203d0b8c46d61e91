"""Plain scalars that PyYAML and Go's parsers read differently. The real kubectl judges the model."""

import json
import os
import subprocess

import pytest

from charts import chart, rendered
from hookcheck.kubernetes import object_problems
from hookcheck.kubernetes.readers import KUBECTL, KUSTOMIZE
from hookcheck.model.source import FileText
from hookcheck.project import Project
from hookcheck.syntax.yaml import load_all
from trees import play, report_on, write

WORDS = (
    *("y", "N", "yes", "Off", "true", "tRue", "'y'", "!!str y", "&word n", "*word", "y n"),
    *("1e3", "1234e56", "1234e567", "1234f56", '"1e3"', "1e-999", "1.0", "1.0e+999", "1.2.3", "1e", "e3"),
    *("-.5", ".5e3", ".5_0", ".5_", "._5", "1_000", "_1", "+_1", "12:30", "1:30.5", "2024-01-02"),
    *("089", "017", "0o7", "0o8", "0X1F", "0B1", "0b-1", "0x" + "F" * 16, "-0x" + "F" * 16, "0x" + "F" * 17, "9" * 30),
)
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" + "".join(
    f"  key{number}: {word}\n" for number, word in enumerate(WORDS)
)
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: a, labels: {debug: y, commit: 1234e56, shared: yes}}
spec:
  hostPID: true
  containers:
    - {name: a, image: a, securityContext: {privileged: true}, args: [089], env: [{name: AT, value: 12:30}]}
"""
BY_PYYAML, BY_KUSTOMIZE, BY_KUBECTL = {"yes", "12:30"}, {"1234e56", "089"}, {"y", "yes", "1234e56", "089"}
BY_EITHER = {"yes", "1234e56", "089"}
HELMSMAN = """\
namespaces: {a: {}}
helmRepos: {a: "https://charts.invalid"}
apps:
  a: {namespace: a, enabled: true, chart: a/a, version: 1.0.0, hooks: {preInstall: pod.yaml}}
"""
OPENFUYAO = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data: {config.json: '{"scripts": []}'}
"""


@pytest.mark.slow
def test_kubectl_and_kustomize_agree(tmp_path):
    from hookcheck.drivers.images.cache import Cache
    from hookcheck.drivers.kind.tools import tools

    program = tools(Cache.locate(os.environ), print) / "kubectl"

    def kubectl(*arguments, text=""):
        environment = {"KUBECONFIG": os.devnull, "HOME": str(tmp_path)}
        return subprocess.check_output([program, *arguments], input=text, text=True, env=environment, timeout=60)

    write(tmp_path, {"a.yaml": CONFIG_MAP, "kustomization.yaml": "resources: [a.yaml]\n"})
    (document,) = load_all(FileText(CONFIG_MAP, tmp_path / "a.yaml"))
    for reader, text in ((KUBECTL, CONFIG_MAP), (KUSTOMIZE, kubectl("kustomize", tmp_path))):
        sent = json.loads(kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", text=text))["data"]
        problems = object_problems(reader.read(document), Project.open(tmp_path))
        refused = {f"data.{key}" for key, value in sent.items() if not isinstance(value, str)}
        assert {problem.message.split("`")[3] for problem in problems} == refused
        assert 0 < len(refused) < len(WORDS)


def quoted(report):
    """The words of `POD` that the fixes put in quotes. Each refusal must have such a fix."""
    assert not report.failures
    words = set()
    for finding in (each for each in report.findings if each.rule == "invalid-object"):
        (fix,) = finding.fixes
        opening, closing = (edit.start for edit in fix.edits)
        words.add(POD.splitlines()[opening.line - 1][opening.column - 1 : closing.column - 1])
    return words


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, BY_KUBECTL),
        ({"kustomization.yaml": "resources: [pod.yaml]\n"}, BY_KUSTOMIZE),
        ({"kustomization.yaml": "resources: []\n"}, BY_KUBECTL),
        ({"pod.yaml": POD + "  nodeName: '{{ node }}'\n"}, BY_PYYAML),
        ({"helmsman.yaml": HELMSMAN}, BY_KUBECTL),
        ({"site.yaml": play("- ansible.builtin.command: kubectl apply -f {{ playbook_dir }}/pod.yaml")}, BY_KUBECTL),
        ({"site.yaml": play("- kubernetes.core.k8s: {src: pod.yaml}")}, BY_PYYAML),
    ],
    ids=["manifest", "kustomized", "not listed", "template", "helmsman", "kubectl", "k8s module"],
)
def test_a_plain_scalar_is_judged_as_its_reader_takes_it(tmp_path, files, words):
    assert quoted(report_on(write(tmp_path, {"pod.yaml": POD} | files))) == words


@pytest.mark.parametrize(("files", "words"), [({}, BY_KUBECTL), ({"kustomization.yaml": "resources: []\n"}, BY_EITHER)])
def test_openfuyaos_files_are_not_read_by_pyyaml(tmp_path, files, words):
    report = report_on(write(tmp_path, {"scripts.yaml": f"{POD}---\n{OPENFUYAO}"} | files))
    assert [bundle.format for bundle in report.bundles] == ["openfuyao"]
    assert quoted(report) == words


@pytest.mark.slow(helm=True)
def test_a_chart_is_read_as_by_kubectl(tmp_path):
    report = rendered(tmp_path, chart({"pod.yaml": POD}))
    refused = {each.message.split("`")[3] for each in report.findings if each.rule == "invalid-object"}
    labels = {f"metadata.labels.{key}" for key in ("debug", "commit", "shared")}
    assert refused == {*labels, "spec.containers[0].args[0]"}
