"""Every command line is judged, and a GitHub job gets only what its workflow gives it."""

import pytest

from charts import chart, packaged
from trees import report_on, write

DSF = """\
helmRepos: {example: 'https://charts.example.com'}
namespaces: {shop: }
apps:
  web: {namespace: shop, enabled: true, chart: example/web, version: 1.0.0, set: {a: b}}
"""
APPLY = "helmsman --apply -f dsf.yaml"
TABLE = {"hookcheck.toml": "[[bundle]]\npath = 'dsf.yaml'\nformat = 'helmsman'\n"}


def workflow(line=APPLY, before="uses: actions/checkout@v4", job="runs-on: ubuntu-latest", name="deploy"):
    steps = f"    steps:\n      - {before}\n      - run: {line}\n"
    return {f".github/workflows/{name}.yml": f"on: push\njobs:\n  deploy:\n    {job}\n{steps}"}


def rules(root, files, severity="error"):
    write(root, {"dsf.yaml": DSF} | files)
    for script in root.glob("*.sh"):
        script.chmod(0o755)
    report = report_on(root)
    assert not report.failures
    return [each.rule for each in report.findings if each.severity == severity]


@pytest.mark.parametrize("table", [{}, TABLE])
@pytest.mark.parametrize(
    ("flags", "is_refused"),
    [
        ("--dry-run --apply", True),
        ("--destroy -apply", True),
        ("--dry-run --target web --group all", True),
        ("--dryrun", True),
        ("-p --dry-run", True),
        ("--dry-run -p 4", False),
        ("--dry-run --apply=false", False),
        ("--dry-run --apply=$APPLY", False),
        ("--dry-run --$MODE", False),
        ("--dry-run --suppress-diff-secrets", False),
    ],
)
def test_the_flags_of_a_second_line(tmp_path, flags, is_refused, table):
    files = {"Makefile": f"deploy:\n\t{APPLY}\n"} | workflow(f"helmsman -f dsf.yaml {flags}") | table
    assert rules(tmp_path, files) == ["invalid-dsf"] * is_refused


def test_a_flag_of_another_version_is_a_warning(tmp_path):
    assert rules(tmp_path, workflow(f"{APPLY} --quux"), "warning") == ["invalid-dsf"]


def test_optional_flags_are_not_taken_to_meet(tmp_path):
    script = f'[ -n "$T" ] && t="--target $T"\n[ -n "$G" ] && g="--group $G"\n{APPLY} $t $g\n'
    files = {"Makefile": f"deploy:\n\t{APPLY}\n", "deploy.sh": f"#!/bin/sh\n{script}"}
    assert "invalid-dsf" not in rules(tmp_path, files) + rules(tmp_path, files, "warning")


JOBS = [
    (workflow(), True),
    (workflow() | TABLE, True),
    (workflow() | {"README.md": "ZONE=a\n", "other.sh": "#!/bin/sh\nexport ZONE=a\n"}, True),
    (workflow() | {"other.sh": '#!/bin/sh\nvault-env >> "$GITHUB_ENV"\n'}, True),
    (workflow(before="run: git diff -- charts"), True),
    (workflow(f"AREA=a {APPLY}"), True),
    (workflow(before="run: for ZONE in a b; do echo $ZONE; done"), True),
    (workflow("make deploy") | {"Makefile": f"deploy:\n\t{APPLY}\n"}, True),
    (workflow(f"ZONE=a {APPLY}"), False),
    (workflow(job="runs-on: ubuntu-latest\n    env: {ZONE: '${{ vars.ZONE }}'}"), False),
    (workflow(before='run: echo "ZONE=a" >> $GITHUB_ENV'), False),
    (workflow(before="run: cat settings >> $GITHUB_ENV"), False),
    (workflow(before="run: ./load.sh") | {"load.sh": '#!/bin/sh\nvault-env >> "$GITHUB_ENV"\n'}, False),
    (workflow(before="run: vault-env > .env"), False),
    (workflow(before="uses: hashicorp/vault-action@v3"), False),
    (workflow(job="runs-on: self-hosted"), False),
    (workflow(job="runs-on: ubuntu-latest\n    container: deployer"), False),
    (workflow(f"source ~/settings && {APPLY}"), False),
    (workflow(f"export $(vault-env) && {APPLY}"), False),
    (workflow(f"doppler run -- {APPLY}"), False),
    (workflow(f"{APPLY} -e $SECRETS"), False),
    (workflow("helmsman --apply -f ./$NAME.yaml"), False),
    (workflow() | {".env": "ZONE=a\n"}, False),
    ({".gitlab-ci.yml": f"deploy:\n  script: [{APPLY}]\n"}, False),
    ({"Makefile": f"deploy:\n\t{APPLY}\n"}, False),
]


@pytest.mark.parametrize(
    ("files", "is_unset"),
    [
        *JOBS,
        (workflow(f"ZONE=a {APPLY}") | workflow("helmsman --dry-run -f dsf.yaml", name="check"), True),
        (workflow(f"{APPLY} --no-env-subst"), False),
    ],
)
def test_a_variable_of_the_dsf(tmp_path, files, is_unset):
    dsf = {"dsf.yaml": DSF.replace("set: {a: b}", "valuesFile: $ZONE/values/web.yaml"), "values/web.yaml": "a: b\n"}
    write(tmp_path, files | dsf)
    told = [each.severity for each in report_on(tmp_path).findings if "does not set `$ZONE`" in each.message]
    assert told == ["warning"] * is_unset


@pytest.mark.parametrize(("files", "is_unset"), [*JOBS, (workflow(f"{APPLY} --target other"), False)])
def test_a_variable_of_a_hook_script(tmp_path, files, is_unset):
    dsf = DSF.replace("set: {a: b}", "hooks: {preInstall: ./hook.sh}")
    hook = {"dsf.yaml": dsf, "hook.sh": '#!/bin/bash\nset -eu\necho "$ZONE"\n'}
    assert rules(tmp_path, files | hook) == ["unset-shell-variable"] * is_unset


@pytest.mark.parametrize(
    ("files", "is_lacking"),
    [
        (workflow(), True),
        (workflow() | {"web/charts/db-1.0.0.tgz": packaged(chart(name="db", at="db"))}, False),
        (workflow() | chart(name="db", at="web/charts/database"), False),
        (workflow(f"{APPLY} --update-deps"), False),
        (workflow(before="run: helm dep up web"), False),
        ({"Makefile": f"deploy:\n\t{APPLY}\n"}, False),
    ],
)
def test_a_dependency_that_the_job_does_not_fetch(tmp_path, files, is_lacking):
    web = chart(metadata="dependencies: [{name: db, version: 1.0.0, repository: 'https://charts.invalid'}]\n")
    dsf = {"dsf.yaml": DSF.replace("example/web", "./web")}
    assert rules(tmp_path, files | web | dsf) == ["invalid-chart"] * is_lacking
