"""Which differences between two lanes are faults, which are warnings, and which do not count."""

from pathlib import Path

import pytest

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round
from hookcheck.run.checks.comparison import compare
from hookcheck.run.checks.wording import Wording

CONF = "/etc/app.conf"


def file(text, packaged=False, **facts):
    return Entry({"type": "file", "mode": "0644", "owner": "0:0", "content": repr(text), **facts}, text, packaged)


def lane(*states, fresh=None):
    """Each state maps paths, or `KIND NAME`, to a text or to facts."""

    def read(state):
        found = {}
        for name, value in {**(fresh or {}), **state}.items():
            kind, name = ("file", name) if name.startswith("/") else name.split()
            entry = file(value) if isinstance(value, str) else Entry(value) if isinstance(value, dict) else value
            found[Subject("node", Kind(kind), name)] = entry
        return found

    def between(old, new):
        pairs = (Difference(subject, old.get(subject), new.get(subject)) for subject in {**old, **new})
        return tuple(each for each in pairs if each.before != each.after)

    seen = [read(state) for state in ({}, *states)]
    return [
        Round(Purpose.APPLY, changes=between(seen[index], state), drift=between(seen[0], state))
        for index, state in enumerate(seen[1:])
    ]


def outcome(*lanes):
    found = compare(*lanes)
    return "fault" if found.faults else "warning" if found.warnings else "note" if found.notes else "same"


@pytest.mark.parametrize(
    ("path", "wanted", "actual", "expected"),
    [
        (CONF, "a=1\n", "a=1\n", "same"),
        (CONF, "a=1\n", "a=0\na=1\n", "fault"),
        (CONF, "a=1\n", "# a=0\n\na=1\n", "warning"),
        (CONF, "a=1\nb=2\n", "b=2\na=1\n", "warning"),
        (CONF, "a=1\na=2\n", "a=2\na=1\n", "fault"),
        (CONF, "a=1\nb=$a\n", "b=$a\na=1\n", "fault"),
        (CONF, "[x]\na=1\n[y]\n", "[x]\n[y]\na=1\n", "fault"),
        (CONF, "[x]\na=1\n", "[old]\n[x]\na=1\n", "warning"),
        (CONF, '["a"]\n', '["b"]\n', "fault"),
        (CONF, "nameserver a\nnameserver b\n", "nameserver b\nnameserver a\n", "fault"),
        (CONF, "allow a\ndeny all\n", "deny all\nallow a\n", "fault"),
        (CONF, "Port 22\nMatch User a\n", "Match User a\nPort 22\n", "fault"),
        (CONF, "a:\n  x: 1\nb:\n", "a:\nb:\n  x: 1\n", "fault"),
        (CONF, "#!/bin/sh\n", "#!/bin/bash\n", "fault"),
        ("/etc/a.json", '{"a": 1, "b": [2]}', '{\n "b": [2],\n "a": 1\n}', "warning"),
        ("/etc/a.json", '{"a": [1, 2]}', '{"a": [2, 1]}', "fault"),
        ("/etc/a.yaml", "a: {x: 1}\nb: 2\n", "b: 2\na:\n  x: 1\n", "warning"),
        ("/etc/a.yaml", "a: &x [1]\nb: *x\n", "a: &x [2]\nb: *x\n", "fault"),
        ("/etc/sudoers", "", "#includedir /etc/old\n", "fault"),
        ("/etc/pam.d/sshd", "auth a x\nauth b y\n", "auth b y\nauth a x\n", "fault"),
        ("/etc/motd", "# new\n", "# old\n", "fault"),
        ("/run/app.loaded", "new", "old", "fault"),
        ("/run/reboot-required", None, "now", "same"),
        ("/etc/app.conf.bak", "a", "b", "same"),
        ("/etc/flag", None, "", "fault"),
        (CONF, "a=1\n", None, "fault"),
        ("/tmp/tool-1.tar", None, "x", "warning"),
        ("/etc/app.d", None, {"type": "directory"}, "same"),
        ("/usr/bin/tool", None, file("x", packaged=True), "same"),
        (CONF, "edited", file("shipped", packaged=True), "fault"),
        (CONF, file("a", mode="0600"), "a", "fault"),
        ("package tool", None, {"status": "install ok installed"}, "same"),
        ("package tool", {"status": "install ok installed"}, None, "fault"),
        ("package tool", None, {"status": "hold ok installed"}, "fault"),
        ("/etc/subuid", "a:100:9\nb:200:9\n", "b:100:9\na:200:9\n", "same"),
    ],
)
def test_one_difference(path, wanted, actual, expected):
    assert outcome(lane({path: wanted}), lane({path: actual})) == expected


