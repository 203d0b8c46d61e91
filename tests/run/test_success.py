from pathlib import Path

from contexts import context
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace, Wait
from hookcheck.model.bundle import Bundle, Hook, Manifest, Plan, Step
from hookcheck.model.source import Span
from hookcheck.model.verdict import CheckStatus
from hookcheck.run.checks import success

DSF = Path("/project/helmsman.yaml")


def step(condition="Complete"):
    return Step("db/preUpgrade", Hook("db", "preUpgrade", Span(DSF, 7), Manifest("job.yaml", None, "shop", condition)))


def round_(*faults, failure="", purpose=Purpose.APPLY):
    waits = tuple(Wait(step().hook, fault, "log of main: no input") for fault in faults)
    return Round(purpose, "upgrade", (StepRun(step(), (), failure, waits=waits),))


def judge(*rounds):
    return success.judge(context(), Trace(rounds))


def test_it_applies_only_with_a_condition():
    bundles = (Bundle(DSF, "helmsman", plans=(Plan("upgrade", (step(each),)),)) for each in ("Complete", None))
    assert [success.applies(context(bundle)) for bundle in bundles] == [True, False]


def test_work_that_ended_well_passes():
    assert judge(round_("")).outcome is CheckStatus.PASSED


def test_a_fault_is_told_once_with_its_place_and_evidence():
    verdict = judge(round_("did not run"), round_("did not run", purpose=Purpose.REPEAT))
    assert (
        verdict.message == "preUpgrade of db (helmsman.yaml:7) did not run (scenario upgrade)\n  log of main: no input"
    )


def test_it_is_judged_when_the_wait_made_apply_fail():
    assert judge(round_("timed out", failure="timed out", purpose=Purpose.REMOVE)).outcome is CheckStatus.FAILED


def test_a_failed_second_upgrade_leaves_the_earlier_waits_judged():
    verdict = judge(round_(""), round_(failure="failed", purpose=Purpose.REPEAT))
    assert (verdict.outcome, len(verdict.warnings)) == (CheckStatus.PASSED, 1)


def test_waits_that_were_never_reached_are_not_a_pass():
    assert judge(round_(""), round_(failure="was refused")).outcome is CheckStatus.SKIPPED
    assert judge(round_()).outcome is CheckStatus.SKIPPED
