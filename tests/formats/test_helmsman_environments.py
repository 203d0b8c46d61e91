"""A base DSF with each of its overlays is a bundle of its own."""

import json
import re

import pytest

from hookcheck.cli import main
from hookcheck.formats.helmsman import recognition
from hookcheck.formats.helmsman.invocation import Origin
from hookcheck.harness.workspace import Workspace
from hookcheck.lint import discover
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import places, report_on, write

BASE = """\
helmRepos: {example: 'https://charts.example.com'}
namespaces: {shop: }
apps:
  web: {namespace: shop, enabled: true, chart: example/web, version: 1.0.0, hooks: {preInstall: 'true'}}
"""
OVERLAY = "apps:\n  web:\n    wait: true\n"
BROKEN = "apps:\n  web:\n    valuesFiles: [gone.yaml]\n"
TREE = {"base.yaml": BASE, "envs/prod.yaml": OVERLAY, "envs/staging.yaml": OVERLAY}


def table(overlay, more=""):
    return f"[[bundle]]\npath = 'base.yaml'\nformat = 'helmsman'\nfiles = ['{overlay}']\n{more}\n"


BOTH = table("envs/prod.yaml") + table("envs/staging.yaml")


def bundles(root, *named):
    paths = [root / name for name in named]
    found = discover(paths, Project.open(root, paths), Plugins.load())
    assert not found.failures
    return {each.path.relative_to(root).as_posix() + each.variant.suffix: each for each in found.bundles}


def faults(root, *named):
    report = report_on(root, *named)
    assert not report.failures
    return places(root, [each for each in report.findings if each.severity != "note"])


@pytest.mark.parametrize("overlay", ["envs/prod.yaml", "envs/staging.yaml"])
def test_each_declared_environment_is_linted(tmp_path, overlay):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH, overlay: BROKEN})
    assert faults(tmp_path) == faults(tmp_path, overlay) == [("missing-dsf-file", f"{overlay}:3")]


def test_a_shared_fault_is_reported_once_and_keeps_its_fingerprint(tmp_path):
    write(tmp_path, TREE | {"base.yaml": BASE.replace("hooks:", "valuesFile: gone.yaml, hooks:")})

    def errors(config):
        findings = report_on(write(tmp_path, {"hookcheck.toml": config})).findings
        return [each.fingerprint for each in findings if each.severity == "error"]

    assert len(errors(BOTH)) == 1
    assert errors(BOTH) == errors(table("envs/prod.yaml"))


@pytest.mark.parametrize(
    ("config", "names"),
    [
        (table("envs/prod.yaml") * 2, [""]),
        (BOTH, ["+prod", "+staging"]),
        (table("envs/prod.yaml", "name = 'staging'") + table("envs/staging.yaml"), ["+staging", "+envs"]),
        (
            table("envs/prod.yaml", "flags = ['-e', 'a.env']") + table("envs/prod.yaml", "flags = ['-e=b.env']"),
            ["+a", "+b"],
        ),
        (table("envs/prod.yaml", "flags = ['--debug']") + table("envs/prod.yaml"), ["+prod", "+prod-2"]),
    ],
)
def test_names(tmp_path, config, names):
    found = bundles(write(tmp_path, TREE | {"hookcheck.toml": config}), "base.yaml")
    assert [name for name in found if name.startswith("base")] == [f"base.yaml{name}" for name in names]


def test_two_environments_cannot_share_a_name(tmp_path):
    write(
        tmp_path,
        TREE | {"hookcheck.toml": table("envs/prod.yaml", "name = 'a'") + table("envs/staging.yaml", "name = 'a'")},
    )
    with pytest.raises(UsageError, match="two environments named 'a'"):
        bundles(tmp_path)


def test_the_plan_names_each_environment(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, TREE | {"hookcheck.toml": BOTH}))
    assert main(["plan", "--format", "json"]) == 0
    plans = json.loads(capsys.readouterr().out)["plans"]
    assert {(plan["bundle"], plan["environment"]) for plan in plans} == {
        ("base.yaml", "prod"),
        ("base.yaml", "staging"),
    }


