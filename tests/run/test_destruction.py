"""`reset` on written-out states: what counts as destroyed, and the second reset."""

import pytest

from contexts import context
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace
from hookcheck.model.bundle import Step
from hookcheck.model.settings import Preparation
from hookcheck.project import Project
from hookcheck.run.checks import reset
from trees import bundles_in, write

ON = Entry({"at boot": "enabled", "now": "active"})
OFF = Entry({"at boot": "disabled", "now": "inactive"})
INSTALLED = Entry({"status": "install ok installed"})
DIRECTORY = Entry({"type": "directory"})
SCRIPT = "#!/bin/sh\napt-get install -y chrony\nrm -rf /etc/shared\nsystemctl stop cron\n"


def state(value):
    return Entry({"type": "file", "content": value}, value) if isinstance(value, str) else value


@pytest.fixture
def judge(tmp_path):
    """Each history is a kind and a name, then the states when fresh, applied, reset and perhaps reset again."""
    [bundle] = bundles_in(write(tmp_path, {"a.sh": SCRIPT}), "a.sh").values()
    step = Step("a", bundle.hooks[0])

    def judge(*histories, second_failure="", **case):
        def between(early, late):
            pairs = (
                (kind, name, *(state(each[min(n, len(each) - 1)]) for n in (early, late)))
                for kind, name, *each in histories
            )
            return tuple(Difference(Subject("node", Kind(kind), name), a, b) for kind, name, a, b in pairs if a != b)

        rounds = [
            Round(purpose, "", (StepRun(step, (), failure),), between(number, number + 1), between(0, number + 1))
            for number, (purpose, failure) in enumerate(
                [(Purpose.APPLY, ""), (Purpose.RESET, ""), (Purpose.RESET_AGAIN, second_failure)]
            )
        ]
        return reset.judge(context(bundle, Project.open(tmp_path, []), **case), Trace(tuple(rounds)))

    return judge


@pytest.mark.parametrize(
    "history",
    [
        ("file", "/etc/a", "x", "x", None),
        ("file", "/etc/a", "# only a comment\n", "# only a comment\n", ""),
        ("file", "/etc/a", "x=1\n", "x=1\n", "x=2\n"),
        ("file", "/etc/a", "x=1\n", "x=1\n", "#x=1\n"),
        ("file", "/etc/a", "theirs 1\n", "theirs 1\nours 1\n", None),
        ("file", "/etc/a", 'ARGS="quiet"\n', 'ARGS="quiet nosmt"\n', 'ARGS=""\n'),
        ("file", "/etc/a.json", '{"a": 1}', '{\n "a": 1,\n "b": 2\n}', "{}"),
        ("file", "/var/spool/cron/crontabs/root", "0 3 * * * a\n", "0 3 * * * a\n0 3 * * * b\n", ""),
        ("file", "/etc/a", "a\nb\n", "a\nb\nours\n", "a\nb\n", "a\n"),
        ("user", "games", Entry({"uid": "5"}), Entry({"uid": "5"}), None),
        ("group", "adm", *(Entry({"members": members}) for members in ("a", "a,b", ""))),
        ("package", "cron", INSTALLED, INSTALLED, Entry({"status": "deinstall ok config-files"})),
        ("unit", "cron.service", ON, ON, Entry({"at boot": "enabled", "now": "inactive"})),
        ("unit", "cron.service", ON, ON, Entry({"at boot": "disabled", "now": "active"})),
        ("object", "Namespace shared", Entry({}), Entry({}), None),
    ],
)
def test_destroyed(judge, history):
    verdict = judge(history)
    assert verdict.outcome == "failed"
    assert "destroyed" in verdict.message
    assert history[1] in verdict.message


