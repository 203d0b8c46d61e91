"""A file is recognised by what it parses to, however it is laid out."""

import json
import shutil
import tomllib
from collections import Counter
from pathlib import Path
from textwrap import indent

import pytest
import yaml

from trees import HARMLESS, REBOOT, module, places, play, report_on, write

FIXTURES = sorted(path for path in (Path(__file__).parents[2] / "fixtures").glob("*/*/*") if path.is_dir())
VAULTED = "$ANSIBLE_VAULT;1.1;AES256\n6231336539666234306139346433616338376437376461363365363430623138\n"


def nodes_in(node):
    yield node
    if not isinstance(node, yaml.ScalarNode):
        for child in node.value:
            for each in child if isinstance(child, tuple) else (child,):
                yield from nodes_in(each)


def restyled(text, flow=False, quote_keys=False, **options):
    documents = list(yaml.compose_all(text, yaml.CSafeLoader))
    for node in (node for document in documents for node in nodes_in(document)):
        if not isinstance(node, yaml.ScalarNode):
            node.flow_style = flow
        if isinstance(node, yaml.MappingNode) and quote_keys:
            for key, _ in node.value:
                key.style = '"' if key.tag.endswith(":str") else key.style
    return yaml.serialize_all(documents, width=10**6, **options)


def anchored(text):
    events = list(yaml.parse(text, yaml.CSafeLoader))
    for number, event in enumerate(events):
        if isinstance(event, yaml.CollectionStartEvent | yaml.ScalarEvent):
            event.anchor = event.anchor or f"a{number}"
    return yaml.emit(events, width=10**6)


def indented(text):
    lines = restyled(text).splitlines(keepends=True)
    return "".join(line if line.startswith(("---", "...")) else f"    {line}" for line in lines)


LAYOUTS = {
    "flow": lambda text: restyled(text, flow=True),
    "quoted keys": lambda text: restyled(text, quote_keys=True, indent=6),
    "canonical": lambda text: restyled(text, canonical=True),
    "indented": indented,
    "anchors": anchored,
    "markers": lambda text: restyled(text, explicit_start=True, explicit_end=True, version=(1, 1)),
    "long header": lambda text: "# Licensed to whoever reads this far.\n" * 2000 + text,
    "json": lambda text: "\n".join(json.dumps(each, indent="\t", default=str) for each in yaml.safe_load_all(text)),
}


def outcome(root):
    report = report_on(root)
    assert not report.failures
    bundles = [(bundle.format, bundle.path.relative_to(root)) for bundle in report.bundles]
    findings = (*report.findings, *(entry.finding for entry in report.waived))
    return bundles, Counter((each.rule, each.severity, each.span.path.relative_to(root)) for each in findings)


def is_plain_data(path):
    """A suppression comment is part of a file's meaning, and a template is not YAML yet."""
    text = path.read_text(errors="replace")
    if path.is_symlink() or "templates" in path.parts or "hookcheck:" in text or not text.strip():
        return False
    try:
        documents = list(yaml.safe_load_all(text))
    except yaml.YAMLError:
        return False
    return all(isinstance(each, dict | list) for each in documents)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: "/".join(path.parts[-3:]))
def test_a_fixture_gives_the_same_bundles_and_findings_in_any_layout(fixture, tmp_path):
    root = shutil.copytree(fixture, tmp_path / fixture.name, symlinks=True)
    expected = outcome(root)
    texts = {path: path.read_text() for path in root.rglob("*.y*ml") if path.is_file() and is_plain_data(path)}
    for name, layout in LAYOUTS.items() if texts else ():
        for path, text in texts.items():
            path.write_text(layout(text))
        assert (name, outcome(root)) == (name, expected)


def config_maps(**common):
    config = {"config.json": json.dumps({"scripts": [{"scriptName": "a.sh", "order": 1}]})}
    labels = {"bke.preprocess.script": "true"}
    return [
        {**common, "metadata": {"name": "preprocess-all-config", "namespace": "user-system"}, "data": config},
        {
            **common,
            "metadata": {"name": "a.sh", "namespace": "user-system", "labels": labels},
            "data": {"a.sh": "#!/bin/sh\nset -e\n# \U0001f680\nreboot\n"},
        },
    ]


WHOLE = config_maps(apiVersion="v1", kind="ConfigMap")
TYPED = {"apiVersion": "v1", "kind": "ConfigMapList", "items": config_maps()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "apiVersion: v1\nkind: List\nitems:\n" + indent(yaml.safe_dump(WHOLE), "    ")),
        ("a.yaml", yaml.safe_dump(TYPED)),
        ("a.yaml", yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [TYPED]})),
        ("a.json", json.dumps(TYPED)),
        ("a.json", "".join(map(json.dumps, WHOLE))),
        ("a.yaml", "\n".join(json.dumps(each, indent=2) for each in WHOLE)),
    ],
)
def test_config_maps_are_found_in_lists_and_in_json(tmp_path, name, text):
    assert [finding.rule for finding in report_on(write(tmp_path, {name: text})).findings] == ["forbidden-reboot"]


