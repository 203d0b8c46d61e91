"""`upgrade` for a DSF: what Helmsman decides, and what the two revisions show by themselves."""

import json
from contextlib import closing

import pytest

from hookcheck.checking import CheckContext
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace
from hookcheck.model.errors import UsageError
from hookcheck.model.settings import Case
from hookcheck.model.verdict import CheckStatus
from hookcheck.run.checks.release_upgrade import CHECK
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite
from run.test_changeover import commit, git
from trees import write

HOOKS = {f"{when}{action}": "true" for when in ("pre", "post") for action in ("Install", "Upgrade", "Delete")}


def app(chart="vendor/web", **fields):
    given = {"namespace": "shop", "enabled": True, "chart": chart, "version": "1.0.0"} | fields
    return {key: value for key, value in given.items() if value is not None}


def dsf(apps, namespaces=("shop", "store"), file="helmsman.yaml", **top):
    head = {"helmRepos": {"vendor": "https://charts.example.invalid"}, "namespaces": {name: {} for name in namespaces}}
    return {file: "".join(f"{key}: {json.dumps(value)}\n" for key, value in (head | top | {"apps": apps}).items())}


def flags(*words):
    return {"hookcheck.toml": f'[[bundle]]\npath = "helmsman.yaml"\nformat = "helmsman"\nflags = {json.dumps(words)}\n'}


def suite_of(root):
    return closing(Suite(root, [root], RunOptions("sandbox", 60, print, upgrade_from="base")))


def verdict(root):
    """The charts are remote, so nothing can be run."""
    with suite_of(root) as suite:
        [bundle] = suite.bundles
        return suite.items(bundle)["upgrade[default]"]()


def decided(root):
    with suite_of(root) as suite:
        [bundle] = suite.bundles
        context = CheckContext(bundle, Case(bundle.path), suite._project, services=suite._services)
        return context.platform.upgrade_from(context.services.history.read("base", bundle, context.case).platform)


WEB, DB = app(hooks=HOOKS), app("vendor/db")
UPGRADED = "web/preUpgrade web/release web/postUpgrade"
INSTALLED = "web/preInstall web/release web/postInstall"


@pytest.mark.parametrize(
    ("new", "steps"),
    [
        (dsf({"web": WEB | {"version": "2.0.0"}}), UPGRADED),
        (dsf({"web": WEB, "db": DB | {"priority": -1}}), f"db/release {UPGRADED}"),
        (dsf({"web": WEB | {"enabled": False}}), "web/preDelete web/uninstall web/postDelete"),
        (dsf({"web": WEB, "new": WEB | {"enabled": False}}), UPGRADED),
        (dsf({"db": DB | {"priority": -900}}), "db/release web/uninstall"),
        (dsf({"db": DB}) | flags("--keep-untracked-releases"), "db/release"),
        (dsf({"db": DB}, context="other"), "db/release"),
        (dsf({"db": DB}) | flags("--target", "db"), "db/release"),
        (dsf({"web": WEB | {"namespace": "store"}}), f"web/uninstall {INSTALLED}"),
        (dsf({"web": WEB | {"namespace": "store"}}, ["store"]), INSTALLED),
        (dsf({"web": WEB | {"name": "front"}}), f"web/uninstall {INSTALLED}"),
        (dsf({"front": WEB | {"name": "web"}}), UPGRADED.replace("web", "front")),
        (dsf({"web": WEB | {"protected": True, "version": "2.0.0"}}), ""),
        (dsf({"web": WEB | {"protected": True, "enabled": False}}), ""),
        (dsf({"web": WEB | {"chart": "vendor/other"}}), UPGRADED),
        (dsf({"web": WEB | {"chart": "vendor/other"}}) | flags("--replace-on-rename"), f"web/uninstall {INSTALLED}"),
    ],
)
def test_which_steps_helmsman_takes(tmp_path, new, steps):
    write(commit(tmp_path, dsf({"web": WEB})), new)
    assert " ".join(step.id for step in decided(tmp_path).plan.steps) == steps


