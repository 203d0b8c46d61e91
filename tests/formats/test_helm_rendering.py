"""Charts as real helm renders them."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from charts import chart, config_map, described, found, header, job, packaged, rendered
from hookcheck.cli import main
from hookcheck.formats.helm import program
from hookcheck.formats.helm.hooks import hooks_among, is_ordinary, kind_order
from hookcheck.model.errors import RuntimeUnavailableError
from trees import write

pytestmark = pytest.mark.slow(helm=True)

RESTART = {"tune.yaml": job(script="systemctl restart {{ .Values.unit }}")}
FORBIDDEN = "templates/tune.yaml:15 error forbidden-service-restart"
REQUIRED = {"a.yaml": config_map('a: {{ required "give a host" .Values.host }}')}
REMOTE = "dependencies:\n  - {name: db, version: 1.0.0, repository: 'https://charts.invalid'}\n"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_finding_points_at_the_template(tmp_path, saved):
    files = {name: saved(text) for name, text in chart(RESTART, "unit: kubelet\n").items()}
    assert found(tmp_path, files) == [f"web/{FORBIDDEN}"]


def test_a_comment_in_the_template_waives_it(tmp_path):
    template = (
        "{{- if true }}\n"
        + RESTART["tune.yaml"][:-1]
        + "  # hookcheck: ignore[forbidden-service-restart] drained\n{{- end }}\n"
    )
    report = rendered(tmp_path, chart({"tune.yaml": template}, "unit: kubelet\n"))
    assert (len(report.findings), len(report.waived)) == (0, 1)


@pytest.mark.parametrize(
    "source",
    [
        {"web/ci/node-values.yaml": "unit: kubelet\n"},
        {"hookcheck.toml": '[[case]]\npath = "web"\nvalues = {unit = "kubelet"}\n'},
    ],
)
def test_further_sets_of_values(tmp_path, source):
    assert found(tmp_path, chart(RESTART, "unit: chrony\n") | {"web/ci/other.yaml": "unit: docker\n"}) == []
    assert found(tmp_path, source) == [f"web/{FORBIDDEN}"]


def test_an_upgrade_is_rendered_too(tmp_path):
    template = job(hook="pre-upgrade", script="{{ if .Release.IsUpgrade }}reboot{{ end }}")
    assert found(tmp_path, chart({"a.yaml": template})) == ["web/templates/a.yaml:15 error forbidden-reboot"]


def test_a_workload_is_checked_like_a_hook(tmp_path):
    templates = {"a.yaml": job(hook=None, script="iptables -F"), "b.yaml": config_map("port: {{ 80 }}")}
    assert found(tmp_path, chart(templates)) == [
        "web/templates/a.yaml:15 error forbidden-firewall-change",
        "web/templates/b.yaml:7 error invalid-object",
    ]


def test_what_popular_charts_do_is_no_error(tmp_path):
    """A CNI puts its configuration on the node, and templates leave empty documents and keys."""
    mount = "          volumeMounts: [{name: cni, mountPath: /etc/cni/net.d}]\n      tolerations:\n"
    volume = "      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]\n"
    cni = job(hook=None, script="cp /flannel.json /etc/cni/net.d/10-flannel.conflist", pod=mount + volume)
    custom = header("ServiceMonitor", "web", api="monitoring.coreos.com/v1")
    report = rendered(tmp_path, chart({"a.yaml": f"---\nnull\n---\n# none\n---\n{cni}---\n{custom}"}))
    assert [each.rule for each in report.findings] == ["unknown-custom-resource"]


@pytest.mark.parametrize(
    ("templates", "place"),
    [
        ({"a.yaml": config_map("a: {{ nope }}")}, "a.yaml:7"),
        ({"a.yaml": "{{ if true }}\n" + config_map()}, "a.yaml:8"),
        ({"a.yaml": config_map('a: {{ include "nope" . }}')}, "a.yaml:7"),
        (
            {"a.yaml": config_map('a: {{ include "x" . }}'), "_x.tpl": '{{ define "x" }}\n{{ .Values.a.b }}{{ end }}'},
            "_x.tpl:2",
        ),
        ({"a.yaml": "{{/*\n*/ -}}\n" + config_map('a: {{ "b: c" }}')}, "a.yaml:9"),
        ({"NOTES.txt": "\n{{ .Values.a.b }}"}, "NOTES.txt:2"),
    ],
)
def test_helms_own_errors(tmp_path, templates, place):
    assert found(tmp_path, chart(templates)) == [f"web/templates/{place} error broken-template"]


def test_defaults_need_not_be_enough(tmp_path):
    report = rendered(tmp_path, chart(REQUIRED | RESTART, "unit: kubelet\n"))
    assert described(tmp_path, report) == ["web/templates/a.yaml:7 note not-analysed", f"web/{FORBIDDEN}"]
    assert "give a host" in report.findings[0].message
    assert "web/templates/a.yaml:7 error broken-template" in found(tmp_path, {"web/ci/a-values.yaml": "port: 1\n"})


@pytest.mark.parametrize(
    ("values", "expected"),
    [("port: 1\n", []), ("a: 1\nport: web\n", ["2 error invalid-chart"]), ("a: 1\n", ["1 note not-analysed"])],
)
def test_the_schema_judges_the_values(tmp_path, values, expected):
    schema = {"required": ["port"], "properties": {"port": {"$ref": "#/definitions/n"}}}
    schema |= {"$id": "https://charts.invalid/web", "definitions": {"n": {"type": "integer"}}}
    files = chart({}, values) | {"web/values.schema.json": json.dumps(schema)}
    assert found(tmp_path, files) == [f"web/values.yaml:{each}" for each in expected]


def test_the_cluster_has_the_apis_of_its_release(tmp_path):
    old = '{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}{{ fail "old" }}{{ end }}'
    new = '{{ if not ($.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget") }}{{ fail "new" }}{{ end }}'
    custom = '{{ if not (.Capabilities.APIVersions.Has "cert-manager.io/v1") }}{{ fail "custom" }}{{ end }}'
    files = chart({"a.yaml": old + new + custom}) | {"web/ci/a-values.yaml": "a: 1\n"}
    assert found(tmp_path, files) == []
    report = rendered(tmp_path, {"hookcheck.toml": 'kubernetes_version = "1.24"\n'})
    assert [each.message for each in report.findings if each.severity == "error"] == [
        "this template refuses these values: old"
    ]


def test_kube_version_is_judged_only_against_a_configured_one(tmp_path):
    assert found(tmp_path, chart(metadata="kubeVersion: <1.20.0\n")) == ["web/Chart.yaml:4 note not-analysed"]
    assert found(tmp_path, {"hookcheck.toml": 'kubernetes_version = "1.31"\n'}) == [
        "web/Chart.yaml:4 error invalid-chart"
    ]


@pytest.mark.parametrize("directory", ["crds", "templates"])
def test_a_charts_own_definitions_judge_its_objects(tmp_path, directory):
    definition = header("CustomResourceDefinition", "pets.zoo.io", api="apiextensions.k8s.io/v1") + (
        "spec:\n  group: zoo.io\n  scope: Namespaced\n  names: {kind: Pet, plural: pets}\n  versions:\n"
        "    - name: v1\n      served: true\n      storage: true\n      schema:\n"
        "        openAPIV3Schema: {type: object, properties: {legs: {type: integer}}}\n"
    )
    files = chart({"a.yaml": header("Pet", "rex", api="zoo.io/v1") + "legs: four\n"})
    files[f"web/{directory}/pets.yaml"] = (
        "{{- /* a template */ -}}\n" if directory == "templates" else ""
    ) + definition
    assert found(tmp_path, files) == ["web/templates/a.yaml:6 error invalid-object"]


@pytest.mark.parametrize(
    ("files", "repository", "place"),
    [
        (chart(RESTART, name="db", at="web/charts/database"), "", "web/charts/database"),
        (chart(RESTART, name="db", at="shared"), "file://../shared", "shared"),
        (
            {"web/charts/db.tgz": packaged(chart(RESTART, name="db", at="db"))},
            "oci://a.invalid",
            "web/charts/db.tgz/db",
        ),
    ],
)
def test_subcharts(tmp_path, files, repository, place):
    dependency = f"dependencies: [{{name: db, alias: store, version: 1.0.0, repository: '{repository}'}}]\n"
    assert found(tmp_path, chart({}, "store: {unit: etcd}\n", metadata=dependency) | files) == [f"{place}/{FORBIDDEN}"]


@pytest.mark.parametrize("repository", ["", "file://../gone"])
def test_a_local_dependency_must_exist(tmp_path, repository):
    files = chart(metadata=f"dependencies: [{{name: db, version: 1.0.0, repository: '{repository}'}}]\n")
    assert [each.split()[1:] for each in found(tmp_path, files)] == [["error", "invalid-chart"]]


def test_what_needs_a_remote_dependency_is_left_out_and_the_rest_is_checked(tmp_path):
    needy = {
        "a.yaml": config_map('a: {{ include "db.name" . }}'),
        "b.yaml": config_map("a: {{ .Values.db.auth.user }}"),
    }
    assert found(tmp_path, chart(RESTART | needy, "unit: kubelet\n", metadata=REMOTE)) == [
        "web/Chart.yaml:5 note not-analysed",
        "web/templates/a.yaml:7 note not-analysed",
        "web/templates/b.yaml:7 note not-analysed",
        f"web/{FORBIDDEN}",
    ]
    typo = {"web/templates/c.yaml": config_map("a: {{ .Values.unti.name }}")}
    assert "web/templates/c.yaml:7 error broken-template" in found(tmp_path, typo)


def test_a_library_is_only_parsed(tmp_path):
    assert found(tmp_path, chart({"_a.tpl": '{{ define "a" }}{{ .a.b }}{{ end }}'}, metadata="type: library\n")) == []
    assert found(tmp_path, {"web/templates/_a.tpl": "{{ end }}"}) == ["web/templates/_a.tpl:1 error broken-template"]


def test_lint_has_the_objects_that_helm_prints_and_in_its_order(tmp_path, helm):
    """With helm's own `.helmignore`, its cuts between documents and its reading of hooks."""
    events = ["pre-install", " Post-Install , test", "test-success", "test-failure", "pre-install,", "crd-install", ""]
    templates = {f"{number}.yaml": job(f"job-{number}", event) for number, event in enumerate(events)}
    templates["kinds.yaml"] = "---\n# none\n---".join(
        header(kind, kind.lower(), hook) for kind in ("Service", "Zebra", "Secret", "Apple") for hook in ("test", None)
    )
    templates |= {
        name: config_map(name=f"c{len(name)}") for name in ("a.bak", "old/a.yaml", "new/old", ".a.yaml", "x/y.yml")
    }
    files = chart(templates) | {"web/.helmignore": "# a\n*.bak\nold/\n/y.yml\n"}
    (release,) = rendered(tmp_path, files).bundles[0].details.rendered
    printed = subprocess.run([helm, "template", "web", "web"], cwd=tmp_path, capture_output=True, text=True, check=True)
    ordinary, hooks = filter(is_ordinary, release.install), [hook.document for hook in hooks_among(release.install)]
    ours = [each.name for each in (*sorted(ordinary, key=kind_order), *sorted(hooks, key=kind_order))]
    assert ours == re.findall(r"(?m)^  name: (.*)", printed.stdout)
    assert {"job-2", "c7"} <= set(ours)


