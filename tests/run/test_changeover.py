"""`transition` and `upgrade`: which rounds they play, with which values and files, and what they make of them."""

import json
import os
import subprocess
from contextlib import closing

import pytest

from hookcheck.api import Check, CheckResult, Completed, Play, hookimpl
from hookcheck.model.errors import UsageError
from hookcheck.run.options import RunOptions
from hookcheck.run.revisions import checkout
from hookcheck.run.suite import Suite
from hookcheck.testing import FakeDriver
from trees import HARMLESS, module, write

BUNDLE = "/var/lib/hookcheck/bundle"


def git(root, *arguments):
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *author, *arguments], cwd=root, check=True, capture_output=True)


def commit(root, files):
    write(root, files)
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Base"], ["tag", "base"]):
        git(root, *step)
    return root


def cases(*entries, path="s.sh"):
    tables = (
        f'[[case]]\npath = "{path}"\nname = "{name}"\n{rest}\n' for name, rest in zip("ab", entries, strict=False)
    )
    return {"hookcheck.toml": "".join(tables)}


def script(*lines):
    return {"s.sh": "\n".join(["#!/bin/sh", "test -e /etc/hookcheck-node || exit 1", *lines, ""])}


def act(node, code, values):
    """Comments such as `# append /etc/f {X}` stand for what the code does."""
    for verb, name, *words in (line.split()[1:] for line in code.splitlines() if line.startswith("# ")):
        path = name.format(**values)
        text = " ".join(words).format(**values, random=os.urandom(6).hex()).encode() + b"\n"
        if verb == "refuse" and path in node.files:
            return Completed(1, b"", b"already there")
        if verb == "fail" and values.get(path):
            return Completed(1, b"", b"no")
        if verb == "write" or (verb == "create" and path not in node.files):
            node.files[path] = text
        elif verb == "append" and text not in node.files.get(path, b""):
            node.files[path] = node.files.get(path, b"") + text
        elif verb == "remove":
            node.files.pop(path, None)
    return None


def behave(node, argv, env):
    if list(argv[:2]) == ["rm", "-rf"]:
        node.files = {path: content for path, content in node.files.items() if not path.startswith(argv[2])}
    elif argv[-1].endswith("s.sh") and 'exec "$@" 2>&1' in argv:
        return act(node, node.files[argv[-1]].decode(), env)
    elif argv[0] == "ansible-playbook":
        return one_task_in(argv[-1])
    return None


def one_task_in(file):
    event = {"action": "copy", "status": "ok", "id": "1", "name": "t", "detail": "", "started": 1, "where": f"{file}:1"}
    return Completed(0, json.dumps({"hookcheck": event}).encode(), b"")


class Gate:
    def __init__(self, root, *plugins, upgrade_from=None, driver=None):
        self.driver = driver or FakeDriver(behave)
        options = RunOptions("fake", 60, print, checks=("transition",), upgrade_from=upgrade_from)
        with closing(Suite(root, [root], options, [self, *plugins])) as suite:
            [bundle] = suite.bundles
            self.items = {name: judge() for name, judge in suite.items(bundle).items() if name != "lint"}

    @hookimpl
    def hookcheck_drivers(self):
        return [self.driver]


A, B = 'values = { X = "old" }', 'values = { X = "new" }'


@pytest.mark.parametrize(
    ("lines", "outcome", "phrase", "nodes"),
    [
        (["# write /etc/f x={X}"], "passed", "", 3),
        (["# append /etc/f x={X}"], "failed", "+x=old", 4),
        (["# write /etc/{X}.conf on"], "failed", "file /etc/old.conf", 4),
        (["# create /etc/f x={X}"], "failed", "+x=old", 4),
        (["# create /etc/key k={random}"], "passed", "left out of: file /etc/key", 4),
        (["# create /etc/key k={random} x={X}"], "failed", " x=old\n", 4),
        (["# refuse /etc/f", "# write /etc/f x"], "failed", "after the case 'a', s.sh (s.sh:1) failed", 3),
    ],
)
def test_transition(tmp_path, lines, outcome, phrase, nodes):
    gate = Gate(write(tmp_path, script(*lines) | cases(A, B)))
    verdict = gate.items["transition[b]"]
    assert (verdict.outcome, len(gate.driver.nodes)) == (outcome, nodes)
    assert phrase in "\n".join([verdict.message, *verdict.notes])
    assert "transition[a]" not in gate.items


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ('values = { BAD = "1" }', B, "the case 'a' failed: s.sh"),
        (A, 'values = { BAD = "1" }', "apply failed"),
        ('prepare.units = ["x"]', B, "the case 'a' differs in `prepare`"),
    ],
)
def test_a_transition_that_cannot_be_tried_says_why(tmp_path, first, second, reason):
    verdict = Gate(write(tmp_path, script("# fail BAD") | cases(first, second))).items["transition[b]"]
    assert verdict.outcome == "skipped"
    assert reason in verdict.message


