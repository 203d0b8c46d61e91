import hashlib
import io
import json
import tarfile
from itertools import pairwise

import pytest

from hookcheck.formats.day2.versions import precedence
from hookcheck.model import limits
from trees import HARMLESS, METADATA, REBOOT, module, places, play, report_on, write

MEMBERS = {"metadata.yaml": METADATA, "main.yaml": play(HARMLESS)}
HEAD = "apiVersion: kaas.mirantis.com/v1alpha1\nkind: HostOSConfiguration"
CONFIG = (
    f"{HEAD}\nmetadata: {{name: a, namespace: b}}\nspec:\n  machineSelector: {{matchLabels: {{a: b}}}}\n"
    "  configs:\n    - module: demo\n      moduleVersion: 1.0.0\n"
)


def packed(members, links=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for name, text in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            tar.addfile(info)
    return stream.getvalue()


def with_schema(tasks, **schema):
    document = {"type": "object", "properties": {"a": {"type": "string"}}, **schema}
    metadata = METADATA + "valuesJsonSchema: s.json\n"
    return module("m", tasks) | {"m/metadata.yaml": metadata, "m/s.json": json.dumps(document)}


def verdicts(root, files, *named):
    report = report_on(write(root, files), *named)
    assert not report.failures
    return [f"{each.severity} {each.rule}" for each in report.findings if each.rule != "not-analysed"]


def test_versions_sort_as_semver_says():
    versions = ["1.0.0-2", "1.0.0-10", "1.0.0-dev", "1.0.0-dev.1", "1.0.0", "1.9.0", "1.10.0"]
    assert all(precedence(low) < precedence(high) for low, high in pairwise(versions))
    assert [precedence(each) for each in ("v1.0.0", "1.0", "01.0.0", 1.0)] == [None] * 4


def test_members_are_analysed_in_place(tmp_path):
    members = {"./metadata.yaml": METADATA, "./main.yaml": play("- import_tasks: t/a.yaml"), "./t/a.yaml": REBOOT}
    report = report_on(write(tmp_path, {"demo-1.0.0.tgz": packed(members)}))
    assert places(tmp_path, report.findings) == [("forbidden-reboot", "demo-1.0.0.tgz/t/a.yaml:1")]
    assert [path.name for path in tmp_path.iterdir()] == ["demo-1.0.0.tgz"]


@pytest.mark.parametrize(
    "content",
    [
        packed(MEMBERS | {"../x": ""}),
        packed(MEMBERS | {"/x": ""}),
        packed(MEMBERS, [("files/x", "../../x")]),
        packed(MEMBERS)[:60],
        packed({"main.yaml": play(HARMLESS)}),
        b"plain text",
    ],
    ids=["parent", "absolute", "link", "truncated", "no-metadata", "not-gzip"],
)
def test_a_bad_archive_is_one_error(tmp_path, content):
    assert verdicts(tmp_path, {"demo-1.0.0.tgz": content}) == ["error invalid-archive"]


def test_a_bomb_is_not_expanded(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 2**14)
    assert verdicts(tmp_path, {"demo-1.0.0.tgz": packed(MEMBERS | {"big": "0" * 2**20})}) == ["error limit-exceeded"]


def test_a_chart_is_passed_over(tmp_path):
    assert not report_on(write(tmp_path, {"web-1.0.0.tgz": packed({"web/Chart.yaml": "name: web"})})).bundles


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ("- debug: msg={{ values.a }}", ["warning unguarded-value"]),
        ("- debug: msg={{ values['a'] | d(1) }}", []),
        ("- debug: msg={{ values.get('a') }}", []),
        ("- when: values.a is defined\n  block:\n    - debug: msg={{ values.a }}", []),
        ("- assert: {that: \"'a' in values\"}\n- debug: msg={{ values.a }}", []),
        ("- debug: msg={{ b }}\n  vars: {b: '{{ values.a }}'}", ["warning unguarded-value"]),
        ("- debug: msg={{ a }}", ["error undefined-value"]),
        ("- set_fact: {a: '{{ values.a | d(1) }}'}\n- debug: msg={{ a }}", []),
    ],
)
def test_reads_against_the_schema(tmp_path, tasks, expected):
    assert verdicts(tmp_path, with_schema(tasks)) == expected


