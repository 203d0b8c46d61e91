from dataclasses import replace
from pathlib import Path

import pytest

from hookcheck.formats.helmsman import FORMAT
from hookcheck.formats.helmsman.bundle import for_lint
from hookcheck.formats.helmsman.platform import lookup
from hookcheck.harness.cluster import work
from hookcheck.model.errors import HookcheckError
from hookcheck.model.settings import Case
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
