import pytest

from hookcheck.effects.modules import MODULES
from hookcheck.model.effect import Change, Resource
from hookcheck.model.grammar import Copy, ModuleCall, RunCommand, RunScript
from hookcheck.model.holes import Hole

UNKNOWN, NOW = Hole.UNKNOWN.named("x"), Hole.VOLATILE.named("now")
LABELS = {"metadata": {"name": "n", "labels": {"a": "b"}}}


def outcomes(module, args):
    return list(MODULES[module](ModuleCall(module, args)))


def summary(module, args):
    changes = [found for found in outcomes(module, args) if isinstance(found, Change)]
    return ", ".join(f"{change.verb} {change.resource}{'!' * bool(change.hazard)}" for change in changes)


@pytest.mark.parametrize(
    ("module", "args", "expected"),  # A "!" marks a hazard.
    [
        ("service", {"name": "a", "state": "stopped", "enabled": "no"}, "stop unit, disable unit"),
        ("systemd", {"unit": "a", "enabled": "True", "masked": False}, "enable unit"),
        ("systemd", {"daemon_reload": True}, ""),
        ("systemd", {"name": "a", "state": UNKNOWN}, "run code"),
        ("systemd", {"name": "reboot.target", "state": "started"}, "reboot machine"),
        ("shutdown", {}, "reboot machine"),
        ("file", {"dest": "/a", "state": "absent"}, "delete file"),
        ("file", {"path": "/a", "mode": "0600"}, "change file"),
        ("openssl_privatekey", {"path": "/a", "force": "yes"}, "write file!"),
        ("lineinfile", {"line": "a", "regexp": "^b"}, "edit file"),
        ("lineinfile", {"line": "a\nb", "regexp": "^a"}, "edit file!"),
        ("lineinfile", {"line": "a\n"}, "edit file!"),
        ("lineinfile", {"line": "a\n", "regexp": "^a"}, "edit file"),
        ("lineinfile", {"backrefs": "yes", "regexp": "^(A=.*)$", "line": r"\1 b"}, "edit file!"),
        ("lineinfile", {"backrefs": True, "regexp": "^(A=(?!.* b).*)$", "line": r"\1 b"}, "edit file"),
        ("lineinfile", {"backrefs": True, "regexp": "^((?!.*cg=1).*root.*)$", "line": r"\1 cg=1"}, "edit file"),
        ("replace", {"regexp": "(.*tmpfs.*)", "replace": r"#\1"}, "edit file!"),
        ("replace", {"regexp": r"^([^#].*?\stmpfs\s+.*)$", "replace": r"# \1"}, "edit file"),
        ("replace", {"regexp": r"^(\s*)port: \d+", "replace": rf"\1port: {UNKNOWN}"}, "edit file"),
        ("replace", {"regexp": "^(a)=.*", "replace": rf"\1{UNKNOWN}"}, "edit file"),
        ("replace", {"regexp": "(a+)+$", "replace": "b"}, "edit file, run code"),
        ("replace", {"regexp": "a", "replace": r"\3"}, "edit file, run code"),
        ("blockinfile", {"block": "a"}, "edit file"),
        ("blockinfile", {"block": "a", "marker": "# mine"}, "edit file!"),
        ("blockinfile", {"block": "a", "marker": "# {mark} " + NOW}, "edit file!"),
        ("user", {"name": "a", "password": NOW}, "create account!"),
        ("user", {"name": "a", "password": NOW, "update_password": "on_create"}, "create account"),
        ("apt", {"pkg": "a,b", "state": "absent"}, "delete package, delete package"),
        ("cron", {"name": "a", "minute": NOW, "job": "b"}, "create object!"),
        ("at", {"command": "a"}, "create object!"),
        ("parted", {"device": "/dev/a"}, ""),
        ("parted", {"state": "absent"}, "change disk"),
        ("parted", {"state": UNKNOWN}, "run code"),
        ("lvol", {"state": UNKNOWN}, "change disk"),
        ("iptables_state", {"state": "restored"}, "change firewall"),
        ("iptables_state", {"state": "saved"}, "write file"),
        ("interfaces_file", {}, ""),
        ("nmcli", {}, "change network"),
        ("docker_node", {"labels_to_remove": ["a"]}, "change node_labels"),
        ("docker_node", {"availability": "drain"}, ""),
        ("k8s", {"kind": "Node", "definition": LABELS}, "change node_labels, change object"),
        ("k8s", {"kind": "Node", "definition": {"kind": "Pod", **LABELS}}, "change object"),
        ("k8s", {"inline": "kind: Node\nmetadata: {labels: {a: b}}\n---\n"}, "change node_labels, change object"),
        ("k8s", {"definition": {"kind": "List", "items": [{"metadata": {"generateName": "a"}}]}}, "change object!"),
        ("k8s", {"definition": f"kind: Secret\ndata:\n  a: {NOW}"}, "change object!"),
        ("k8s", {"definition": {"data": NOW}, "state": "absent"}, "delete object"),
        ("k8s", {"definition": "a: ["}, "run code, change object"),
        ("k8s", {"src": "https://example.org/a.yaml"}, "run code"),
        ("kubernetes", {"inline_data": {"data": NOW}}, "change object"),
        ("k8s_json_patch", {"patch": [{"op": "add", "path": "/spec/args/-"}]}, "change object!"),
        (
            "k8s_json_patch",
            {"kind": "Node", "patch": [{"op": "add", "path": "/metadata/labels/a"}]},
            "change node_labels, change object",
        ),
        ("helm", {"name": "a", "values": {"token": NOW}}, "change object!"),
        ("k8s_exec", {"command": "reboot"}, ""),
    ],
)
def test_changes(module, args, expected):
    assert summary(module, args) == expected


