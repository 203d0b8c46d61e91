import pytest

from hookcheck.model import limits
from hookcheck.model.bundle import Playbook, Role, ShellScript, TaskFile
from hookcheck.syntax import yaml
from trees import HARMLESS, REBOOT, bundles_in, places, play, write


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (play(HARMLESS), Playbook),
        ("# Site\n---\n- import_playbook: other.yml\n", Playbook),
        ("[{hosts: all, roles: [web]}]", Playbook),
        ("- name: Restart\n  service: name=cron state=restarted\n", TaskFile),
        ("- block:\n    - shell: date\n", TaskFile),
        ("- acme.tools.widget:\n    size: 1\n", TaskFile),
        ("- widget: {size: 1}\n  register: made\n", TaskFile),
    ],
)
def test_ansible_is_recognised_by_content(tmp_path, text, code):
    bundle = bundles_in(write(tmp_path, {"any.yaml": text}))["any.yaml"]
    assert (bundle.format, bundle.hooks[0].code) == ("ansible", code(tmp_path / "any.yaml"))
    assert [plan.scenario for plan in bundle.plans] == ["apply"]


@pytest.mark.parametrize(
    "text",
    [
        "- name: app\n  image: busybox\n  command: [sleep, '1']\n",
        "- hosts: [example.org]\n  secretName: tls\n",
        "- name: Build\n  run: make\n  shell: bash\n",
        "- name: Ada\n  user: ada\n",
        "- name: app\n{{- if .Values.debug }}\n  command: debug\n{{- end }}\n",
    ],
)
def test_other_lists_are_passed_over(tmp_path, text):
    assert bundles_in(write(tmp_path, {"any.yaml": text})) == {}


def test_the_old_include_is_told_by_what_it_includes(tmp_path):
    files = {
        "a.yml": "- include: play.yml\n",
        "play.yml": play(HARMLESS),
        "b.yml": "- include: t.yml\n",
        "t.yml": REBOOT,
    }
    found = bundles_in(write(tmp_path, files))
    assert [type(found[name].hooks[0].code) for name in ("a.yml", "b.yml")] == [Playbook, TaskFile]


def test_unrelated_yaml_is_not_even_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(yaml, "load_all", lambda text: pytest.fail("parsed"))
    files = {"pod.yaml": "kind: Pod\nspec:\n  - command: x\n", "list.yml": "- src: a.role\n", "bad.yml": "a: [\n"}
    assert bundles_in(write(tmp_path, files)) == {}


def test_a_broken_playbook_and_a_broken_named_file_are_problems(tmp_path):
    write(tmp_path, {"site.yml": "- hosts: all\n tasks:\n", "bad.yml": "a: b: c\n"})
    assert places(tmp_path, bundles_in(tmp_path)["site.yml"].problems) == [("syntax-error", "site.yml:2")]
    assert places(tmp_path, bundles_in(tmp_path, "bad.yml")["bad.yml"].problems) == [("syntax-error", "bad.yml:1")]


def test_a_playbook_past_the_size_limit_does_not_pass_unseen(tmp_path):
    write(tmp_path, {"site.yml": play(REBOOT) + "#" * limits.FILE_BYTES})
    assert places(tmp_path, bundles_in(tmp_path)["site.yml"].problems) == [("limit-exceeded", "site.yml:1")]


def test_a_mentioned_task_file_is_not_its_own_bundle(tmp_path):
    files = {
        "a/site.yml": play("- include_tasks: steps/one.yml\n# - include_tasks: off.yml"),
        "a/steps/one.yml": "- import_tasks: two.yml\n",
        "a/steps/two.yml": HARMLESS,
        "a/off.yml": HARMLESS,
        "b/two.yml": HARMLESS,
    }
    assert list(bundles_in(write(tmp_path, files))) == ["a/off.yml", "a/site.yml", "b/two.yml"]
    assert "a/steps/two.yml" in bundles_in(tmp_path, ".", "a/steps/two.yml")


def test_files_that_only_mention_each_other_are_not_lost(tmp_path):
    write(tmp_path, {"a.yml": "- include_tasks: b.yml\n", "b.yml": "- include_tasks: a.yml\n"})
    assert list(bundles_in(tmp_path)) == ["a.yml"]


ROLE = {
    "web/tasks/main.yml": "- include_tasks: install.yml\n",
    "web/tasks/install.yml": HARMLESS,
    "web/tasks/upgrade.yml": HARMLESS,
    "web/handlers/main.yml": REBOOT,
    "web/defaults/main.yml": "port: 80\n",
    "web/files/setup": "#!/bin/sh\ntrue\n",
    "web/templates/run.sh.j2": "#!/bin/sh\n{% if x %}\n",
    "web/tests/test.yml": "- hosts: all\n  roles: [web]\n",
}


def test_a_role_is_one_bundle_with_its_other_entry_points(tmp_path):
    found = bundles_in(write(tmp_path, ROLE))
    assert list(found) == ["web"]
    assert [hook.code for hook in found["web"].hooks] == [Role(tmp_path / "web", (tmp_path / "web/tasks/upgrade.yml",))]


def test_named_files_bring_their_role_and_are_reachable(tmp_path):
    named = ["web/handlers/main.yml", "web/defaults/main.yml", "web/files/setup", "web/templates/run.sh.j2"]
    (bundle,) = bundles_in(write(tmp_path, ROLE), *named).values()
    role, script = (hook.code for hook in bundle.hooks)
    assert role.reachable == (tmp_path / "web/handlers/main.yml", tmp_path / "web/tasks/upgrade.yml")
    assert isinstance(script, ShellScript)


def test_another_tools_tasks_directory_is_not_a_role(tmp_path):
    assert bundles_in(write(tmp_path, {"ci/tasks/main.yml": "platform: linux\nrun: {path: make}\n"})) == {}
