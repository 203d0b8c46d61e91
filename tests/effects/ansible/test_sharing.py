"""Work that is done for one bundle is used for the next only where it gives the same."""

import pytest

from hookcheck.effects.ansible import explorer
from hookcheck.effects.jinja.rendering import Renderer
from hookcheck.lint.judging import analyser_for
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import bundles_in, places, play, report_on, write

HARMLESS, REBOOTS = "#!/bin/sh\ntrue\n", "#!/bin/sh\nreboot\n"
MISSPELT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndatta: {}\n"
APPLY = "- command: kubectl apply -f -\n  args: {stdin: \"{{ lookup('file', '%s') }}\"}\n"


@pytest.mark.parametrize("guilty", ["a", "b"])
@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("script: job", "files/job"),
        ("template: src=job dest=/etc/cron.daily/job", "templates/job"),
        ("copy: src=jobs/ dest=/etc/cron.daily", "files/jobs/job"),
        ("shell: \"{{ lookup('file', 'job') }}\"", "files/job"),
    ],
)
def test_a_shared_task_finds_the_file_of_each_playbook(tmp_path, task, name, guilty):
    files = {"shared/steps.yml": f"- {task}\n"}
    for home in "ab":
        files[f"{home}/site.yml"] = play("- import_tasks: ../shared/steps.yml")
        files[f"{home}/{name}"] = REBOOTS if home == guilty else HARMLESS
    report = report_on(write(tmp_path, files), "a/site.yml", "b/site.yml")
    assert places(tmp_path, report.findings) == [("forbidden-reboot", f"{guilty}/{name}:2")]


def test_equal_manifests_are_each_reported_in_their_own_file(tmp_path):
    files = {"site.yml": play(APPLY % "one" + APPLY % "two"), "files/one": MISSPELT, "files/two": MISSPELT}
    found = places(tmp_path, report_on(write(tmp_path, files)).findings)
    assert [place for _, place in found] == ["files/one:4", "files/two:4"]


DEFINITION = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
WIDGET = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n"
BY_MODULE = "- kubernetes.core.k8s: {definition: \"{{ lookup('file', '%s') }}\"}\n"


def linted_after(root, first, second):
    """The findings that `second` adds to those of `first`."""
    earlier = places(root, report_on(root, first).findings)
    return [each for each in places(root, report_on(root, first, second).findings) if each not in earlier]


def questions(root, *playbooks):
    """What the analysis of the last one rests on."""
    project, bundles = Project.open(root, []), bundles_in(root, *playbooks)
    analyser = analyser_for(project, Plugins.load())
    for name in playbooks:
        with project.files.recording() as reads:
            analyser.analyse(bundles[name].hooks[0])
    whole = reads.flattened()
    return {*whole.sought, *whole.read, *whole.listed, *whole.searched}


@pytest.mark.parametrize("second", ["- {hosts: all, roles: [web]}\n", "- import_playbook: a.yml\n"])
def test_work_that_is_used_again_brings_the_files_that_it_read(tmp_path, second):
    tasks = "- template: {src: a.j2, dest: /etc/a.json}\n- script: job\n" + APPLY % "widget" + BY_MODULE % "widget"
    files = {
        "ansible.cfg": "[defaults]\nroles_path = elsewhere\n",
        "group_vars/all.yml": "port: 1\n",
        "crd.yml": DEFINITION,
        "elsewhere/web/tasks/main.yml": tasks,
        "elsewhere/web/templates/a.j2": "{% if x %}{{ lookup('file', 'part') }}{% else %}{{ port }}{% endif %}",
        "elsewhere/web/files/part": "1",
        "elsewhere/web/files/job": HARMLESS,
        "elsewhere/web/files/widget": WIDGET,
    }
    write(tmp_path, {**files, "a.yml": "- {hosts: all, roles: [web]}\n", "b.yml": second})
    alone = questions(tmp_path, "b.yml")
    assert {tmp_path / name for name in (*files, "roles/web/tasks")} <= alone
    assert alone <= questions(tmp_path, "a.yml", "b.yml")


@pytest.mark.parametrize("task", [APPLY, BY_MODULE])
def test_a_definition_that_one_bundle_applies_says_nothing_of_the_next(tmp_path, task):
    use = "- import_tasks: tasks/use.yml\n"
    files = {"files/crd": DEFINITION, "files/widget": WIDGET, "tasks/use.yml": task % "widget"}
    write(tmp_path, {**files, "a.yml": play(task % "crd" + use), "b.yml": play(use)})
    assert [rule for rule, _ in linted_after(tmp_path, "a.yml", "b.yml")] == ["unknown-custom-resource"]


