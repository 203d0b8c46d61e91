"""What is known of a chart without helm."""

import json

import pytest

from charts import chart, config_map, described, job
from hookcheck.cli import main
from hookcheck.formats.helm.positions import RenderedText
from hookcheck.model.source import FileText
from trees import REBOOT, bundles_in, play, report_on, write

DSF = "namespaces: {shop: }\napps:\n  web: {namespace: shop, enabled: true, chart: ./web, version: 1.0.0}\n"
TEMPLATES = {"settings.yaml": config_map()}


def test_a_chart_that_is_not_rendered_says_so_once(tmp_path):
    files = chart(TEMPLATES) | {"prod.yaml": DSF, "test.yaml": DSF}
    report = report_on(write(tmp_path, files))
    assert [bundle.format for bundle in report.bundles] == ["helmsman", "helmsman"]
    assert described(tmp_path, report) == ["web/Chart.yaml:1 note not-analysed"]
    assert "--with helm" in report.findings[0].remedy


def test_subcharts_and_local_dependencies_are_no_bundles(tmp_path):
    files = chart(metadata="dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]\n")
    write(tmp_path, files | chart(name="db", at="web/charts/db") | chart(name="lib", at="lib"))
    assert list(bundles_in(tmp_path)) == ["web"]
    assert list(bundles_in(tmp_path, "web/charts/db/Chart.yaml")) == ["web"]


@pytest.mark.parametrize(("copy", "expected"), [({}, ["invalid-chart"]), (chart(name="lib", at="web/charts/lib"), [])])
def test_a_local_dependency_that_is_gone(tmp_path, copy, expected):
    files = chart(metadata="dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]\n")
    report = report_on(write(tmp_path, files | copy))
    assert [each.rule for each in report.findings if each.severity == "error"] == expected


def test_a_chart_of_a_dsf_is_a_bundle_too_if_it_has_a_case(tmp_path):
    write(tmp_path, chart() | {"dsf.yaml": DSF, "hookcheck.toml": '[[case]]\npath = "web"\n'})
    assert list(bundles_in(tmp_path)) == ["dsf.yaml", "web"]


@pytest.mark.parametrize("named", [(), ("web/templates",), ("web/templates/play.yaml",)])
def test_no_other_format_takes_a_template(tmp_path, named):
    write(tmp_path, chart({"play.yaml": play(REBOOT), "job.yaml": job(script="reboot")}))
    assert {path: bundle.format for path, bundle in bundles_in(tmp_path, *named).items()} == {"web": "helm"}


def test_what_lies_beside_a_chart_keeps_its_format(tmp_path):
    write(tmp_path, chart(TEMPLATES) | {"web/site.yaml": play(REBOOT), "plot/Chart.yaml": "title: sales\n"})
    assert list(bundles_in(tmp_path)) == ["web", "web/site.yaml"]
    assert list(bundles_in(tmp_path, "web/site.yaml")) == ["web/site.yaml"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Chart.yaml", "name: web\n", ["1 error invalid-chart"]),
        ("Chart.yaml", "name: web\nversion: next\n", ["2 error invalid-chart"]),
        ("Chart.yaml", "name: web\nversion: 1.0.0\ntype: app\n", ["3 error invalid-chart"]),
        ("Chart.yaml", "name: web\nversion: 1\ndependencies:\n- name: a\n- name: a\n", ["5 error invalid-chart"]),
        ("Chart.yaml", "name: [web\nversion: 1.0.0\n", ["2 error syntax-error"]),
        ("Chart.yaml", "name: web\nversion: {{ version }}\n", ["2 note not-analysed"]),
        ("Chart.yaml", "name: web\nversion: ${VERSION}\n", []),
        ("Chart.yaml", "\ufeffname: web\r\nversion: v1.2\r\n", []),
        ("values.yaml", "a: [1\nb: 2\n", ["2 error syntax-error"]),
        ("values.yaml", "- a\n", ["1 error invalid-chart"]),
        ("values.yaml", "a: &x 1\nb: &x 2\n", []),
        ("ci/big-values.yaml", "a: [1\nb: 2\n", ["2 error syntax-error"]),
    ],
)
def test_metadata_and_values_are_checked(tmp_path, name, text, expected):
    report = report_on(write(tmp_path, chart(values="") | {f"web/{name}": text}))
    assert described(tmp_path, report) == [f"web/{name}:{each}" for each in expected]


@pytest.mark.parametrize("command", ["lint", "plan"])
def test_a_missing_helm_is_an_error_with_the_remedy(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(write(tmp_path, chart(TEMPLATES)))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path / "cache"))
    assert main([command, "--with", "helm"]) == 4
    assert "hookcheck setup" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()
    assert main([command, "--with", "helms"]) == 2
    assert "helm" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.posix
def test_a_helm_that_does_not_work_is_no_fault_of_the_chart(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(
        write(tmp_path, chart(TEMPLATES) | {"bin/helm": "#!/bin/sh\necho no version set >&2\nexit 126\n"})
    )
    (tmp_path / "bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert main(["lint", "--with", "helm"]) == 4
    assert "no version set" in capsys.readouterr().err


def test_a_plan_says_what_it_lacks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, chart(TEMPLATES)))
    assert main(["plan", "--format", "json"]) == 0
    assert [gap["path"] for gap in json.loads(capsys.readouterr().out)["gaps"]] == ["web/Chart.yaml"]


def test_yamllint_gets_no_template(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, chart({"a.yaml": "{{- if .Values.a }}\n{{- end }}\n"}, "a:   1\n")))
    main(["lint", "--with", "yamllint", "--format", "json"])
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert {each["path"] for each in findings if each["severity"] == "error"} == set()
    assert "yamllint/not-checked" in {each["rule"] for each in findings}


def test_a_change_to_a_local_dependency_touches_its_parent(tmp_path, monkeypatch, capsys):
    files = chart(metadata="dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]\n")
    files |= chart({"_a.tpl": ""}, name="lib", at="lib") | chart(name="other", at="other")
    monkeypatch.chdir(write(tmp_path, files))
    main(["lint", "--format", "json", "--changed", "lib/templates/_a.tpl"])
    assert [each["path"] for each in json.loads(capsys.readouterr().out)["bundles"]] == ["web"]


TEMPLATE = """\
{{- /* kind: Job
*/ -}}
kind: Job
labels:
  {{- include "labels" . | nindent 2 }}
{{- if .Values.old }}
name: old
{{- else }}
name: {{ .Release.Name }}-new
{{- end }}
script: |
  {{- range .Values.units }}
  echo {{ . }}; restart {{ . }}
  {{- end }}
  done
---
kind: Job
last: {{ toYaml .Values.last | nindent 2 }}
"""
OUTPUT = """\
kind: Job
labels:
  app: web
name: web-new
script: |
  echo a; restart a
  echo bb; restart bb
  done
---
kind: Job
last:
  deep: true
"""


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("kind: Job\nlabels", (3, 1)),
        ("app: web", (5, 3)),
        ("web-new", (9, 7)),
        ("-new", (9, 26)),
        ("restart a", (13, 17)),
        ("restart bb", (13, 17)),
        ("done", (15, 3)),
        ("kind: Job\nlast", (17, 1)),
        ("deep", (18, 7)),
    ],
)
def test_rendered_text_leads_back_to_its_template(tmp_path, text, place):
    span = RenderedText(OUTPUT, FileText(TEMPLATE, tmp_path)).span(OUTPUT.index(text))
    assert (span.line, span.column) == place
