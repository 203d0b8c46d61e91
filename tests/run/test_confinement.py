"""What a run reads on this machine on a bundle's say-so."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hookcheck.formats import openfuyao
from hookcheck.formats.helmsman.platform import lookup
from hookcheck.harness.workspace import Workspace
from hookcheck.model.bundle import Bundle
from hookcheck.run.cluster import acceptance
from hookcheck.syntax.files import Files
from trees import write

CONFIG_MAP = "apiVersion: v1, kind: ConfigMap, metadata: {name: hooks}"


def fan_out(levels):
    """A List whose aliases make ten times as many ConfigMaps at each level."""
    nested = "".join(f"l{n + 1}: &l{n + 1} {{items: [{f'*l{n}, ' * 10}]}}\n" for n in range(levels))
    return f"l0: &l0 {{{CONFIG_MAP}}}\n{nested}items: [*l0, *l{levels}]\n"


def copied(workspace):
    """The regular files that the node is given, with their text."""
    found = {}

    def put(tree, _):
        files = (path for path in tree.rglob("*") if not path.is_symlink() and path.is_file())
        found.update({path.relative_to(tree).as_posix(): path.read_text() for path in files})

    workspace.copy_to(SimpleNamespace(put=put))
    return found


@pytest.mark.parametrize("copied_root", [".", "bundle"])
@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize("target", ["../.git/config", "../.git", "../../outside"])
def test_a_link_brings_a_node_neither_gits_files_nor_any_from_outside(tmp_path, target, is_absolute, copied_root):
    write(tmp_path, {"outside": "private", "project/.git/config": "private", "project/bundle/run.sh": "true"})
    link = tmp_path / "project/bundle/link"
    link.symlink_to((link.parent / target).resolve() if is_absolute else target)
    workspace = Workspace(tmp_path / "project" / copied_root, Files([tmp_path / "project"]))
    assert list(copied(workspace).values()) == ["true"]


@pytest.mark.parametrize("checkout", [".", ".git/worktree"])
def test_a_link_to_another_part_of_the_project_is_copied(tmp_path, checkout):
    project = write(tmp_path / checkout, {"shared/lib.sh": "shared", "bundle/run.sh": "true"})
    (project / "bundle/lib.sh").symlink_to("../shared/lib.sh")
    assert copied(Workspace(project / "bundle", Files([project]))) == {"lib.sh": "shared", "run.sh": "true"}


def test_a_manifest_whose_aliases_fan_out_is_left_to_kubectl():
    assert len(lookup.references(fan_out(1), "shop")) == 11
    assert lookup.references(fan_out(6), "shop") is None


def test_a_file_whose_aliases_fan_out_is_not_offered_to_the_cluster(tmp_path):
    write(tmp_path, {"large.yaml": fan_out(6), "small.yaml": f"{{{CONFIG_MAP}, data: {{since: 2024-05-01}}}}"})
    [(file, stored)] = acceptance.objects_of(Bundle(tmp_path, "openfuyao", kind=openfuyao.FORMAT), Files([tmp_path]))
    assert file == Path(tmp_path, "small.yaml")
    assert stored.body == {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "hooks", "namespace": "default"},
        "data": {"since": "2024-05-01"},
    }
