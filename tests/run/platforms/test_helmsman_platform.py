import json
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from hookcheck.formats.helmsman import FORMAT
from hookcheck.formats.helmsman.bundle import for_lint
from hookcheck.formats.helmsman.platform import lookup, namespaces
from hookcheck.harness.cluster import work
from hookcheck.harness.workspace import COPY
from hookcheck.model.errors import HookcheckError
from hookcheck.model.settings import Case
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.platforms import platform_for

DSF = """
helmRepos: {vendor: "https://charts.example.com"}
settings: {reverseDelete: true}
namespaces: {shop: {}}
appsTemplates:
  app: &app {namespace: shop, enabled: true, chart: vendor/app, version: "1.0.0"}
apps:
  web: {<<: *app, hooks: {preInstall: "echo $STAGE", postInstall: "echo {{ssm: /token}}"}}
  cache: {<<: *app}
  db: {<<: *app, priority: -1}
"""
COMPLETE = {"values": {"STAGE": "blue"}, "ssm": {"/token": "abc"}, "stand_in_charts": ("vendor/app",)}


@pytest.fixture
def platform(tmp_path: Path):
    def make(dsf=DSF, **changes):
        path = tmp_path / "helmsman.yaml"
        path.write_text(dsf)
        project = Project.open(tmp_path, [tmp_path])
        settings = COMPLETE | changes
        case = Case(path, values=settings.pop("values"), settings=settings)
        return platform_for(replace(for_lint(path, project), kind=FORMAT), project, case)

    return make


def ids(plan):
    return " ".join(step.id for step in plan.steps)


def test_releases_run_between_their_hooks_by_priority(platform):
    helmsman = platform()
    install, upgrade, again, delete = (plan for _, plan in helmsman.schedule())
    assert helmsman.obstacle() == ""
    assert ids(install) == "db/release web/preInstall web/release web/postInstall cache/release"
    assert ids(upgrade) == ids(again) == "db/release web/release cache/release"
    assert ids(delete) == "web/release cache/release db/release"
    swapped = helmsman.with_ties_reversed(install)
    assert ids(swapped) == "db/release cache/release web/preInstall web/release web/postInstall"


def test_the_users_environment_is_not_the_cases(platform, monkeypatch):
    monkeypatch.setenv("STAGE", "production")
    assert "STAGE" in platform(values={}).obstacle()


@pytest.mark.parametrize(("missing", "named"), [({"ssm": {}}, "value is missing"), ({"stand_in_charts": ()}, "vendor")])
def test_what_a_node_cannot_get_is_an_error(platform, missing, named):
    with pytest.raises(HookcheckError, match=named):
        platform(**missing).obstacle()


def test_replacements_are_reported(platform):
    assert {"an empty chart in place of vendor/app", "the case's value for the SSM parameter /token"} < {
        *platform().stand_ins()
    }


@pytest.mark.parametrize(
    ("value", "cause"), [("A=1 true", "`A=1` is not a program"), ("bad.yaml", "bad.yaml:"), ("echo a | cat", "")]
)
def test_a_hook_that_helmsman_cannot_use_stops_the_run(platform, tmp_path, value, cause):
    (tmp_path / "bad.yaml").write_text("kind: [Job\n")
    obstacle = platform(DSF.replace("echo $STAGE", value)).obstacle()
    assert cause in obstacle if cause else not obstacle


def test_a_server_may_have_crashed_before_it_was_ready_but_not_after():
    def pod(run):
        container = {"name": "main", "lastState": {"terminated": {"exitCode": 2, "containerID": run}}}
        status = {"containerStatuses": [container]}
        return {"kind": "Pod", "metadata": {"name": "api"}, "spec": {"restartPolicy": "Always"}, "status": status}

    excused = work.crashes(pod("first"), ())
    assert work.fault(pod("first"), (), excused) == ""
    assert work.fault(pod("second"), (), excused) == "Pod api crashes (the container main exited with status 2)"


def test_a_manifests_objects_are_named_as_kubectl_names_them():
    manifest = """
---
{apiVersion: batch/v1, kind: Job, metadata: {name: seed}}
---
apiVersion: v1
kind: List
items: [{apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: other}}]
"""
    assert lookup.references(manifest, "shop") == [("batch/v1", "Job", "shop", "seed"), ("v1", "Pod", "other", "probe")]


