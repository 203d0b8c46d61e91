from xml.etree import ElementTree

import pytest

from hookcheck.cli import main
from hookcheck.formats.helmsman.bundle import read
from hookcheck.formats.helmsman.fields import APP, OPTIONS, STAGES, TOP
from hookcheck.project import Project
from repositories import git
from trees import bundles_in, report_on, write

HEAD = "helmRepos: {example: 'https://charts.example.com'}\nnamespaces: {shop: }\n"
JOB = """\
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: busybox, command: [sh, -c, "echo done"]}
"""
WAITED = "preInstall: job.yaml, successCondition: Complete, deleteOnSuccess: true"


def app(name="web", hooks="preInstall: 'true'", more=""):
    required = "namespace: shop, enabled: true, chart: example/web, version: 1.0.0"
    return f"  {name}: {{{required}, hooks: {{{hooks}}}, {more}}}\n"


def dsf(*apps, **one):
    return f"{HEAD}apps:\n" + "".join(apps or [app(**one)])


def declared(*flags, files=()):
    return {"hookcheck.toml": f"[[bundle]]\npath='d.yaml'\nformat='helmsman'\nflags={[*flags]}\nfiles={[*files]}\n"}


def findings(root, files):
    report = report_on(write(root, {"job.yaml": JOB} | files))
    assert report.bundles
    assert not report.failures
    return report.findings


def faults(root, files):
    return [f"{each.severity} {each.rule}" for each in findings(root, files) if each.severity != "note"]


def steps(bundle):
    return {plan.scenario: [step.id for step in plan.steps] for plan in bundle.plans}


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        ("preInstall: [a, b]", "error invalid-hook"),
        ("preInstall: ''", "error invalid-hook"),
        ("preInstall: kubectl apply -f job.yaml", "error invalid-hook"),
        ("preInstall: 'https://example.com/a.sh'", "error invalid-hook"),
        ("preInstall: 'https://example.com/a.yaml?ref=1'", None),
        ("preInstall: 's3://bucket/a.yaml'", None),
        ("preInstall: kubectl get pods|grep web", "error hook-needs-shell"),
        ("preInstall: kubectl get pods&&echo done", "error hook-needs-shell"),
        ("preInstall: kubectl get pods;echo done", "error hook-needs-shell"),
        ("preInstall: echo done>/tmp/log", "error hook-needs-shell"),
        ("preInstall: grep -E kubectl|helm /etc/hosts", None),
        ("preInstall: 'curl https://example.com/?a=1&b=2;sh'", None),
        ("preInstall: A=b env", "error hook-needs-shell"),
        ('preInstall: \'sh -c "date" "a b"\'', "error hook-needs-shell"),
        ("preInstall: 'kubectl get pods -o jsonpath={.items[*].metadata.name}'", None),
        ("preInstall: plain.sh", "error unrunnable-hook-script"),
        ("preInstall: systemctl restart kubelet", "error forbidden-service-restart"),
        ("preInstall: 'echo {{ssm:/a}}'", "warning unsubstituted-variable"),
        ("preInstall: 'echo {{ssm: /a~true}} $$HOME'", None),
        (f"{WAITED}, successTimeout: 90", "error invalid-hook"),
        (f"{WAITED}, successTimeout: 1m30s", None),
        ("preInstall: job.yaml, successCondition: Complete=True, deleteOnSuccess: true", None),
        ("preInstall: job.yaml, successCondition: Complete", "warning leftover-job"),
        ("preInstall: job.yaml, successCondition: Done, deleteOnSuccess: true", "error impossible-success-condition"),
        ("preInstall: job.yaml, postInstall: job.yaml", "warning leftover-job"),
    ],
)
@pytest.mark.posix
def test_hook_values(tmp_path, hooks, expected):
    assert faults(tmp_path, {"d.yaml": dsf(hooks=hooks), "plain.sh": "#!/bin/sh\n"}) == ([expected] if expected else [])


