"""Values and conditions as a whole walk sees them, where results are also used again."""

import pytest

from trees import places, play, report_on, write

RESTART = "forbidden-service-restart"
STOP = "service: {name: '{{ unit }}', state: stopped}"
EITHER = "- set_fact: {unit: \"{{ 'docker' if free else 'chrony' }}\"}\n"
INCLUDED = {"demo/stop.yaml": f"- {STOP}\n"}


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        (f"- set_fact: {{unit: docker}}\n- set_fact: {{unit: chrony}}\n- {STOP}", []),
        (f"- set_fact: {{unit: docker}}\n- {{set_fact: {{unit: chrony}}, when: free}}\n- {STOP}", [RESTART]),
        (f"- set_fact: {{unit: docker}}\n- {{when: free, block: [set_fact: {{unit: chrony}}, {STOP}]}}", []),
        (f"- set_fact: {{unit: docker}}\n- {{when: free, block: [set_fact: {{unit: chrony}}]}}\n- {STOP}", [RESTART]),
        (f"- set_fact: {{unit: chrony}}\n- {{when: free, block: [set_fact: {{unit: docker}}]}}\n- {STOP}", [RESTART]),
        (f"{EITHER}- {{{STOP}, when: \"unit != 'docker'\"}}", []),
        (f"{EITHER}- {{{STOP}, when: \"unit != 'chrony'\"}}", [RESTART]),
        (f"{EITHER}- {{when: not free, block: [{STOP}]}}", []),
        ("- {include_tasks: stop.yaml, loop: [a, b, docker], loop_control: {loop_var: unit}}", [RESTART]),
        ("- {include_tasks: stop.yaml, vars: {unit: '{{ item }}'}, loop: [a, docker]}", [RESTART]),
        ("- {include_tasks: stop.yaml, vars: {unit: '{{ item }}'}, loop: [a, b]}", []),
        (
            "- set_fact: {all: []}\n"
            '- {set_fact: {all: "{{ all + [item] }}"}, loop: [a, docker, b]}\n'
            f"- {{{STOP}, loop: '{{{{ all }}}}', loop_control: {{loop_var: unit}}}}",
            [RESTART],
        ),
        ("- {command: mkdir /opt/a}", ["not-idempotent"]),
        ("- {stat: {path: /opt/a}, register: s}\n- {command: mkdir /opt/a, when: not s.stat.exists}", []),
        ("- command: echo {{ 9 ** (9 ** 9) }}", ["limit-exceeded"]),
    ],
)
def test_findings(tmp_path, tasks, expected):
    report = report_on(write(tmp_path, {"demo/main.yaml": play(tasks)} | INCLUDED), "demo/main.yaml")
    assert [finding.rule for finding in report.findings] == expected


def test_a_command_in_a_template_is_reported_on_its_own_line(tmp_path):
    tasks = "- shell: |\n    {% if free %}\n    echo {{ word }}\n    {% endif %}\n    reboot"
    report = report_on(write(tmp_path, {"demo/main.yaml": play(tasks)}))
    assert places(tmp_path, report.findings) == [("forbidden-reboot", "demo/main.yaml:7")]


def test_a_playbook_that_only_imports_another_is_in_the_trail(tmp_path):
    write(tmp_path, {"site.yml": "- import_playbook: plays/real.yml\n", "plays/real.yml": play("- reboot:")})
    (finding,) = report_on(tmp_path, "site.yml").findings
    assert [hop.message for hop in finding.via] == ["imports real.yml"]