def test_the_branches_of_a_template_are_those_that_each_bundle_allows(tmp_path):
    use = "- import_tasks: tasks/use.yml\n"
    files = {
        "tasks/use.yml": "- template: {src: a.j2, dest: /etc/a.json}\n",
        "templates/a.j2": '{"a": 1{% if extra %},{% endif %}}\n',
    }
    write(tmp_path, {**files, "a.yml": play(f"{use}  when: not extra\n"), "b.yml": play(use)})
    assert [rule for rule, _ in linted_after(tmp_path, "a.yml", "b.yml")] == ["malformed-file"]


def effects_of(root, *named):
    """Those of the last one, after the others were analysed."""
    bundles, analyser = bundles_in(root, *named), analyser_for(Project.open(root, []), Plugins.load())
    *_, last = (analyser.analyse(bundles[name].hooks[0]) for name in named)
    return [(effect, effect.change.variants) for effect in last.effects], last.switched_off, last.problems


USES = {
    "alone": "roles: [web]",
    "other variables": "roles: [{role: web, unit: containerd, extra: true}]",
    "a condition": "roles: [{role: web, when: not extra}]",
    "switched off": "vars: {wanted: false}, roles: [{role: web, when: wanted}]",
    "a fact": "pre_tasks: [{set_fact: {unit: kubelet}, when: odd}], roles: [web]",
    "a handler": "roles: [web], handlers: [{name: again, reboot: }]",
    "other defaults": "module_defaults: {template: {dest: /etc/b.json}}, roles: [web]",
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("room", [0, 2**21])
def test_a_role_does_the_same_whoever_used_it_before(tmp_path, monkeypatch, use, room):
    monkeypatch.setattr(explorer, "_BULKY_CHARACTERS", 0)
    monkeypatch.setattr(explorer, "_KEPT_CHARACTERS", room)
    files = {f"{name}.yml": f"- {{hosts: all, {text}}}\n" for name, text in USES.items()}
    files["roles/web/defaults/main.yml"] = "unit: nginx\n"
    files["roles/web/templates/a.j2"] = '{"a": "{{ unit }}"{% if extra %}, "b": 1{% endif %}}\n'
    files["roles/web/handlers/main.yml"] = "- {name: again, service: {name: '{{ unit }}', state: restarted}}\n"
    files["roles/web/tasks/main.yml"] = "- {template: {src: a.j2, dest: /etc/a.json}, notify: again}\n"
    files["roles/web/tasks/main.yml"] += "- template: {src: a.j2}\n"
    write(tmp_path, files)
    alone = effects_of(tmp_path, f"{use}.yml")
    assert effects_of(tmp_path, *(f"{name}.yml" for name in USES if name != use), f"{use}.yml") == alone
    assert use == "alone" or alone != effects_of(tmp_path, "alone.yml")


@pytest.mark.parametrize(
    "template",
    [
        "{{ 'x' if a else 'y' }}{# #}{% if c %}c{% endif %}{{ 'p' if b else 'q' }}",
        "{% set v = 'x' if a else 'y' %}{% if c %}{{ v }}{% endif %}",
        "{% if (1 if a else 0) %}{% set w = 'y' %}{% else %}{% set v = 'x' %}{% endif %}{{ v }}",
        "{% macro m() %}{{ v }}{% endmacro %}{% set v = 'x' if a else 'y' %}{{ m() }}",
        "{{ ports.append(2) }}{% if true %}{{ 'x' if a else ports }}{% endif %}",
        "{{ fallback if a else 'x' }}{% if {'k': 1}.other is defined %}open{% endif %}",
        "{{ 'x' if a else 'y' }}{% if true %}{{ 'x' if seen.stat.exists else 'y' }}{% endif %}",
        "{% for i in ([1] if a else [1, 2]) %}{% endfor %}{% for j in [b, c] %}{{ 'x' if j else 'y' }}{% endfor %}",
    ],
)
def test_a_statement_that_another_world_has_rendered_prints_what_it_would_here(tmp_path, monkeypatch, template):
    tasks = "- {stat: {path: /a}, register: seen}\n- template: {src: a.j2, dest: /opt/a}\n"
    files = {"site.yml": play(tasks), "group_vars/all.yml": "fallback: z\nports: [1]\n", "templates/a.j2": template}
    found = effects_of(write(tmp_path, files), "site.yml")
    monkeypatch.setattr(Renderer, "_run_all", lambda self: self._run(self._parsed.body))
    assert found == effects_of(tmp_path, "site.yml")
    assert len({effect.change.content for effect, _ in found[0]}) > 1
