"""`upgrade` of releases: lost claims, immutable fields, and gaps to a fresh install. A real cluster judges them too."""

import json
import re

import pytest
import yaml

from hookcheck.run.checks.release_upgrade import claims, immutable
from hookcheck.run.checks.release_upgrade.inventory import inventory
from run.test_changeover import commit
from trees import write

IMAGE = "localhost/hookcheck/busybox:1"
KEEP = {"helm.sh/resource-policy": "keep"}


def item(kind, name, annotations=None, version="v1", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "annotations": annotations or {}}, **fields}


def claim(name, size="2Mi", annotations=None, **spec):
    spec |= {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return item("PersistentVolumeClaim", name, annotations, spec=spec)


def pod(command="true", **spec):
    return {"containers": [{"name": "main", "image": IMAGE, "command": [command]}], **spec}


def workload(name, *mounted, kind="Deployment", label=None, volumes=(), **spec):
    labels = {"app": label or name}
    volumes = [*volumes, *({"name": each, "persistentVolumeClaim": {"claimName": each}} for each in mounted)]
    template = {"metadata": {"labels": labels}, "spec": pod(volumes=volumes)}
    spec |= {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    return item(kind, name, version="apps/v1", spec=spec)


def stateful(name, size="2Mi", **spec):
    return workload(name, kind="StatefulSet", volumeClaimTemplates=[claim("data", size)], **spec)


def job(name, command="true", **spec):
    return item(
        "Job", name, version="batch/v1", spec={"template": {"spec": pod(command, restartPolicy="Never", **spec)}}
    )


def stored(each, **metadata):
    own = {"namespace": "shop", "uid": each["metadata"]["name"]}
    return each | {"metadata": own | each["metadata"] | metadata}


WEB = [claim("files"), workload("web", "files")]
HOOK = {"helm.sh/hook": "pre-install,pre-upgrade"}
SCRATCH = job("work", volumes=[{"name": "tmp", "persistentVolumeClaim": {"claimName": "tmp"}}])
GOES = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}


@pytest.mark.parametrize(
    ("before", "after", "phrase", "is_loss"),
    [
        (WEB, [workload("web")], "it is deleted", True),
        (WEB, [stored(claim("files"), deletionTimestamp="now"), workload("web")], "it is deleted", True),
        (WEB, [stored(claim("files"), uid="new"), WEB[1]], "made again", True),
        (WEB, [WEB[0], claim("new"), workload("web", "new")], "web starts with the new, empty shop/new", True),
        (WEB, [WEB[0], claim("new", dataSource={"name": "files"}), workload("web", "new")], "nothing mounts", False),
        (WEB, [WEB[0], workload("web")], "nothing mounts", False),
        (WEB, [*WEB[:1], claim("more"), workload("front", "files", "more")], "", False),
        ([stateful("db")], [stateful("pg")], "StatefulSet shop/pg starts with the new, empty shop/data-pg-0", True),
        ([stateful("db"), claim("data-db-0")], [claim("data-db-0")], "nothing mounts", False),
        ([stateful("db", **GOES), claim("data-db-0")], [claim("data-db-0")], "whenDeleted", True),
        ([stateful("db"), claim("data-db-1")], [stored(stateful("db"), uid="new"), claim("data-db-0")], "", False),
        ([claim("tmp", annotations=HOOK)], [stored(claim("tmp"), uid="new")], "do not make it a hook", True),
        ([claim("tmp", annotations=HOOK), SCRATCH], [stored(claim("tmp"), uid="new")], "", False),
    ],
)
def test_what_becomes_of_a_claim(before, after, phrase, is_loss):
    found = list(claims.changes(inventory(map(stored, before)), inventory(map(stored, after))))
    assert [(phrase in each.told + each.remedy, bool(each.remedy)) for each in found] == [(True, is_loss)] * bool(
        phrase
    )


@pytest.mark.parametrize(("size", "grows"), [("1Gi", True), ("1000Ki", False)])
def test_a_claim_that_this_cluster_cannot_expand_is_told_from_one_that_shrinks(size, grows):
    output = 'persistentvolumeclaims "files" is forbidden: only dynamically provisioned pvc can be resized'
    [found] = immutable.refused(output, {"it": claim("files")}, {"it": claim("files", size)})
    assert found.only_grows is grows


def definition(*fields):
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in fields}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Cart", "plural": "carts"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]}
    return item("CustomResourceDefinition", "carts.example.com", version="apiextensions.k8s.io/v1", spec=spec)


