import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest

from hookcheck.cli import main
from trees import HARMLESS, METADATA, bundles_in, module, play, write

FIXTURES = Path(__file__).parents[2] / "fixtures"


def with_schema(name, **value):
    schema = {"type": "object", "required": ["key"], "properties": {"key": value}}
    metadata = f"{METADATA}valuesJsonSchema: schema.json\n"
    return {**module(name), f"{name}/metadata.yaml": metadata, f"{name}/schema.json": json.dumps(schema)}


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cases():
    return {case.pop("path"): case for case in tomllib.loads(Path("hookcheck.toml").read_text())["case"]}


def test_each_bundle_gets_a_case_that_changes_nothing_but_to_ask_for_all_checks(tmp_path, capsys, run_gate):
    shutil.copytree(FIXTURES, tmp_path / "all", symlinks=True, ignore=shutil.ignore_patterns("hookcheck.toml", "*.py"))
    write(tmp_path, {"site.yml": play(HARMLESS), "roles/r/tasks/main.yml": HARMLESS})

    def outcome(*options):
        capsys.readouterr()
        main(["lint", "--format", "json"])
        items = [
            line for line in run_gate(tmp_path, "--collect-only", "-q", *options).output.splitlines() if "::" in line
        ]
        return json.loads(capsys.readouterr().out), items

    before = outcome("--hookcheck-checks=all")
    assert main(["init"]) == 0
    assert outcome() == before
    assert tomllib.loads(Path("hookcheck.toml").read_text())["checks"] == "all"
    assert any("::apply[" in item for item in before[1])
    assert cases().keys() == {path for path in bundles_in(tmp_path) if Path(path).exists()}
    assert cases()["site.yml"] == cases()["roles/r"] == {"run": False}


@pytest.mark.linux
def test_values_come_from_the_schema_or_are_asked_for(tmp_path, capsys):
    write(tmp_path, with_schema("derived", enum=["on"]) | with_schema("open", type="string", pattern="^x{9}y$"))
    write(tmp_path, with_schema("null", type="null") | module('odd "é\n') | module("bytes\udcff"))
    assert main(["init"]) == 0
    assert cases() == {"derived": {"values": {"key": "on"}}, "open": {}, "null": {}, 'odd "é\n': {}}
    output = capsys.readouterr().out
    assert "'open' needs `values`" in output
    assert "'bytes\\udcff' has no case" in output


def test_editors_are_pointed_at_a_schema_that_accepts_the_file(tmp_path, capsys):
    write(tmp_path, {"site.yml": play(HARMLESS)})
    main(["init"])
    text = Path("hookcheck.toml").read_text()
    schema = Path(text.splitlines()[0].removeprefix("#:schema ")).read_text()
    jsonschema.validate(tomllib.loads(text), json.loads(schema))
    capsys.readouterr()
    assert main(["schema"]) == 0
    assert capsys.readouterr().out == schema


@pytest.mark.parametrize(
    ("name", "text"),
    [("sub/hookcheck.toml", ""), ("sub/pyproject.toml", "[tool.hookcheck]\n"), ("hookcheck.toml", "version = 1\n")],
)
def test_a_configuration_is_neither_replaced_nor_hidden(tmp_path, monkeypatch, capsys, name, text):
    write(tmp_path, {**module("sub/m"), name: text})
    monkeypatch.chdir("sub")
    before = sorted(tmp_path.rglob("*"))
    assert main(["init"]) == 2
    assert "already configures" in capsys.readouterr().err
    assert main(["init", "--print"]) == 0
    assert tomllib.loads(capsys.readouterr().out)["case"] == [{"path": "m"}]
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == text


def test_a_case_that_is_switched_off_is_linted_and_says_so(tmp_path, run_gate):
    write(tmp_path, {**module("m"), "hookcheck.toml": '[[case]]\npath = "m"\nrun = false\n'})
    run = run_gate(tmp_path)
    assert run.outcomes == {"lint": "passed"}
    assert "its case has `run = false`" in run.output


def test_other_files_are_left_alone(tmp_path):
    assert main(["init"]) == 3
    assert not list(tmp_path.iterdir())
    write(tmp_path, {**module("m"), ".hookcheck.schema.json": "{}", "pyproject.toml": "[project]\n"})
    Path("hookcheck.toml").symlink_to("elsewhere")
    assert main(["init"]) == 2
    Path("hookcheck.toml").unlink()
    assert main(["init"]) == 0
    assert Path(".hookcheck.schema.json").read_text() == "{}"


def test_a_dsf_with_a_variable_that_nothing_sets_asks_for_values(tmp_path, capsys):
    app = "{namespace: shop, enabled: true, chart: example/web, version: $WEB_VERSION, hooks: {preInstall: date}}"
    write(tmp_path, {"d.yaml": f"namespaces: {{shop: }}\napps:\n  web: {app}\n"})
    assert main(["init"]) == 0
    assert "'d.yaml' needs `values`" in capsys.readouterr().out
    assert '# values = { WEB_VERSION = "" }' in Path("hookcheck.toml").read_text()
