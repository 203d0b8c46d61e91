"""The run-time checks. Each is a pure function of a trace."""

from collections.abc import Callable
from dataclasses import dataclass

from hookcheck.harness.trace import Trace
from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.model.verdict import Outcome, Verdict
from hookcheck.run.checks import apply, idempotent, order, reset, success
from hookcheck.run.checks.wording import Wording
from hookcheck.run.masking import Mask


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    rule: Callable[[Trace, Wording], Verdict]
    applies: Callable[[Bundle, Case], bool] = lambda bundle, case: True
    needs_apply: bool = True

    def judge(self, trace: Trace, wording: Wording) -> Verdict:
        return Mask(trace.secrets).verdict(self._judge(trace, wording))

    def _judge(self, trace: Trace, wording: Wording) -> Verdict:
        if self.needs_apply and (failure := apply.judge(trace, wording).message):
            return Verdict(Outcome.SKIPPED, f"not judged, because apply failed: {failure.splitlines()[0].rstrip(':')}")
        return self.rule(trace, wording)


CHECKS = (
    Check("apply", apply.judge, needs_apply=False),
    Check("idempotent", idempotent.judge),
    Check("reset", reset.judge, applies=lambda bundle, case: case.reset is not None),
    Check("order", order.judge, applies=order.applies),
    Check("success", success.judge, applies=success.applies, needs_apply=False),
)