@pytest.mark.parametrize(("mode", "expected"), [("+x", []), ("-x", ["error unrunnable-hook-script"])])
def test_git_has_a_hooks_mode_where_the_file_system_does_not(tmp_path, mode, expected):
    git(write(tmp_path, {"plain.sh": "#!/bin/sh\n"}), "init")
    git(tmp_path, "config", "core.fileMode", "false")
    git(tmp_path, "add", f"--chmod={mode}", "plain.sh")
    (tmp_path / "plain.sh").chmod(0o644 if mode == "+x" else 0o755)
    assert faults(tmp_path, {"d.yaml": dsf(hooks="preInstall: ./plain.sh")}) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("enabled: true", "Enabled: yes", None),
        ("enabled: true", "enabled: 'true'", "error invalid-dsf"),
        ("enabled: true", "enabled: true, priority: 1", "error invalid-dsf"),
        ("enabled: true", "enabled: $NOT_SET_ANYWHERE", "warning unset-variable"),
        ("enabled: true", "enabled: true, valuesFile: v.yaml", "error missing-dsf-file"),
        ("enabled: true", "enabled: true, postInstall: date", "error unknown-dsf-key"),
        ("namespace: shop", "namespace: shpo", "error invalid-dsf"),
        ("example/web", "other/web", "error missing-dsf-file"),
        ("apps:\n", "# costs $1 or $PRICE\napps:\n", None),
        ("apps:\n", "apps:\n  db:\n", "error invalid-dsf"),
        ("apps:\n", "apps: [\n", "error syntax-error"),
        ("\n", "\r\n", None),
    ],
)
def test_state(tmp_path, old, new, expected):
    assert faults(tmp_path, {"d.yaml": dsf().replace(old, new)}) == ([expected] if expected else [])


@pytest.mark.parametrize("value", ["", "1", "[a]", "[{a: b}]", "{a: [b]}", "text"])
def test_no_type_crashes_the_loader(tmp_path, value):
    files = {f"top/{key}/d.yaml": f"{dsf()}{key}: {value}\n" for key in TOP}
    files |= {f"app/{key}/d.yaml": dsf(more=f"{key}: {value}") for key in APP}
    files |= {f"hook/{key}/d.yaml": dsf(hooks=f"{WAITED}, {key}: {value}") for key in (*STAGES, *OPTIONS)}
    files |= {f"hook/{key}/job.yaml": JOB for key in (*STAGES, *OPTIONS)}
    for key in ("kind", "metadata", "spec", "apiVersion"):
        files |= {f"job/{key}/d.yaml": dsf(hooks=WAITED), f"job/{key}/job.yaml": f"{JOB}{key}: {value}\n"}
    assert findings(tmp_path, files)


def test_look_alikes_are_passed_over(tmp_path):
    files = {
        "snapcraft.yaml": "name: a\napps:\n  a: {command: a}\nhooks:\n  install: {}\n",
        "values.yaml": "namespaces: [a]\napps:\n  - {chart: a, namespace: a}\n",
        "pyproject.toml": "[tool.apps]\nchart = 'a'\n",
    }
    assert bundles_in(write(tmp_path, files)) == {}


def test_values_of_variables_stay_out_of_messages(tmp_path):
    apps = [
        app("a", "preInstall: $WORD/a.sh, postInstall: '$WORD | cat', preUpgrade: 'mkfs.ext4 /dev/$WORD'"),
        app("b", "preInstall: job.yaml, successCondition: $WORD, successTimeout: $WORD", "valuesFile: $WORD"),
        app("$WORD", more="namespace: $WORD, chart: $WORD, $WORD: 1"),
    ]
    files = {"d.yaml": dsf(*apps), ".env": "WORD=hunter2\n", "job.yaml": JOB.replace("migrate", "A_$WORD")}
    found = findings(tmp_path, files | declared("--subst-env-values"))
    assert len(found) >= 9
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        ("for x in a; do echo $x; done", ["--subst-env-values"], ["error unset-variable"]),
        ("for x in a; do echo $$x; done", ["--subst-env-values"], []),
        ("for x in a; do echo $x; done", [], []),
    ],
)
def test_shell_variables_in_a_manifest(tmp_path, script, flags, expected):
    files = {"d.yaml": dsf(hooks=WAITED), "job.yaml": JOB.replace("echo done", script)}
    assert faults(tmp_path, files | declared(*flags)) == expected


@pytest.mark.parametrize(("line", "expected"), [("A='pa$word'", "warning"), ("A='x$A'", "error")])
def test_values_are_expanded_again(tmp_path, line, expected):
    files = {"d.yaml": dsf(hooks="preInstall: echo $A"), ".env": line}
    assert faults(tmp_path, files) == [f"{expected} mangled-variable"]


def test_files_merge_key_by_key_and_keep_their_directories(tmp_path):
    overlay = "apps:\n  web: {priority: 0, hooks: {postInstall: later.yaml, deleteOnSuccess: false}}\n"
    files = {"d.yaml": dsf(hooks=WAITED, more="priority: -3"), "prod/o.yaml": overlay}
    files |= {"prod/later.yaml": JOB.replace("migrate", "later")} | declared(files=["prod/o.yaml"])
    assert sorted(faults(tmp_path, files)) == [*["warning leftover-job"] * 2, "warning overwritten-dsf-key"]
    (bundle,) = bundles_in(tmp_path, "prod/o.yaml").values()
    assert bundle.details.releases[0].priority == -3
    assert [(hook.code.text.span().path.name, hook.code.delete_on_success) for hook in bundle.hooks] == [
        ("job.yaml", False),
        ("later.yaml", False),
    ]


