from pathlib import Path

import pytest

from hookcheck.formats.helmsman.bundle import for_lint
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
    def make(**changes):
        path = tmp_path / "helmsman.yaml"
        path.write_text(DSF)
        project = Project.open(tmp_path, [tmp_path])
        return platform_for(for_lint(path, project), project, Case(path, **COMPLETE | changes))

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
