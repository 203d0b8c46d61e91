"""White space, comments, empty documents and `.yml`."""

import re

import pytest

from saved_projects import HOOK_FILE, SAMPLES, faults_in, lay_out, report_of

EACH_YAML_FILE = [(kind, name) for kind, sample in SAMPLES.items() for name in sample.files if name.endswith(".yaml")]
READ_BY_ANSIBLE = ("main.yaml", "vars.yaml", "steps.yaml", HOOK_FILE, "roles/os/tasks/main.yaml")

# Each edit, and the number of lines by which it moves the text down.
EDITS = {
    "trailing-spaces": (lambda text: re.sub(r"(?<!\\)\n", "  \n", text), 0),
    "trailing-tabs": (lambda text: re.sub(r"(?<!\\)\n", "\t\n", text), 0),
    "header": (lambda text: f"# Café: notes\n\n--- # start\n{text}", 3),
    "footer": (lambda text: f"{text}\n\n# the end\n...\n", 0),
    "tab-after-kind": (lambda text: text.replace("kind: ", "kind:\t"), 0),
}


def moved(faults, name, lines):
    return {(rule, path, line + lines * (path == name), column) for rule, path, line, column in faults}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(("kind", "name"), EACH_YAML_FILE)
def test_harmless_edits(tmp_path, kind, name, edit):
    sample, (change, lines) = SAMPLES[kind], EDITS[edit]
    lay_out(tmp_path, sample, {name: change(sample.files[name])})
    assert faults_in(tmp_path, sample) == sorted(moved(sample.faults, name, lines))


@pytest.mark.parametrize(("kind", "name"), EACH_YAML_FILE)
def test_only_ansible_refuses_an_empty_last_document(tmp_path, kind, name):
    sample = SAMPLES[kind]
    text = sample.files[name]
    refusal = [("syntax-error", name, text.count("\n") + 1, 1)] if name in READ_BY_ANSIBLE else []
    lay_out(tmp_path, sample, {name: f"{text}---\n"})
    assert faults_in(tmp_path, sample) == sorted([*sample.faults, *refusal])


@pytest.mark.parametrize(("kind", "name"), [each for each in EACH_YAML_FILE if each[1] != "metadata.yaml"])
def test_an_empty_first_document(tmp_path, kind, name):
    sample = SAMPLES[kind]
    expected = moved(sample.faults, name, 3)
    found = faults_in(lay_out(tmp_path, sample, {name: f"---\n# notes\n---\n{sample.files[name]}"}), sample)
    if name == "dsf.yaml":  # Helmsman reads the empty one.
        assert ("unknown-dsf-key", name, 4, 1) in found
    else:
        assert found == sorted(expected | ({("syntax-error", name, 3, 1)} if name in READ_BY_ANSIBLE else set()))


@pytest.mark.parametrize(("kind", "name"), EACH_YAML_FILE)
def test_a_tab_as_indentation_is_named(tmp_path, kind, name):
    sample = SAMPLES[kind]
    text = sample.files[name].replace("\n  ", "\n\t") + "more:\n\tkey: value\n"
    findings = report_of(lay_out(tmp_path, sample, {name: text}), sample).findings
    line = text[: text.index("\t")].count("\n") + 1
    assert [(each.span.line, each.span.column, each.message) for each in findings if each.rule == "syntax-error"] == [
        (line, 1, "not valid YAML: a tab indents this line; YAML allows only spaces there")
    ]


@pytest.mark.parametrize(
    ("kind", "name"), [("shell", "run.sh"), ("helmsman-toml", "dsf.toml"), ("day2", "schema.json")]
)
def test_tabs_indent_other_languages(tmp_path, kind, name):
    sample = SAMPLES[kind]
    lay_out(tmp_path, sample, {name: sample.files[name].replace("\n  ", "\n\t\t").replace("\nchart", "\n\tchart")})
    assert faults_in(tmp_path, sample) == sorted(sample.faults)


@pytest.mark.parametrize("kind", SAMPLES)
def test_yml_for_yaml(tmp_path, kind):
    def short(text):
        return re.sub(r"(?<!metadata)\.yaml", ".yml", text)

    sample = SAMPLES[kind]
    sample = sample._replace(files={short(name): short(text) for name, text in sample.files.items()})
    # In these two, a shorter name comes before the fault on its line.
    expected = [
        (rule, short(path), line, column - path.startswith("dsf.")) for rule, path, line, column in sample.faults
    ]
    assert faults_in(lay_out(tmp_path, sample), sample) == sorted(expected)


def test_metadata_yml_is_named_and_the_module_still_checked(tmp_path):
    sample = SAMPLES["day2"]
    lay_out(tmp_path, sample, {"metadata.yaml": None, "metadata.yml": sample.files["metadata.yaml"]})
    assert faults_in(tmp_path, sample) == sorted({*sample.faults, ("invalid-metadata", "metadata.yml", 1, 1)})


def test_metadata_yml_in_an_archive_is_named(tmp_path):
    sample = SAMPLES["day2-archive"]._replace(archive="demo.tgz")
    lay_out(tmp_path, sample, {"metadata.yaml": None, "metadata.yml": sample.files["metadata.yaml"]})
    messages = [each.message for each in report_of(tmp_path, sample).findings]
    assert messages == ["the archive has no `metadata.yaml` at its top, but `metadata.yml`"]


def test_the_metadata_yml_of_another_tool_makes_no_module(tmp_path):
    sample = SAMPLES["ansible"]
    lay_out(tmp_path, sample, {"metadata.yml": "name: demo\nversion: 1.0.0\n"})
    assert [bundle.format for bundle in report_of(tmp_path, sample).bundles] == ["ansible"]
