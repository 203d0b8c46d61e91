"""`|` is the cursor. Most of these texts do not parse."""

import json

import pytest
from lsprotocol.types import Position

from editing import applied
from hookcheck.lint.session import Request, Session, SessionOptions
from hookcheck.lsp.completion import complete
from trees import METADATA, play, write

SESSION = Session(SessionOptions())
APP = "namespaces:\n  web:\napps:\n  shop:\n    chart: ./shop\n"
TOML_APP = '[namespaces.web]\n[apps.shop]\nchart = "./shop"\n'
OBJECT = "kind: Job\nmetadata:\n  annotations:\n"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  namespace: user-system\n"
SCHEMA = {
    "required": ["ntp"],
    "properties": {
        "ntp": {"$ref": "#/$defs/ntp"},
        "max-poll": {"type": "integer"},
        "pools": {"type": "array", "items": {"properties": {"host": {}}}},
        "zones": {"additionalProperties": {"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]}},
    },
    "$defs": {"ntp": {"type": "object", "description": "The client.", "properties": {"burst": {"default": False}}}},
}


def offered(root, name, marked):
    before, _, after = marked.rpartition("|")
    place = Position(before.count("\n"), len(before.rpartition("\n")[2]))
    items = complete(Request(root / name, root, {root / name: before + after}), place, SESSION, "utf-16")
    return {item.label: item for item in items}


@pytest.mark.parametrize(
    ("name", "marked", "among", "not_among"),
    [
        ("a.yaml", APP + "    val|", "valuesFile hooks", "chart apps preInstall"),
        ("a.yaml", APP + "    ho|\n    wait: true\n", "hooks", "wait"),
        ("a.yaml", APP + "    hooks:\n      pre|\n    wait: true\n", "preInstall successTimeout", "chart"),
        ("a.yaml", (APP + "    hooks:\n      pre|\n").replace("\n", "\r\n"), "postDelete", "chart"),
        ("a.yaml", APP + "    hooks: {preInstall: a.sh, po|}\n", "postInstall", "chart"),
        ("a.yaml", APP + "    description: |\n      a: b\n    # note\n    |", "enabled", "description"),
        ("a.yaml", APP + "he|", "helmRepos settings", "apps chart"),
        ("a.yaml", APP + "settings:\n  globalHooks:\n    |", "preUpgrade", "kubeContext"),
        ("a.yaml", "namespaces:\n  web:\n    limits:\n    - type: Pod\n      |", "max min", "type protected"),
        ("a.yaml", "namespaces:\n  web:\n    limits:\n      - type: Pod\n      - |", "type", "protected"),
        ("a.yaml", "namespaces:\n  web:\n    limits:\n      - max:\n          |", "cpu", "max"),
        ("a.yaml", "namespaces:\n  web:\n    quotas:\n      limits.|", "limits.cpu", "cpuLimits"),
        ("helmsman.yaml", "|", "apps settings", "chart"),
        ("a.toml", TOML_APP + "|\nwait = true\n[apps.b]\nenabled = true", "enabled", "chart wait"),
        ("a.toml", TOML_APP + "[apps.shop.hooks]\npre|", "preInstall", "chart"),
        ("a.toml", TOML_APP + "hooks.|", "preInstall", "chart"),
        ("a.toml", TOML_APP + 'hooks = { preInstall = "a, b", |', "postInstall", "chart"),
        ("a.toml", TOML_APP + 'helmFlags = [\n  "a",\n]\n|', "wait", "helmFlags"),
        ("a.toml", TOML_APP + '[apps."a.b".|]', "hooks set", "wait"),
        ("a.toml", TOML_APP + "[namespaces.web.quotas]\n|", "cpuLimits", "limits.cpu"),
        ("a.toml", TOML_APP + "[[namespaces.web.limits]]\n[namespaces.web.limits.max]\n|", "cpu", "type"),
        ("t/a.yaml", "{{- if .a }}\n" + OBJECT + '    "helm.sh/hook": pre-install,po|', "post-upgrade", "PreSync"),
        ("a.yaml", OBJECT + "    helm.sh/hook-delete-policy: |", "hook-failed", "pre-install"),
        ("a.yaml", OBJECT + "    argocd.argoproj.io/hook: P|", "PreSync SyncFail", "pre-install"),
        ("a.yaml", OBJECT + "    argo|", "argocd.argoproj.io/sync-wave", "helm.sh/hook"),
        ("a.yaml", CONFIG_MAP + "  name: pre|", "preprocess-all-config", "chart"),
        ("a.yaml", CONFIG_MAP + "  labels:\n    bke|", "bke.postprocess.script", "chart"),
        ("a.yml", "- include_tasks: kubeadm.plugins.d/x/p|", "post_init", "chart"),
        ("hookcheck.toml", '[[allow]]\nstage = "|', "post_run preInstall pre-install preprocess PreSync", "chart"),
        ("a.sh", "# hookcheck: ignore[not-idempotent, for|", "forbidden-reboot", "chart"),
    ],
)
def test_the_words_of_the_level_are_offered(root, name, marked, among, not_among):
    words = offered(root, name, marked).keys()
    assert words >= set(among.split())
    assert words.isdisjoint(not_among.split())


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.yaml", APP + "  |"),
        ("a.yaml", APP + "    version: |"),
        ("a.yaml", APP + "    # |"),
        ("a.yaml", APP + "    set:\n      |"),
        ("a.yaml", APP + "    description: >\n      some |"),
        ("a.yaml", APP + "    description: >\n      |"),
        ("a.yaml", "replicas: 1\napps:\n  shop:\n    |"),
        ("a.yaml", "|"),
        ("a.toml", TOML_APP + 'description = """\n|'),
        ("a.toml", TOML_APP + "helmFlags = [\n  |"),
        ("pyproject.toml", "[project]\n|"),
        ("site.yml", play("- debug: msg={{ values.|")),
    ],
)
def test_nothing_is_offered_elsewhere(root, name, marked):
    assert offered(root, name, marked) == {}