@pytest.mark.parametrize(
    "manifest", ['{"kind": "Job"} {"kind": "Pod"}', "3", "{apiVersion: v1, kind: Pod, metadata: {generateName: a-}}"]
)
def test_a_manifest_whose_objects_are_not_plain_is_left_to_kubectl(manifest):
    assert lookup.references(manifest, "shop") is None


LOCAL_DSF = """
namespaces: {shop: {}}
apps:
  web: {namespace: shop, enabled: true, chart: chart, version: 0.1.0, SETTINGS}
"""
CHART = {"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 0.1.0}"}
JOB = "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}"


@pytest.fixture
def project(tmp_path):
    """The platform for a DSF with a local chart, with its command line and its case."""

    def make(settings="wait: false", files=None, flags=(), case="", top=""):
        config = f'[[bundle]]\npath = "helmsman.yaml"\nformat = "helmsman"\nflags = {json.dumps(flags)}\n'
        config += f'[[case]]\npath = "helmsman.yaml"\n{case}'
        dsf = LOCAL_DSF.replace("SETTINGS", settings) + top
        for name, text in (CHART | {"helmsman.yaml": dsf, "hookcheck.toml": config} | (files or {})).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o755)
        opened = Plugins.load().open_project(tmp_path, [tmp_path])
        bundle = replace(for_lint(tmp_path / "helmsman.yaml", opened), kind=FORMAT)
        return platform_for(bundle, opened, opened.config.cases[0])

    return make


def upgrade_command(helmsman):
    [step] = helmsman.schedule()[0][1].steps
    return " ".join(helmsman._commands(step.hook, "install")[0]).replace(f"{COPY}/", "")


def test_helm_gets_the_flags_that_helmsman_gives_it(project):
    helmsman = project(
        "postRenderer: bin/paint, helmFlags: [--atomic], setFile: {motd: 'a,b/motd'}",
        {"bin/paint": "#!/bin/sh\ncat\n", "a,b/motd": "hello"},
        ["--force-upgrades"],
        top="settings: {globalMaxHistory: 5}",
    )
    assert upgrade_command(helmsman) == (
        r"helm upgrade web chart --install --namespace shop --set-file motd=a\,b/motd"
        " --history-max 5 --atomic --force --post-renderer bin/paint"
    )


def test_an_apps_own_history_wins(project):
    assert upgrade_command(project("maxHistory: 2", top="settings: {globalMaxHistory: 5}")).endswith("--history-max 2")


def test_whatever_a_run_drops_is_named(project):
    top = "context: team\nsettings: {kubeContext: prod, storageBackend: sql, reverseDelete: true}"
    helmsman = project("helmDiffFlags: [--three-way-merge]", flags=["--verify", "-p", "4", "--no-banner"], top=top)
    assert helmsman.stand_ins()[-1] == (
        "a run that does not act on `context`, `settings.kubeContext`, `settings.storageBackend`, "
        "`helmDiffFlags` of web, `--verify`, `-p`"
    )


def test_nothing_is_named_if_nothing_is_dropped(project):
    assert (
        len(project(flags=["--apply", "--update-deps"], top="settings: {storageBackend: configmap}").stand_ins()) == 1
    )


@pytest.mark.parametrize("key", ["hooks/job.yaml", "./hooks/../hooks/job.yaml"])
def test_a_local_entry_replaces_a_manifest_of_the_project_in_the_run_only(project, key):
    files = {"hooks/job.yaml": JOB.replace("NAME", "real"), "stub.yaml": JOB.replace("NAME", "stub")}
    helmsman = project("hooks: {preInstall: hooks/job.yaml}", files, case=f'local = {{ "{key}" = "stub.yaml" }}')
    manifest = helmsman.bundle.hooks[0].code
    assert "stub" in helmsman._sources.manifest(manifest)
    assert "real" in manifest.text
    assert f"stub.yaml in place of {key}" in helmsman.stand_ins()


def test_a_local_entry_that_matches_nothing_is_not_listed_as_used(project):
    helmsman = project(files={"stub.yaml": JOB}, case='local = { "hooks/typo.yaml" = "stub.yaml" }')
    helmsman.obstacle()
    assert helmsman.stand_ins()[1].startswith("no use of stub.yaml")