@pytest.mark.parametrize(
    "history",
    [
        ("file", "/etc/empty.d", DIRECTORY, DIRECTORY, None),
        ("file", "/run/daemon/state", "x", "x", None),
        ("file", "/etc/a", "x=1\n", "x=1\ny=2\n", "x = 1  # as before\n"),
        ("file", "/etc/a", "# note\nx=1\n", "# note\nx=1\ny=2\n", "x=1\n"),
        ("file", "/etc/a", 'ARGS=""\nx=1\n', 'ARGS="a"\nx=1\n', "x=1\n"),
        ("file", "/etc/a.json", '{\n "a": [1]\n}', '{\n "a": [1, 2],\n "b": 2\n}', '{"a":[1]}'),
        ("file", "/etc/a.yaml", "a: 'b'\n", "a: 'b'\nc: d\n", "a: b\n"),
        ("package", "tree", None, INSTALLED, None),
        ("unit", "a.service", OFF, ON, OFF),
        ("sysctl", "vm.swappiness", *(Entry({"value": value}) for value in ("60", "60", "30"))),
    ],
)
def test_not_destroyed(judge, history):
    assert "destroyed" not in judge(history).message


def test_the_line_that_destroyed_it_is_named(judge):
    message = judge(("file", "/etc/shared/a", "x", "x", None), ("unit", "cron.service", ON, ON, OFF)).message
    assert "file /etc/shared/a: removed\n    by a.sh (a.sh:3)" in message
    assert "now: active -> inactive\n    by a.sh (a.sh:4)" in message


def test_a_prepared_package_is_the_bundles_own_only_if_it_installs_it(judge):
    prepare = Preparation(packages=("chrony", "rsyslog"), files={"/etc/theirs": "x"})
    purged = [("package", "chrony", INSTALLED, INSTALLED, None), ("file", "/usr/sbin/chronyd", "x", "x", None)]
    verdict = judge(*purged, prepare=prepare)
    assert verdict.outcome == "passed"
    assert "package chrony" in verdict.warnings[0]
    assert judge(("unit", "chrony.service", ON, ON, OFF), prepare=prepare).outcome == "passed"
    assert judge(*purged).outcome == "failed"
    assert "rsyslog" in judge(*purged, ("package", "rsyslog", INSTALLED, INSTALLED, None), prepare=prepare).message
    assert "/etc/theirs" in judge(*purged, ("file", "/etc/theirs", "x", "x", None), prepare=prepare).message


def test_a_unit_whose_file_apply_wrote_is_its_own(judge):
    file = ("file", "/etc/systemd/system/a.service", None, "x", None)
    assert judge(file, ("unit", "a.service", ON, ON, OFF)).outcome == "passed"


def test_a_real_machine_may_hold_the_work_of_an_earlier_run(judge):
    verdict = judge(("file", "/etc/a", "x", "x", None), ("file", "/etc/b", None, "x", None), throwaway=False)
    assert verdict.outcome == "passed"
    assert "/etc/a" in verdict.warnings[0]


def test_the_second_reset(judge):
    assert "on a second reset, a.sh (a.sh:1) failed" in judge(second_failure="failed").message
    assert "still in force after the second reset" in judge(("file", "/etc/a", None, "x", None, "x")).message
    verdict = judge(("file", "/etc/stamp", None, None, "1", "2"))
    assert verdict.outcome == "passed"
    assert "a second reset of a.sh (a.sh:1) left a different state" in verdict.warnings[-1]


LIVE_SYSCTL = ("sysctl", "fs.nr_open", Entry({"value": "1"}), Entry({"value": "2"}))
REQUEST = "/run/day2/reboot-required"


@pytest.mark.parametrize("states", [(None, None, "reset\n"), (None, "apply\n", "apply\nreset\n")])
def test_a_sysctl_may_wait_for_the_reboot_that_the_reset_asks_for(judge, states):
    verdict = judge(LIVE_SYSCTL, ("file", REQUEST, *states))
    assert verdict.outcome == "passed"
    assert verdict.warnings == ("in force until the reboot that the reset asked for: sysctl fs.nr_open",)


def test_a_reboot_that_only_apply_asked_for_excuses_no_sysctl(judge):
    assert "sysctl fs.nr_open" in judge(LIVE_SYSCTL, ("file", REQUEST, None, "apply\n")).message


def test_a_reboot_does_not_excuse_the_file_that_sets_the_sysctl_again(judge):
    setting = ("file", "/etc/sysctl.d/a.conf", None, "fs.nr_open=2\n")
    assert "/etc/sysctl.d/a.conf" in judge(LIVE_SYSCTL, setting, ("file", REQUEST, None, None, "reset\n")).message
