"""openFuyao ConfigMaps: what the agent would run, skip and fail on."""

import json
from textwrap import indent

import pytest

from hookcheck.formats.openfuyao.details import Fate
from trees import bundles_in, places, report_on, write

LABEL = '  labels:\n    bke.preprocess.script: "true"\n'


def config_map(name, key, text, labels=""):
    metadata = f"metadata:\n  name: {name}\n  namespace: user-system\n{labels}"
    return f"---\napiVersion: v1\nkind: ConfigMap\n{metadata}data:\n  {key}: |\n{indent(text, '    ')}\n"


def script(body="true", name="a.sh"):
    """Its first line is line 11."""
    return config_map(name, name, body, LABEL)


def entry(name="a.sh", order=1, **params):
    return {"scriptName": name, "order": order, "params": params}


def config(*entries, name="preprocess-all-config"):
    return config_map(name, "config.json", json.dumps({"scripts": entries or [entry()]}))


def raw_config(text):
    return config_map("preprocess-all-config", "config.json", text)


def mapping(text):
    return config_map("preprocess-node-batch-mapping", "mapping.json", text)


def verdicts(root, configs, scripts):
    report = report_on(write(root, {"config.yaml": configs, "scripts.yaml": scripts}))
    assert not report.failures
    assert [bundle.format for bundle in report.bundles] == ["openfuyao"]
    return ", ".join(f"{each.severity} {each.rule}" for each in report.findings)


BATCH = config(name="preprocess-config-batch-edge")
NODE = config(name="preprocess-config-node-192.0.2.1")


@pytest.mark.parametrize(
    ("configs", "expected"),
    [
        *(
            (raw_config(text), "error invalid-script-config")
            for text in ("", "[]", '{"scripts": {}}', '{"scripts": ["a.sh"]}', '{"nodeIP": 1}')
        ),
        *((config(entry(order=order)), "error invalid-script-config") for order in (1.0, True, 2**63, "1")),
        (config(entry(X=False)), "error invalid-script-config"),
        (config().replace("config.json", "config.yaml"), "error invalid-script-config"),
        (config().replace('"scripts"', '"Scripts"'), "error ignored-config-key"),
        (config().replace("scriptName", "ScriptName"), "error ignored-config-key"),
        (config().replace('"order": 1', '"order": 1, "order": 2'), "warning ignored-config-key"),
        (config().replace('{"scripts"', '{"nodeIP": "192.0.2.1", "scripts"'), "warning ignored-config-key"),
        (config({"scriptName": "a.sh", "order": None, "params": None}), ""),
        (config(entry(), None), "error script-not-found"),
        (config(entry(), entry("elsewhere.sh", 2)), "warning script-not-found"),
        *((config(entry(X=value)), "error illegal-script-param") for value in ("é", "a\vb", "a" * 4097, "a@b")),
        (config(entry(**{"my-name": "a"})), "error illegal-script-param"),
        (config(name="preprocess-global-config"), "error misnamed-script-config"),
        (config().replace("user-system", "default") + NODE, "error configmap-namespace"),
        (config().replace("  namespace: user-system\n", ""), "warning configmap-namespace"),
        (BATCH, "warning unused-script-config"),
        (mapping('{"192.0.2.1": "edge"}') + BATCH + NODE, "warning unused-script-config"),
        (mapping('{"192.0.2.1": 1}') + BATCH + NODE, "error invalid-batch-mapping"),
        (mapping('{"worker-1": "edge"}') + BATCH, "error invalid-batch-mapping"),
        (mapping('{"192.0.2.1": "edge"}') + NODE, "warning invalid-batch-mapping"),
        (config() + "  bad: [\n", "error syntax-error"),
    ],
    ids=lambda value: value[-60:],
)
def test_one_fault_in_a_config_is_one_finding(tmp_path, configs, expected):
    assert verdicts(tmp_path, configs, script()) == expected


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        (script().replace('"true"', "true"), "error invalid-object"),
        (script().replace('"true"', '"True"'), "error script-label"),
        (script().replace(LABEL, ""), "error script-label"),
        (script("dHJ1ZQ==").replace("\ndata:", "\nbinaryData:"), "error script-data-key"),
        (script("#" * 2**20), "error invalid-object"),
        (script("#!/usr/bin/env python3\nimport os"), "error ignored-shebang"),
        (script("#!/bin/bash -e\nset -eu"), ""),
        (script("#!/bin/bash\n[[ -d /srv ]]"), "error bash-syntax-in-sh"),
        (script("echo -e 'a\\tb'"), "warning bash-syntax-in-sh"),
        (script('f() { echo "$1"; }\nf a'), ""),
        (script().replace("|\n    true", '"true\\r\\n"'), "error script-environment"),
        (script("read -r answer"), "warning script-environment"),
        (script("read -r name < /etc/hostname"), ""),
        (script("read -r name <<END\na\nEND"), ""),
        (script("ls | while read -r name; do true; done"), ""),
        (script("while read -r name; do true; done < /etc/hosts"), ""),
        (script("exec < /etc/hosts\nread -r name"), ""),
        (script("echo $NODE_IP"), "warning unrendered-script-param"),
    ],
    ids=lambda value: value[-60:],
)
def test_one_fault_in_a_script_is_one_finding(tmp_path, scripts, expected):
    assert verdicts(tmp_path, config(), scripts) == expected


