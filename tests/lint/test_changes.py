import os
import re
import shutil
from pathlib import Path

import pytest

from hookcheck.drivers.host_packages import install_advice
from hookcheck.lint import discover, lint
from hookcheck.lint.options import LintOptions
from hookcheck.lint.partial.changes import touched
from hookcheck.model.errors import UsageError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from repositories import commit, git
from trees import HARMLESS, REBOOT, module, play, write

RULES = Path(__file__).parents[2] / "rules/hookcheck_rules"
INCLUDE = "- ansible.builtin.include_tasks: ../../shared/tasks.yml"
WITH_ROLE = "- hosts: all\n  roles: [common]\n"
DEFINITION = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: w.example.com}\n"


def dsf(name):
    return f"""\
namespaces: {{apps: {{}}}}
helmRepos: {{}}
apps:
  {name}:
    namespace: apps
    enabled: true
    chart: ../charts/{name}
    version: 1.0.0
    valuesFile: ../values/{name}.yaml
    hooks:
      postInstall: ../hooks/{name}.sh
"""


TREE = {
    "README.md": "",
    "pyproject.toml": "[project]\nname = 'x'\n",
    "hookcheck.toml": '[[case]]\npath = "modules/alone"\nvalues = "cases/alone.yaml"\n',
    "cases/alone.yaml": "a: 1\n",
    **module("modules/a", INCLUDE),
    **module("modules/b", INCLUDE),
    **module("modules/alone"),
    "shared/tasks.yml": "- ansible.builtin.include_tasks: inner.yml\n",
    "shared/inner.yml": HARMLESS,
    "site/one.yml": WITH_ROLE,
    "site/two.yml": WITH_ROLE,
    "site/alias.yml": "- import_playbook: one.yml\n",
    "site/roles/common/tasks/main.yml": HARMLESS,
    "site/roles/common/files/unread": "",
    "plays/sources.yml": play("""
        - ansible.builtin.template: {src: ../assets/unit.j2, dest: /etc/systemd/system/x.service}
        - ansible.builtin.script: ../assets/run.sh
        - ansible.builtin.copy: {src: ../assets/tree/, dest: /opt/x}
    """),
    "plays/widget.yml": play("""
        - kubernetes.core.k8s:
            definition: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: n}}
    """),
    "assets/unit.j2": "[Service]\n",
    "assets/run.sh": "#!/bin/sh\ntrue\n",
    "assets/tree/deep/file": "",
    "crds/widget.yaml": DEFINITION,
    "utils/copy.sh": "true\n",
    **{f"dsf/{name}.yaml": dsf(name) for name in ("web", "db")},
    **{f"values/{name}.yaml": "a: 1\n" for name in ("web", "db")},
    **{f"charts/{name}/Chart.yaml": f"name: {name}\nversion: 1.0.0\n" for name in ("web", "db")},
    "charts/web/templates/map.yaml": "",
    "hooks/web.sh": '#!/bin/sh\n"$WORKDIR/utils/copy.sh"\n',
    "hooks/db.sh": "#!/bin/sh\ntrue\n",
    "cluster/kubeadm.plugins.d/os/pre_run/a.yml": HARMLESS,
}
INCLUDERS = {"modules/a", "modules/b", "shared/tasks.yml"}
ROLE_USERS = {"site/one.yml", "site/two.yml", "site/alias.yml", "site/roles/common"}


@pytest.fixture
def root(tmp_path):
    return commit(tmp_path / "repository", TREE)


def selected(root, since="main", cwd=".", **options):
    project, plugins = Project.open(root / cwd), Plugins.load()
    bundles = discover([], project, plugins).bundles
    chosen = touched(bundles, LintOptions(changed_since=since, **options), project, plugins)
    return "all" if chosen == bundles else {bundle.path.relative_to(root).as_posix() for bundle in chosen}


