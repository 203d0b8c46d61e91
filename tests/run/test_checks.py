"""The checks, on traces that are written out instead of recorded."""

from pathlib import Path

import pytest

from contexts import context
from hookcheck.harness.state import Difference, Entry, Kind, Subject
from hookcheck.harness.trace import Purpose, Round, Status, StepRun, TaskRun, Trace
from hookcheck.model.bundle import Hook, Playbook, ShellScript, Step
from hookcheck.model.source import PinnedText, Span
from hookcheck.run.checks import apply, idempotent, reset
from hookcheck.run.checks.wording import Wording

PLAYBOOK = Path("/project/m/main.yaml")
STEP = Step("apply:m", Hook("m", "apply", Span(PLAYBOOK), Playbook(PLAYBOOK)))
WORDING = Wording(Path("/project"))
DIRECTORY = Entry({"type": "directory", "mode": "0755"})
OFF = Entry({"at boot": "disabled", "now": "inactive"})
ON = Entry({"at boot": "enabled", "now": "active"})


def text(content, mode="0644", **extra):
    return Entry({"type": "file", "mode": mode, "content": content}, content, **extra)


def task(status, **extra):
    return TaskRun("Work", Span(PLAYBOOK, 7), status, **extra)


def round_of(purpose, *tasks, failure="", **extra):
    return Round(purpose, "apply", (StepRun(STEP, tasks, failure),), **extra)


def judge_reset(*histories):
    """Each history is a subject's kind and name, then its state when fresh, applied and reset."""

    def drift(moment):
        return tuple(
            Difference(Subject("node", Kind(kind), name), states[0], states[moment])
            for kind, name, *states in histories
            if states[0] != states[moment]
        )

    rounds = (round_of(Purpose.APPLY, task(Status.CHANGED), drift=drift(1)), round_of(Purpose.RESET, drift=drift(2)))
    return reset.judge(context(), Trace(rounds))


@pytest.mark.parametrize(
    "history",
    [
        ("file", "/etc/a", None, text("x"), text("x")),
        ("file", "/etc/a.bakery", None, text("x"), text("x")),
        ("file", "/etc/marker", None, text(""), text("")),
        ("file", "/etc/a", text("x"), None, None),
        ("file", "/etc/a", text("x\n"), text("x\ny\nz\n"), text("x\nz\n")),
        ("file", "/etc/a", text("x\ny\n"), text("x\nz\n"), text("x\n")),
        ("file", "/etc/a", text("x"), text("y", "0600"), text("x", "0600")),
        ("file", "/etc/d", DIRECTORY, *[Entry({"type": "directory", "mode": "0700"})] * 2),
        ("unit", "a.service", OFF, ON, Entry({"at boot": "enabled", "now": "inactive"})),
        ("file", "/etc/a.json", text('{"a": 1}'), text('{"a": 1, "b": 2}'), text('{\n"a": 1,\n"b": 2\n}')),
        ("unit", "cron.service", ON, OFF, OFF),
        ("user", "a", None, Entry({"shell": "/bin/sh"}), Entry({"shell": "/bin/false"})),
        ("group", "sudo", Entry({"members": ""}), Entry({"members": "a,b"}), Entry({"members": "b"})),
        ("package", "cron", Entry({"status": "install ok installed"}), None, None),
        ("package", "kubelet", *(Entry({"status": f"{wish} ok installed"}) for wish in ("install", "hold", "hold"))),
        ("package", "kubelet", *(Entry({"status": f"{wish} ok installed"}) for wish in ("hold", "install", "install"))),
        ("package", "chrony", None, *[Entry({"status": "hold ok installed"})] * 2),
    ],
)
def test_in_force(history):
    verdict = judge_reset(history)
    assert verdict.outcome == "failed"
    assert history[1] in verdict.message


@pytest.mark.parametrize(
    "history",
    [
        ("file", "/etc/a", None, text("x"), None),
        ("file", "/etc/d", None, DIRECTORY, DIRECTORY),
        ("file", "/etc/a.123.2030-01-02@03:04:05~", None, text("x"), text("x")),
        ("file", "/run/day2/reboot-required", None, text("x"), text("x")),
        ("file", "/usr/bin/a", None, *[text("x", packaged=True)] * 2),
        ("package", "a", None, *[Entry({"status": "install ok installed"})] * 2),
        ("package", "a", None, *(Entry({"status": f"{wish} ok installed"}) for wish in ("hold", "install"))),
        ("package", "a", None, *(Entry({"status": s}) for s in ("install ok installed", "deinstall ok config-files"))),
        ("file", "/etc/a.bak20300102", None, text("x"), text("x")),
    ],
)
def test_not_in_force(history):
    verdict = judge_reset(history)
    assert (verdict.outcome, verdict.warnings) == ("passed", ())


@pytest.mark.parametrize(
    "history",
    [
        ("file", "/etc/sysctl.d/a.conf", None, text("# managed\nx=1\n"), text("# managed\n")),
        ("file", "/etc/a.ini", None, text("[main]\nx=1\n"), text("[main]\n")),
        ("file", "/etc/a.json", text('{"a": 1}'), text('{\n"a": 1,\n"b": 2\n}'), text('{\n"a": 1\n}')),
        ("file", "/etc/a.yaml", text("a: [1]"), text("a:\n- 1\n- 2"), text("a:\n- 1")),
        ("file", "/etc/a.toml", text("a.x = 'v'"), text('[a]\nx = "v"\ny = 2'), text('[a]\nx = "v"')),
        ("file", "/etc/a", text("x=1\n"), text("x=2\n"), text("x = 1\n")),
        ("file", "/etc/a", None, None, text("made by the reset")),
        ("sysctl", "vm.swappiness", *(Entry({"value": value}) for value in ("60", "1", "30"))),
    ],
)
def test_a_third_state_is_a_warning(history):
    verdict = judge_reset(history)
    assert verdict.outcome == "passed"
    assert history[1] in verdict.warnings[0]


