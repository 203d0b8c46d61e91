"""What goes wrong with seeds. The fixture helmsman/good/seeded-shop has sound ones."""

import pytest

from hookcheck.lint import discover
from hookcheck.lint.discovery.seeds import seed_bundles
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.changes import touched
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.seeds import objects
from repositories import commit
from trees import write

CHART = "{apiVersion: v2, name: shop, version: 0.1.0}"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"


def dsf(chart, more=""):
    app = f"{{namespace: shop, enabled: true, chart: {chart}, version: 0.1.0{more}}}"
    return f"namespaces: {{shop: {{}}}}\napps:\n  shop: {app}\n"


def case(path, prepare, name="default"):
    return f'[[case]]\npath = "{path}"\nname = "{name}"\nprepare = {{ {prepare} }}\n'


TREE = {
    **{f"{name}.yaml": dsf(f"charts/{name}") for name in "abc"},
    **{f"charts/{name}/Chart.yaml": CHART for name in "abc"},
    "seed/map.yaml": MAP,
}
CHAIN = case("a.yaml", 'bundles = ["b.yaml", "c.yaml"]') + case("b.yaml", 'bundles = ["c.yaml"], objects = ["seed"]')


def seeds_of_a(root):
    project, plugins = Project.open(root), Plugins.load()
    [bundle] = discover([root / "a.yaml"], project, plugins).bundles
    return [seed.path.name for seed, _ in seed_bundles(bundle, project.config.cases[0], project, plugins)]


def test_a_bundle_is_installed_once_and_after_its_own_seeds(tmp_path):
    write(tmp_path, {**TREE, "hookcheck.toml": CHAIN})
    assert seeds_of_a(tmp_path) == ["c.yaml", "b.yaml"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (CHAIN + case("c.yaml", 'bundles = ["a.yaml"]'), "a.yaml needs b.yaml needs c.yaml needs a.yaml"),
        (case("a.yaml", 'bundles = ["seed"]'), "names seed, which is no bundle"),
        (case("a.yaml", 'bundles = ["b.yaml+staging"]'), "does not name one environment of b.yaml"),
        (case("a.yaml", 'objects = ["absent"]'), "'absent', which does not exist"),
    ],
)
def test_a_seed_that_cannot_be_found_is_named(tmp_path, config, cause):
    write(tmp_path, {**TREE, "hookcheck.toml": config})
    with pytest.raises(HookcheckError, match=cause):
        seeds_of_a(tmp_path)


@pytest.mark.parametrize(("name", "chosen"), [("seed/map.yaml", "ab"), ("charts/c/Chart.yaml", "abc"), ("a.yaml", "a")])
def test_a_change_to_a_seed_selects_what_it_seeds(tmp_path, name, chosen):
    root = commit(tmp_path / "repository", {**TREE, "hookcheck.toml": CHAIN})
    write(root, {name: TREE[name] + "\n# edited\n"})
    project, plugins = Project.open(root), Plugins.load()
    bundles = [each for each in discover([], project, plugins).bundles if each.path.parent == root]
    selected = touched(bundles, LintOptions(changed_since="main"), project, plugins)
    assert "".join(sorted(each.path.stem for each in selected)) == chosen


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: [", "seed.yaml:.* cannot be read"),
        ("# Nothing.\n", "holds no object"),
        (MAP + "---\nreplicas: 2\n", "has a document without `apiVersion`"),
        (MAP.replace("name", "generateName"), "has a ConfigMap without a name"),
    ],
)
def test_a_file_without_objects_is_an_error(tmp_path, text, cause):
    write(tmp_path, {"seed.yaml": text})
    with pytest.raises(HookcheckError, match=cause):
        objects.read([tmp_path / "seed.yaml"], Project.open(tmp_path))


def test_a_file_may_be_saved_on_windows(tmp_path):
    (tmp_path / "seed.yaml").write_bytes(MAP.replace("\n", "\r\n").encode("utf-8-sig"))
    [manifest] = objects.read([tmp_path], Project.open(tmp_path))
    assert manifest.text.startswith("apiVersion")
    assert manifest.objects[0]["metadata"] == {"name": "a"}


# With no replica, so that nothing would run even if it were admitted.
REACHING = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: reach}
spec:
  replicas: 0
  selector: {matchLabels: {app: reach}}
  template:
    metadata: {labels: {app: reach}}
    spec: {hostPID: true, containers: [{name: main, image: none}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: 90817263}}
"""
CLAIM = """
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


@pytest.mark.node
@pytest.mark.cluster
def test_a_bad_seed_is_an_error_and_a_claim_without_its_class_is_a_failure(tmp_path, run_gate, shared_cluster):
    cases = {
        "guarded": 'objects = ["reach.yaml"]',
        "seeded": 'bundles = ["shop.yaml"]',
        "unbuilt": 'images.redis = "localhost/absent:1"',
    }
    config = "".join(case("a.yaml", prepare, name) for name, prepare in cases.items()) + case("shop.yaml", "")
    waiting = dsf("shop", ", wait: true, timeout: 30")
    shop = {"shop.yaml": waiting, "shop/Chart.yaml": CHART, "shop/templates/claim.yaml": CLAIM}
    write(tmp_path, {**TREE, **shop, "reach.yaml": REACHING, "hookcheck.toml": config})

    run = run_gate(tmp_path, "-k", "apply")

    assert run.outcomes == {"apply[default]": "failed", **{f"apply[{name}]": "error" for name in cases}}, run.output
    pending = "PersistentVolumeClaim shop/orders is pending: the cluster has no StorageClass fast"
    assert pending in run.messages["apply[default]"]
    assert "timed out" not in run.output
    assert "deadline exceeded" not in run.output
    assert "the seed shop.yaml could not be installed" in run.messages["apply[seeded]"]
    assert "the cluster refuses the seed reach.yaml" in run.messages["apply[guarded]"]
    assert "needs --hookcheck-allow-privileged" in run.messages["apply[guarded]"]
    assert "90817263" not in run.output
    assert "localhost/absent:1, which your container engine does not have" in run.messages["apply[unbuilt]"]
