"""The check `healthy`. The sample projects in fixtures/shell show it on real units and validators."""

from contextlib import contextmanager

import pytest

from hookcheck.api import Validator, hookimpl
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins
from hookcheck.run.checks import health
from hookcheck.run.checks.health import running
from hookcheck.run.checks.health.symptoms import Examined, Symptom, Weight
from hookcheck.run.checks.health.written import Written
from hookcheck.run.checks.wording import Wording
from hookcheck.testing import FakeDriver, verdicts_of
from trees import write

CASE = '[[case]]\npath = "a.sh"\n'
GUARD = "#!/bin/sh\ntest -e /etc/hookcheck-node || exit 1\n"


class Plugin:
    def __init__(self, *validators):
        self._validators = validators

    @hookimpl
    def hookcheck_validators(self):
        return self._validators


def verdict_on(tmp_path, files, before=None):
    def behaviour(node, argv, env):
        if argv[-1].endswith("/a.sh") and "-c" in argv[:2] and 'exec "$@" 2>&1' in argv:
            node.files.update({path: text.encode() for path, text in files.items()})

    class Driver(FakeDriver):
        def node(self, spec, progress):
            return seeded(super().node(spec, progress), before or {})

    write(tmp_path, {"a.sh": GUARD, "hookcheck.toml": CASE})
    return verdicts_of(tmp_path / "a.sh", Driver(behaviour))["healthy[default]"]


@contextmanager
def seeded(making, files):
    with making as node:
        node.files.update({path: text.encode() for path, text in files.items()})
        yield node


@pytest.mark.parametrize(
    ("path", "bad", "good"),
    [
        ("/etc/docker/daemon.json", '{"mtu": {{ mtu }}}', '{"mtu": 1400}'),
        ("/etc/a/a.toml", "a = 1\na = 2\n", "a = 1\n"),
        ("/etc/a/a.yaml", "hosts: [*web]\n", "a: &web 1\nhosts: [*web]\n"),
        ("/etc/a/a.yaml", "a: 1\na: 2\n", "a: 1\n---\na: 2\n"),
        ("/etc/a/a.yaml", 'a: "{{ $x }}"\n b: 1\n', 'a: "{{ $x }}"\nb: 1\n'),
        ("/var/lib/a/events.json", '{"a": 1}\n{"a"\n', '{"a": 1}\n{"a": 2}\n'),
        ("/etc/sysctl.d/a.conf", "vm.swappiness 1\n", "vm.swappiness = 1 # low\n"),
        ("/etc/security/limits.d/a.conf", "* nofile 1\n", "* soft nofile 1\n"),
        ("/etc/cron.d/a", "61 * * * * root true\n", "A=b\n*/5 0-23/2 1,15 jan sun root true\n"),
        ("/etc/cron.d/a", "@daily root true", "@daily root true\n"),
        ("/var/spool/cron/crontabs/root", "* * * * true\n", "* * * * * true\n"),
        ("/etc/ssh/sshd_config.d/a.conf", "PasswordAuthenticaton no\n", "Match User a\n  passwordauthentication=no\n"),
        ("/etc/systemd/journald.conf.d/a.conf", "Storage=auto\n", "[Journal]\nStorage=auto\n"),
        ("/etc/udev/rules.d/a.rules", 'KERNEL="sda", MODE="0600"\n', 'KERNEL=="sda", \\\n  RUN+="/bin/a \\"b\\""\n'),
        ("/etc/hosts", "registry 192.0.2.1\n", "192.0.2.1 registry # ours\n::1 localhost\n"),
    ],
)
def test_syntax(tmp_path, path, bad, good):
    assert verdict_on(tmp_path, {path: bad}).message.startswith(f"file {path} does not parse\n  | line ")
    assert verdict_on(tmp_path, {path: good}).outcome == "passed"


@pytest.mark.parametrize(
    ("files", "remark"),
    [
        ({"/etc/a/a.json": '{"a": ${A}}'}, "taken for a template"),
        ({"/etc/a/templates/a.yaml": "a: [\n"}, "not validated: /etc/a/templates/a.yaml"),
        ({"/etc/a/0.json": '{"a":\n', "/etc/a/all.json": '{"a":\n1}'}, "a part of another file"),
        ({"/etc/sudoers.d/ops.conf": "x\n"}, "is never read"),
        ({"/etc/sudoers.d/ops": "x\n"}, "was not judged by visudo"),
    ],
)
def test_what_is_not_judged_shows(tmp_path, files, remark):
    verdict = verdict_on(tmp_path, files)
    assert verdict.outcome == "passed"
    assert remark in "\n".join((*verdict.warnings, *verdict.notes))


@pytest.mark.parametrize(("added", "outcome"), [("@daily root true\n", "passed"), ("77 * * * * root b\n", "failed")])
def test_only_new_faults_count(tmp_path, added, outcome):
    old = "99 * * * * root a\n"
    assert verdict_on(tmp_path, {"/etc/crontab": added + old}, {"/etc/crontab": old}).outcome == outcome