def test_switching_every_unit_off_excuses_files_only():
    stopped = ("unit", "a.service", OFF, ON, OFF)
    file = ("file", "/etc/a", None, text("x"), text("x"))
    assert judge_reset(stopped, file).outcome == "passed"
    assert "/etc/a" in judge_reset(stopped, file, ("unit", "b.service", OFF, ON, ON)).message
    assert judge_reset(stopped, ("user", "a", None, Entry({}), Entry({}))).outcome == "failed"


def test_gathering_facts_is_not_work():
    trace = Trace((round_of(Purpose.APPLY, task(Status.OK, preparatory=True)),))
    assert "nothing ran" in apply.judge(context(), trace).message


def test_a_rescued_failure_is_a_warning():
    verdict = apply.judge(context(), Trace((round_of(Purpose.APPLY, task(Status.FAILED), task(Status.OK)),)))
    assert (verdict.outcome, verdict.warnings) == ("passed", ('task "Work" (m/main.yaml:7) failed, and was rescued',))


def test_an_ignored_failure_gives_its_reason():
    ignored = task(Status.IGNORED, detail="no such group\nexit status 6")
    [warning] = apply.judge(context(), Trace((round_of(Purpose.APPLY, ignored),))).warnings
    assert warning.endswith("failed, and was ignored: no such group; exit status 6")


def test_a_second_run_that_was_not_observed_fails():
    trace = Trace(
        (
            round_of(Purpose.APPLY, task(Status.OK)),
            round_of(Purpose.REPEAT, task(Status.OK), fault="the node went down"),
        )
    )
    assert idempotent.judge(context(), trace).outcome == "failed"


def script_run(name, target="node", started=0, **extra):
    span = Span(Path("/project/scripts.yaml"), len(name))
    step = Step(name, Hook(name, "preprocess", span, ShellScript(PinnedText("", span))), target)
    return StepRun(step, (TaskRun(name, span, Status.OK, started=started),) if started else (), **extra)


def test_a_script_is_work_and_an_empty_plan_is_not():
    assert apply.judge(context(), Trace((Round(Purpose.APPLY, steps=(script_run("a.sh"),)),))).outcome == "passed"
    assert "nothing ran" in apply.judge(context(), Trace((Round(Purpose.APPLY),))).message


def test_a_failed_script_is_named_with_its_target_and_output():
    run = script_run("a.sh", "worker", failure="exited with 127", stdout="begun", stderr="sh: 2: crictl: not found")
    assert apply.judge(context(), Trace((Round(Purpose.APPLY, "join", (run,)),))).message.splitlines() == [
        "a.sh (scripts.yaml:4) exited with 127, on worker in the scenario join",
        "  begun",
        "  sh: 2: crictl: not found",
    ]


def test_a_task_that_hangs_after_a_rescued_failure_is_blamed():
    tasks = (task(Status.FAILED), TaskRun("Next", Span(PLAYBOOK, 9), Status.UNFINISHED))
    assert 'at task "Next"' in WORDING.failure(round_of(Purpose.APPLY, *tasks, failure="did not finish in 1 s"))


def test_a_difference_names_its_targets_and_the_script_that_wrote_it():
    targets = ("control-plane", "worker")
    runs = [
        script_run(name, on, started) for name, started in (("a.sh", 1), ("bb.sh", 2), ("ccc.sh", 3)) for on in targets
    ]
    changes = [Difference(Subject(on, Kind.FILE, "/etc/a"), text("x"), text("y", written=2.5)) for on in targets]
    message = idempotent.judge(
        context(),
        Trace(
            (
                round_of(Purpose.APPLY, task(Status.OK)),
                Round(Purpose.REPEAT, "rerun", tuple(runs), tuple(changes)),
            )
        ),
    ).message
    assert (
        "/etc/a: content differs (on control-plane, worker)\n    last written during bb.sh (scripts.yaml:5)" in message
    )
    assert message.count("/etc/a") == 1
    assert "changed_when" not in message


def test_a_saved_original_is_a_backup_by_any_name():
    edited = ("file", "/etc/a", text("x"), text("y"), text("x"))
    assert judge_reset(edited, ("file", "/etc/a.before", None, text("x"), text("x"))).outcome == "passed"
    assert judge_reset(edited, ("file", "/etc/a.before", None, text("y"), text("y"))).outcome == "failed"


@pytest.mark.parametrize(
    ("written", "outcome"), [(10.5, "failed"), (12, "passed"), (21, "failed"), (32, "passed"), (34, "failed")]
)
def test_only_what_is_written_during_an_installation_is_the_packages(written, outcome):
    made = {
        (Kind.FILE, "/usr/bin/a"): text("a", packaged=True, written=11),
        (Kind.FILE, "/usr/bin/b"): text("b", packaged=True, written=31),
        (Kind.PACKAGE, "b"): Entry({"status": "install ok installed"}, written=33),
        (Kind.FILE, "/etc/a"): text("x", written=written),
    }
    drift = tuple(Difference(Subject("node", *name), None, entry) for name, entry in made.items())
    tasks = (task(Status.CHANGED, started=moment) for moment in (10, 20, 30))
    rounds = (round_of(Purpose.APPLY, *tasks, changes=drift, drift=drift), round_of(Purpose.RESET, drift=drift))
    assert reset.judge(context(), Trace(rounds)).outcome == outcome
