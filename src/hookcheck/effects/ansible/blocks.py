"""`block`, `rescue` and `always`: which facts each part starts with, and which are left after it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.flow import Flow, Outcome, State
from hookcheck.effects.ansible.results import MAY_CHANGE
from hookcheck.syntax.data import Map

Run = Callable[[object, Context], None]
_AFTER_FAILURE = MAY_CHANGE.if_true  # A step that fails says something about the machine, as a probe does.


def run_block(block: Map, context: Context, flow: Flow, run: Run) -> None:
    rescue, always = block.get("rescue"), block.get("always")
    if not rescue and not always:
        run(block.get("block"), context)
        return
    mark, had_failed = flow.mark(), flow.state.has_failed

    def resumed(states: Sequence[State]) -> list[Outcome]:
        return [(replace(state, has_failed=had_failed), _AFTER_FAILURE) for state in dict.fromkeys(states)]

    with flow.catching() as failures:
        run(block.get("block"), context._replace(site=context.site._replace(tolerated=True)) if rescue else context)
    if rescue:
        succeeded, may_fail = flow.state, bool(failures)
        flow.join(resumed(failures or [succeeded]), mark)
        with flow.catching() as failures:
            run(rescue, context._replace(site=context.site.under(_AFTER_FAILURE)))
        flow.join([(succeeded, ()), (flow.state if may_fail else succeeded, _AFTER_FAILURE)], mark)
    if always:
        going_on = flow.state
        flow.join([(replace(going_on, has_failed=had_failed), ()), *resumed(failures)], mark)
        start = flow.mark()
        run(always, context)
        failures = [flow.state] if failures else []
        _leave_failures_behind(flow, going_on, start)
    if failures:
        flow.may_fail(failures)


def _leave_failures_behind(flow: Flow, going_on: State, start: int) -> None:
    """Only a host that did not fail gets past `always`, so it has its own facts and those that `always` set."""
    after = flow.state
    facts = {
        **going_on.facts,
        **{name: after.facts[name] for name in flow.assigned_since(start) if name in after.facts},
    }
    has_ended, has_failed = after.has_ended or going_on.has_ended, after.has_failed or going_on.has_failed
    flow.state = replace(after, facts=facts, has_ended=has_ended, has_failed=has_failed)
