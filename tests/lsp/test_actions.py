"""Hover, fixes and suppressions."""

import pytest

from editing import ROLE, applied, editing, rules
from trees import HARMLESS, REBOOT, module, play, write

DSF = "namespaces:\n  web:\napps:\n  shop:\n    namespace: web\n    enabled: true\n    chart: a/b\n    version: 1.0.0\n"
DSF = f"helmRepos:\n  a: https://charts.example\n{DSF}    hooks:\n"
TOML = '[helmRepos]\na = "https://charts.example"\n[namespaces.web]\n[apps.shop]\nnamespace = "web"\nenabled = true\n'
TOML += 'chart = "a/b"\nversion = "1.0.0"\n[apps.shop.hooks]\n'
SCRIPTS = """apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data:
  config.json: '{"scripts": [{"scriptName": "a.sh", "order": 1}]}'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a.sh, namespace: user-system, labels: {bke.preprocess.script: "true"}}
data:
"""
CAPABLE = {"workspace": {"workspaceEdit": {"documentChanges": True}}, "window": {"showDocument": {"support": True}}}


def titled(actions, start):
    (action,) = (each for each in actions if each["title"].startswith(start))
    return action


def edited(editor, path, action):
    return applied(editor.texts[path], action["edit"]["changes"][path.as_uri()])


def test_hover_shows_the_page_of_the_finding_there(root, editor):
    editor.opened(path := root / "site.yml", play(HARMLESS + REBOOT))
    page = editor.ask("hover", path, 3, 10)["contents"]["value"]
    assert page.startswith("### forbidden-reboot")
    assert "**Fix:**" in page
    assert editor.ask("hover", path, 2, 10) is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("site.yml", "- hosts: all\n  tasks:\n    - ping:\n    @\n    - name: A\n      reboot:\n"),
        ("site.yml", "- hosts: all\r\n  tasks:\r\n    @\r\n    - reboot:\r\n"),
        ("site.yml", "- hosts: all\n  tasks:\n    @\n    - shell: |\n        sync\n        reboot\n"),
        ("site.yml", "- hosts: all\n  tasks:\n    @\n    - shell: >\n        sync;\n        reboot\n"),
        ("site.yml", "@\n- {hosts: all, tasks: [{reboot: }]}\n"),
        ("a.toml", TOML + '@\npostInstall = "reboot"\n'),
        ("a.yaml", DSF + "      @\n      postInstall: reboot\n"),
        ("a.sh", "#!/bin/sh\n@\nreboot\n"),
        ("a.sh", "#!/bin/sh\nif [ -e /a ]; then\n\tsync\n\t@\n\treboot\nfi\n"),
        ("a.sh", "#!/bin/sh\n@\nsync && \\\n  reboot\n"),
        ("a.sh", "#!/bin/sh\n@\nsh -c 'sync\nreboot'\n"),
        ("a.sh", "#!/bin/sh\n@\nsh <<EOF\nsync\nreboot\nEOF\n"),
        ("a.yaml", SCRIPTS + "  a.sh: |\n    #!/bin/sh\n    set -e\n    @\n    reboot\n"),
        ("a.yaml", SCRIPTS + "  @\n  a.sh: >\n    set -e;\n    reboot\n"),
    ],
)
def test_a_suppression_covers_its_finding_and_asks_for_a_reason(root, editor, name, expected):
    rule, path = "forbidden-reboot", root / name
    text = "".join(line for line in expected.splitlines(keepends=True) if "@" not in line)
    (found,) = (each for each in editor.opened(path, text) if each["code"] == rule)
    others = [each for each in rules(editor.diagnostics[path.as_uri()]) if each != rule]
    action = titled(editor.actions(path, found["range"]["start"]["line"]), f"Suppress {rule}")
    comment = f"# hookcheck: ignore[{rule}] "
    assert edited(editor, path, action) == expected.replace("@", comment)
    assert rules(editor.changed(path, expected.replace("@", comment))) == sorted([*others, "unexplained-suppression"])
    assert rules(editor.changed(path, expected.replace("@", comment + "it's drained"))) == others