def test_the_earlier_cases_secrets_are_used_and_masked_and_its_ignore_holds(tmp_path):
    first = 'secret_values = { X = "hunter2hunter2" }\nignore = { "/etc/g" = "a cache" }'
    files = script("# append /etc/f x={X}", "# append /etc/g {X}") | cases(first, B)
    verdict = Gate(write(tmp_path, files)).items["transition[b]"]
    assert "file /etc/f" in verdict.message
    assert "/etc/g" not in verdict.message
    assert "hunter2" not in repr(verdict)


def upgraded(root, old, new, *plugins):
    return Gate(write(commit(root, old), new), *plugins, upgrade_from="base")


def test_a_file_of_the_earlier_revision_is_blamed_on_its_line_there(tmp_path):
    old = script("# write /etc/old on") | cases(A) | {"gone.txt": ""}
    commit(tmp_path, old).joinpath("gone.txt").unlink()
    gate = Gate(write(tmp_path, script("# write /etc/new on")), upgrade_from="base")
    verdict = gate.items["upgrade[a]"]
    assert (verdict.outcome, "file /etc/old" in verdict.message) == ("failed", True)
    assert "s.sh@base:1" in verdict.log
    assert f"{BUNDLE}/gone.txt" not in gate.driver.nodes[1].files
    titles = [each["title"] for each in gate.items["apply[a]"].run.rounds]
    assert titles[2:] == ["Apply of the revision base", "Upgrade from the revision base", "Control run"]


@pytest.mark.parametrize(
    ("old", "new", "outcome", "phrase"),
    [
        (script("# write /etc/old on"), script("# remove /etc/old"), "passed", ""),
        (script("# write /etc/old on"), script("# refuse /etc/old"), "failed", "It succeeds on a fresh node"),
        (script("# fail X"), script(), "skipped", "the revision base failed: s.sh (s.sh@base:1)"),
        (script(), {"README.md": "new"}, "skipped", "nothing to upgrade from: the bundle is unchanged"),
        ({}, script(), "skipped", "nothing to upgrade from: the bundle is new"),
        (script("# append /etc/f x={X}"), cases(B), "failed", "+x=old"),
        (script("cp data /etc/") | {"data": "1"}, {"data": "2"}, "passed", ""),
        (script("# append /etc/f x={X}") | {"hookcheck.toml": "["}, cases(B) | script("# write /etc/f"), "passed", ""),
    ],
)
def test_upgrade(tmp_path, old, new, outcome, phrase):
    verdict = upgraded(tmp_path, cases(A) | old, new).items["upgrade[a]"]
    assert verdict.outcome == outcome
    assert phrase in verdict.message


def test_values_that_the_earlier_schema_refuses_are_derived(tmp_path):
    old = module("m")
    [metadata] = (name for name in old if "metadata" in name)
    old[metadata] = "name: m\nversion: 1.0.0\nplaybook: main.yaml\nvaluesJsonSchema: schema.json\n"
    old["m/schema.json"] = '{"type": "object", "additionalProperties": false}'
    verdict = upgraded(tmp_path, old, {"m/schema.json": "{}"} | cases(B, path="m")).items["upgrade[a]"]
    assert (verdict.outcome, "derived from its schema" in verdict.notes[0]) == ("passed", True)


def test_a_moved_bundle_is_followed(tmp_path):
    commit(tmp_path, module("m"))
    git(tmp_path, "mv", "m", "n")
    assert Gate(tmp_path, upgrade_from="base").items["upgrade[default]"].outcome == "passed"


@pytest.mark.parametrize("stages", [("post_init", "pre_run"), ("post_init",)])
def test_a_change_to_a_once_only_hook_never_reaches_existing_nodes(tmp_path, stages):
    def behave(node, argv, env):
        if argv[0] != "ansible-playbook":
            return None
        [play] = json.loads(node.files[argv[-1]].removeprefix(b"---"))
        [hook] = play["vars"]["_hookcheck_files"]
        node.files["/var/lib/hookcheck/handover.json"] = b"{}"
        act(node, node.files[hook].decode(), {})
        return one_task_in(hook)

    def hooks(value):
        return {f"kubeadm.plugins.d/p/{s}/a.yml": f"# create /etc/{s} x={value}\n{HARMLESS}" for s in stages}

    gate = Gate(write(commit(tmp_path, hooks(1)), hooks(2)), upgrade_from="base", driver=FakeDriver(behave))
    verdict = gate.items["upgrade[default]"]
    assert all(f"file /etc/{stage}" in verdict.message for stage in stages)
    assert "An existing cluster does not fire p/post_init/a.yml" in verdict.message