@pytest.mark.parametrize(("kind", "own"), [("List", True), ("HostOSConfigurationList", False)])
def test_day2_objects_are_found_in_lists(tmp_path, kind, own):
    head = {"apiVersion": "kaas.mirantis.com/v1alpha1", "kind": "HostOSConfiguration"}
    item = {"metadata": {"name": "a", "namespace": "b"}, "spec": {"configs": 3}}
    alone = outcome(write(tmp_path, {"a.yaml": yaml.safe_dump(head | item)}))
    listed = head | {"kind": kind, "items": [head | item if own else item]}
    assert alone[1]
    assert outcome(write(tmp_path, {"a.yaml": yaml.safe_dump(listed)})) == alone


def test_a_dsf_is_found_in_any_layout_of_toml(tmp_path):
    tables = '[namespaces.n]\n[apps.a]\nchart = "./c"\nnamespace = "n"\n[apps.a.hooks]\npreInstall = "gone.sh"\n'
    inline = 'namespaces.n = {}\napps = {a = {chart = "./c", namespace = "n", hooks.preInstall = "gone.sh"}}\n'
    assert tomllib.loads(tables) == tomllib.loads(inline)
    expected = outcome(write(tmp_path, {"a.toml": tables}))
    assert expected[0] == [("helmsman", Path("a.toml"))]
    assert outcome(write(tmp_path, {"a.toml": inline})) == expected


def test_a_playbook_may_be_json(tmp_path):
    files = {"site.json": json.dumps(yaml.safe_load(play(REBOOT))), "data.json": '[{"hosts": ["a"]}]', "b.json": "[,"}
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [("forbidden-reboot", "site.json:1")]


@pytest.mark.parametrize(
    ("name", "text", "rules"),
    [
        ("site.yml", play("- shell:\n    {{ command }} now\n- reboot:"), ["syntax-error"]),
        ("site.yml", play("{% if a %}\n- reboot:\n{% endif %}"), ["syntax-error"]),
        ("tasks.yml", "- shell:\n    {{ command }} now\n- reboot:\n", ["syntax-error"]),
        ("tasks.yml", "- shell: |\n    {% if a %}\n    b\n    {% endif %}\n- reboot: a: b\n", ["syntax-error"]),
        ("list.yml", "- name: a\n{{- if .Values.b }}\n  command: [c]\n{{- end }}\n", []),
        ("templates/site.yml", play("{% if a %}\n- reboot:\n{% endif %}"), []),
    ],
)
def test_a_broken_playbook_is_not_taken_for_a_template(tmp_path, name, text, rules):
    assert [finding.rule for finding in report_on(write(tmp_path, {name: text})).findings] == rules


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("configMapGenerator:\n- {name: preprocess-all-config, files: [config.json]}\n", 1),
        ("generatorOptions: {labels: {bke.preprocess.script: 'true'}}\nconfigMapGenerator: [{name: a.sh}]\n", 1),
        ("kind: Kustomization\nconfigMapGenerator: [{name: a.sh, options: {labels: {bke.postprocess.script: a}}}]", 1),
        ("kind: ConfigMapGenerator\napiVersion: builtin\nmetadata: {name: postprocess-all-config}\n", 1),
        ("configMapGenerator:\n- {name: image-preprocess-settings, files: [a.json]}\n", 0),
    ],
)
def test_what_kustomize_generates_for_openfuyao_gets_a_note(tmp_path, text, count):
    report = report_on(write(tmp_path, {"kustomization.yaml": text}))
    assert [finding.rule for finding in report.findings] == ["not-analysed"] * count


def test_a_generated_script_is_not_called_missing(tmp_path):
    files = {"a.yaml": yaml.safe_dump(WHOLE[0]), "kustomization.yaml": "configMapGenerator:\n- name: a.sh\n"}
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [("not-analysed", "kustomization.yaml:2")]


@pytest.mark.parametrize(
    ("files", "secret"),
    [
        ({"site.yml": play("- include_tasks: s.yml")}, "s.yml"),
        ({"site.yml": play("- include_vars: vars/s.yml")}, "vars/s.yml"),
        ({"site.yml": play("- script: s.sh")}, "s.sh"),
        ({"site.yml": play(HARMLESS)}, "other.yml"),
        ({"roles/r/defaults/main.yml": "a: b\n"}, "roles/r/tasks/main.yml"),
        (module("m"), "m/main.yaml"),
    ],
)
def test_an_encrypted_file_is_a_note(tmp_path, files, secret):
    report = report_on(write(tmp_path, files | {secret: VAULTED}))
    assert places(tmp_path, report.findings)[0] == ("not-analysed", f"{secret}:1")
    assert {finding.rule for finding in report.findings} == {"not-analysed"}
    assert report.coverage.unread_files == 1


@pytest.mark.parametrize("value", ["!vault 6231", "!vault-encrypted 6231", "{__ansible_vault: '6231'}"])
def test_an_encrypted_value_may_be_anything(tmp_path, value):
    files = {"site.yml": play(f"- reboot:\n  when: mode == 'now'\n  vars: {{mode: {value} }}")}
    assert [finding.rule for finding in report_on(write(tmp_path, files)).findings] == ["forbidden-reboot"]


def test_ansible_takes_only_one_json_object(tmp_path):
    files = {"site.yml": play("- include_vars: v.yml"), "v.yml": '{"a": 1}\n{"b": 2}\n'}
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [("syntax-error", "v.yml:2")]
