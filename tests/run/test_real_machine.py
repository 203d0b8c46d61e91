import pytest

from contexts import ROOT, context
from hookcheck.harness.trace import Purpose, Round, StepRun, Trace
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.settings import Case, Preparation
from hookcheck.model.source import Span
from hookcheck.run.checks import apply, forbidden, idempotent, reset
from hookcheck.run.nodes import real_machine

RAN = (StepRun(Step("a", Hook("a", "run", Span(ROOT / "a"), Program(("true",)))), ()),)


def unchanged(fault=""):
    return Trace((Round(Purpose.APPLY, steps=RAN), Round(Purpose.RESET, steps=RAN, fault=fault)))


@pytest.mark.parametrize(
    ("check", "fault", "outcome"), [(reset, "", "skipped"), (reset, "it failed", "failed"), (idempotent, "", "passed")]
)
def test_a_reset_of_nothing_is_no_pass(check, fault, outcome):
    assert check.judge(context(throwaway=False), unchanged(fault)).outcome == outcome


def test_stand_ins_are_left_out_and_that_is_said():
    asked = context(throwaway=False, prepare=Preparation(commands={"kubectl": "true"}))
    assert real_machine.unprepared(asked.case) == Case(ROOT)
    assert "`prepare`" in apply.judge(asked, unchanged()).notes[-1]


def test_what_cannot_be_seen_there_is_said():
    assert "are not seen" in forbidden.judge(context(throwaway=False), unchanged()).notes[-1]
