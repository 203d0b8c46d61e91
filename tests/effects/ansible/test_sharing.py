"""Work that is done for one bundle is used for the next only where it gives the same."""

import pytest

from trees import places, play, report_on, write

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
