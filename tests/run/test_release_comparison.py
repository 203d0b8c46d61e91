"""`upgrade` of a DSF that cannot be run, as one of its charts is remote: the two revisions are compared."""

import shutil
from contextlib import closing

import pytest
import yaml

from hookcheck.lint.options import LintOptions
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite
from run.test_changeover import commit
from run.test_release_data import KEEP, WEB, chart, claim, definition, item, job, stateful, workload
from run.test_release_upgrade import app, dsf, flags, verdict
from trees import write

APPLIES = {"postInstall": "hook.yaml", "postUpgrade": "hook.yaml"}


def hook(*objects):
    return {"hook.yaml": yaml.dump_all(objects)}


def told(found):
    return found.outcome, "\n".join([found.message, *found.warnings])


@pytest.mark.parametrize(
    ("fields", "outcome", "phrase"),
    [
        ({"hooks": APPLIES}, "failed", "Deployment shop/web: `spec.selector.matchLabels.app` cannot be changed"),
        ({"hooks": APPLIES | {"preUpgrade": "kubectl delete deploy web"}}, "skipped", "a hook may delete it first"),
        ({"hooks": APPLIES | {"successCondition": "Available", "deleteOnSuccess": True}}, "skipped", ""),
        ({"hooks": {"postInstall": "hook.yaml"}}, "skipped", ""),
        ({"hooks": APPLIES, "protected": True}, "skipped", ""),
    ],
)
def test_an_immutable_field_of_a_hook_manifest(tmp_path, fields, outcome, phrase):
    commit(tmp_path, dsf({"web": app(**fields)}) | hook(workload("web")))
    found, text = told(verdict(write(tmp_path, hook(workload("web", label="front")))))
    assert (found, phrase in text, "selector" in text) == (outcome, True, bool(phrase)), text


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("kubectl -n store apply -f hook.yaml", "failed"),
        ("kubectl apply --force -f hook.yaml", "skipped"),
        ("kubectl delete -f hook.yaml; kubectl apply -f hook.yaml", "skipped"),
        ("kubectl get deploy web || kubectl apply -f hook.yaml", "skipped"),
        ("if ! kubectl get deploy web; then kubectl apply -f hook.yaml; fi", "skipped"),
    ],
)
def test_an_immutable_field_of_a_file_that_a_script_applies(tmp_path, line, outcome):
    hooks = dict.fromkeys(APPLIES, "sh hook.sh")
    commit(tmp_path, dsf({"web": app(hooks=hooks)}) | hook(workload("web")) | {"hook.sh": f"set -e\n{line}\n"})
    found, text = told(verdict(write(tmp_path, hook(workload("web", label="front")))))
    assert (found, "Deployment store/web: `spec.selector" in text) == (outcome, outcome == "failed"), text


@pytest.mark.parametrize(("values", "outcome"), [("id: ${CLIENT}\n", "failed"), ("id: a # ${CLIENT}\n", "skipped")])
def test_values_that_are_no_longer_substituted(tmp_path, values, outcome):
    commit(
        tmp_path, dsf({"web": app(valuesFile="v.yaml")}) | flags("--subst-env-values") | {"v.yaml": "id: ${CLIENT}\n"}
    )
    found, text = told(verdict(write(tmp_path, flags() | {"v.yaml": values})))
    assert (found, "gets `${CLIENT}` as plain text" in text) == (outcome, outcome == "failed"), text


TOKEN, USER = item("Secret", "token"), workload("web", volumes=[{"name": "a", "secret": {"secretName": "token"}}])
SOUGHT = claim("files", '{{ lookup "v1" "PersistentVolumeClaim" "shop" "files" | len | add1 }}Mi')


@pytest.mark.slow(helm=True)
@pytest.mark.parametrize(
    ("old", "new", "outcome", "phrase"),
    [
        (WEB, [workload("web")], "failed", "PersistentVolumeClaim shop/files would be lost: it is deleted"),
        (WEB, [claim("files", "1Mi"), WEB[1]], "failed", "cannot be made smaller"),
        (WEB, [claim("files", "3Mi"), WEB[1]], "skipped", ""),
        (WEB, [SOUGHT, WEB[1]], "skipped", "its chart looks up objects"),
        ([claim("files", annotations=KEEP), WEB[1]], [workload("web")], "skipped", "nothing mounts it"),
        ([stateful("db")], [stateful("pg")], "failed", "starts with the new, empty shop/data-pg-0"),
        ([job("seed")], [job("seed", "echo")], "failed", "Job shop/seed: `spec.template"),
        (
            [TOKEN, USER],
            [item("Secret", "key"), USER],
            "failed",
            "Secret shop/token is deleted, but Deployment shop/web",
        ),
        ([TOKEN, USER], [item("SealedSecret", "token", version="example.com/v1"), USER], "skipped", "may make it"),
        ([job("v{{ .Release.Revision }}")], [job("v{{ .Release.Revision }}", "echo")], "skipped", "not certain"),
        ([TOKEN, USER], [workload("web")], "skipped", ""),
        ([definition("size"), TOKEN], [TOKEN], "failed", "with it every object of its kind"),
    ],
)
def test_the_objects_of_a_local_chart(tmp_path, old, new, outcome, phrase):
    commit(tmp_path, dsf({"web": app("./web"), "db": app("vendor/db")}) | chart("web", *old))
    write(tmp_path, chart("web", *new))
    options = RunOptions("sandbox", 60, print, upgrade_from="base", lint=LintOptions(linters=("helm",)))
    with closing(Suite(tmp_path, [tmp_path], options)) as suite:
        [bundle] = suite.bundles
        result = suite.items(bundle)["upgrade[default]"]()
    found, text = told(result)
    assert (found, phrase in text if phrase else not result.warnings) == (outcome, True), text


def test_a_chart_is_not_rendered_here_unless_that_is_asked_for(tmp_path):
    commit(tmp_path, dsf({"web": app("./web"), "db": app("vendor/db")}) | chart("web", *WEB))
    found = verdict(write(tmp_path, chart("web", workload("web"))))
    assert (found.outcome, "add `--hookcheck-with helm`" in found.notes[-1]) == ("skipped", True)


def depending_on(*names):
    entries = [{"name": name, "version": "1.0.0", "repository": "https://charts.invalid"} for name in names]
    return {"web/Chart.yaml": yaml.dump({"name": "web", "version": "1.0.0", "dependencies": entries})}


VENDORED = {"web/charts/db/Chart.yaml": "name: db\nversion: 1.0.0\n"}


@pytest.mark.parametrize(
    ("old", "new", "fails"),
    [
        (VENDORED, {}, True),
        (VENDORED, VENDORED | depending_on("db", "cache"), True),
        (flags("--update-deps"), flags(), True),
        (VENDORED, depending_on(), False),
        (VENDORED, flags("--update-deps"), False),
        (VENDORED, {"Makefile": "charts:\n\thelm dependency build web\n"}, False),
        (VENDORED, {".gitignore": "*.tgz\n"}, False),
        ({}, depending_on("db", "cache"), False),
    ],
)
def test_a_dependency_that_is_no_longer_supplied(tmp_path, old, new, fails):
    commit(tmp_path, dsf({"web": app("./web"), "db": app("vendor/db")}) | depending_on("db") | old)
    shutil.rmtree(tmp_path / "web/charts", ignore_errors=True)
    found, text = told(verdict(write(tmp_path, new)))
    assert (found, "`charts/` lacks" in text) == ("failed" if fails else "skipped", fails), text
