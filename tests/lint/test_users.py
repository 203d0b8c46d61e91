"""A lint of a part analyses the bundles that may use it, and no others."""

import pytest

from hookcheck.lint import discover
from hookcheck.lint.partial.users import Users
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import play, write

ROLE = {"roles/web/tasks/main.yml": "- ping:\n", "roles/web/files/run.sh": "date\n", "other.yml": play("- ping:")}
THROUGH_ROLE = {"site.yml": "- {hosts: all, roles: [outer]}\n", "roles/outer/tasks/main.yml": "- ping:\n"}
BY_VARIABLE = play("- include_role: {name: '{{ which }}'}")


def users_of(root, place):
    project = Project.open(root)
    bundles = discover([], project, Plugins.load()).bundles
    return {bundle.path.name for bundle in Users(root, project.files).among(bundles, [root / place])}


@pytest.mark.parametrize("place", ["roles/web", "roles/web/files/run.sh"])
@pytest.mark.parametrize(
    "files",
    [
        {"site.yml": "- {hosts: all, roles: [{role: web}]}\n"},
        {"site.yml": play("- import_role: name=acme.tools.web")},
        {"site.yml": play("- block: [{include_role: {name: 'w{{ rest }}'}}]")},
        {"site.yml": play("- include_role: {name: '{{ item }}'}\n  loop: [web]")},
        {"site.yml": BY_VARIABLE, "group_vars/all.yml": "which: '{{ kind }}'\nkind: web\n"},
        {"site.yml": BY_VARIABLE, "group_vars/all.yml": "which: >-\n  web\n"},
        {"site.yml": play("- include_tasks: roles/web/tasks/main.yml")},
        {"site.yml": play("- script: roles/{{ kind }}/files/run.sh")},
        {"site.yml": play("- include_tasks: 'steps/{{ x }}.yml'"), "steps/a.yml": "- include_role: {name: web}\n"},
        {"site.yml": "- import_playbook: inner.yml\n", "inner.yml": "- {hosts: all, roles: [web]}\n"},
        THROUGH_ROLE | {"roles/outer/meta/main.yml": "dependencies: [web]\n"},
        THROUGH_ROLE | {"roles/outer/handlers/main.yml": "- include_tasks: ../../web/tasks/main.yml\n"},
    ],
)
def test_each_way_into_a_role_counts(tmp_path, files, place):
    found = users_of(write(tmp_path, ROLE | files), place)
    assert "site.yml" in found
    assert "other.yml" not in found


def test_a_variable_that_names_another_role_does_not_count(tmp_path):
    files = ROLE | {"site.yml": BY_VARIABLE, "group_vars/all.yml": "which: db\n"}
    assert "site.yml" not in users_of(write(tmp_path, files), "roles/web")


def test_a_link_to_a_role_counts(tmp_path):
    write(tmp_path, ROLE | {"site.yml": "- {hosts: all, roles: [alias]}\n"})
    (tmp_path / "roles/alias").symlink_to("web")
    assert "site.yml" in users_of(tmp_path, "roles/web")


def test_a_path_in_an_inventory_reaches_every_playbook(tmp_path):
    files = ROLE | {"group_vars/all.yml": "job: roles/web/files/run.sh\n"}
    assert "other.yml" in users_of(write(tmp_path, files), "roles/web")


def test_directories_that_link_to_each_other(tmp_path):
    root = write(tmp_path, ROLE | {"a/site.yml": "- {hosts: all, roles: [web]}\n", "b/notes.txt": ""})
    (root / "a/b").symlink_to("../b")
    (root / "b/a").symlink_to("../a")
    assert "site.yml" in users_of(root, "roles/web")