@pytest.mark.parametrize(
    ("new", "is_left_to_the_diff"),
    [
        (dsf({"web": WEB | {"set": {"a": "b"}}}), True),
        (dsf({"web": WEB | {"version": "2.0.0"}}), False),
        (dsf({"web": WEB | {"hooks": HOOKS | {"preUpgrade": "echo"}}}), False),
        (dsf({"web": WEB}) | flags("--always-upgrade"), False),
    ],
)
def test_a_release_of_the_same_chart_is_upgraded_only_if_it_differs(tmp_path, new, is_left_to_the_diff):
    write(commit(tmp_path, dsf({"web": WEB})), new)
    assert ("web" in decided(tmp_path).plan.unless_up_to_date) is is_left_to_the_diff


def allowed(*lines):
    return {"hookcheck.toml": "\n".join(["[[allow_loss]]", 'reason = "it is retired"', *lines])}


BASE = dsf({"web": app(protected=True), "db": DB})


@pytest.mark.parametrize(
    ("new", "phrase"),
    [
        (dsf({"db": DB}), "shop/web (helmsman.yaml@base:3) would be lost: it is no longer in the DSF"),
        (dsf({"db": DB}), "`protected` does not prevent that"),
        (dsf({}), "shop/db (helmsman.yaml@base:3) would be lost"),
        (dsf({"db": DB, "front": app()}), "it is renamed, so Helmsman installs shop/front from nothing"),
        (dsf({"db": DB, "web": app(namespace="store")}), "moved to another namespace, so Helmsman installs store/web"),
        (dsf({"db": DB | {"namespace": "store"}}, ["store"]), "leaves the old one running, unmanaged"),
        (dsf({"db": DB, "front": app()}) | flags("--keep-untracked-releases"), "it is renamed"),
        (dsf({"db": DB, "web": app(enabled=None)}), "no longer has `enabled`"),
        (dsf({"db": DB, "web": app()}, context="other"), "`context` changes from `default` to `other`"),
        (dsf({"db": DB}) | allowed('release = "shop/db"'), '`release = "shop/web"`'),
        (dsf({"db": DB}) | allowed('release = "shop/web"', 'environment = "dev"'), "would be lost"),
    ],
)
def test_a_lost_release_fails_without_a_run(tmp_path, new, phrase):
    found = verdict(write(commit(tmp_path, BASE), new))
    assert (found.outcome, phrase in found.message) == ("failed", True), found.message


@pytest.mark.parametrize(
    ("new", "warning"),
    [
        (dsf({"db": DB, "web": app(enabled=False)}), "is uninstalled, as it has `enabled: false`"),
        (dsf({"db": DB, "web": app(enabled=False, protected=True)}), "stays installed: it is protected"),
        (dsf({"db": DB}) | flags("--keep-untracked-releases"), "stays, unmanaged"),
        (dsf({"db": DB}) | allowed('release = "shop/web"', 'path = "helmsman.yaml"'), "allowed: it is retired"),
        (dsf({"db": DB, "web": app(namespace="$PLACE")}), "may be lost"),
        (dsf({"db": DB, "web": app()}, context="other") | flags("--migrate-context"), ""),
        (dsf({"db": DB, "web": app(version="2.0.0"), "cache": app()}), ""),
    ],
)
def test_what_is_meant_is_no_failure_and_what_was_not_run_is_no_pass(tmp_path, new, warning):
    found = verdict(write(commit(tmp_path, BASE), new))
    assert found.outcome == "skipped", found.message
    assert warning in found.warnings[0] if warning else not found.warnings


def test_a_new_or_unchanged_dsf_needs_no_cluster(tmp_path):
    commit(tmp_path, {"README": ""})
    assert "is new since base" in verdict(write(tmp_path, BASE)).message
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "More")
    git(tmp_path, "tag", "-f", "base")
    assert "is unchanged since base" in verdict(tmp_path).message


