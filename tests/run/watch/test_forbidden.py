"""From made-up sightings to the verdict."""

from pathlib import Path

from contexts import context
from hookcheck.harness.trace import Purpose, Round, Status, StepRun, TaskRun, Trace
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.finding import Severity
from hookcheck.model.settings import Allowance, Config
from hookcheck.model.source import Span
from hookcheck.model.verdict import CheckStatus
from hookcheck.project import Project
from hookcheck.run.checks import forbidden
from hookcheck.run.observe.watch.sightings import Sighting, effects
from hookcheck.syntax.files import Files

PROJECT = Path("/project")
FILE = PROJECT / "drain.yml"
STEP = Step("1", Hook("drain.yml", "post_run", Span(FILE), Program(("true",))))
TASKS = tuple(TaskRun(f"at {line}", Span(FILE, line), Status.OK, started=line) for line in (10, 20, 30))
RESTART = Sighting(25, Change(Verb.RESTART, Resource.UNIT, "kubelet.service"))
RULE = "forbidden-service-restart"


def judge(*sightings, purpose=Purpose.APPLY, unwatched="", **settings):
    run = StepRun(STEP, TASKS, observed=effects(sightings, StepRun(STEP, TASKS)))
    trace = Trace((Round(purpose, steps=(run, run)),), unwatched=unwatched)
    return forbidden.judge(context(project=Project(PROJECT, Config(PROJECT, **settings), Files([]))), trace)


def file(verb, name, **marks):
    return Sighting(15, Change(verb, Resource.FILE, f"/etc/netplan/{name}"), **marks)


def test_a_deed_is_told_once_at_the_task_that_was_running():
    ending = Sighting(31, Change(Verb.STOP, Resource.UNIT, "kubelet.service"), consequence=True)
    message = judge(RESTART, ending, purpose=Purpose.RESET).message
    assert message.startswith(f'{RULE}: drain.yml:20: drain.yml, in task "at 20", restarts kubelet.service,')
    assert message.count(RULE) == 1


def test_an_allowance_holds_only_for_its_stage():
    allowed = judge(RESTART, allowances=(Allowance(RULE, "drained", stage="post_run"),))
    assert allowed.outcome is CheckStatus.PASSED
    assert allowed.notes[0].endswith("allowed: drained")
    assert judge(RESTART, allowances=(Allowance(RULE, "drained", stage="pre_run"),)).outcome is CheckStatus.FAILED


def test_a_lowered_severity_warns():
    verdict = judge(RESTART, severities={RULE: Severity.WARNING})
    assert verdict.outcome is CheckStatus.PASSED
    assert RULE in verdict.warnings[0]


def test_an_unwatched_node_fails():
    assert judge(unwatched="the watcher was lost").outcome is CheckStatus.FAILED


def test_a_draft_is_not_a_deed_but_a_file_that_is_set_aside_is():
    def renamed(old, new):
        return judge(file(Verb.WRITE, old, new=True), file(Verb.DELETE, old, moved=True), file(Verb.WRITE, new))

    assert renamed("tmp123", "a.yaml.bak").outcome is CheckStatus.PASSED
    assert "/etc/netplan/a.yaml" in renamed("a.yaml", "a.yaml.bak").message
