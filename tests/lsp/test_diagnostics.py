"""What an editor is told about its files."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from benchmarks.lsp_client import Client
from benchmarks.timing import BenchmarkError

from editing import ROLE, corners, editing, rules
from hookcheck.api import Page, Rule, Severity, hookimpl
from hookcheck.cli import main
from hookcheck.lint.session import Request, Session, SessionOptions
from hookcheck.lsp import scheduler
from hookcheck.plugins import Plugins
from trees import HARMLESS, METADATA, REBOOT, module, play, report_on, write

RESTART = "forbidden-service-restart"
REBOOTS = "forbidden-reboot"
TASKS, DEFAULTS = "roles/web/tasks/main.yml", "roles/web/defaults/main.yml"
SITE = "- hosts: all\n  roles:\n    - role: web\n      unit: containerd\n"


def session_with(check):
    class Plugin:
        @hookimpl
        def hookcheck_rules(self):
            return [Rule("mine", lambda: Page(Severity.ERROR, "Mine.", "Mend it."), check)]

    return Session(SessionOptions(), Plugins.load([Plugin()]))


def test_unsaved_text_is_linted_and_the_disk_is_left_alone(root, editor):
    path = write(root, module("ntp")) / "ntp/main.yaml"
    assert editor.opened(path) == []
    (found,) = editor.changed(path, play(HARMLESS + REBOOT))
    assert (found["code"], found["severity"], found["source"]) == (REBOOTS, 1, "hookcheck")
    assert corners(found["range"]) == (3, 6, 3, 29)
    assert path.read_text() == play(HARMLESS)
    assert editor.changed(path, play(HARMLESS)) == []


def test_files_that_are_not_on_disk_yet_make_a_bundle(root, editor):
    metadata, playbook = root / "new/metadata.yaml", root / "new/main.yaml"
    assert rules(editor.opened(metadata, METADATA)) == ["missing-playbook"]
    assert rules(editor.opened(playbook, play(REBOOT))) == [REBOOTS]
    editor.wait_for(metadata)
    editor.close(playbook)
    editor.wait_for(metadata, "missing-playbook")
    editor.wait_for(playbook)


@pytest.mark.parametrize(("encoding", "start"), [(None, 14), ("utf-8", 17), ("utf-32", 13)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_columns_are_counted_in_the_encoding_that_was_agreed(root, encoding, start, line_end):
    text = play("- shell: |\n    é😀=1;  reboot").replace("é😀=1; ", ": é😀;").replace("\n", line_end)
    capabilities = {"general": {"positionEncodings": [encoding]}} if encoding else {}
    with editing(root, capabilities=capabilities) as editor:
        (found,) = editor.opened(root / "site.yml", "# A form feed is no line end: \u00a0" + line_end + text)
    assert corners(found["range"]) == (4, start + 1, 4, start + 7)


def test_a_script_keeps_the_mark_that_the_editor_hides(root, editor):
    path = write(root, {"a.sh": "\ufeff#!/bin/sh\necho a\n"}) / "a.sh"
    assert rules(editor.opened(path, "#!/bin/sh\necho b\n")) == ["wrong-encoding"]


@pytest.mark.usefixtures("size")
def test_an_edit_to_the_defaults_changes_the_findings_of_the_tasks(root, editor):
    write(root, ROLE)
    assert editor.opened(root / TASKS) == editor.opened(root / DEFAULTS) == []
    editor.change(root / DEFAULTS, "unit: containerd\n")
    editor.wait_for(root / TASKS, RESTART)
    editor.close(root / DEFAULTS)
    editor.wait_for(root / TASKS)


@pytest.mark.usefixtures("size")
def test_an_edit_to_the_schema_changes_the_findings_of_a_file_that_is_not_open(root, editor, day2_module):
    def schema(*units):
        return json.dumps({"properties": {"unit": {"enum": units}}, "required": ["unit"]})

    directory = day2_module("ntp", "- service: {name: '{{ values.unit }}', state: restarted}", schema("ntp"))
    directory = directory.rename(root / "ntp")
    editor.opened(directory / "schema.json")
    editor.wait_for(directory / "main.yaml")
    editor.change(directory / "schema.json", schema("ntp", "containerd"))
    editor.wait_for(directory / "main.yaml", RESTART)
    editor.close(directory / "schema.json")
    editor.wait_for(directory / "main.yaml")


@pytest.mark.usefixtures("size")
def test_a_finding_in_a_closed_file_shows_from_the_open_one(root, editor):
    write(root, {**module("ntp", HARMLESS + "- import_tasks: more.yaml"), "ntp/more.yaml": HARMLESS + REBOOT})
    main, more = root / "ntp/main.yaml", root / "ntp/more.yaml"
    (pointer,) = editor.opened(main)
    (found,) = editor.wait_for(more, REBOOTS)
    assert pointer["message"].startswith("more.yaml:2: ")
    assert [each["location"] for each in pointer["relatedInformation"]] == [
        {"uri": more.as_uri(), "range": found["range"]}
    ]
    assert found["relatedInformation"] == [
        {"location": {"uri": main.as_uri(), "range": pointer["range"]}, "message": "includes more.yaml"}
    ]
    assert rules(editor.opened(more)) == [REBOOTS]
    editor.wait_for(main)
    assert editor.changed(more, HARMLESS) == []


def test_a_file_keeps_its_findings_when_the_editor_spells_its_uri_otherwise(root, editor):
    write(root, {**module("ntp", "- import_tasks: more.yaml"), "ntp/more.yaml": REBOOT})
    editor.opened(root / "ntp/main.yaml")
    editor.wait_for(more := root / "ntp/more.yaml", REBOOTS)
    item = {"uri": more.as_uri().replace("%3B", ";"), "languageId": "yaml", "version": 1, "text": REBOOT}
    editor.notify("textDocument/didOpen", textDocument=item)
    editor.until(lambda _: item["uri"] in editor.diagnostics)
    assert (editor.diagnostics[more.as_uri()], rules(editor.diagnostics[item["uri"]])) == ([], [REBOOTS])


def test_a_baseline_hides_what_it_records(root, monkeypatch):
    path = write(root, module("ntp", REBOOT)) / "ntp/main.yaml"
    monkeypatch.chdir(root)
    main(["lint", "--write-baseline", "known.json"])
    with editing(root, session=Session(SessionOptions(baseline=Path("known.json")))) as editor:
        assert rules(editor.opened(path, play("- service: name=docker state=restarted\n" + REBOOT))) == [RESTART]


def test_a_file_is_one_under_each_of_its_names(root, editor):
    write(root, {**module("ntp", "- import_tasks: link.yaml"), "shared/real.yaml": HARMLESS})
    (root / "ntp/link.yaml").symlink_to("../shared/real.yaml")
    editor.opened(root / "shared/real.yaml")
    editor.opened(root / "ntp/main.yaml")
    editor.changed(root / "shared/real.yaml", "- include_tasks: gone.yaml\n" + REBOOT)
    editor.actions(root / "ntp/main.yaml", 0)
    assert rules(editor.diagnostics[(root / "shared/real.yaml").as_uri()]).count(REBOOTS) == 1
    assert not editor.published(root / "ntp/link.yaml")


def test_changes_on_disk_are_followed_without_being_reported(root, editor):
    write(root, ROLE)
    editor.opened(root / TASKS)
    write(root, {DEFAULTS: "unit: containerd\n"})
    editor.wait_for(root / TASKS, RESTART)
    write(root, {"hookcheck.toml": f'[[allow]]\nrule = "{RESTART}"\npath = "roles"\nreason = "drained"\n'})
    editor.wait_for(root / TASKS)


@pytest.mark.usefixtures("size")
def test_a_broken_configuration_is_shown_once_and_then_mended(root, editor):
    path = write(root, {**module("ntp", REBOOT), "hookcheck.toml": "colour = 1\n"}) / "ntp/main.yaml"
    editor.opened(path)
    (error,) = editor.changed(path, play(REBOOT + HARMLESS))
    assert "was not fully checked" in error["message"]
    assert editor.ask("completion", path, 0, 0) == []
    assert ["colour" in message for message in editor.told()] == [True]
    (root / "hookcheck.toml").unlink()
    editor.wait_for(path, REBOOTS)


def test_each_folder_and_each_nested_project_has_its_own_policy(tmp_path):
    allow = f'[[allow]]\nrule = "{REBOOTS}"\nstage = "apply"\nreason = "ours"\n'
    names = ("strict", "lenient", "strict/inner", "outside")
    write(tmp_path, {f"{name}/site.yml": play(REBOOT) for name in names})
    write(tmp_path, {f"{name}/hookcheck.toml": allow for name in names[1:]})
    with editing(tmp_path / "strict", tmp_path / "lenient") as editor:
        assert [rules(editor.opened(tmp_path / name / "site.yml")) for name in names] == [[REBOOTS], [], [], []]


def test_a_failing_plugin_is_shown_beside_the_other_findings_without_secrets(root):
    def check(_):
        raise ValueError("no hunter2hunter2")

    with editing(root, session=session_with(check)) as editor:
        text = play("- shell: reboot\n  vars: {db_password: hunter2hunter2}")
        assert {"", REBOOTS} <= set(rules(editor.opened(root / "site.yml", text)))
        assert editor.ask("hover", root / "site.yml", 0, 0) is None
    assert ["ValueError: no ********" in message for message in editor.told()] == [True]
    assert "hunter2" not in json.dumps(editor.received)


def test_no_message_holds_a_secret(root, editor):
    text = play("- shell: echo {{ word }} >> /etc/{{ word }}\n  no_log: true\n  vars: {word: hunter2hunter2}")
    assert "not-idempotent" in rules(editor.opened(root / "site.yml", text))
    assert editor.actions(root / "site.yml", 2)
    assert "hunter2" not in json.dumps(editor.received)


def test_what_is_no_file_is_passed_over(root, editor):
    name = {"uri": "untitled:Untitled-1"}
    editor.notify("textDocument/didOpen", textDocument={**name, "languageId": "yaml", "version": 1, "text": REBOOT})
    assert editor.request("textDocument/hover", textDocument=name, position={"line": 0, "character": 3}) is None
    editor.notify("textDocument/didClose", textDocument=name)
    assert editor.opened(root / "notes.md", "# Notes\n") == []
    assert (list(editor.diagnostics), editor.told()) == ([(root / "notes.md").as_uri()], [])


@pytest.mark.usefixtures("size")
def test_a_slow_lint_blocks_no_request_and_only_the_latest_text_is_answered(root):
    started, may_go_on, linted = threading.Event(), threading.Event(), []

    def check(activity):
        linted.append(len(activity.calls))
        started.set()
        may_go_on.wait()
        return ()

    path = root / "site.yml"
    with editing(root, session=session_with(check)) as editor:
        editor.open(path, play(REBOOT))
        started.wait()
        for count in range(2, 9):
            editor.change(path, play(HARMLESS * count) + "# hookcheck: ignore[forbidden-reboot")
        assert REBOOTS in editor.ask("hover", path, 10, 25)["contents"]["value"]
        assert REBOOTS in [item["label"] for item in editor.ask("completion", path, 10, 25)]
        may_go_on.set()
        editor.answer(path)
    assert [each["version"] for each in editor.published(path)] == [8]
    assert linted == [1, 8]


def test_in_a_small_project_the_first_answer_is_the_whole_one(root, editor):
    path = write(root, {**ROLE, "site.yml": SITE}) / TASKS
    assert rules(editor.opened(path)) == [RESTART]
    assert rules(editor.changed(path, f"# hookcheck: ignore[{RESTART}] drained\n{HARMLESS}")) == ["unused-suppression"]
    assert editor.actions(path, 0)[0]["isPreferred"]


def test_the_first_answer_holds_nothing_of_what_other_open_files_found_earlier(root, editor):
    handlers = "roles/web/handlers/main.yml"
    write(root, {**ROLE, DEFAULTS: "unit: containerd\n", handlers: "- {name: a, ping: }\n"})
    for name in (handlers, TASKS, DEFAULTS):
        editor.opened(root / name)
    editor.actions(root / handlers, 0)
    editor.actions(root / TASKS, 0)
    editor.change(root / DEFAULTS, "unit: nginx\n")
    assert editor.answer(root / TASKS) == []


def test_a_file_that_is_in_no_bundle_shows_what_its_readers_find(root, editor):
    write(root, {"site.yml": play(ROLE[TASKS]), "other/a.sh": "#!/bin/sh\nreboot\n"})
    path = root / "group_vars/all.yml"
    assert editor.opened(path, "unit: containerd\n") == []
    editor.wait_for(root / "site.yml", RESTART)
    assert rules(editor.changed(path, "unit: [\n")) == ["syntax-error"]
    editor.close(path)
    editor.wait_for(root / "site.yml")
    assert not editor.published(root / "other/a.sh")


def test_a_new_playbook_is_a_user_of_a_role_whether_it_is_saved_or_not(root, editor):
    path = write(root, ROLE) / TASKS
    assert editor.opened(path) == []
    editor.opened(root / "site.yml", SITE)
    assert rules(editor.answer(path)) == [RESTART]
    editor.close(root / "site.yml")
    editor.wait_for(path)
    write(root, {"site.yml": SITE})
    editor.wait_for(path, RESTART)


def test_without_a_folder_or_a_repository_a_role_is_still_whole(tmp_path):
    write(tmp_path, {**ROLE, DEFAULTS: "unit: containerd\n"})
    with editing() as editor:
        assert rules(editor.opened(tmp_path / TASKS)) == [RESTART]


def test_changes_to_ranges_are_applied(root, editor):
    editor.opened(path := root / "site.yml", play("- shell: echo 😀; true").replace("\n", "\r\n"))
    changes = [
        {"range": {"start": {"line": 2, "character": start}, "end": {"line": 2, "character": end}}, "text": text}
        for start, end, text in [(22, 26, "boot"), (22, 22, "re")]
    ]
    editor.versions[path] = 2
    editor.notify("textDocument/didChange", textDocument={"uri": path.as_uri(), "version": 2}, contentChanges=changes)
    (found,) = editor.answer(path)
    assert (found["code"], corners(found["range"])) == (REBOOTS, (2, 22, 2, 28))


def test_every_request_is_answered(root, editor):
    editor.opened(path := root / "site.yml", play(REBOOT))
    name, place = {"uri": path.as_uri()}, {"line": 2, "character": 0}
    assert editor.request("textDocument/codeAction", textDocument=name, range={"start": place, "end": place})
    with pytest.raises(BenchmarkError, match="Invalid Params"):
        editor.request("textDocument/hover", textDocument=name)


def test_what_only_a_playbook_causes_comes_afterwards_and_does_not_flicker(root, editor, wide):
    path = write(root, {**ROLE, "site.yml": SITE}) / TASKS
    wide(True)
    assert editor.opened(path) == []
    (found,) = editor.final_answer(path)
    (expected,) = report_on(root, TASKS).findings
    assert (found["code"], found["message"]) == (RESTART, f"{expected.message}\n{expected.remedy}")
    assert found["relatedInformation"][0]["location"]["uri"] == (root / "site.yml").as_uri()
    wide(False)
    (moved,) = editor.changed(path, HARMLESS + ROLE[TASKS])
    assert corners(moved["range"]) == (1, 2, 3, 20)
    commented = f"{HARMLESS}# hookcheck: ignore[{RESTART}] drained\n{ROLE[TASKS]}"
    assert editor.changed(path, commented) == []
    wide(True)
    editor.opened(root / "site.yml", SITE.replace("containerd", "nginx"))
    editor.wait_for(path, "unused-suppression")


@pytest.mark.usefixtures("large")
def test_a_large_role_gets_a_preview_that_keeps_the_other_findings(root, editor, monkeypatch):
    monkeypatch.setattr(scheduler, "_SLOW_SECONDS", -1)
    restart = "- set_fact: {unit: containerd}\n" + ROLE[TASKS]
    path = write(root, {**ROLE, TASKS: restart + HARMLESS}) / TASKS
    assert rules(editor.opened(path)) == [RESTART]
    for text, expected in [
        (REBOOT + restart, [REBOOTS, RESTART]),
        (HARMLESS + restart + "  become: true\n", [RESTART]),
    ]:
        preview, own = editor.changed(path, text), editor.answer(path)
        assert rules(preview) == rules(own) == expected
        assert [each["range"]["start"] for each in preview if each["code"] == RESTART] == [{"line": 2, "character": 2}]


def test_the_command_keeps_its_output_clean_and_imports_nothing_from_the_project(root, tmp_path):
    trap = f"open({str(tmp_path / 'imported')!r}, 'w')"
    noisy = "print('loaded', flush=True)\ndef check(activity):\n    print('checked', flush=True)\n    return ()\n"
    write(
        tmp_path, {"rules/noisy/__init__.py": noisy, "rules/noisy/README.md": "# noisy (note)\n\nA.\n\n**Fix:** B.\n"}
    )
    write(root, {"large.txt": "a\n" * 2**16})  # So that a second process lints it too.
    write(root, {"pickle.py": trap, "hookcheck/__init__.py": trap, "site.yml": play(REBOOT)})
    command = [
        sys.executable,
        "-P",
        "-m",
        "hookcheck",
        "lsp",
        "--stdio",
        "--no-cache",
        "--rules-dir",
        tmp_path / "rules",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=root, **pipes) as server:
        client = Client(server.stdin, server.stdout)
        client.start(root)
        client.open(root / "site.yml", play(REBOOT))
        assert rules(client.final_answer(root / "site.yml")) == [REBOOTS]
        client.stop()
        assert server.stderr.read().split() == [b"loaded", b"checked"] * 2
    assert server.returncode == 0
    assert not (tmp_path / "imported").exists()


def test_each_further_key_lints_one_excerpt(root):
    linted = []
    session = session_with(lambda activity: linted.append(activity) or ())
    path = write(root, ROLE) / TASKS
    for word in ("a", "ab", "abc"):
        preview = session.preview(Request(path, root, {path: f"{ROLE[TASKS]}- shell: reboot {word}\n"}), ROLE[TASKS])
        assert (preview.before, [each.rule for each in preview.after.findings]) == ((), [REBOOTS])
    assert len(linted) == 4


@pytest.mark.posix
def test_a_wide_lint_that_dies_is_shown_and_the_other_findings_stay(root, editor, wide, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    wide(True)
    editor.open(root / "site.yml", play(REBOOT))
    assert rules(editor.final_answer(root / "site.yml")) == ["", REBOOTS]
    assert ["ended with the status 1" in message for message in editor.told()] == [True]