@pytest.mark.parametrize(
    ("value", "body", "expected"),
    [
        ("a" * 4096, 'echo "${X}"', ""),
        (None, 'echo "${X}" "${HOME}"', ""),
        ("1", 'X="${X}"\necho "$X ${X:-2} ${X}"', ""),
        ("1", "awk '{print $X}' /etc/hosts; echo ${X}", ""),
        ("1", 'X="${X:-2}"\necho "$X"', "warning unrendered-script-param"),
        ("1", "echo ${#X}", "warning unrendered-script-param"),
        ("1", "echo $((X + 1))", "warning unrendered-script-param"),
        ("1", "cat <<E\n$X\nE", "warning unrendered-script-param"),
        ("1", ': "${X:?}"', "error unrendered-script-param"),
        ("1", 'X=2\necho "${X}"', "warning shadowed-script-variable"),
        ("1", 'echo "\\${X}"', "warning unsafe-placeholder"),
        ("#1", "echo ${X}", "warning unsafe-placeholder"),
        ("a#1", "echo ${X}", ""),
        ("a b", "for name in ${X}; do echo $name; done", ""),
        ("a\nreboot", "echo ${X}", "error forbidden-reboot, warning unsafe-placeholder"),
        ("a\ntrue", "# ${X}", "warning unsafe-placeholder"),
        ("a\nreboot", 'echo "${X}"', ""),
    ],
    ids=lambda value: str(value)[:40],
)
def test_rendering(tmp_path, value, body, expected):
    assert verdicts(tmp_path, config(entry(X=value)), script(body)) == expected


def test_a_finding_keeps_its_line_after_a_value_with_newlines(tmp_path):
    files = {
        "c.yaml": config(entry(X="a\nb\nc", UNIT="kubelet")),
        "s.yaml": script('echo "${X}"\nservice ${UNIT} stop'),
    }
    report = report_on(write(tmp_path, files), "c.yaml")
    assert places(tmp_path, report.findings) == [("forbidden-service-restart", "s.yaml:12")]


def test_the_plan_and_the_fate_of_each_listing(tmp_path):
    names = ("a.sh", "a.sh", "absent.sh", "keyless.sh", "a.sh")
    entries = [entry(name, max(order, 1), X=str(order)) for order, name in enumerate(names)]
    scripts = script("echo ${X} ${NODE_IP}") + config_map("keyless.sh", "other", "true", LABEL)
    bundle = bundles_in(write(tmp_path, {"all.yaml": config(*entries) + scripts}))["."]
    first, second = bundle.plans[0].steps
    assert first.id != second.id
    assert first.tie == second.tie != ""
    listings = bundle.details.listings
    assert [each.fate for each in listings] == [Fate.RUNS, Fate.RUNS, Fate.SKIPPED, Fate.FAILS, Fate.NOT_REACHED]
    assert (listings[1].id, listings[1].rendered("192.0.2.9")) == (second.id, "echo 1 192.0.2.9\n")
    assert [idle.name for idle in bundle.idle] == ["absent.sh", "keyless.sh"]


def test_each_address_has_its_targets(tmp_path):
    bundle = bundles_in(write(tmp_path, {"all.yaml": mapping('{"192.0.2.2": "edge"}') + BATCH + NODE + script()}))["."]
    assert bundle.details.addresses == {"192.0.2.2": ("batch:edge",), "192.0.2.1": ("node:192.0.2.1",)}
    assert [step.target for step in bundle.plans[0].steps] == ["batch:edge", "node:192.0.2.1"]


@pytest.mark.parametrize(
    ("files", "bundles"),
    [
        ({"configs/c.yaml": config(), "scripts/s.yaml": script()}, ["."]),
        ({"a/c.yaml": config(), "b/c.yaml": config(), "scripts/s.yaml": script()}, ["a", "b"]),
        ({"a/all.yaml": config() + script(), "b/all.yaml": (config() + script()).encode("utf-16")}, ["a", "b"]),
        ({"model.yaml": config_map("preprocess-config", "config.json", "{}").replace("user-system", "ml")}, []),
    ],
)
def test_layouts(tmp_path, files, bundles):
    assert list(bundles_in(write(tmp_path, files))) == bundles
    assert not report_on(tmp_path).findings


@pytest.mark.parametrize("value", ["1", "null", "[a]", "{a: b}", "true"])
@pytest.mark.parametrize("key", ["metadata", "name", "namespace", "labels", "data", "a.sh"])
def test_a_value_of_any_type_is_survived(tmp_path, key, value):
    fields = {"name": "a.sh", "namespace": "user-system", "labels": "{bke.preprocess.script: 'true'}", "a.sh": "':'"}
    fields[key] = value
    metadata = fields.get("metadata") or "{{name: {name}, namespace: {namespace}, labels: {labels}}}".format(**fields)
    data = fields.get("data") or f"{{a.sh: {fields['a.sh']}}}"
    found = verdicts(tmp_path, config(), f"apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata: {data}\n")
    assert found or (key, value) == ("a.sh", "null")
