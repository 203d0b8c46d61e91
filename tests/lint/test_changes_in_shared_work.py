"""Inventories and settings are read once for all bundles, and a change to them still selects each one."""

import pytest

from hookcheck.lint import discover
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.changes import touched
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from repositories import commit
from trees import write

PLAY = "- hosts: web\n  roles: [restart]\n"
TREE = {
    "deploy/ansible.cfg": "[defaults]\ninventory = ../stock/hosts.ini\nroles_path = ../library\n",
    **{f"deploy/plays/{name}.yml": PLAY for name in "abc"},
    "library/restart/tasks/main.yml": "- service: {name: '{{ unit }}', state: restarted}\n",
    "stock/hosts.ini": "[web]\nw1\n",
    "stock/group_vars/all.yml": "unit: nginx\n",
    "apart/other.yml": "- hosts: all\n  tasks: [{ping: }]\n",
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("stock/group_vars/all.yml", "unit: kubelet\n"),
        ("stock/group_vars/all.yml", None),
        ("stock/group_vars/web.yml", "unit: kubelet\n"),
        ("stock/group_vars/web/units.yml", "unit: kubelet\n"),
        ("stock/host_vars/w1.yml", "unit: kubelet\n"),
        ("stock/hosts.ini", "[web]\nw1 unit=kubelet\n"),
        ("deploy/ansible.cfg", "[defaults]\n"),
        ("deploy/ansible.cfg", None),
        ("deploy/plays/ansible.cfg", "[defaults]\n"),
        ("deploy/group_vars/all.yml", "unit: kubelet\n"),
        ("deploy/inventory/prod/hosts.ini", "[web]\nw1 unit=kubelet\n"),
        ("deploy/plays/roles/restart/tasks/main.yml", "- reboot:\n"),
    ],
)
def test_every_playbook_that_depends_on_it_is_selected(tmp_path, name, content):
    commit(write(tmp_path, TREE))
    if content is None:
        (tmp_path / name).unlink()
    else:
        write(tmp_path, {name: content})
    project, plugins = Project.open(tmp_path), Plugins.load()
    bundles = discover([], project, plugins).bundles
    for options in (LintOptions(changed_since="HEAD"), LintOptions(changed=(tmp_path / name,))):
        selected = {bundle.path.name for bundle in touched(bundles, options, project, plugins)}
        assert selected >= {"a.yml", "b.yml", "c.yml"}
        assert "other.yml" not in selected
