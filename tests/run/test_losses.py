"""Which changes at a reboot `persistent` counts as losses, on states that are written out."""

import pytest

from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round
from hookcheck.run.checks import health
from hookcheck.run.checks.health.lacks import lack
from hookcheck.run.checks.losses import Losses, Units


def unit(name):
    return Subject("node", Kind.UNIT, name)


def state(words):
    return Entry(dict(zip(("at boot", "now"), words.split(), strict=True)))


def text(content, mode="0644"):
    return Entry({"type": "file", "mode": mode, "content": content}, content)


OFF, STARTED = state("disabled inactive"), state("disabled active")
ENABLED, ON = state("enabled inactive"), state("enabled active")
LOADED, WITH_OPTION = Entry({"state": "loaded"}), Entry({"state": "loaded", "max_part": "8"})


def outcome(subject, fresh, applied, booted, **properties):
    units = Units({subject: properties, unit("job.service"): {"Type": "oneshot", "Requires": "lacking.service"}})
    apply = Round(Purpose.APPLY, drift=(Difference(subject, fresh, applied),) if fresh != applied else ())
    drift = (Difference(subject, fresh, booted), Difference(unit("a.socket"), OFF, ON))
    reboot = Round(Purpose.REBOOT, changes=(Difference(subject, applied, booted),), drift=drift)
    losses = Losses([apply], reboot, units, units, {unit("lacking.service")})
    return next(("fault" if loss.is_fault else "warning" for loss in losses), "kept")


@pytest.mark.parametrize(
    ("name", "states", "properties", "expected"),
    [
        ("a.service", (OFF, STARTED, OFF), {}, "fault"),
        ("a.service", (OFF, STARTED, OFF), {"TriggeredBy": "a.socket"}, "kept"),
        ("a.service", (OFF, STARTED, OFF), {"Type": "dbus"}, "kept"),
        ("a.service", (OFF, STARTED, OFF), {"WantedBy": "job.service"}, "kept"),
        ("a.service", (OFF, STARTED, OFF), {"UnitFileState": "static"}, "warning"),
        ("a.service", (OFF, STARTED, OFF), {"FragmentPath": "/run/systemd/system/a.service"}, "warning"),
        ("a.service", (OFF, STARTED, OFF), {"Transient": "yes", "FragmentPath": "/run/a"}, "fault"),
        ("run-u1.service", (OFF, STARTED, OFF), {"Transient": "yes", "FragmentPath": "/run/a"}, "warning"),
        ("run-u1.service", (OFF, STARTED, OFF), {"Transient": "yes", "Restart": "always"}, "fault"),
        ("a.target", (OFF, STARTED, OFF), {}, "kept"),
        ("a.service", (OFF, ON, ENABLED), {}, "fault"),
        ("a.service", (OFF, ON, ENABLED), {"Requires": "job.service"}, "warning"),
        ("lacking.service", (ON, ON, ENABLED), {}, "warning"),
        (
            "a.service",
            (OFF, ON, ENABLED),
            {"Type": "oneshot", "ConditionResult": "no", "ConditionTimestampMonotonic": "1"},
            "warning",
        ),
        ("a.service", (OFF, ENABLED, ON), {}, "kept"),
        ("a.service", (OFF, ENABLED, OFF), {}, "fault"),
        ("a.service", (ON, ENABLED, ON), {}, "fault"),
        ("a.service", (ON, STARTED, OFF), {}, "kept"),
        ("srv.mount", (OFF, STARTED, OFF), {"Where": "/srv"}, "fault"),
        ("run-a.mount", (OFF, STARTED, OFF), {"Where": "/run/a"}, "kept"),
        ("srv.mount", (STARTED, OFF, STARTED), {"Where": "/srv"}, "fault"),
    ],
)
def test_units(name, states, properties, expected):
    assert outcome(unit(name), *states, **properties) == expected


@pytest.mark.parametrize(
    ("kind", "name", "states", "expected"),
    [
        ("file", "/etc/a", (None, text("x"), None), "fault"),
        ("file", "/etc/a", (None, text("x"), text("y")), "fault"),
        ("file", "/etc/a", (None, text("x"), text("x\ny")), "kept"),
        ("file", "/etc/a", (text("x\ny"), text("x"), text("x\ny\nz")), "fault"),
        ("file", "/etc/a", (None, text("x", "0600"), text("x")), "fault"),
        ("file", "/etc/a.bak", (None, text("x"), None), "kept"),
        ("file", "/var/lib/a", (None, text("x"), text("y")), "kept"),
        ("file", "/tmp/a", (None, text("x"), None), "kept"),
        ("user", "a", (None, Entry({"uid": "1"}), None), "fault"),
        ("kernel module", "nbd", (None, LOADED, None), "fault"),
        ("kernel module", "nbd", (None, None, LOADED), "kept"),
        ("kernel module", "nbd", (LOADED, None, LOADED), "fault"),
        ("kernel module", "nbd", (None, Entry(LOADED.facts, implied=True), None), "kept"),
        ("kernel module", "nbd", (None, WITH_OPTION, LOADED), "fault"),
        ("kernel module", "nbd", (None, LOADED, WITH_OPTION), "kept"),
        ("setting", "/sys/kernel/mm/ksm/run", [Entry({"value": each}) for each in "010"], "fault"),
        ("setting", "/sys/kernel/mm/ksm/run", [Entry({"value": each}) for each in "001"], "kept"),
    ],
)
def test_other_things(kind, name, states, expected):
    assert outcome(Subject("node", Kind(kind), name), *states) == expected


def test_only_a_mount_that_a_container_may_not_make_excuses_a_boot():
    refused, mistyped = "mount: /a: permission denied.", "mount: /b: unknown filesystem type 'tmfps'."
    assert health.refuses_mounts(f"  {refused}\n  a.mount: Failed with result exit-code.")
    assert not any(map(health.refuses_mounts, ["", mistyped, f"{refused}\n{mistyped}"]))


def test_a_program_that_apply_installed_elsewhere_is_not_lacking():
    said, kubelet = "Failed to locate executable /usr/bin/kubelet: No such file", {"Id": "kubelet.service"}
    assert (lack(said, kubelet, []), lack(said, kubelet, ["/opt/bin/kubelet"])) == ("the real kubelet", "")
