import pytest

from hookcheck.model.bundle import Playbook, Schema, ShellScript
from trees import HARMLESS, METADATA, REBOOT, bundles_in, module, places, play, write

WITH_SCHEMA = METADATA + "valuesJsonSchema: schema.json\n"


def test_a_module_is_one_hook_with_its_schema_as_values(tmp_path):
    files = {"m/metadata.yaml": WITH_SCHEMA, "m/schema.json": '{"type": "object"}', "m/tasks/main.yaml": HARMLESS}
    (bundle,) = bundles_in(write(tmp_path, module("m") | files)).values()
    (hook,) = bundle.hooks
    assert (bundle.format, bundle.problems, hook.name, hook.stage) == ("day2", (), "demo", "apply")
    assert bundle.values_schema == Schema({"type": "object"})
    assert hook.code == Playbook(tmp_path / "m/main.yaml", {"values": bundle.values_schema})
    assert [(plan.scenario, [step.hook for step in plan.steps]) for plan in bundle.plans] == [("apply", [hook])]


def test_without_a_schema_any_values_are_possible(tmp_path):
    bundle = bundles_in(write(tmp_path, module("m")))["m"]
    assert bundle.values_schema is None
    assert bundle.hooks[0].code.variables == {"values": Schema({})}


def test_a_module_saved_on_windows_loads(tmp_path):
    files = {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in module("m").items()}
    assert bundles_in(write(tmp_path, files))["m"].plans


@pytest.mark.parametrize(
    "text",
    [
        "name: charm\nsummary: A charm\n",
        "name: dataset\nversion: 1.0.0\n",
        "apiVersion: v1\nplaybook: x\n",
        "title: {{ broken\n",
        "- a list\n",
        "",
    ],
)
def test_other_metadata_is_passed_over(tmp_path, text):
    assert bundles_in(write(tmp_path, {"x/metadata.yaml": text})) == {}


@pytest.mark.parametrize(
    ("files", "rule", "place", "words"),
    [
        (
            {"metadata.yaml": "name: demo\nplaybook: main.yaml\n  version: 1\n"},
            "syntax-error",
            "metadata.yaml:3",
            "YAML",
        ),
        ({"metadata.yaml": ""}, "invalid-metadata", "metadata.yaml:1", "no mapping"),
        ({"metadata.yaml": "name: demo\nversion: 1.0.0\n"}, "invalid-metadata", "metadata.yaml:1", "`playbook`"),
        ({"metadata.yaml": METADATA.replace("playbook", "Playbook")}, "invalid-metadata", "metadata.yaml:3", "Rename"),
        ({"metadata.yaml": METADATA.replace("1.0.0", "1.0")}, "invalid-metadata", "metadata.yaml:2", "string"),
        ({"metadata.yaml": METADATA.replace(".yaml", ".yml")}, "missing-playbook", "metadata.yaml:3", "`main.yaml`?"),
        (
            {"metadata.yaml": METADATA.replace("main", "../site"), "../site.yaml": play(HARMLESS)},
            "missing-playbook",
            "metadata.yaml:3",
            "not a file in the module",
        ),
        ({"main.yaml": "- hosts: all\n tasks: []\n"}, "syntax-error", "main.yaml:2", "YAML"),
        ({"main.yaml": "---\n"}, "invalid-playbook", "main.yaml:1", "is empty"),
        ({"main.yaml": "hosts: all\n"}, "invalid-playbook", "main.yaml:1", "not a list of plays"),
        ({"main.yaml": HARMLESS * 2}, "invalid-playbook", "main.yaml:1", "no `hosts`"),
        ({"main.yaml": play("ping:")}, "invalid-playbook", "main.yaml:2", "`tasks` is not a list"),
        ({"metadata.yaml": WITH_SCHEMA}, "missing-schema", "metadata.yaml:4", "schema.json"),
        ({"metadata.yaml": WITH_SCHEMA, "schema.json": '{\n"type": }'}, "syntax-error", "schema.json:2", "JSON"),
        ({"metadata.yaml": WITH_SCHEMA, "schema.json": '"{}"'}, "invalid-schema", "schema.json:1", "not an object"),
        (
            {"metadata.yaml": WITH_SCHEMA, "schema.json": '{"properties": {"a": {\n"type": "bool"}}}'},
            "invalid-schema",
            "schema.json:2",
            "bool",
        ),
        (
            {"metadata.yaml": WITH_SCHEMA, "schema.json": '{"$ref": "#/definitions/gone"}'},
            "invalid-schema",
            "schema.json:1",
            "gone",
        ),
        (
            {"metadata.yaml": WITH_SCHEMA, "schema.json": '{"$ref": "http://127.0.0.1:1/other.json"}'},
            "invalid-schema",
            "schema.json:1",
            "not followed",
        ),
    ],
)
def test_a_broken_module_has_a_problem_and_no_plan(tmp_path, files, rule, place, words):
    write(tmp_path, module("m"))
    write(tmp_path / "m", files)
    bundle = bundles_in(tmp_path)["m"]
    assert places(tmp_path / "m", bundle.problems) == [(rule, place)]
    assert words in bundle.problems[0].message + bundle.problems[0].remedy
    assert bundle.plans == ()


def test_the_playbook_of_a_module_with_a_bad_schema_is_still_linted(tmp_path):
    assert bundles_in(write(tmp_path, module("m") | {"m/metadata.yaml": WITH_SCHEMA}))["m"].hooks


def test_named_files_bring_their_module_and_are_reachable(tmp_path):
    write(tmp_path, module("m") | module("other") | {"m/tasks/spare.yaml": REBOOT, "m/files/run.sh": "true\n"})
    found = bundles_in(tmp_path, "m/tasks/spare.yaml", "m/files/run.sh", "m/main.yaml")
    assert list(found) == ["m"]
    playbook, script = (hook.code for hook in found["m"].hooks)
    assert playbook.reachable == (tmp_path / "m/tasks/spare.yaml",)
    assert isinstance(script, ShellScript)
    assert len(found["m"].plans[0].steps) == 1


def test_a_misspelt_optional_field_is_not_passed_over(tmp_path):
    files = module("m") | {"m/metadata.yaml": METADATA + "valueJsonSchema: schema.json\n", "m/schema.json": "{}"}
    (problem,) = bundles_in(write(tmp_path, files))["m"].problems
    assert (problem.span.line, problem.remedy) == (4, "Rename `valueJsonSchema` to `valuesJsonSchema`.")
