from trees import REBOOT, places, play, report_on, write


def test_a_named_task_file_has_the_variables_of_its_playbook(tmp_path):
    files = {
        "site.yml": play("- include_tasks: steps/stop.yml") + "  vars: {unit: etcd}\n",
        "steps/stop.yml": "- service: name={{ unit }} state=stopped\n",
    }
    report = report_on(write(tmp_path, files), "steps/stop.yml")
    assert places(tmp_path, report.findings) == [("forbidden-service-restart", "steps/stop.yml:1")]


def test_a_file_of_a_role_keeps_the_conditions_of_what_includes_it(tmp_path):
    files = {
        "roles/r/tasks/main.yml": "- {include_tasks: off.yml, when: false}\n",
        "roles/r/tasks/off.yml": REBOOT,
        "roles/r/tasks/add.yml": "- command: useradd bob\n",
        "roles/r/tasks/entry.yml": (
            "- {command: id bob, register: bob, failed_when: false}\n"
            "- {include_tasks: add.yml, when: bob.rc != 0}\n"
            "- reboot:\n"
        ),
    }
    report = report_on(write(tmp_path, files))
    assert places(tmp_path, report.findings) == [("forbidden-reboot", "roles/r/tasks/entry.yml:3")]


def test_the_trail_leads_from_the_play_to_the_handler_once(tmp_path):
    files = {
        "plays/site.yml": "- hosts: all\n  roles:\n    - r\n",
        "roles/r/tasks/main.yml": "- ping:\n- import_tasks: more.yml\n",
        "roles/r/tasks/more.yml": "- command: /bin/true\n  notify: go\n",
        "roles/r/handlers/main.yml": "---\n- name: go\n  reboot:\n",
    }
    write(tmp_path, files)
    (tmp_path / "plays/roles").symlink_to("../roles")
    assert places(tmp_path, report_on(tmp_path).findings) == [("forbidden-reboot", "roles/r/handlers/main.yml:2")]
    [finding] = report_on(tmp_path, "plays/site.yml").findings
    assert [(hop.span.path.name, hop.span.line) for hop in finding.via] == [
        ("site.yml", 3),
        ("main.yml", 2),
        ("more.yml", 1),
    ]
