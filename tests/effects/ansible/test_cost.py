"""Work grows with the code and no faster. It is counted in steps and calls, never in seconds."""

import sys

import pytest

from hookcheck.effects.record import Record
from hookcheck.kubernetes.schemas import ObjectShape
from hookcheck.model import limits
from trees import play, report_on, write

RESTART = "- service: {name: '{{ %s }}', state: restarted}\n"
DEFINITION = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


@pytest.fixture
def template_steps(monkeypatch):
    spent, spend = [], Record.spend_on_templates
    monkeypatch.setattr(Record, "spend_on_templates", lambda self, steps: (spent.append(steps), spend(self, steps)))
    return spent


def rules(root, files):
    report = report_on(write(root, files))
    assert not report.failures
    return {finding.rule for finding in report.findings}


def calls(root, files):
    """Of Python functions, in one lint."""
    write(root, files)
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    outer = sys.gettrace()
    sys.settrace(note)
    try:
        report = report_on(root)
    finally:
        sys.settrace(outer)
    assert {finding.rule for finding in report.findings} - {"not-analysed"} == {"forbidden-reboot"}
    return count


def appends(count):
    tasks = "".join(f"- set_fact: {{all: \"{{{{ all + ['p{n}'] }}}}\"}}\n  when: wants_{n}\n" for n in range(count))
    return {"site.yml": play(f"- set_fact: {{all: []}}\n{tasks}- package: {{name: '{{{{ all }}}}'}}\n- reboot:\n")}


def groups(count):
    tasks = "  tasks: [{package: {name: '{{ tool }}'}}, {reboot: }]\n"
    files = {f"play{n}.yml": f"- hosts: group{n}\n{tasks}" for n in range(count)}
    return files | {f"group_vars/group{n}.yml": f"tool: tool{n}\n" for n in range(count)}


def services(count):
    tasks = "".join(f"- service: {{name: unit{n}, state: restarted}}\n" for n in range(count))
    return {"site.yml": play(f"{tasks}- reboot:\n")}


@pytest.mark.parametrize(("tree", "size"), [(appends, 10), (groups, 50), (services, 50)])
def test_ten_times_the_code_takes_about_ten_times_the_work(tmp_path, tree, size):
    rules(tmp_path / "warm", tree(2))  # Imports are work too.
    small, large = (calls(tmp_path / str(count), tree(count)) for count in (size, 10 * size))
    assert large < 15 * small


def test_a_costly_fact_is_not_worked_out_for_each_reader(tmp_path, template_steps):
    arms = "".join(f"{{% if a{n} %}}{{% set s = s | combine({{'k{n}': 1}}) %}}{{% endif %}}" for n in range(40))
    tasks = f"- set_fact: {{all: \"{{% set s = {{'unit': 'a'}} %}}{arms}{{{{ s }}}}\"}}\n"
    tasks += "".join(f"- ping:\n  when: all.k{n} is defined\n" for n in range(40)) + RESTART % "all.unit"
    assert rules(tmp_path, {"site.yml": play(tasks)}) == {"not-analysed"}
    assert sum(template_steps) < 2 * limits.COSTLY_FACT


def test_a_task_whose_worlds_are_costly_says_what_it_left(tmp_path, template_steps):
    arms = "".join(f"{{% if a{n} %}}{{% endif %}}" for n in range(40))
    task = f"- service: {{name: '{arms}{{% for i in range(100) %}}{'{% set x = i %}' * 40}{{% endfor %}}nginx'}}"
    assert rules(tmp_path, {"site.yml": play(task)}) == {"not-analysed"}
    assert sum(template_steps) < 2 * limits.COSTLY_TASK


@pytest.fixture
def small_budget(monkeypatch):
    budget = {"CHEAP_TASK": 200, "CHEAP_TEMPLATES": 5000, "COSTLY_TEMPLATES": 7500, "HOOK_TEMPLATE_STEPS": 10_000}
    for name, steps in budget.items():
        monkeypatch.setattr(limits, name, steps)


def many_valued(count):
    arms = "".join(f"{{% if a{n} %}}{n}{{% endif %}}" for n in range(5))
    return "".join(f"- copy: {{dest: /opt/f{n}, content: '{arms}{n}'}}\n" for n in range(count))


RARE_RESTART = RESTART % '"nginx" if usual else "containerd"'


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (5, {"forbidden-service-restart"}),
        (20, {"forbidden-service-restart", "not-analysed"}),
        (100, {"not-analysed"}),
    ],
)
def test_a_costly_hook_tries_fewer_values_and_is_read_to_its_end(tmp_path, count, expected):
    report = report_on(write(tmp_path, {"site.yml": play(f"{many_valued(count)}{RARE_RESTART}- reboot:\n")}))
    assert {finding.rule for finding in report.findings} == {"forbidden-reboot", *expected}
    *_, restart, _ = sorted(report.findings, key=lambda finding: finding.span.line)
    assert "usual" in (tmp_path / "site.yml").read_text().splitlines()[restart.span.line - 1]


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize("padding", [0, 2000], ids=["small", "bulky"])
def test_a_hook_is_charged_the_same_whatever_was_linted_before(tmp_path, template_steps, padding):
    arms = "".join(f"{{% if a{n} %}}{n}{{% endif %}}" for n in range(4))
    repeated = f"- copy: {{dest: /opt/a, content: '{arms}{'x' * padding}'}}\n"
    tasks = "- import_tasks: tasks/repeated.yml\n" * 5 + "- import_tasks: tasks/many.yml\n"
    files = {"tasks/repeated.yml": repeated, "tasks/many.yml": many_valued(30)}
    write(tmp_path, {**files, "a.yml": play(tasks), "b.yml": play(tasks)})
    report_on(tmp_path, "b.yml")
    alone = sum(template_steps)
    template_steps.clear()
    report_on(tmp_path, "a.yml", "b.yml")
    assert alone > limits.COSTLY_TEMPLATES
    assert sum(template_steps) == 2 * alone


@pytest.mark.usefixtures("small_budget")
def test_the_result_of_a_task_with_untried_values_decides_nothing(tmp_path):
    tasks = """- command: echo {{ "stay" if usual else "go" }}\n  register: said\n"""
    tasks += """- reboot:\n  when: said.stdout == 'go'\n"""
    assert rules(tmp_path, {"site.yml": play(many_valued(100) + tasks)}) == {"forbidden-reboot", "not-analysed"}


def test_a_macro_that_walks_an_unknown_value_ends(tmp_path, template_steps):
    macro = "{% macro walk(m) %}{% for k in m %}{{ walk(m.pop(k)) }}{% endfor %}{% endmacro %}"
    files = {
        "site.yml": play("- template: {src: job.j2, dest: /etc/cron.daily/job}"),
        "templates/job.j2": f"#!/bin/sh\n{macro}\n# {{{{ walk(tree) }}}}\nreboot\n",
    }
    assert "forbidden-reboot" in rules(tmp_path, files)
    assert sum(template_steps) < 1000


def test_the_schema_of_a_custom_resource_is_compiled_once(tmp_path, monkeypatch):
    compiled, compile_schema = [], ObjectShape.__init__
    monkeypatch.setattr(
        ObjectShape, "__init__", lambda self, schema: (compiled.append(schema), compile_schema(self, schema))[1]
    )
    task = "- kubernetes.core.k8s: {definition: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w%d}}}\n"
    files = {"site.yml": play("".join(task % n for n in range(5))), "a/crd.yml": DEFINITION, "b/crd.yml": DEFINITION}
    assert "unknown-custom-resource" not in rules(tmp_path, files)
    assert len(compiled) == 1