@pytest.mark.parametrize(
    ("task", "release", "expected"),
    [
        ("systemd_service: {daemon_reload: true}", "17.3.0", ["error unavailable-module"]),
        ("systemd_service: {daemon_reload: true}", "20.1.0", []),
        ("command: {cmd: 'true', warn: false}", "20.1.0", ["error unavailable-module"]),
        ("ansible.posix.no_such_module:", "", ["error unavailable-module"]),
        ("community.general.timezone: {name: UTC}", "", []),
        ("own:", "", []),
    ],
)
def test_the_release_picks_the_ansible(tmp_path, task, release, expected):
    config = f'[[bundle]]\npath = "m"\nformat = "day2"\nrelease = "{release}"\n'
    assert verdicts(tmp_path, module("m", f"- {task}") | {"hookcheck.toml": config, "m/library/own.py": ""}) == expected


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("lineinfile: {path: /run/day2/reboot-required, line: x, create: true}", []),
        ("lineinfile: {path: /run/day2/reboot-required, line: x}", ["warning reboot-request"]),
        ("copy: {dest: /run/day2/reboot-required, content: x}", ["warning reboot-request"]),
        ("file: {path: /var/run/reboot-required, state: absent}", ["warning reboot-request"]),
        ("copy: {dest: /run/reboot-required, content: ''}", []),
    ],
)
def test_reboot_requests(tmp_path, handler, expected):
    tasks = play("- copy: {dest: /run/x, content: x}\n  notify: h") + f"  handlers:\n    - name: h\n      {handler}\n"
    assert verdicts(tmp_path, module("m") | {"m/main.yaml": tasks}) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("values: {a: x}", []),
        ("values: {}", ["error refused-values"]),
        ("secretValues: {name: s, namespace: b}", []),
        ("values: {a: x}\n      phase: deploy", ["error invalid-host-configuration"]),
        ("values: {a: x}\n      order: true", ["error invalid-host-configuration"]),
        ("values: [a]", ["error refused-values"]),
    ],
)
def test_a_configuration_named_alone_finds_its_module(tmp_path, fields, expected):
    files = with_schema("- debug: msg={{ values.a }}", required=["a"]) | {"c.yaml": f"{CONFIG}      {fields}\n"}
    assert verdicts(tmp_path, files, "c.yaml") == expected


@pytest.mark.parametrize(("version", "expected"), [("1.0.0", []), ("1.0.1", ["error invalid-module-list"])])
def test_an_entry_must_match_its_archive(tmp_path, version, expected):
    content = packed(MEMBERS)
    checksum, url = hashlib.sha256(content).hexdigest(), "https://example.com/demo-1.0.0.tgz"
    entry = f"{{name: demo, version: {version}, url: '{url}', sha256sum: {checksum}}}"
    files = {
        "demo-1.0.0.tgz": content,
        "l.yaml": f"{HEAD}Modules\nmetadata: {{name: a}}\nspec: {{modules: [{entry}]}}\n",
    }
    assert verdicts(tmp_path, files) == expected


@pytest.mark.parametrize("kind", ["", "Modules"])
@pytest.mark.parametrize("spec", ["7", "[]", "{configs: 1, modules: [1], machineSelector: [a]}"])
def test_wrong_types_are_findings(tmp_path, kind, spec):
    assert any(each.startswith("error") for each in verdicts(tmp_path, {"c.yaml": f"{HEAD}{kind}\nspec: {spec}\n"}))


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("values.port", []),
        ("values.prot", ["warning undeclared-value"]),
        ("port", ["warning undefined-value"]),
    ],
)
def test_debug_var_is_a_read_that_cannot_fail(tmp_path, printed, expected):
    files = module("m", f"- ansible.builtin.debug: var={printed}")
    files["m/metadata.yaml"] += "valuesJsonSchema: schema.json\n"
    files["m/schema.json"] = '{"additionalProperties": false, "properties": {"port": {}}}'
    findings = report_on(write(tmp_path, files)).findings
    assert [f"{each.severity.name.lower()} {each.rule}" for each in findings] == expected


def test_a_misspelt_field_of_a_deprecation(tmp_path):
    files = {**module("m"), "m/metadata.yaml": METADATA + "deprecates:\n  - version: 0.9.0\n    nmae: other\n"}
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [
        ("invalid-deprecation", "m/metadata.yaml:6")
    ]


def test_an_unknown_release_is_reported_once(tmp_path):
    config = '[[bundle]]\npath = "m"\nformat = "day2"\nrelease = "99.1.0"\n'
    files = {**module("m"), "hookcheck.toml": config}
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [("unknown-release", "hookcheck.toml:4")]


@pytest.mark.parametrize("values", ["vars['values']", "lookup('vars', 'values')"])
def test_values_may_be_read_by_name(tmp_path, values):
    files = module("m", f'- ansible.builtin.debug: {{msg: "{{{{ {values}.port }}}}"}}')
    files["m/metadata.yaml"] += "valuesJsonSchema: schema.json\n"
    files["m/schema.json"] = '{"properties": {"port": {}}}'
    assert places(tmp_path, report_on(write(tmp_path, files)).findings) == [("unguarded-value", "m/main.yaml:3")]