@pytest.mark.parametrize(
    ("said", "facts", "weight"),
    [
        ("Failed to locate executable /usr/bin/containerd: No such file or directory", {}, Weight.WARNING),
        ("Failed to locate executable /usr/bin/contanerd: No such file or directory", {}, Weight.FAULT),
        ("Failed to locate executable /usr/sbin/a: No such file or directory", {"stand_in": True}, Weight.WARNING),
        ("sh: cannot create /sys/kernel/mm/a: Read-only file system", {}, Weight.WARNING),
        ("curl: (6) Could not resolve host: a.invalid", {}, Weight.WARNING),
        ("adjtimex(0x8001) failed : Operation not permitted", {"User": "_chrony"}, Weight.WARNING),
        ("swapon: Operation not permitted", {}, Weight.WARNING),
        ("swapon: /swap: read swap header failed", {}, Weight.FAULT),
        ("ctr: the test node has only a stand-in for this program, which cannot run: ctr i", {}, Weight.WARNING),
        ("chown: Operation not permitted", {"User": "a"}, Weight.FAULT),
        ("cat: /etc/a.conf: No such file or directory", {}, Weight.FAULT),
        ("Stopped a.service.", {}, Weight.WARNING),
    ],
)
def test_a_failure_that_the_test_node_explains_is_a_warning(said, facts, weight):
    unit = {"Id": "a.service", "ActiveState": "failed", "LoadState": "loaded", "Result": "exit-code", "stand_in": False}
    [symptom] = running.symptoms({"a": {**unit, **facts, "journal": [said]}}, Written.on("node", ()), is_container=True)
    assert symptom.weight is weight


def test_a_unit_that_was_failing_is_not_blamed_on_that_node(tmp_path):
    failed = [Symptom("unit a.service", "has failed", unit="a.service")]
    examined = [Examined(0, {"one": failed, "two": []}), Examined(1, {"one": failed, "two": failed})]
    verdict = health.verdict(examined, [Round(Purpose.APPLY)], Wording(tmp_path))
    assert verdict.message.startswith("unit a.service has failed (on two)")
    assert verdict.notes == ("unit a.service was failing before apply (on one)",)


@pytest.mark.parametrize("weight", [Weight.FAULT, Weight.WARNING])
@pytest.mark.parametrize("sealed", [True, False])
def test_nothing_of_a_no_log_file_is_shown(tmp_path, weight, sealed):
    entry = Entry({"type": "file", "content": "1"}, "hunter2\n", sealed=sealed)
    round_ = Round(Purpose.APPLY, drift=(Difference(Subject("node", Kind.FILE, "/etc/a"), None, entry),))
    symptom = Symptom("file /etc/a", "is refused", weight, ("near hunter2",), ("/etc/a",))
    verdict = health.verdict([Examined(1, {"node": [symptom]})], [round_], Wording(tmp_path))
    assert ("hunter2" in repr(verdict)) is not sealed


def test_a_node_that_gives_no_answer_is_not_passed(tmp_path):
    verdict = health.verdict([Examined(1, {}, "it is gone")], [Round(Purpose.APPLY)], Wording(tmp_path))
    assert (verdict.outcome, verdict.message) == ("skipped", "not judged, because it is gone")


@pytest.mark.parametrize(
    "validator",
    [
        "visudo",
        Validator("visudo", ("/a",), ("a",)),
        Validator("a", ("a",), ("a",)),
        Validator("a", ("/a",), ()),
        Validator("a", ("/a",), "a {path}"),
        Validator("a", ("/a",), ("a",), faults="("),
    ],
)
def test_a_faulty_validator_names_its_plugin(validator):
    with pytest.raises(PluginError, match="plugin Plugin"):
        assert Plugins.load([Plugin(validator)]).validators


@pytest.mark.node
def test_a_plugins_validator_runs_in_the_node(tmp_path):
    class Sandbox:
        name, throwaway = "again", True
        node = Plugins.load().driver("sandbox").node

    script = f"{GUARD}echo 2 > /etc/even.n; echo 3 > /etc/odd.n; echo deb x > /etc/apt/sources.list.d/a.list\n"
    write(tmp_path, {"a.sh": script, "hookcheck.toml": CASE})
    even = Validator("parity", ("/etc/*.n",), ("sh", "-c", 'grep -q 2 "$0"', "{path}"), "Add one.")
    message = verdicts_of(tmp_path / "a.sh", Sandbox(), [Plugin(even)])["healthy[default]"].message
    assert "file /etc/odd.n is refused by parity\n  | exit status 1\n" in message
    assert message.endswith("Add one.")
    assert "even.n" not in message
    assert "a.list is refused by apt-get" in message
