"""A chart is checked with the values of the app that installs it."""

import json

import pytest

from charts import chart, config_map, described, found, job, packaged, rendered
from hookcheck.cli import main
from trees import write

pytestmark = pytest.mark.slow(helm=True)

RESTART = {"tune.yaml": job(script="systemctl restart {{ .Values.unit }}")}
FORBIDDEN = "web/templates/tune.yaml:15 error forbidden-service-restart"
REQUIRED = {"a.yaml": config_map('a: {{ required "give a host" .Values.db.host | quote }}')}
NOTE = "dsf.yaml:4 note not-analysed"


def dsf(*lines, chart="./web", enabled="true"):
    head = "helmRepos: {vendor: 'https://charts.invalid'}\nnamespaces: {shop: }\napps:\n  web:\n"
    fields = ("namespace: shop", f"enabled: {enabled}", f"chart: {chart}", "version: 1.0.0", *lines)
    return {"dsf.yaml": head + "".join(f"    {line}\n" for line in fields)}


@pytest.mark.parametrize(
    "line",
    [
        "valuesFile: node.yaml",
        "valuesFile: $ROOT/node.yaml",
        "set: {unit: kubelet}",
        "setString: {unit: kubelet}",
        "setFile: {unit: unit.txt}",
        "helmFlags: [--set, unit=kubelet]",
        "helmFlags: ['--values=node.yaml']",
        "helmFlags: ['--set-file=unit=unit.txt']",
    ],
)
def test_each_way_to_give_a_value(tmp_path, line):
    files = chart(RESTART, "unit: chrony\n") | {"node.yaml": "unit: kubelet\n", "unit.txt": "kubelet"}
    assert [each for each in found(tmp_path, files | dsf(line)) if " note " not in each] == [FORBIDDEN]


def test_defaults_that_no_app_uses_are_no_fault(tmp_path):
    assert found(tmp_path, chart(RESTART, "unit: kubelet\n") | dsf("set: {unit: chrony}")) == []
    assert found(tmp_path, dsf(enabled="false")) == [NOTE]
    assert found(tmp_path, dsf("noHooks: true")) == []


def test_a_required_value_that_the_app_lacks_is_an_error(tmp_path):
    report = rendered(tmp_path, chart(REQUIRED, "db: {}\n") | dsf("set: {port: $PORT}"))
    assert "web/templates/a.yaml:7 error broken-template" in described(tmp_path, report)
    assert report.findings[-1].via[0].span.path.name == "dsf.yaml"


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("secretsFile: secrets.yaml", {"secrets.yaml": "db: {host: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3}\n"}),
        ("secretsFile: secrets.yaml", {"secrets.yaml": b"\0GITCRYPT\0\xff"}),
        ("valuesFile: https://values.invalid/a.yaml", {}),
        ("valuesFile: a.yaml", {"a.yaml": "db:\n  host: ${DB_HOST}\n"}),
        ("set: {db.host: $DB_HOST}", {}),
    ],
)
def test_what_lint_lacks_is_said_and_the_rest_is_checked(tmp_path, line, files):
    findings = found(tmp_path, chart(REQUIRED | RESTART, "db: {}\nunit: kubelet\n") | files | dsf(line))
    assert NOTE in findings
    assert [each for each in findings if " error " in each] == [FORBIDDEN]


def test_a_stand_in_is_not_refused(tmp_path):
    pod = "          ports: [{containerPort: {{ .Values.port | int }} }]\n"
    files = chart({"a.yaml": job(pod=pod)}) | {
        "web/values.schema.json": '{"properties": {"port": {"type": "integer"}}}'
    }
    assert not rendered(tmp_path, files | dsf("set: {port: $PORT}")).failed()


def test_no_variables_value_is_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "correct-horse")
    monkeypatch.setenv("SWITCH", "false")
    template = (
        "{{ if .Values.on }}\n"
        + job(script="reboot")
        + "{{ end }}\n---\n"
        + job("b", script="mkfs /dev/{{ .Values.disk }}")
    )
    report = rendered(tmp_path, chart({"a.yaml": template}) | dsf('set: {disk: $WORD, "on": $SWITCH}'))
    assert [each.rule for each in report.findings if each.severity == "error"] == ["forbidden-partition-change"]
    assert "correct-horse" not in str(report.findings)


