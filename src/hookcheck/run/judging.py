"""From the run of a case to the verdict of one of its checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hookcheck.checking import Check, CheckContext
from hookcheck.harness.trace import Purpose, Round, Trace, changed_nothing
from hookcheck.model.errors import PluginError
from hookcheck.model.verdict import CheckResult, CheckStatus
from hookcheck.run.checks.wording import Wording, headline
from hookcheck.run.report.masking import Mask


@dataclass(frozen=True, slots=True)
class CaseRun:
    """The mappings go by the checks' names."""

    trace: Trace  # With the rounds of every check.
    shares: Mapping[str, Trace] = field(default_factory=dict)  # Empty if the case could not be played at all.
    unserved: Mapping[str, str] = field(default_factory=dict)  # What the driver lacks.
    faults: Mapping[str, PluginError] = field(default_factory=dict)  # Those that failed to say what they want.

    def judge(self, check: Check, context: CheckContext) -> CheckResult:
        """Raises `PluginError` if the check itself is at fault."""
        mask = Mask([context.case.secret_values, self.trace.secrets])
        try:
            return mask.verdict(self._judge(check, context))
        except PluginError as error:
            error.cause, error.remedy = mask.text(error.cause), mask.text(error.remedy)
            raise

    def told_with(self, derived_values: str) -> "CaseRun":
        shares = {name: replace(share, derived_values=derived_values) for name, share in self.shares.items()}
        return replace(self, trace=replace(self.trace, derived_values=derived_values), shares=shares)

    def _judge(self, check: Check, context: CheckContext) -> CheckResult:
        if check.name in self.faults:
            raise self.faults[check.name]
        if check.name in self.unserved:
            return CheckResult.skipped(self.unserved[check.name])
        trace = self.trace if check.sees_all_rounds else self.shares.get(check.name, self.trace)
        stopped = None if check.judges_failures else _stopped(trace, Wording(context.project.cwd))
        verdict = stopped or check.judge(context, trace)
        if verdict.outcome is CheckStatus.SKIPPED:
            return verdict
        return replace(
            verdict,
            touched=tuple(dict.fromkeys(phrase for round_ in trace.rounds for phrase in round_.touched)),
            changed_nothing=verdict.outcome is CheckStatus.PASSED and changed_nothing(_of_hooks(trace)),
        )


def _of_hooks(trace: Trace) -> list[Round]:
    return [round_ for round_ in trace.rounds if round_.purpose is not Purpose.REBOOT]


def _stopped(trace: Trace, wording: Wording) -> CheckResult | None:
    """The verdict if a round failed or was not played. A failure that a built-in check reports is told only there."""
    for round_ in trace.rounds:
        if round_.succeeded:
            continue
        if round_.purpose is Purpose.EXTRA:
            return CheckResult.of(f"in a round that it asked for, {wording.failure(round_)}", log=wording.log([round_]))
        what = "apply" if round_.purpose in (Purpose.APPLY, Purpose.REMOVE) else "an earlier round"
        return CheckResult.skipped(f"{what} failed: {headline(wording.failure(round_))}")
    return CheckResult.skipped(trace.unplayed) if trace.unplayed else None