def test_json_gets_no_comment(root, editor):
    assert editor.opened(path := root / "site.json", '[{"hosts": "all", "tasks": [\n{"reboot": {}}]}]')
    assert editor.actions(path, 1) == []


def test_a_finding_in_a_closed_file_is_suppressed_there_and_the_cursor_goes_to_the_reason(root):
    write(root, {**module("ntp", "- import_tasks: more.yaml"), "ntp/more.yaml": HARMLESS + REBOOT})
    with editing(root, capabilities=CAPABLE) as editor:
        editor.opened(root / "ntp/main.yaml")
        action = titled(editor.actions(root / "ntp/main.yaml", 2), "Suppress forbidden-reboot in more.yaml:2")
        (change,) = action["edit"]["documentChanges"]
        assert change["textDocument"] == {"uri": (root / "ntp/more.yaml").as_uri(), "version": None}
        editor.request("workspace/executeCommand", **action["command"])
        (shown,) = (each["params"] for each in editor.received if each.get("method") == "window/showDocument")
        assert shown["selection"]["start"] == {"line": 1, "character": len(change["edits"][0]["newText"]) - 1}


def test_a_safe_fix_is_preferred_and_fits_the_latest_text(root, editor):
    text = (DSF + "      # 😀\n      postinstall: sync\n").replace("\n", "\r\n")
    editor.opened(path := root / "a.yaml", text)
    editor.change(path, "# New\r\n" + text)
    fix, *_, suppression = editor.actions(path, 13, only=["quickfix"])
    assert (fix["kind"], fix["isPreferred"], suppression["title"][:8]) == ("quickfix", True, "Suppress")
    assert edited(editor, path, fix) == "# New\r\n" + text.replace("postinstall", "postInstall")


def test_an_edit_names_the_version_that_it_is_for(root):
    with editing(root, capabilities=CAPABLE) as editor:
        editor.opened(path := root / "a.yaml", DSF)
        editor.change(path, DSF + "      postinstall: sync\n")
        (change,) = editor.actions(path, 11)[0]["edit"]["documentChanges"]
    assert change["textDocument"] == {"uri": path.as_uri(), "version": 2}


def test_fix_all_applies_the_safe_fixes_and_no_others(root, editor):
    text = (DSF + "      postinstall: sync\n      preUpgarde: sync\n      PREDELETE: sync").replace("\n", "\r\n")
    editor.open(path := root / "a.yaml", text)
    (action,) = editor.actions(path, 0, only=["source.fixAll"])
    fixed = edited(editor, path, action)
    assert fixed == text.replace("postinstall", "postInstall").replace("PREDELETE", "preDelete")
    editor.change(path, fixed)
    assert editor.actions(path, 0, only=["source.fixAll"]) == []
    unsafe = editor.actions(path, 12)[0]
    assert (unsafe["title"].endswith("(unsafe)"), unsafe["isPreferred"]) == (True, False)


def test_fix_all_keeps_a_suppression_that_only_a_playbook_needs(root, editor, wide):
    needed = "# hookcheck: ignore[forbidden-service-restart] drained\n" + ROLE["roles/web/tasks/main.yml"]
    write(root, {**ROLE, "site.yml": "- hosts: all\n  roles: [{role: web, unit: containerd}]\n"})
    wide(True)
    editor.open(
        path := root / "roles/web/tasks/main.yml", f"{needed}# hookcheck: ignore[forbidden-reboot] a\n{HARMLESS}"
    )
    assert rules(editor.final_answer(path)) == ["unused-suppression"]
    wide(False)
    (action,) = editor.actions(path, 0, only=["source"])
    assert edited(editor, path, action) == needed + HARMLESS

    editor.changed(path, "# Moved\n" + editor.texts[path])
    assert rules(editor.diagnostics[path.as_uri()]) == ["unused-suppression"]
    assert editor.actions(path, 5) == []  # Its fix is for the earlier text.