def edit(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("# edited\n")


@pytest.mark.parametrize(
    ("name", "bundles"),
    [
        ("README.md", set()),
        ("NEWS.md", set()),
        ("docs/new.yaml", set()),
        ("pyproject.toml", set()),
        ("hookcheck.toml", "all"),
        ("modules/a/main.yaml", {"modules/a"}),
        ('modules/a/-odd \n"é\udcff*', {"modules/a"}),
        ("cases/alone.yaml", {"modules/alone"}),
        # The second user of a shared file must be found too, whatever was kept from the first.
        ("shared/inner.yml", INCLUDERS),
        ("site/roles/common/tasks/main.yml", ROLE_USERS),
        ("site/roles/common/files/unread", ROLE_USERS),
        ("site/one.yml", {"site/one.yml", "site/alias.yml"}),
        ("assets/unit.j2", {"plays/sources.yml"}),
        ("assets/run.sh", {"plays/sources.yml"}),
        ("assets/tree/deep/file", {"plays/sources.yml"}),
        ("plays/group_vars/all.yml", {"plays/sources.yml", "plays/widget.yml"}),
        ("crds/widget.yaml", {"plays/widget.yml"}),
        ("values/db.yaml", {"dsf/db.yaml"}),
        ("hooks/db.sh", {"dsf/db.yaml"}),
        ("charts/web/templates/map.yaml", {"dsf/web.yaml"}),
        ("utils/copy.sh", {"dsf/web.yaml"}),
        (".env", {"dsf/web.yaml", "dsf/db.yaml"}),
        ("cluster/group_vars/all.yml", {"cluster/kubeadm.plugins.d"}),
    ],
)
@pytest.mark.linux
def test_an_edit_selects_what_uses_the_file(root, name, bundles):
    commit(root, {"docs/index.md": ""})
    edit(root / name)
    assert selected(root) == bundles


@pytest.mark.parametrize(
    ("name", "bundles"),
    [
        ("shared/inner.yml", INCLUDERS),
        ("crds/widget.yaml", {"plays/widget.yml"}),
        ("site/roles/common", ROLE_USERS - {"site/roles/common"}),
        ("charts/db", {"dsf/db.yaml"}),
        ("modules/a/metadata.yaml", {"modules/a/main.yaml"}),
        ("hookcheck.toml", "all"),
    ],
)
def test_a_deletion_selects_what_used_the_file(root, name, bundles):
    commit(root, {"crds/README.md": ""})
    git(root, "rm", "-r", name)
    assert selected(root) == bundles


@pytest.mark.posix
def test_every_kind_of_change_counts_from_the_merge_base(tmp_path):
    names = ("committed", "staged", "unstaged", "untracked", "mode", "from", "to", "upstream", "ignored")
    root = commit(tmp_path, {path: text for name in names for path, text in module(name).items()})
    commit(root, {"from/file": "moved", ".gitignore": "*.log\n"})
    git(root, "branch", "work")
    commit(root, {"upstream/new": ""})
    git(root, "switch", "work")
    assert selected(root) == set()

    git(root, "mv", "from/file", "to/file")
    commit(root, {"committed/new": ""})
    git(write(root, {"staged/new": "", "untracked/new": "", "ignored/a.log": ""}), "add", "staged")
    edit(root / "unstaged/main.yaml")
    (root / "mode/main.yaml").chmod(0o755)
    assert selected(root) == set(names) - {"upstream", "ignored"}


def test_work_that_the_search_began_gives_the_findings_of_a_full_lint(root):
    write(root, {"site/roles/common/tasks/main.yml": REBOOT})

    def found(**options):
        return lint([Path("site")], Project.open(root), Plugins.load(), LintOptions(**options)).findings

    assert [finding.rule for finding in found()] == ["forbidden-reboot"]
    assert found(changed_since="main") == found()


def test_a_subdirectory_sees_changes_above_it(root):
    git(root, "config", "diff.relative", "true")
    edit(root / "shared/inner.yml")
    assert selected(root, cwd="modules") == {"modules/a", "modules/b"}


def test_links_are_followed_and_count_themselves(tmp_path):
    root = write(tmp_path, {**module("a"), **module("b"), "one/data": "", "two/data": ""})
    (root / "current").symlink_to("one")
    (root / "a/data").symlink_to("../current/data")
    (root / "a/loop").symlink_to("loop")
    commit(root)
    edit(root / "one/data")
    assert selected(root) == {"a"}
    commit(root)
    (root / "current").unlink()
    (root / "current").symlink_to("two")
    assert selected(root) == {"a"}


def test_a_submodule_changes_as_a_whole(root):
    commit(root, {**module("modules/c", "- ansible.builtin.include_tasks: ../../vendor/tasks.yml")})
    commit(root / "vendor", {"tasks.yml": HARMLESS})
    commit(root)
    commit(root / "vendor", {"tasks.yml": REBOOT})
    assert selected(root) == {"modules/c", "vendor/tasks.yml"}


def relink(link, target):
    link.unlink()
    link.symlink_to(target)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("included", "lose"),
    [
        ("links/file.yml", lambda root: (root / "lib/one/a.yml").unlink()),
        ("links/file.yml", lambda root: shutil.rmtree(root / "lib/one")),
        ("links/current/a.yml", lambda root: shutil.rmtree(root / "lib/one")),
        ("links/current/a.yml", lambda root: relink(root / "links/current", "../lib/two")),
        ("links/current/a.yml", lambda root: relink(root / "links/current", "nowhere")),
        ("lib/one/a.yml", lambda root: shutil.rmtree(root / "lib/one") or write(root, {"lib/one": ""})),
    ],
)
def test_a_file_that_is_no_longer_found_selects_what_used_it(tmp_path, included, lose):
    plays = {"plays/user.yml": play(f"- import_tasks: ../{included}"), "plays/other.yml": play(HARMLESS)}
    root = write(tmp_path, plays | {"lib/one/a.yml": HARMLESS, "lib/two/keep": "", "links/keep": ""})
    (root / "links/file.yml").symlink_to("../lib/one/a.yml")
    (root / "links/current").symlink_to("../lib/one")
    lose(commit(root))
    assert selected(root) - {"links/file.yml"} == {"plays/user.yml"}


