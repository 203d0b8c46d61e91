"""A lint of a role passes over the tasks around it, but not those that bear on it."""

import pytest

from hookcheck.effects.ansible.modules import Modules
from trees import report_on, write

RESTART = "- service: {name: '{{ unit }}', state: restarted}\n"
SITE = {"site.yml": "- {hosts: all, roles: [before, web, after]}\n"}
IDLE = {f"roles/{name}/tasks/main.yml": "- ping:\n" for name in ("before", "web", "after")}


@pytest.mark.parametrize(
    "files",
    [
        {"roles/before/tasks/main.yml": "- set_fact: {unit: kubelet}\n", "roles/web/tasks/main.yml": RESTART},
        {
            "roles/before/tasks/main.yml": "- {command: echo kubelet, register: r}\n"
            "- set_fact: {unit: '{{ r.stdout }}'}\n",
            "roles/web/tasks/main.yml": RESTART,
        },
        {
            "roles/after/tasks/main.yml": "- {command: date, notify: bounce}\n",
            "roles/web/handlers/main.yml": "- {name: bounce, service: {name: kubelet, state: restarted}}\n",
        },
        {
            "roles/web/tasks/main.yml": "- copy: {src: bounce.sh, dest: /opt/bounce.sh}\n",
            "roles/web/files/bounce.sh": 'systemctl restart "$1"\n',
            "roles/after/tasks/main.yml": "- command: sh /opt/bounce.sh kubelet\n",
        },
        {
            "roles/web/files/bounce.sh": 'systemctl restart "$1"\n',
            "roles/after/tasks/main.yml": "- script: roles/web/files/bounce.sh kubelet\n",
        },
        {
            "site.yml": "- hosts: all\n  roles: [after]\n"
            "  handlers: [{name: bounce, include_tasks: roles/web/tasks/main.yml, vars: {unit: kubelet}}]\n",
            "roles/after/tasks/main.yml": "- {command: date, notify: bounce}\n",
            "roles/web/tasks/main.yml": RESTART,
        },
    ],
    ids=["fact", "result", "notification", "installed script", "script by its path", "another's handler"],
)
def test_what_other_roles_cause_in_it_is_found(tmp_path, files):
    findings = report_on(write(tmp_path, SITE | IDLE | files), "roles/web").findings
    assert "forbidden-service-restart" in {finding.rule for finding in findings}


def test_other_tasks_are_not_worked_out(tmp_path, monkeypatch):
    seen, run = [], Modules.run
    monkeypatch.setattr(
        Modules, "run", lambda self, action, *rest: seen.append(action.module) or run(self, action, *rest)
    )
    report_on(write(tmp_path, SITE | IDLE | {"roles/after/tasks/main.yml": "- reboot:\n"}), "roles/web")
    assert set(seen) == {"ping"}
