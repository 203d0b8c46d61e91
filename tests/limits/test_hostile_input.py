"""Input past a limit gets an error that names the limit, and the bundle beside it is still checked."""

import io
import json
import os
import tarfile
from pathlib import Path
from textwrap import indent

import pytest

from hookcheck.cli import main
from hookcheck.model import limits
from trees import HARMLESS, METADATA, REBOOT, module, play, report_on, write

DEEP = "[" * 100_000 + "]" * 100_000
FAN_OUT = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
MERGES = "a0: &a0 {k: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40))
REFERENCES = {f"a{n}": {"allOf": [{"$ref": f"#/definitions/a{n + 1}"}] * 2} for n in range(40)} | {"a40": {}}
PADDING = f"# {'.' * 1021}\n" * 4097
DSF = "helmRepos: {a: 'https://a.example'}\nnamespaces: {n: {}}\napps:\n  w: {namespace: n, chart: a/w, version: '1'}\n"
TOML_DSF = '[helmRepos]\na = "https://a.example"\n[apps.w]\nchart = "a/w"\n'
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: preprocess-all-config, namespace: user-system}\n"
# A YAML file of each kind, to which keys can be added, and the files that lead to it.
PLACES = {
    "site.yml": (play(HARMLESS) + "  vars:\n", {}),
    "tasks.yml": (HARMLESS + "  vars:\n", {"site.yml": play("- include_tasks: tasks.yml")}),
    "vars.yml": ("all:\n", {"site.yml": play(HARMLESS) + "  vars_files: [vars.yml]\n"}),
    "roles/r/tasks/main.yml": (HARMLESS + "  vars:\n", {}),
    "roles/r/defaults/main.yml": ("all:\n", {"roles/r/tasks/main.yml": HARMLESS}),
    "m/metadata.yaml": (METADATA + "extra:\n", module("m")),
    "kubeadm.plugins.d/p/pre_run/a.yml": (HARMLESS + "  vars:\n", {}),
    "dsf.yaml": (DSF + "metadata:\n", {}),
    "config.yaml": (CONFIG_MAP + "data:\n", {}),
}


def script(text):
    return {"site.yml": play("- script: a.sh"), "a.sh": f"#!/bin/bash\n{text}\n"}


def template(text):
    return {"site.yml": play(f'- command: "systemctl restart {text}"')}


def schema(text):
    return {**module("m"), "m/metadata.yaml": METADATA + "valuesJsonSchema: schema.json\n", "m/schema.json": text}