def test_a_renamed_dsf_is_known_by_its_releases_and_a_deleted_one_is_named(tmp_path):
    commit(tmp_path, BASE | dsf({"mail": app(namespace="post")}, ["post"], "mail.yaml"))
    for name in ("helmsman.yaml", "mail.yaml"):
        (tmp_path / name).unlink()
    write(tmp_path, dsf({"db": DB}, file="deploy/shop.yaml"))
    assert "shop/web (helmsman.yaml@base:3) would be lost" in verdict(tmp_path).message
    with suite_of(tmp_path) as suite:
        assert suite.deleted() == {"mail.yaml": ["post/mail"]}


def test_each_environment_is_upgraded_from_itself(tmp_path):
    table = '[[bundle]]\npath = "helmsman.yaml"\nformat = "helmsman"\nfiles = ["{}.yaml"]\n'
    overlay = "apps:\n  db: {{namespace: {}}}\n".format
    config = {"hookcheck.toml": table.format("dev") + table.format("prod")}
    commit(tmp_path, BASE | config | {"dev.yaml": overlay("shop"), "prod.yaml": overlay("store")})
    write(tmp_path, {"prod.yaml": overlay("shop")})
    with suite_of(tmp_path) as suite:
        found = {each.variant.name: suite.items(each)["upgrade[default]"]() for each in suite.bundles}
    assert "unchanged" in found["dev"].message
    assert "store/db (helmsman.yaml:3) would be lost: it is moved" in found["prod"].message


def test_a_deleted_environment_is_not_continued_by_one_that_shares_its_base(tmp_path):
    table = '[[bundle]]\npath = "helmsman.yaml"\nformat = "helmsman"\nfiles = ["{}.yaml"]\n'.format
    overlays = {f"{name}.yaml": "apps:\n  db: {wait: true}\n" for name in ("dev", "prod")}
    commit(tmp_path, BASE | overlays | {"hookcheck.toml": table("dev") + table("prod")})
    (write(tmp_path, {"hookcheck.toml": table("prod")}) / "dev.yaml").unlink()
    with suite_of(tmp_path) as suite:
        assert suite.deleted() == {"helmsman.yaml+dev": ["shop/db", "shop/web"]}


@pytest.mark.parametrize(
    ("hooks", "earlier_failure", "status"),
    [(None, "", CheckStatus.FAILED), (None, "no such kind", CheckStatus.SKIPPED), (HOOKS, "", CheckStatus.SKIPPED)],
)
def test_a_dsf_without_an_apply_item_fails_if_it_no_longer_installs(tmp_path, hooks, earlier_failure, status):
    chart = {"web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n"}
    write(commit(tmp_path, dsf({"web": app("./web", hooks=hooks)}) | chart), {"web/templates/a.yaml": "{{ broken }}"})
    with suite_of(tmp_path) as suite:
        [bundle] = suite.bundles
        context = suite._context(bundle, Case(bundle.path))
        step = context.platform.bundle.plans[0].steps[0]
        rounds = [Round(Purpose.APPLY, "install", (StepRun(step, failure="no function broken"),))]
        if CHECK.follow_ups[0](context, Trace(tuple(rounds))):
            rounds.append(Round(Purpose.EARLIER, "install", (StepRun(step, failure=earlier_failure),)))
        result = CHECK.judge(context, Trace(tuple(rounds)))
    assert result.outcome is status
    assert "no function broken" in result.message


def test_an_allowed_loss_names_a_release_or_a_claim(tmp_path):
    with pytest.raises(UsageError, match="release"):
        verdict(write(commit(tmp_path, BASE), allowed()))


def test_a_chart_gets_the_item_with_a_case(tmp_path):
    charts = {f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n" for name in ("run", "linted")}
    commit(tmp_path, charts | {"hookcheck.toml": '[[case]]\npath = "run"\nvalues = { size = 1 }\n'})
    with suite_of(tmp_path) as suite:
        items = {each.path.name: suite.items(each) for each in suite.bundles}
        assert list(items["linted"]) == ["lint"]
        assert "unchanged since base" in items["run"]["upgrade[default]"]().message