def test_a_config_is_offered_the_scripts_beside_it(root):
    write(root, {"script.yaml": CONFIG_MAP + "  name: swap.sh\n  labels: {bke.preprocess.script: 'true'}\n"})
    marked = CONFIG_MAP + 'data:\n  config.json: >\n    {"scripts": [{"scriptName": "|'
    assert list(offered(root, "config.yaml", marked)) == ["swap.sh"]


@pytest.fixture
def ntp(root):
    return write(root, {"metadata.yaml": METADATA + "valuesJsonSchema: s.json\n", "s.json": json.dumps(SCHEMA)})


@pytest.mark.parametrize(
    ("name", "marked", "expected"),
    [
        ("main.yaml", play('- debug: {msg: "{{ values.|'), "ntp max-poll pools zones"),
        ("main.yaml", play("- ping:\n  when: not values.ntp.b|"), "burst"),
        ("templates/a.j2", "{{ values['ntp'].get('|", "burst"),
        ("templates/a.j2", "{{ values.pools[0].|", "host"),
        ("templates/a.j2", "{{ values.zones[name].|", "a b"),
        ("templates/a.j2", "{{ values.unknown.|", ""),
        ("templates/a.j2", "{{ other.values.|", ""),
    ],
)
def test_values_come_from_the_schema(ntp, name, marked, expected):
    assert offered(ntp, name, marked).keys() == set(expected.split())


def test_a_value_is_described_and_written_so_that_jinja_reads_it(ntp, editor):
    editor.open(path := ntp / "a.j2", text := "😀 {{ values.ma }}")
    items = {item["label"]: item for item in editor.ask("completion", path, 0, 15)}
    assert (items["ntp"]["detail"], items["ntp"]["documentation"]) == ("object, required", "The client.")
    assert applied(text, [items["ntp"]["textEdit"]]) == "😀 {{ values.ntp }}"
    assert applied(text, [items["max-poll"]["textEdit"]]) == "😀 {{ values['max-poll'] }}"