CASES = """
[[case]]
path = "base.yaml"
name = "all"
[[case]]
path = "envs/prod.yaml"
name = "own"
[[case]]
path = "base.yaml"
name = "all"
environment = "staging"
run = false
"""


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (".", ["prod::lint", "prod::apply[all]", "prod::apply[own]", "staging::lint"]),
        ("envs/staging.yaml", ["staging::lint"]),
        ("base.yaml+prod::lint", ["prod::lint"]),
    ],
)
def test_items(tmp_path, run_gate, argument, expected):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH + CASES})
    lines = run_gate(tmp_path, "--collect-only", "-q", "-k", "lint or apply", argument).output.splitlines()
    assert [line for line in lines if "::" in line] == [f"base.yaml+{name}" for name in expected]


def test_a_case_for_an_unknown_environment_is_reported(tmp_path, run_gate):
    write(tmp_path, TREE | {"hookcheck.toml": BOTH + "[[case]]\npath = 'base.yaml'\nenvironment = 'pord'\n"})
    assert [rule for rule, _ in faults(tmp_path)] == ["unused-configuration"]
    assert "one of: prod, staging" in run_gate(tmp_path, "--collect-only").output


ONE_ENV = "helmsman -f base.yaml -f envs/$ENV.yaml"
WORKFLOW = ".github/workflows/deploy.yml"


def script(*lines):
    return {"ci/deploy.sh": "\n".join(["#!/bin/bash", *lines, ""])}


def job(*lines):
    return {WORKFLOW: "on: push\njobs:\n  deploy:\n" + "".join(f"    {line}\n" for line in lines)}


def commands(root):
    """The overlays of each environment that a command line shows."""
    found = [each.details.invocation for each in bundles(root).values() if each.format == "helmsman"]
    return {"+".join(path.stem for path in each.files): each for each in found if each.origin is Origin.FOUND}