@pytest.mark.parametrize(
    ("annotation", "settings", "is_run"),
    [
        ("helm.sh/hook: pre-install", "wait: false", True),
        ("helm.sh/hook: pre-install", "noHooks: true", False),
        ('"helm.sh/hook": test', "wait: false", False),
        ('"helm.sh/hook": test-success', "test: true", True),
        ("helm.sh/hook: test,post-upgrade", "wait: false", True),
        ("helm.sh/hook: {{ .Values.hook }}", "wait: false", True),
        ("# helm.sh/hook: pre-install", "wait: false", False),
        ("helm.sh/hook-weight: '1'", "wait: false", False),
        ("{{ toYaml .Values.tags }}", r"set: {'tags.helm\.sh/hook': pre-install}", True),
    ],
)
def test_a_dsf_is_run_for_the_chart_hooks_that_can_fire(project, annotation, settings, is_run):
    helmsman = project(settings, {"chart/templates/job.yaml": f"metadata:\n  annotations:\n    {annotation}\n"})
    assert helmsman.is_run(has_case=False) is is_run


@pytest.mark.parametrize(
    ("event", "settings", "is_named"),
    [("test", "test: false", True), ("test", "test: true", False), ("pre-install", "test: false", False)],
)
def test_a_chart_whose_tests_are_not_run_is_named(project, event, settings, is_named):
    helmsman = project(settings, {"chart/templates/pod.yaml": f"helm.sh/hook: {event}\n"})
    assert any(each.startswith("no `helm test`") and each.endswith("web") for each in helmsman.stand_ins()) is is_named


def test_the_hooks_of_a_packaged_subchart_count(project, tmp_path):
    helmsman = project(files={"db/templates/job.yaml": "helm.sh/hook: pre-install"})
    assert not helmsman.has_nested_hooks()
    (tmp_path / "chart/charts").mkdir()
    with tarfile.open(tmp_path / "chart/charts/db-1.0.0.tgz", "w:gz") as archive:
        archive.add(tmp_path / "db", "db")
    assert project().has_nested_hooks()


def with_dependencies(*repositories):
    entries = [{"name": each.rpartition("/")[2], "repository": each} for each in repositories]
    return {"chart/Chart.yaml": json.dumps({"name": "web", "version": "0.1.0", "dependencies": entries})}


def test_a_remote_dependency_must_be_in_the_chart(project):
    with pytest.raises(HookcheckError, match="depends on redis, which a node cannot fetch"):
        project(files=with_dependencies("oci://example.com/redis"), flags=["--update-deps"]).obstacle()


def test_beside_a_remote_dependency_the_local_ones_are_still_updated(project):
    files = with_dependencies("oci://example.com/redis", "file://../common") | {"chart/charts/redis-1.0.0.tgz": ""}
    helmsman = project(files=files, flags=["--update-deps"])
    assert helmsman._dependency_commands() == [
        ["helm", "package", f"{COPY}/common", "--destination", f"{COPY}/chart/charts"]
    ]
    assert "the copy of redis in chart/charts, which is not updated" in helmsman.stand_ins()
    assert project(files=files)._dependency_commands() == []


def test_limits_and_quotas_add_up_over_the_files(project):
    base = """{shop: {
        limits: [{type: Container, defaultrequest: {cpu: 0.1}}],
        quotas: {pods: 5, limits.cpu: "2", customQuotas: [{name: count/jobs.batch, value: 3}]}}}"""
    files = {
        "helmsman.yaml": LOCAL_DSF.replace("{shop: {}}", base).replace("SETTINGS", "wait: true"),
        "prod.toml": '[namespaces.shop.quotas]\ncpuLimits = "8"\n',
    }
    state = project(files=files, flags=["-f", "prod.toml"]).bundle.details.readings[0].state
    limits, quota = namespaces.policies(state.namespace_layers["shop"])
    assert limits["spec"]["limits"][0]["defaultRequest"] == {"cpu": "0.1"}
    assert quota["spec"]["hard"] == {"pods": "5", "limits.cpu": "8", "count/jobs.batch": "3"}
