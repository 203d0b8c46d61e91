"""Playbooks that share a role, a task file, a script and variables, for Hypothesis."""

from hypothesis import strategies as st

RESTART = "service: {name: '{{ unit }}', state: restarted}"
UNITS = st.sampled_from(["nginx", "kubelet", "containerd"])
OPERATIONS = st.sampled_from(
    [
        "- ping:\n",
        "- reboot:\n",
        f"- {RESTART}\n",
        f"- {RESTART}\n  when: unit != 'kubelet'\n",
        "- shell: echo {{ unit }} >> /etc/units\n",
        "- command: iptables -A INPUT -m comment --comment {{ unit }} -j ACCEPT\n",
    ]
)
USES = st.sampled_from(
    [
        "- include_role: {name: r}\n",
        "- include_tasks: tasks/shared.yml\n",
        "- include_tasks: 'tasks/{{ part }}.yml'\n  vars: {part: shared}\n",
        "- script: files/run.sh {{ unit }}\n",
    ]
)


def playbook(hosts="all", unit=None, has_role=False, tasks=(), imports=False):
    text = f"- hosts: {hosts}\n  vars: {{{f'unit: {unit}' if unit else ''}}}\n  roles: [{'r' * has_role}]\n"
    text += "  tasks:\n" + "".join(f"    {line}\n" for task in ("- ping:", *tasks) for line in task.splitlines())
    return text + "- import_playbook: a.yml\n  vars: {unit: kubelet}\n" * imports


def playbooks(imports):
    steps = st.lists(USES | OPERATIONS, max_size=2)
    return st.builds(playbook, st.sampled_from(["all", "canary"]), st.none() | UNITS, st.booleans(), steps, imports)


TASKS = st.lists(OPERATIONS, min_size=1, max_size=3).map("".join)
CONTENTS = {
    "a.yml": playbooks(st.just(False)),
    "b.yml": playbooks(st.booleans()),
    "group_vars/all.yml": UNITS.map("unit: {}\n".format),
    "tasks/shared.yml": TASKS,
    "files/run.sh": st.sampled_from(["date", "reboot", 'systemctl restart "$1"']).map("#!/bin/sh\n{}\n".format),
    "roles/r/tasks/main.yml": TASKS | st.just("- command: date\n  notify: bounce\n"),
    "roles/r/defaults/main.yml": UNITS.map("unit: {}\n".format),
    "roles/r/handlers/main.yml": st.just(f"- name: bounce\n  {RESTART}\n"),
}
NEW = CONTENTS | {"c.yml": playbooks(st.booleans()), "group_vars/canary.yml": CONTENTS["group_vars/all.yml"]}