def chart(name, *objects):
    metadata = {"apiVersion": "v2", "name": name, "version": "1.0.0"}
    return {f"{name}/Chart.yaml": yaml.dump(metadata), f"{name}/templates/all.yaml": yaml.dump_all(objects, width=999)}


def dsf(**apps):
    usual = {"namespace": "shop", "enabled": True, "version": "1.0.0"}
    entries = {name: usual | {"chart": f"./{name}"} | fields for name, fields in apps.items()}
    return {"helmsman.yaml": f"namespaces:\n  shop: {{}}\napps: {json.dumps(entries)}\n"}


def upgraded(run_gate, root, old, new):
    run = run_gate(write(commit(root, old), new), "--hookcheck-upgrade-from=base", "helmsman.yaml::upgrade")
    assert "upgrade[default]" in run.outcomes, run.output
    return run.outcomes["upgrade[default]"], run.messages["upgrade[default]"], run.output


@pytest.mark.node
@pytest.mark.cluster
def test_each_immutable_field_is_named(run_gate, tmp_path):
    def objects(word, size):
        sealed = item("ConfigMap", "sealed", immutable=True, data={"mode": word})
        kept = claim("classy", storageClassName=word)
        return workload("web", label=word), stateful("db", size), job("seed", word), claim("files", size), sealed, kept

    old, new = dsf(web={}) | chart("web", *objects("true", "2Mi")), chart("web", *objects("echo", "1Mi"))
    outcome, message, _ = upgraded(run_gate, tmp_path, old, new)
    assert outcome == "failed", message
    for phrase in (
        "Deployment shop/web: `spec.selector.matchLabels.app` cannot be changed",
        "StatefulSet shop/db: `spec.volumeClaimTemplates[0].spec.resources.requests.storage`",
        "Job shop/seed: `spec.template.spec.containers[0].command[0]`",
        "PersistentVolumeClaim shop/files: `spec.resources.requests.storage` cannot be made smaller",
        "PersistentVolumeClaim shop/classy: `spec.storageClassName`",
        "ConfigMap shop/sealed: `data.mode`",
    ):
        assert phrase in message


@pytest.mark.node
@pytest.mark.cluster
def test_only_the_losses_that_are_not_meant_fail(run_gate, tmp_path):
    drawn = item("Secret", "drawn", stringData={"password": "{{ randAlphaNum 16 }}"})
    token = item("Secret", "token", {"helm.sh/hook": "pre-install"})
    idle = {"hooks": {"preInstall": "seed.yaml"}}
    old = {
        **dsf(web={}, off={}, idle=idle),
        **chart("web", *WEB, stateful("db"), claim("kept", annotations=KEEP), claim("old"), claim("big"), drawn),
        **chart("off", claim("off")),
        **chart("idle", item("ConfigMap", "idle")),
        "web/crds/carts.yaml": yaml.dump(definition("size")),
        "seed.yaml": yaml.dump(item("ConfigMap", "seed", data={"a": "old"})),
    }
    web = workload("web", "uploads", volumes=[{"name": "token", "secret": {"secretName": "token"}}])
    new = {
        **dsf(web={}, off={"enabled": False}, idle=idle),
        **chart("web", claim("uploads"), web, stateful("pg"), claim("big", "3Mi"), drawn, token),
        "web/crds/carts.yaml": yaml.dump(definition("size", "owner")),
        "seed.yaml": yaml.dump(item("ConfigMap", "seed", data={"a": "new"})),
        "hookcheck.toml": '[[allow_loss]]\nclaim = "shop/old"\nreason = "it was a cache"\n',
    }
    outcome, message, output = upgraded(run_gate, tmp_path, old, new)
    assert outcome == "failed", message
    failure, _, warnings = message.partition("the release shop/off")
    assert re.findall(r"^([A-Z]\w+ \S+) (?:would|keeps|needs)", failure, re.MULTILINE) == [
        "PersistentVolumeClaim shop/data-db-0",
        "PersistentVolumeClaim shop/files",
        "CustomResourceDefinition carts.example.com",
        "Deployment shop/web",
    ]
    for name in ("Claim shop/off", "Claim shop/old", "Claim shop/kept", "ConfigMap shop/seed"):
        assert name in warnings
    assert "shop/drawn" not in message
    assert output.count("as the release is up to date") == 1