def test_no_link_leads_out_of_the_project(tmp_path):
    root = write(tmp_path / "project", {"shared/unit": "kubelet"} | chart({"a.yaml": '{{ fail (.Files.Get "key") }}'}))
    write(tmp_path, {"key": "outside-secret"})
    (root / "web/key").symlink_to(tmp_path / "key")
    (root / "web/loop").symlink_to(root / "web")
    report = rendered(root, {})
    assert {"web/key:1 note not-analysed", "web/loop:1 note not-analysed"} < set(described(root, report))
    assert "outside-secret" not in str(report.findings)
    (root / "web/files").symlink_to(root / "shared")
    tune = {
        "web/templates/a.yaml": "",
        "web/templates/tune.yaml": job(script='systemctl stop {{ .Files.Get "files/unit" }}'),
    }
    assert f"web/{FORBIDDEN}" in found(root, tune)


@pytest.mark.parametrize("key", ["$ref", "$schema"])
def test_a_schema_fetches_nothing(tmp_path, helm, key):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        schema = json.dumps({key: f"http://127.0.0.1:{server.server_port}/a.json"})
        inner = packaged(chart(name="db", at="db") | {"db/values.schema.json": schema})
        report = rendered(tmp_path, chart() | {"web/values.schema.json": schema, "web/charts/db.tgz": inner})
        by_lint = list(asked)
        if key == "$ref":
            subprocess.run([helm, "template", "web"], cwd=tmp_path, capture_output=True, env={"HOME": str(tmp_path)})
        server.shutdown()
    assert not by_lint
    assert not report.failed()
    assert (len(report.findings), bool(asked)) == ((2, True) if key == "$ref" else (0, False))