@pytest.mark.parametrize(
    ("path", "wanted", "actual", "is_fault"),
    [
        ("/etc/app.conf.orig", "original", "edited", True),
        ("/etc/app.conf.12.bak", "original", None, False),
        ("/run/reboot-required", "grub", None, True),
        ("/run/reboot-required", "grub", "again", False),
        ("/etc/app.d", {"type": "directory"}, None, True),
    ],
)
def test_what_counts_only_after_the_same_work(path, wanted, actual, is_fault):
    lanes = lane({path: wanted}), lane({path: actual})
    assert (bool(compare(*lanes, is_same_work=True).faults), compare(*lanes).faults) == (is_fault, ())


@pytest.mark.parametrize("actual", [None, "old"])
@pytest.mark.parametrize("sealed", [False, True])
def test_what_only_the_reference_has_is_shown_unless_it_is_sealed(actual, sealed):
    wanted = Entry(file("a=1").facts, "a=1", sealed=sealed)
    told = compare(lane({CONF: wanted}), lane({CONF: actual})).told(Wording(Path()), "alone", "after")
    assert (f"{CONF}: missing" in told, "a=1" in told) == (actual is None, not sealed)


def test_what_one_lane_left_alone_is_as_on_a_fresh_node():
    fresh = {"sysctl vm.swappiness": {"value": "60"}}
    changed = {"sysctl vm.swappiness": {"value": "1"}}
    [fault] = compare(lane({}, fresh=fresh), lane(changed, fresh=fresh)).faults
    assert (fault.before.facts, fault.after.facts) == ({"value": "60"}, {"value": "1"})
    assert outcome(lane({}, fresh=fresh), lane({**changed, "/run/reboot-required": ""}, fresh=fresh)) == "warning"


def test_a_copy_is_a_backup_only_if_the_edit_made_it():
    assert outcome(lane({CONF: "b"}), lane({CONF: "a"}, {CONF: "b", "/etc/previous": "a"})) == "same"
    assert outcome(lane({CONF: "b"}), lane({CONF: "a", "/etc/copy": "a"}, {CONF: "b", "/etc/copy": "a"})) == "fault"


def test_a_file_whose_settings_were_taken_out_is_a_warning():
    assert outcome(lane({}), lane({CONF: "a=1\n"}, {CONF: ""})) == "warning"


def test_allocated_ids_do_not_count_and_chosen_ones_do():
    def having(uid):
        return {"user app": {"uid": uid}, "/srv/app": file("", owner=f"{uid}:0")}

    assert outcome(lane(having("999")), lane({"user old": {"uid": "999"}}, having("998"))) == "same"
    assert outcome(lane(having("1600")), lane(having("1500"))) == "fault"


def pem(*lines):
    return "\n".join(["-----BEGIN KEY-----", *lines, "-----END KEY-----"])


@pytest.mark.parametrize(
    ("wanted", "again", "actual", "expected"),
    [
        ("key=aB3\nlevel=2\n", "key=x9/z\nlevel=2\n", "key=Qq\nlevel=2\n", "note"),
        ("key=aB3\nlevel=2\n", "key=x9z\nlevel=2\n", "key=Qq\nlevel=1\n", "fault"),
        ("key=aB3\n", "key=x9z\n", "key=Qq\nkey=Zz\n", "fault"),
        ("url=u:aB3@new\n", "url=u:x9z@new\n", "url=u:Qq@old\n", "fault"),
        ("at 10:59:58 [x]\n", "at 11:00:58 [x]\n", "at 11:00:03 [x]\n", "note"),
        ("p=a!b\n", "p=#c%d\n", "p=e\n", "note"),
        (pem("AAAA", "BB=="), pem("CCCC", "DDDD"), pem("EEEE", "FFFF", "G==="), "note"),
        ("aB3\n", "x9z\n", "", "fault"),
        (file(None, content="1"), file(None, content="2"), file(None, content="3"), "note"),
        (file(None, content="1"), file(None, content="2"), file(None, content="3", mode="0600"), "fault"),
        ("aB3\n", "x9z\n", None, "fault"),
    ],
)
def test_what_a_control_run_shows_to_vary_is_left_out(wanted, again, actual, expected):
    assert outcome(lane({CONF: wanted}), lane({CONF: actual}), lane({CONF: again})) == expected


def test_random_names_are_left_out():
    reference, control = lane({"/opt/run-a1.id": "x"}), lane({"/opt/run-b2.id": "x"})
    assert outcome(reference, lane({"/opt/run-c3.id": "x"}), control) == "note"
    assert outcome(reference, lane({"/opt/run-c3.id": "x", "/opt/other": "x"}), control) == "fault"


def test_the_diff_shows_the_fault_and_not_the_generated_key():
    wanted, actual, again = (lane({CONF: text}) for text in ("key=aB3\nn=2\n", "key=Qq7\nn=1\n", "key=x9z\nn=2\n"))
    told = compare(wanted, actual, again).told(Wording(Path()), "alone", "after")
    assert [line.strip() for line in told.splitlines()[-3:]] == ["key=(varies)", "-n=2", "+n=1"]