@pytest.mark.parametrize(
    "files",
    [
        {
            "Makefile": "a:\n\t@helmsman --apply \\\n\t  -f base.yaml \\\n\t  -f envs/prod.yaml\n"
            "b: ; helmsman -f=base.yaml -f envs/staging.yaml\n"
        },
        {"Makefile": "deploy-%:\n\thelmsman -f base.yaml -f envs/$*.yaml\n"},
        {"Makefile": "ENV ?= staging\nH := helmsman --apply\nF = -f base.yaml -f envs/$(ENV).yaml\nup:\n\t$(H) $(F)\n"},
        {
            "Makefile": "ENVS := prod staging\n$(ENVS:%=%.up): %.up:\n"
            "\thelmsman -f $(CURDIR)/base.yaml -f envs/$*.yaml\n"
        },
        {
            "Makefile": "prod: E = prod\nstaging: E = staging\nprod staging: up\nup:\n"
            "\thelmsman $(addprefix -f ,base.yaml envs/$(E).yaml)\n"
        },
        {
            "Makefile": "define up\n\thelmsman -f base.yaml \\\n\t-f envs/$(1).yaml\nendef\nall:\n"
            "\t$(call up,prod)\n\t$(call up,staging)\n"
        },
        {"Makefile": "all:\n\tfor e in prod staging; do helmsman -f base.yaml -f envs/$$e.yaml; done\r\n"},
        {
            "Makefile": "include vars.mk\nup:\n"
            "\tdocker run --rm -v $$(pwd):/w -w /w praqma/helmsman:v3 helmsman $(F)\n",
            "vars.mk": "F = -f /w/base.yaml -f envs/${ENV}.yaml\n",
        },
        script(ONE_ENV),
        script('cd "$(dirname "$0")/../envs"', 'for f in *.yaml; do helmsman -f ../base.yaml -f "$f"; done'),
        script(
            'ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"',
            'helmsman -f "$ROOT/base.yaml" -f "$ROOT/envs/${1:-prod}.yaml"',
        ),
        script(
            "args=(-f base.yaml)",
            'case "$1" in p) args+=(-f envs/prod.yaml);; s) args+=(-f envs/staging.yaml);; *) exit 1;; esac',
            'helmsman "${args[@]}"',
        ),
        script(
            'up() { sudo -E env A=b timeout 60 ./bin/helmsman -f base.yaml -f "$1"; }',
            "up envs/prod.yaml",
            "up envs/staging.yaml | tee log",
        ),
        script(
            'if [ "$B" = main ]; then ENV=prod; else ENV=staging; fi', "cd checkout", f"aws-vault exec x -- {ONE_ENV}"
        ),
        job(
            "strategy: {matrix: {env: [prod, staging]}}",
            "steps:",
            "- run: helmsman -f base.yaml -f envs/${{ matrix.env }}.yaml",
        ),
        job(
            "defaults: {run: {working-directory: envs}}",
            "steps:",
            "- run: helmsman -f ../base.yaml -f ${{ inputs.env }}.yaml",
        ),
        job(
            "strategy: {matrix: {include: [{f: envs/prod.yaml}, {f: envs/staging.yaml}]}}",
            "steps:",
            "- run: echo F=${{ matrix.f }} >> $GITHUB_ENV",
            "- run: helmsman -f base.yaml -f $F",
        ),
        job("steps:", "- run: ci/deploy.sh envs/prod.yaml", "- run: make up F=envs/staging.yaml")
        | script('helmsman -f base.yaml -f "$1"')
        | {"Makefile": "up:\n\tbash ci/deploy.sh $(F)\n"},
        {
            ".gitlab-ci.yml": ".up:\n  script: [helmsman -f $CI_PROJECT_DIR/base.yaml -f $F]\n"
            "a: {extends: .up, variables: {F: envs/prod.yaml}}\nb:\n  extends: .up\n"
            "  parallel: {matrix: [{F: [envs/staging.yaml]}]}\n"
        },
        {
            ".circleci/config.yml": "jobs:\n  up:\n    steps:\n"
            "    - run: {command: helmsman -f base.yaml -f envs/<< parameters.env >>.yaml}\n"
        },
        {"Jenkinsfile": 'pipeline { steps { sh "helmsman -f base.yaml -f envs/${params.ENV}.yaml" } }\n'},
    ],
)
def test_environments_are_found_in_command_lines(tmp_path, files):
    write(tmp_path, TREE | files)
    assert commands(tmp_path).keys() - {"base"} == {"base+prod", "base+staging"}
    assert faults(tmp_path) == []
    write(tmp_path, {"envs/prod.yaml": BROKEN})
    errors = [each for each in report_on(tmp_path, "envs/prod.yaml").findings if each.severity == "error"]
    assert places(tmp_path, errors) == [("missing-dsf-file", "envs/prod.yaml:3")]


@pytest.mark.parametrize(
    "line",
    [
        "echo helmsman -f base.yaml",
        "# helmsman -f base.yaml",
        "kubectl -n helmsman apply -f base.yaml",
        "helmsman -f other.yaml",
    ],
)
def test_what_does_not_run_helmsman_is_no_command_line(tmp_path, line):
    assert commands(write(tmp_path, TREE | script(line))) == {}


def test_dry_runs_and_targets_of_the_same_files_are_one_environment(tmp_path):
    lines = [
        f"helmsman -f base.yaml {flags}"
        for flags in ("--destroy", "--dry-run", "--apply --subst-env-values", "--target web")
    ]
    [only] = bundles(write(tmp_path, {"base.yaml": BASE} | script(*lines))).values()
    assert only.details.invocation.flags == (("subst-env-values", "true"),)