def test_a_file_that_a_submodule_has_lost_selects_what_used_it(tmp_path):
    commit(tmp_path / "vendor", {"tasks.yml": HARMLESS, "keep": ""})
    commit(tmp_path, {"plays/user.yml": play("- import_tasks: ../vendor/tasks.yml"), "plays/other.yml": play(HARMLESS)})
    (tmp_path / "vendor/tasks.yml").unlink()
    commit(tmp_path / "vendor")
    assert selected(tmp_path) == {"plays/user.yml"}


def test_a_task_file_that_lost_its_includer_is_selected(tmp_path):
    root = commit(tmp_path, {**module("m"), "x/site.yml": play("- include_tasks: a.yml"), "x/a.yml": REBOOT})
    (root / "x/site.yml").unlink()
    assert selected(root) == {"x/a.yml"}


@pytest.mark.parametrize("inventory", ["hosts.ini", "inventories/prod/hosts"])
def test_an_inventory_above_a_playbook_counts_when_it_comes_or_goes(tmp_path, inventory):
    root = commit(tmp_path, {"plays/site.yml": play(REBOOT)})
    write(root, {inventory: "node1\n"})
    assert selected(root) == "all"
    commit(root, {})
    git(root, "rm", inventory)
    assert selected(root, since="HEAD") == "all"


def test_what_judges_the_bundles_selects_them_all(root):
    git(root, "rm", "hookcheck.toml")
    commit(root, {"pyproject.toml": "[tool.hookcheck]\n", "known.json": "", ".yamllint": ""})
    edit(root / "known.json")
    edit(root / ".yamllint")
    assert selected(root) == set()
    assert selected(root, baseline=Path("known.json")) == "all"
    assert selected(root, linters=("yamllint",)) == "all"
    write(root, {"pyproject.toml": ""})
    assert selected(root) == "all"


def test_a_rule_of_the_projects_own_selects_all(root, monkeypatch):
    shutil.copytree(RULES / "helmsman/unset_variable", root / "rules/own")
    monkeypatch.chdir(commit(root))
    edit(root / "rules/own/README.md")
    project, plugins = Project.open(root), Plugins.load(rule_directories=[Path("rules")])
    bundles = discover([Path("modules")], project, Plugins.load()).bundles
    assert touched(bundles, LintOptions(changed_since="main"), project, plugins) == bundles


def test_pytest_collects_only_what_is_touched(root, run_gate):
    assert run_gate(root, "--hookcheck-changed-since=main").code == 0
    edit(root / "cases/alone.yaml")
    listed = run_gate(root, "--hookcheck-changed-since=main", "--collect-only", "-q").output
    assert {line.partition("::")[0] for line in listed.splitlines() if "::" in line} == {"modules/alone"}


def test_named_files_need_no_git_but_take_its_staged_deletions(root):
    git(root, "rm", "hooks/db.sh")
    assert selected(root, None, changed=(Path("README.md"),)) == {"dsf/db.yaml"}
    shutil.rmtree(root / ".git")
    assert selected(root, None, changed=(Path("shared/inner.yml"),)) == INCLUDERS


@pytest.mark.parametrize("revision", ["--output=planted", "-p", "", "^main"])
def test_an_option_is_not_a_revision(root, revision):
    with pytest.raises(UsageError, match="is not a git revision"):
        selected(root, revision)


def test_each_failure_of_git_names_its_remedy(root, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match=r"(?s)no commit 'mian'.*git fetch origin"):
        selected(root, "mian")
    git(root, "branch", "old")
    commit(root)
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", root.as_uri(), "shallow")
    for revision in ("origin/old", "HEAD~1"):
        with pytest.raises(UsageError, match="git fetch --unshallow"):
            selected(tmp_path / "shallow", revision)
    git(root, "switch", "--orphan", "other")
    with pytest.raises(UsageError, match="no commit in common"):
        selected(commit(root))
    with pytest.raises(UsageError, match="in a git work tree"):
        selected(write(tmp_path / "plain", module("m")))
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(UsageError, match=re.escape(install_advice(["git"]))):
        selected(root)
