"""Work grows with the code and no faster. It is counted in steps and calls, never in seconds."""

import sys

import pytest

from hookcheck.effects.record import Record
from hookcheck.kubernetes.schemas import Shape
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


@pytest.mark.parametrize(("tree", "size"), [(appends, 10), (groups, 50)])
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


def test_a_macro_that_walks_an_unknown_value_ends(tmp_path, template_steps):
    macro = "{% macro walk(m) %}{% for k in m %}{{ walk(m.pop(k)) }}{% endfor %}{% endmacro %}"
    files = {
        "site.yml": play("- template: {src: job.j2, dest: /etc/cron.daily/job}"),
        "templates/job.j2": f"#!/bin/sh\n{macro}\n# {{{{ walk(tree) }}}}\nreboot\n",
    }
    assert "forbidden-reboot" in rules(tmp_path, files)
    assert sum(template_steps) < 1000


def test_the_schema_of_a_custom_resource_is_compiled_once(tmp_path, monkeypatch):
    compiled, compile_schema = [], Shape.__init__
    monkeypatch.setattr(
        Shape, "__init__", lambda self, schema: (compiled.append(schema), compile_schema(self, schema))[1]
    )
    task = "- kubernetes.core.k8s: {definition: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w%d}}}\n"
    files = {"site.yml": play("".join(task % n for n in range(5))), "a/crd.yml": DEFINITION, "b/crd.yml": DEFINITION}
    assert "unknown-custom-resource" not in rules(tmp_path, files)
    assert len(compiled) == 1