def test_variables_and_env_files_make_environments(tmp_path):
    files = {
        "base.yaml": BASE.replace("hooks:", "valuesFile: $STAGE.yaml, hooks:"),
        "blue.yaml": "",
        "a.env": "STAGE=blue\n",
    }
    write(tmp_path, files | script("STAGE=green helmsman -f base.yaml", 'helmsman -f base.yaml -e "$1.env"'))
    failing = {name: [each.rule for each in bundle.problems] for name, bundle in bundles(tmp_path).items()}
    assert failing == {"base.yaml+base": ["missing-dsf-file"], "base.yaml+a": []}


@pytest.mark.parametrize(
    ("before", "more", "expected"),
    [
        ("", {}, [("missing-dsf-file", "ci/deploy.sh:3")]),
        ("envsubst < a > made.yaml", {}, []),
        ("", {".gitignore": "made.*\n"}, []),
    ],
)
def test_a_file_that_a_command_line_names_must_exist(tmp_path, before, more, expected):
    write(tmp_path, {"base.yaml": BASE} | script(before, "helmsman -f base.yaml -f made.yaml") | more)
    assert faults(tmp_path) == expected


@pytest.mark.parametrize(
    "files",
    [
        script("helmsman --parallel-files -f base.yaml -f envs/prod.yaml"),
        {"hookcheck.toml": table("envs/prod.yaml", "flags = ['--parallel-files']")},
    ],
)
def test_parallel_files_are_not_merged(tmp_path, files):
    write(tmp_path, {"base.yaml": BASE, "envs/prod.yaml": OVERLAY} | files)
    assert list(bundles(tmp_path)) == ["base.yaml", "envs/prod.yaml"]
    assert ("invalid-dsf", "envs/prod.yaml:1") in faults(tmp_path)


NAMESPACES = "namespaces: {shop: }\n"
REPOSITORIES = BASE.partition("\n")[0] + "\n"
BARE = BASE.replace(NAMESPACES, "")


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        ({"base.yaml": BARE, "envs/a.yaml": NAMESPACES + OVERLAY, "envs/b.yaml": NAMESPACES}, []),
        ({"common.yaml": REPOSITORIES, "ns.yaml": NAMESPACES, "apps/web.yaml": BARE.replace(REPOSITORIES, "")}, []),
        ({"base.yaml": BARE, "stages/a.yaml": NAMESPACES + OVERLAY, "regions/eu.yaml": OVERLAY}, []),
        ({"base.yaml": BASE, "other/apps.yaml": "apps: {mine: {enabled: true}}\n"}, []),
        ({"base.yaml": BARE, "envs/a.yaml": OVERLAY}, ["base.yaml"]),
        ({"base.yaml": BARE, "envs/a.yaml": NAMESPACES + OVERLAY, "envs/b.yaml": OVERLAY}, ["base.yaml"]),
        ({"base.yaml": BARE, "envs/a.yaml": NAMESPACES, "envs/b.yaml": "namespaces: {other: }\n"}, ["base.yaml"]),
        ({"a/dsf.yaml": BASE, "b/dsf.yaml": BARE}, ["b/dsf.yaml"]),
        ({"dev.yaml": BASE, "prod.yaml": BASE.replace("chart: example/web, ", "")}, ["prod.yaml"]),
        ({"dev.yaml": BASE, "prod.yaml": BASE.replace("version: 1.0.0, ", "")}, ["prod.yaml"]),
        ({"dev.yaml": BASE, "prod.yaml": BASE.replace(REPOSITORIES, "")}, ["prod.yaml"]),
        ({"dev.yaml": BASE, "prod.yaml": BARE}, ["prod.yaml"]),
        ({"base.yaml": BASE, "envs/a.yaml": BROKEN}, ["envs/a.yaml"]),
        ({"base.yaml": BASE, "envs/a.yaml": "apps: {wbe: {valuesFiles: []}}\n"}, ["envs/a.yaml"]),
        ({"base.yaml": BASE, "envs/a.yaml": "apps:\n  web:\n    valuesFiles: [a\n"}, ["envs/a.yaml"]),
    ],
)
def test_a_fragment_is_an_error_only_if_nothing_completes_it(tmp_path, files, broken):
    errors = [each for each in report_on(write(tmp_path, files)).findings if each.severity == "error"]
    assert sorted({each.span.path.relative_to(tmp_path).as_posix() for each in errors}) == broken