def test_a_plugin_can_play_a_revision(tmp_path):
    class Plugin:
        @hookimpl
        def hookcheck_checks(self):
            def judge(context, trace):
                return CheckResult.of(trace.rounds[0].changes[0].after.text)

            return [Check("old", judge, rounds=lambda context: [Play({"X": "mine"}, "base")])]

    gate = upgraded(tmp_path, script("# write /etc/f then {X}") | cases(A), script("# write /etc/f now"), Plugin())
    assert gate.items["old[a]"].message == "then mine\n"


def test_a_wrong_revision_or_no_repository_is_a_usage_error(tmp_path):
    write(tmp_path, script() | cases(A))
    with pytest.raises(UsageError, match="not a git repository"):
        Gate(tmp_path, upgrade_from="base")
    with pytest.raises(UsageError, match="git knows no commit 'main2'"):
        Gate(commit(tmp_path, {}), upgrade_from="main2")


def test_the_copy_keeps_modes_and_links_and_runs_nothing(tmp_path):
    root, mark = tmp_path / "repository", tmp_path / "ran"
    write(root, {"tool": "x", ".gitattributes": "* filter=mark diff=mark\n"}).joinpath("tool").chmod(0o755)
    (root / "link").symlink_to(tmp_path)
    commit(root, {})
    for key in ("filter.mark.smudge", "filter.mark.clean", "diff.mark.textconv", "core.fsmonitor"):
        git(root, "config", key, f"touch {mark}; cat")
    (root / "tool").write_text("y")
    with closing(checkout.Checkout(root, "base")) as copy:
        assert (copy.edited, copy.come_or_gone, copy.former_place(root / "tool")) == ({root / "tool"}, set(), None)
        assert (os.access(copy.root / "tool", os.X_OK), (copy.root / "link").readlink()) == (True, tmp_path)
    assert (mark.exists(), copy.root.exists()) == (False, False)


def test_a_revision_past_the_limit_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(checkout, "MAX_BYTES", 10)
    verdict = upgraded(tmp_path, script() | cases(A), script("true")).items["upgrade[a]"]
    assert (verdict.outcome, "it holds more than" in verdict.message) == ("skipped", True)


SERVICES = r"""
unit() { printf '[Service]\n%b\n' "$2" >"/etc/systemd/system/$1.service"; }
echo "LEVEL=$N" >/etc/level
unit argument "ExecStart=/bin/sleep 100$N"
unit variable 'EnvironmentFile=/etc/level\nExecStart=/bin/sleep infinity'
unit reader 'ExecStart=/usr/bin/tail -f /etc/level'
unit reloaded 'ExecStart=/usr/bin/tail -f /etc/level\nExecReload=/bin/true'
unit early "ExecStart=/bin/sleep 200$N"
unit restarted "EnvironmentFile=/etc/level\nExecStart=/bin/sleep 300$N"
unit described "ExecStart=/bin/sleep infinity\nRestartSec=$N"
unit guarded "ExecStart=/bin/sleep 400$N"
systemctl try-restart early || true
systemctl daemon-reload
systemctl start argument variable reader reloaded early described guarded
systemctl restart restarted
systemctl reload reloaded
"""


@pytest.mark.node
def test_services_that_keep_their_old_settings(tmp_path):
    files = script(SERVICES) | cases("values = { N = 1 }", "values = { N = 2 }")
    files["hookcheck.toml"] += '[protect]\nunits = ["guarded.service"]\n'
    options = RunOptions("sandbox", 60, print, checks=("transition",))
    with closing(Suite(write(tmp_path, files), [tmp_path], options)) as suite:
        verdict = suite.items(suite.bundles[0])["transition[b]"]()
    failed = {line.split(".")[0] for line in verdict.message.splitlines() if "still runs" in line}
    assert failed == {"argument", "variable", "early"}, verdict
    assert [warning.split(".")[0] for warning in verdict.warnings] == ["reader"]


@pytest.mark.node
def test_what_the_earlier_revision_does_is_not_forbidden_in_this_one(tmp_path):
    commit(tmp_path, script("systemctl restart containerd", "echo on >/etc/old.conf") | cases(A))
    options = RunOptions("sandbox", 60, print, upgrade_from="base")
    with closing(Suite(write(tmp_path, script("echo on >/etc/new.conf")), [tmp_path], options)) as suite:
        items = suite.items(suite.bundles[0])
        upgrade, forbidden = items["upgrade[a]"](), items["forbidden[a]"]()
    assert (upgrade.outcome, forbidden.outcome) == ("failed", "passed")
    assert "file /etc/old.conf: created\n    last written during s.sh (s.sh@base:" in upgrade.message