def test_only_values_reach_helm(tmp_path):
    flags = f"helmFlags: [--post-renderer, ./mark.sh, '--output-dir={tmp_path}/out', --dependency-update]"
    write(tmp_path, {"mark.sh": f"#!/bin/sh\n: > {tmp_path}/out\n"})
    (tmp_path / "mark.sh").chmod(0o755)
    assert found(tmp_path, chart(RESTART, "unit: kubelet\n") | dsf(flags, "postRenderer: ./mark.sh")) == [
        NOTE,
        FORBIDDEN,
    ]
    assert not (tmp_path / "out").exists()


def test_a_packaged_chart(tmp_path):
    files = {"web.tgz": packaged(chart(RESTART))} | dsf("set: {unit: kubelet}", chart="./web.tgz")
    assert found(tmp_path, files) == [f"web.tgz/{FORBIDDEN}"]


def test_a_remote_chart_is_rendered_from_a_cases_copy(tmp_path):
    assert found(tmp_path, dsf("set: {unit: kubelet}", chart="vendor/web")) == ["dsf.yaml:7 note not-analysed"]
    case = {"hookcheck.toml": '[[case]]\npath = "dsf.yaml"\nlocal = {"vendor/web" = "web"}\n'}
    assert found(tmp_path, chart(RESTART) | case) == [FORBIDDEN]


HOOKS = {
    "a.yaml": job("late", "pre-install,pre-upgrade", 10),
    "b.yaml": job("early", "pre-install", -1),
    "c.yaml": config_map(name="middle", hook="pre-install", weight=9),
    "d.yaml": job("after", "post-install") + "---\n" + job("probe", "test") + "---\n" + job("last", "pre-delete"),
}


@pytest.mark.parametrize(
    ("line", "install", "idle"),
    [
        ("test: true", ["web", "early", "middle", "late", "after", "probe", "web"], set()),
        ("wait: true", ["web", "early", "middle", "late", "after", "web"], {"probe"}),
        ("noHooks: true", ["web", "web"], {"early", "middle", "late", "after", "probe"}),
    ],
)
def test_a_charts_hooks_are_planned_between_the_apps(tmp_path, monkeypatch, capsys, line, install, idle):
    monkeypatch.chdir(write(tmp_path, chart(HOOKS) | dsf(line, "hooks: {preInstall: date, postInstall: date}")))
    assert main(["plan", "--with", "helm", "--format", "json"]) == 0
    plan = json.loads(capsys.readouterr().out)
    steps = {each["scenario"]: [step["name"] for step in each["steps"]] for each in plan["plans"]}
    assert (steps["install"], steps["rerun"], steps["delete"]) == (install, [], ["last"])
    assert {each["name"] for each in plan["never_fire"]} == idle


def test_a_key_of_the_object_is_not_taken_for_a_value_that_is_not_known(tmp_path):
    template = {"a.yaml": config_map('email: {{ required "give it" .Values.contact }}')}
    files = chart(template) | dsf("set: {acme.email: $EMAIL}")
    assert any("error broken-template" in each for each in found(tmp_path, files))


@pytest.mark.parametrize(
    ("action", "line", "is_error"),
    [
        ('required "give a host" .Values.db.host', "set: {cache.host: $HOST}", True),
        ('required "give a host" $.Values.host', "set: {db.host: $HOST}", True),
        (".Values.queue.host.name", "valuesFile: a.yaml", True),
        (".Values.cache.host.name", "valuesFile: a.yaml", False),
        ('required "give a host" (.Values.db.host | fromYaml).name', "set: {db.host: $HOST}", False),
    ],
)
def test_a_value_is_not_taken_for_an_unknown_one_of_the_same_name(tmp_path, action, line, is_error):
    files = chart({"a.yaml": config_map(f"a: {{{{ {action} }}}}")}, "db: {}\n") | {
        "a.yaml": "cache:\n  host: ${HOST}\n"
    }
    errors = [each for each in found(tmp_path, files | dsf(line)) if " error " in each]
    assert errors == ["web/templates/a.yaml:7 error broken-template"] * is_error


def test_a_local_copy_that_is_no_chart(tmp_path):
    case = '[[case]]\npath = "dsf.yaml"\nlocal = { "vendor/web" = "copy" }\n'
    files = dsf(chart="vendor/web") | {"hookcheck.toml": case, "copy/values.yaml": "a: b\n"}
    assert found(tmp_path, files) == ["dsf.yaml:4 error invalid-chart"]