def test_scenarios(tmp_path):
    settings = (
        "settings:\n  reverseDelete: true\n  globalHooks: {preInstall: date, preUpgrade: date, preDelete: date}\n"
    )
    apps = [
        app("web"),
        app("db", more="priority: -2"),
        app("vault", more="protected: true"),
        app("dns", more="namespace: kube-system, priority: -1"),
    ]
    bundle = bundles_in(write(tmp_path, {"d.yaml": dsf(*apps) + settings}))["d.yaml"]
    assert steps(bundle) == {
        "install": ["db/preInstall", "dns/preInstall", "web/preInstall", "vault/preInstall"],
        "rerun": ["dns/preInstall"],
        "upgrade": ["db/preUpgrade", "dns/preInstall", "web/preUpgrade"],
        "delete": ["web/preDelete", "db/preDelete"],
    }
    assert [bool(step.tie) for step in bundle.plans[0].steps] == [False, False, True, True]
    assert {idle.name for idle in bundle.idle} == {"vault", "dns"}


def test_a_runner_supplies_variables_and_parameters(tmp_path):
    write(tmp_path, {"d.yaml": dsf(hooks="preInstall: echo $A", more="set: {key: '{{ssm: /db/key}}'}")})
    bundle = read(tmp_path / "d.yaml", Project.open(tmp_path), {"A": "b c"}, {"/db/key": "k"})
    assert bundle.hooks[0].code.argv == ("echo", "b", "c")
    assert bundle.details.releases[0].set_values == {"key": "k"}


def test_a_named_manifest_is_checked_with_its_dsf(tmp_path):
    write(tmp_path, {"d.yaml": dsf(hooks=WAITED), "job.yaml": JOB})
    assert list(bundles_in(tmp_path, "job.yaml")) == ["d.yaml"]


def case(table):
    return {"hookcheck.toml": f"[[case]]\npath='d.yaml'\nname='offline'\n{table}\n"}


@pytest.mark.parametrize("url", ["s3://hooks/job.yaml", "https://example.com/job.yaml?ref=1"])
def test_a_hook_that_a_case_maps_is_analysed(tmp_path, url):
    files = {"d.yaml": dsf(hooks=f"preUpgrade: '{url}'")} | case(f"local = {{'{url}' = 'job.yaml'}}")
    assert [each.rule for each in findings(tmp_path, files)] == ["leftover-job"]


def test_a_parameter_that_a_case_gives_is_used_and_not_quoted(tmp_path):
    hooks = "preInstall: job.yaml, deleteOnSuccess: true, successCondition: '{{ssm: /wait}}'"
    [finding] = findings(tmp_path, {"d.yaml": dsf(hooks=hooks)} | case("ssm = {'/wait' = 'Finished'}"))
    assert finding.rule == "impossible-success-condition"
    assert "Finished" not in finding.message


@pytest.mark.parametrize("call", ["$DEPLOY/utils/shared.sh", '. "$DEPLOY/utils/shared.sh"'])
def test_a_hook_finds_its_helpers_under_the_variable_that_it_was_found_by(tmp_path, call):
    files = {
        "deploy/dsf/d.yaml": dsf(hooks="preInstall: $DEPLOY/hooks/a.sh"),
        "deploy/hooks/a.sh": f"#!/bin/sh\n{call}\n",
        "deploy/utils/shared.sh": "#!/bin/sh\nsystemctl restart containerd\n",
    }
    restarts = [each.span.path for each in findings(tmp_path, files) if each.rule == "forbidden-service-restart"]
    assert restarts == [tmp_path / "deploy/utils/shared.sh"]


@pytest.mark.parametrize(
    ("before", "expected"), [("kubectl -n b delete --ignore-not-found secret s", []), ("", ["error not-idempotent"])]
)
def test_a_copied_object_can_be_created_again_right_after_it_is_deleted(tmp_path, before, expected):
    script = f"#!/bin/sh\n{before}\nkubectl -n a get secret s -o yaml | kubectl -n b create -f -\n"
    found = faults(tmp_path, {"d.yaml": dsf(hooks="preUpgrade: $DEPLOY/a.sh"), "a.sh": script})
    assert [fault for fault in found if "not-idempotent" in fault] == expected


def test_junit_counts_advice_on_a_merged_file_towards_its_bundle(tmp_path, monkeypatch, capsys):
    files = {"d.yaml": dsf(), "more.yaml": "colour: red\n"} | declared(files=["more.yaml"])
    monkeypatch.chdir(write(tmp_path, files))
    main(["lint", "--format", "junit"])
    [case] = ElementTree.fromstring(capsys.readouterr().out).iter("testcase")
    assert case.get("name") == "d.yaml"
    assert "unknown-dsf-key" in "".join(case.itertext())
