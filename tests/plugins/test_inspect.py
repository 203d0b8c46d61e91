"""Rules of a third party that inspect a whole bundle, or judge only some formats."""

import json
from xml.etree.ElementTree import fromstring

import pytest

from hookcheck.cli import main
from trees import module, play, write

PAGE = "# no-latest (error)\n\nA version is not pinned.\n\n**Fix:** Pin it.\n"
INSPECT = """
from hookcheck.api import Problem
def inspect(inspection):
    for task in inspection.tasks:
        if task.action.args.get("state") == "latest":
            yield Problem("no-latest", inspection.bundle.format, task.argument_span("state"))
"""
LATEST = "- apt:\n    name: jq\n    state: latest"


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    """Gives the exit code, the findings of the rule, and what went to standard error."""
    monkeypatch.chdir(tmp_path)

    def run(files, code=INSPECT, *options):
        write(tmp_path, files | {"ours/group/no_latest/README.md": PAGE, "ours/group/no_latest/__init__.py": code})
        exit_code = main(["lint", "--rules-dir", "ours", "--format", "json", *options])
        out, err = capsys.readouterr()
        found = (each for each in json.loads(out)["findings"] if each["rule"] == "no-latest")
        return exit_code, [f"{each['path']}:{each['line']}:{each['column']} {each['message']}" for each in found], err

    return run


def test_a_rule_sees_the_bundles_of_every_format(lint):
    code, found, _ = lint(module("m", LATEST) | {"site.yml": play(LATEST)})
    assert (code, found) == (1, ["m/main.yaml:5:9 day2", "site.yml:5:9 ansible"])


@pytest.mark.parametrize("place", ["ours/group", "ours/group/no_latest"])
def test_a_rule_can_be_limited_to_one_format(lint, place):
    _, found, _ = lint(module("m", LATEST) | {"site.yml": play(LATEST), f"{place}/formats.txt": "day2\n"})
    assert found == ["m/main.yaml:5:9 day2"]


def test_a_limited_rule_is_imported_only_when_its_format_is_met(lint):
    files = {"site.yml": play(LATEST), "ours/group/formats.txt": "day2\n"}
    assert lint(files, "1 / 0")[0] == 0
    code, _, err = lint(module("m"), "1 / 0")
    assert code == 4
    assert "The rule no-latest cannot be imported" in err


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("return ['text']", "Problem"),
        ("return [Problem('other', '', inspection.tasks[0].span)]", "undefined rule other"),
    ],
)
def test_a_faulty_inspect_is_blamed(lint, body, cause):
    code, _, err = lint(module("m"), f"from hookcheck.api import Problem\ndef inspect(inspection): {body}")
    assert code == 4
    assert "plugin ours/: rule no-latest" in err
    assert cause in err


@pytest.mark.parametrize(
    ("task", "place"),
    [
        ("- apt: name=jq state=latest", "3:26"),
        ("- apt: name=jq\n  args: {state: latest}", "4:14"),
        ("- action: {module: apt, state: latest}", "3:29"),
    ],
)
def test_an_argument_has_its_position_however_it_is_spelt(lint, task, place):
    assert lint({"site.yml": play(task)})[1] == [f"site.yml:{place} ansible"]


def test_a_rule_sees_the_evaluated_arguments_of_a_kubernetes_task(lint):
    code = """
def inspect(inspection):
    for activity in inspection.activities:
        yield from (call.problem("no-latest", call.args["name"]) for call in activity.calls)
"""
    task = "- kubernetes.core.k8s: {kind: Namespace, name: 'team-{{ item }}'}\n  loop: [a, b]"
    assert lint({"site.yml": play(task)}, code)[1] == ["site.yml:3:7 team-a", "site.yml:3:7 team-b"]


@pytest.mark.parametrize(("changed", "exit_code"), [("policy.txt", 1), ("other.txt", 0)])
def test_a_file_that_a_rule_reads_for_an_activity_is_an_input(lint, changed, exit_code):
    code = """
from hookcheck.api import Problem
def inspect(inspection):
    for activity in inspection.activities:
        policy = inspection.project.files.text(inspection.project.cwd / "policy.txt")
        yield Problem("no-latest", str(policy), activity.hook.span)
"""
    files = module("m") | {"policy.txt": "refused", "other.txt": ""}
    assert lint(files, code, "--changed", changed)[0] == exit_code


def test_a_finding_outside_the_bundle_is_in_its_junit_case(tmp_path, monkeypatch, capsys):
    config = '[[bundle]]\npath = "m"\nformat = "day2"\nrelease = "1.0.0"\n'
    monkeypatch.chdir(write(tmp_path, module("m") | {"hookcheck.toml": config}))
    main(["lint", "--strict", "--format", "junit"])
    (case,) = fromstring(capsys.readouterr().out).iter("testcase")
    assert case.get("name") == "m"
    assert "unknown-release" in "".join(case.itertext())