def test_an_overlay_that_the_command_lines_leave_out_gets_one_warning(tmp_path):
    stale = BROKEN + "  old: {valuesFile: gone.yaml}\n"
    write(tmp_path, TREE | {"envs/staging.yaml": stale} | script("helmsman -f base.yaml -f envs/prod.yaml"))
    loud = [each for each in report_on(tmp_path).findings if each.severity != "note"]
    assert [(each.severity, each.span.path.name) for each in loud] == [("warning", "staging.yaml")]


ROOTED = {
    "deploy/dsf/d.yaml": BASE.replace(
        "hooks: {preInstall: 'true'}",
        "valuesFile: $ROOT/values/web.yaml, hooks: {preInstall: $ROOT/hooks/a.sh, postInstall: bash $ROOT/hooks/b.sh}",
    ),
    "deploy/hooks/a.sh": "#!/bin/sh\nset -e\n. $ROOT/lib/c.sh\nkubectl apply -f $ROOT/objects/\n",
    "deploy/hooks/b.sh": "true\n",
    "deploy/lib/c.sh": "true\n",
    "deploy/values/web.yaml": "",
    "deploy/objects/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n",
}


@pytest.mark.parametrize(
    "told",
    [
        {},
        job(
            "steps:", "- run: |", '    export ROOT="${{ github.workspace }}/deploy"', "    helmsman -f $ROOT/dsf/d.yaml"
        ),
        {"hookcheck.toml": "[[case]]\npath = 'deploy/dsf/d.yaml'\ndirectories = {ROOT = 'deploy'}\n"},
    ],
)
@pytest.mark.parametrize("gone", ["", "hooks/a.sh", "hooks/b.sh", "lib/c.sh", "values/web.yaml", "objects/a.yaml"])
def test_a_file_that_is_deleted_under_a_root_variable_is_found(tmp_path, told, gone):
    root = write(
        tmp_path / "with blanks", {name: text for name, text in ROOTED.items() if name != f"deploy/{gone}"} | told
    )
    for path in root.rglob("*.sh"):
        path.chmod(0o755)
    loud = [each for each in report_on(root).findings if each.severity != "note"]
    assert [(each.severity, each.rule.partition("-")[0]) for each in loud] == [("error", "missing")] * bool(gone)


def test_the_name_of_a_directory_above_the_checkout_hides_no_deleted_helper(tmp_path):
    files = {name: text for name, text in ROOTED.items() if name != "deploy/lib/c.sh"} | {".gitignore": "build/\n"}
    assert ("missing-project-file", "deploy/hooks/a.sh:3") in faults(write(tmp_path / "build/project", files))


def test_a_variable_that_picks_a_directory_is_no_root(tmp_path):
    dsf = BASE.replace("hooks:", "valuesFiles: [values.yaml, $STAGE/values.yaml, $STAGE/more.yaml], hooks:")
    write(tmp_path, {"d.yaml": dsf, "values.yaml": "", "prod/values.yaml": "", "prod/more.yaml": ""})
    assert [rule for rule, _ in faults(tmp_path)] == ["unset-variable"]


def test_the_deployers_variables_are_listed_once(tmp_path):
    write(tmp_path, {"base.yaml": BASE.replace("hooks:", "set: {a: $FIRST_ONE, b: $SECOND_ONE, c: $TOKEN}, hooks:")})
    write(tmp_path, job("env: {TOKEN: '${{ secrets.T }}'}", "steps: [{run: helmsman -f base.yaml}]"))
    [warning] = [each for each in report_on(tmp_path).findings if each.severity != "note"]
    assert re.findall(r"\$(\w+)", warning.message + warning.remedy) == ["FIRST_ONE", "SECOND_ONE"]