@pytest.mark.parametrize(
    ("module", "args", "name", "content"),
    [
        ("template", {"src": "t/a.conf", "dest": "/etc/x/", "content": "b"}, "/etc/x/a.conf", "b"),
        ("copy", {"dest": "/a", "content": {"labels": [1]}}, "/a", '{"labels": [1]}'),
        ("copy", {"dest": "/a", "content": NOW, "force": "no"}, "/a", Hole.UNKNOWN.named("now")),
        ("lineinfile", {"dest": "/a", "line": "b", "state": "absent"}, "/a", ""),
        ("sysctl", {"name": "a", "value": 1}, "/etc/sysctl.conf", "a=1"),
    ],
)
def test_content(module, args, name, content):
    (change,) = outcomes(module, args)
    assert (change.resource, change.name, change.content) == (Resource.FILE, name, content)


@pytest.mark.parametrize(
    ("module", "args", "handed_on"),
    [
        ("cron", {"name": "a", "job": "b"}, [RunScript("b", deferred=True)]),
        ("cron", {"name": "a", "job": "b", "disabled": "yes"}, []),
        ("copy", {"src": "/a", "dest": "/b", "remote_src": "yes"}, [Copy("/a", "/b")]),
        ("uri", {"url": "u"}, []),
        ("uri", {"url": "u", "method": "put"}, [RunCommand(("curl", "--request", "PUT", "u"))]),
        (
            "docker_container",
            {"image": "i", "command": "a 'b c'"},
            [RunCommand(("docker", "run", "--rm", "i", "a", "b c"))],
        ),
    ],
)
def test_what_is_handed_on(module, args, handed_on):
    assert [found for found in outcomes(module, args) if not isinstance(found, Change)] == handed_on


@pytest.mark.parametrize("odd", [None, 1, [None], {1: 2}, UNKNOWN])
def test_odd_arguments_give_outcomes_not_exceptions(odd):
    names = ("name", "state", "path", "dest", "src", "line", "regexp", "definition", "patch", "command", "image")
    for module in MODULES:
        assert None not in outcomes(module, dict.fromkeys(names, odd))