def archive(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in (("metadata.yaml", METADATA), ("main.yaml", play(HARMLESS)), *members):
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return {"demo-1.0.0.tgz": packed.getvalue()}


def errors_beside_a_known_fault(root, *named):
    report = report_on(write(root, module("known", REBOOT)), *named)
    assert not report.failures
    errors = [each for each in report.findings if each.severity == "error"]
    known = [each for each in errors if each.span.path.parent == root / "known"]
    assert [each.rule for each in known] == ["forbidden-reboot"]
    return "\n".join(f"{each.rule}: {each.message}" for each in errors if each not in known)


@pytest.mark.parametrize("name", PLACES)
@pytest.mark.parametrize(
    ("keys", "limit"),
    [(f"z: {DEEP}\n", "100 levels"), (FAN_OUT, "1,000,000 values"), (MERGES, "1,000,000 values"), (PADDING, "4 MiB")],
    ids=["nesting", "aliases", "merges", "size"],
)
def test_every_yaml_file_is_bounded(tmp_path, name, keys, limit):
    start, others = PLACES[name]
    errors = errors_beside_a_known_fault(write(tmp_path, {**others, name: start + indent(keys, "    ")}))
    assert "limit-exceeded" in errors
    assert f"limit of {limit}" in errors


HOSTILE = {
    "padding before a DSF": ({"dsf.yaml": PADDING + DSF}, "limit of 4 MiB"),
    "padding before a playbook": ({"site.yml": "#\n" * 40_000 + play(REBOOT)}, "forbidden-reboot"),
    "base-60 number": ({"site.yml": play(HARMLESS) + f"  vars: {{a: 1{':1' * 2000}}}\n"}, "out of range"),
    "aliased text": ({"site.yml": play(f"- shell: &a {'a' * 100_000}\n" + "- shell: *a\n" * 200)}, "aliases expand"),
    "TOML brackets": ({"dsf.toml": f"{TOML_DSF}z = {DEEP}"}, "limit of 100 levels"),
    "TOML key": ({"dsf.toml": f"{TOML_DSF}{'a.' * 100_000}a = 1"}, "limit of 100 levels"),
    "schema brackets": (schema(DEEP), "limit of 100 levels"),
    "schema references": (schema(json.dumps({"definitions": REFERENCES})), "limit of 10,000 checks"),
    "embedded JSON": ({"c.yaml": f"{CONFIG_MAP}data:\n  config.json: '{DEEP}'\n"}, "limit-exceeded"),
    "env doubling": ({"dsf.yaml": DSF, ".env": "A=xx\n" + "A=$A$A\n" * 60}, "limit of 4 MiB"),
    "large variable": ({"dsf.yaml": f"{DSF}context: {'$A ' * 50}", ".env": "A=" + "x" * 100_000}, "limit of 4 MiB"),
    "import cycle": ({"a.yml": "- import_playbook: b.yml\n", "b.yml": "- import_playbook: a.yml\n"}, "imports itself"),
    "power": (template("{{ 9 ** (9 ** 9) }}"), "limit of 4096 bits"),
    "repeat": (template("{{ 'a' * 10 ** 10 }}"), "limit of 1,048,576 characters"),
    "nested repeats": (template("{{ [[[1] * 9999] * 9999] * 9999 }}"), "limit of 100,000 steps"),
    "tags": (template("{{ a }}" * 10_001), "limit of 10,000 tags"),
    "long expression": (template(f"{{{{ [{'1,' * 60_000}] }}}}"), "limit of 100,000 characters of code"),
    "recursion": (script("f() { f; f; }; f"), "calls itself with no condition"),
    "substitutions": (script(f"echo {'$(' * 2000}a{')' * 2000}"), "limit of 100 levels"),
    "doubling": (script("a=xx\n" + "a=$a$a\n" * 60), "limit of 1,048,576 characters"),
    "pipeline": (script("a |\n" * 20_000), "limit of 1,000 pipes"),
    "parser errors": (script("a )" * 20_000), "limit of 32 MiB"),
    "long script": (script("a;" * 2**20), "limit of 1,048,576 characters"),
    "huge script": (script(PADDING), "limit of 4 MiB"),
    "comments": ({"site.yml": play(HARMLESS) + "# hookcheck: ignore[a] b\n" * 1001}, "limit of 1,000 suppression"),
    "archive path": (archive(("a/" * 100_000 + "b", "")), "limit of 1,024 characters"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input(tmp_path, name):
    files, expected = HOSTILE[name]
    assert expected in errors_beside_a_known_fault(write(tmp_path, files))


FAN = {f"t{n}.yml": f"- include_tasks: t{n + 1}.yml\n" * 2 for n in range(25)} | {"t25.yml": HARMLESS}


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        ("FILE_VALUES", {"site.yml": play(HARMLESS * 100)}),
        ("FILE_VALUES", {"dsf.toml": f"{TOML_DSF}z = [{'1,' * 100}]"}),
        ("FILE_VALUES", schema(f'{{"enum": [{"1," * 100}1]}}')),
        ("INCLUDES", {"site.yml": play("- include_tasks: t0.yml"), **FAN}),
        ("ANALYSIS_STEPS", script("touch /a\n" * 100)),
        ("HOOK_TEMPLATE_STEPS", {"site.yml": play("".join(f"- command: a {{{{ b + {n} }}}}\n" for n in range(100)))}),
        ("SCRIPT_PARTS", script("a;" * 1000)),
        ("SUBSTITUTIONS", {"dsf.yaml": f"{DSF}context: {'$A ' * 100}"}),
        ("ARCHIVE_MEMBERS", archive(*((f"f{n}", "") for n in range(100)))),
    ],
)
def test_limits_that_are_slow_to_reach(tmp_path, monkeypatch, limit, files):
    monkeypatch.setattr(limits, limit, 77)
    errors = errors_beside_a_known_fault(write(tmp_path, files))
    assert "limit-exceeded" in errors
    assert " 77 " in errors


@pytest.mark.parametrize(
    "text",
    ["f() { curl a || f; }; f", 'f() { [ "$n" = xxx ] && return; n=x$n; f; }; n=; f', 'f() { f "x$1"; }; f'],
)
def test_recursion_that_may_end_is_no_error(tmp_path, text):
    assert errors_beside_a_known_fault(write(tmp_path, script(text))) == ""


@pytest.mark.parametrize("name", PLACES)
@pytest.mark.parametrize(
    "make", [lambda path: os.mkfifo(path), lambda path: path.symlink_to(path.name)], ids=["pipe", "loop"]
)
@pytest.mark.posix
def test_what_is_no_file_is_an_error(tmp_path, name, make):
    write(tmp_path, {**PLACES[name][1], name: ""})
    (tmp_path / name).unlink()
    make(tmp_path / name)
    errors = errors_beside_a_known_fault(tmp_path)
    assert "unreadable-file" in errors or "linked-hook" in errors


def test_an_oversized_script_in_a_config_map_is_one_finding(tmp_path):
    config = """data: {config.json: '{"scripts": [{"scriptName": "a.sh", "order": 1}]}'}\n"""
    holder = CONFIG_MAP.replace("preprocess-all-config", "a.sh, labels: {bke.preprocess.script: 'true'}")
    files = {"config.yaml": CONFIG_MAP + config, "a.yaml": f"{holder}data: {{a.sh: {'a|' * 1500}a}}\n"}
    errors = errors_beside_a_known_fault(write(tmp_path, files))
    assert errors == "limit-exceeded: was not analysed: a line has more than the limit of 1,000 pipes"


def test_a_hidden_bundle_fails_even_if_it_is_the_only_one(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"dsf.yaml": PADDING + DSF}))
    assert main(["lint"]) == 1


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("hookcheck.toml", None, [], "not a regular file"),
        ("hookcheck.toml", f"z = {DEEP}", [], "limit of 100 levels"),
        ("hookcheck.toml", f"{'a.' * 100_000}a = 1", [], "limit of 100 levels"),
        ("b.json", None, ["--baseline", "b.json"], "not a regular file"),
        ("b.json", None, ["--write-baseline", "b.json"], "not a regular file"),
        ("b.json", " " * (2**20 + 1), ["--baseline", "b.json"], "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.posix
def test_our_own_files_are_refused(tmp_path, monkeypatch, capsys, name, content, options, cause):
    monkeypatch.setattr(limits, "BASELINE_BYTES", 2**20)
    monkeypatch.chdir(write(tmp_path, module("known")))
    if content is None:
        os.mkfifo(name)
    else:
        Path(name).write_text(content)
    assert main(["lint", *options]) == 2
    assert cause in capsys.readouterr().err