def test_init_writes_the_environments_down(tmp_path, monkeypatch):
    makefile = "prod staging:\n\tcd envs && helmsman --apply --subst-env-values -f ../base.yaml -f $@.yaml -e $@.env\n"
    monkeypatch.chdir(write(tmp_path, TREE | {"Makefile": makefile, "envs/prod.env": "", "envs/staging.env": ""}))

    def environments():
        found = {name: each.details.invocation for name, each in bundles(tmp_path).items()}
        return {name: (each.directory, each.files, each.flags) for name, each in found.items()}

    before = environments()
    assert main(["init"]) == 0
    (tmp_path / "Makefile").unlink()
    assert list(before) == ["base.yaml+prod", "base.yaml+staging"]
    assert environments() == before


@pytest.mark.parametrize(("changed", "count"), [("ci/deploy.sh", 2), ("envs/prod.yaml", 1), ("notes.yaml", 0)])
def test_command_lines_are_inputs(tmp_path, monkeypatch, capsys, changed, count):
    monkeypatch.chdir(write(tmp_path, TREE | script(ONE_ENV) | {"notes.yaml": ""}))
    main(["lint", "--format", "json", "--changed", changed])
    assert len(json.loads(capsys.readouterr().out)["bundles"]) == count


def test_a_root_variable_has_the_path_of_the_nodes_copy(tmp_path):
    [bundle] = bundles(write(tmp_path, ROOTED)).values()
    in_node = Workspace(bundle.details.roots.top, None).in_node(tmp_path / "deploy")
    assert bundle.details.environment["ROOT"] == in_node
    assert bundle.details.releases[0].values_files == (str(tmp_path / "deploy/values/web.yaml"),)


@pytest.mark.parametrize(("named", "expected"), [("old.yaml", [("missing-dsf-file", "Makefile:2")]), ("/a/b.yaml", [])])
def test_a_command_line_must_follow_a_renamed_dsf(tmp_path, named, expected):
    assert faults(write(tmp_path, {"new.yaml": BASE, "Makefile": f"up:\n\thelmsman -f {named}\n"})) == expected


def test_a_namespace_that_the_deployer_picks_needs_no_declaration(tmp_path):
    write(tmp_path, {"base.yaml": BARE} | script('helmsman -f base.yaml --ns-override "review-$BRANCH"'))
    assert [each for each in report_on(tmp_path).findings if each.severity == "error"] == []


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "A = $(A) $(A)\nup: up\n\t$(MAKE) up\n\thelmsman $(A\n"},
        {"Makefile": "include Makefile\n%: %.x\n\thelmsman -f $*\nelse\nendif\ndefine x\n"},
        script("f() { f; f; . ci/deploy.sh; ci/deploy.sh; }", "f", "helmsman -f '\0' -f"),
        {".gitlab-ci.yml": "a: {extends: [a, a, a], script: [helmsman, 1, {}], parallel: 2, variables: [a]}\n"},
        {WORKFLOW: "run: helmsman -f [\n: :\n"},
    ],
)
def test_a_command_line_that_cannot_be_followed_hides_no_overlay(tmp_path, files):
    write(tmp_path, TREE | {"envs/prod.yaml": BROKEN} | files)
    assert ("missing-dsf-file", "envs/prod.yaml:3") in faults(tmp_path)


def test_the_search_for_dsfs_parses_no_manifest_and_no_schema(tmp_path, monkeypatch):
    monkeypatch.setattr(recognition, "_documents", lambda path, *_: pytest.fail(f"{path.name} was parsed"))
    files = {
        "install.yaml": "apiVersion: apps/v1\nkind: Deployment\nspec: {chart: a, hooks: []}\nsettings: {}\n",
        "swagger.json": '{"paths": {"/apps": {"chart": "The chart, in all namespaces"}}}',
    }
    assert not bundles(write(tmp_path, files))