def test_the_users_set_up_plays_no_part(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_NAMESPACE", "private")
    monkeypatch.setenv("HELM_MAX_HISTORY", "many")
    monkeypatch.setenv("KUBECONFIG", str(write(tmp_path, {"kubeconfig": "["}) / "kubeconfig"))
    template = '{{ fail (print .Release.Namespace "/" (getHostByName "localhost") "/") }}'
    assert rendered(tmp_path, chart({"a.yaml": template})).findings[0].message.endswith(": default//")


@pytest.mark.parametrize(
    ("limit", "value", "template", "named"),
    [
        ("SECONDS", 1, "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}", "1 seconds"),
        ("OUTPUT_BYTES", 2**20, '# {{ repeat 2000000 "a" }}', "1 MiB of output"),
        ("MEMORY_BYTES", 2**29, '{{ repeat 700000000 "a" | sha256sum }}', "512 MiB of memory"),
    ],
)
def test_helm_is_bounded(tmp_path, monkeypatch, limit, value, template, named):
    monkeypatch.setattr(program, limit, value)
    (finding,) = rendered(tmp_path, chart({"a.yaml": template})).findings
    assert finding.rule == "limit-exceeded"
    assert named in finding.message


def test_a_chart_that_no_change_touches_is_not_rendered(tmp_path, monkeypatch, capsys):
    names = []
    template = program.template
    monkeypatch.setattr(program, "template", lambda *given: names.append(given[2][-2]) or template(*given))
    monkeypatch.chdir(write(tmp_path, chart(RESTART, "unit: kubelet\n") | chart(RESTART, name="db", at="db")))
    assert main(["lint", "--with", "helm", "--changed", "web/values.yaml"]) == 1
    assert names == ["web"]


def test_pytest_mirrors_the_option(tmp_path, run_gate):
    write(tmp_path, chart(RESTART, "unit: kubelet\n"))
    assert run_gate(tmp_path, "--hookcheck-with", "helm").outcomes == {"lint": "failed"}


def test_a_helm_that_cannot_be_kept_from_looking_up_names_is_refused(tmp_path):
    old = tmp_path / "helm"
    old.write_text('#!/bin/sh\ncase "$*" in *--enable-dns*) echo "Error: unknown flag" >&2; exit 1; esac\n')
    old.chmod(0o755)
    with pytest.raises(RuntimeUnavailableError, match="unknown flag"):
        program.template(old, (("chart/Chart.yaml", b""),), ("./chart",))
