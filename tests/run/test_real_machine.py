from pathlib import Path

import pytest

from hookcheck.harness.trace import Purpose, Round, Trace
from hookcheck.model.settings import Case, Preparation
from hookcheck.model.verdict import Outcome, Verdict
from hookcheck.run import real_machine

PATH = Path("/project/bundle")
UNCHANGED = Trace((Round(Purpose.APPLY),))


@pytest.mark.parametrize(
    ("check", "failure", "outcome"),
    [("reset", "", Outcome.SKIPPED), ("reset", "it failed", Outcome.FAILED), ("idempotent", "", Outcome.PASSED)],
)
def test_a_reset_of_nothing_is_no_pass(check, failure, outcome):
    assert real_machine.qualify(check, Verdict.of(failure), Case(PATH), UNCHANGED).outcome is outcome


def test_stand_ins_are_left_out_and_that_is_said():
    case = Case(PATH, prepare=Preparation(commands={"kubectl": "true"}))
    assert real_machine.unprepared(case) == Case(PATH)
    assert "`prepare`" in real_machine.qualify("apply", Verdict.of(""), case, UNCHANGED).notes[-1]
