"""Facts that one hook file sets and another reads, in a scenario or on a host where the first has not run."""

from collections.abc import Iterator, Sequence

from hookcheck.api import Plan, Problem
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck.formats.kubeadm.playbooks import WORKER
from hookcheck_rules.kubeadm.plugins_root import problem_in


def facts_of(firing: Firing) -> frozenset[str]:
    """The variables that outlive the file."""
    facts: set[str] = set()
    for task in firing.outline.tasks:
        if task.action and task.action.module in ("set_fact", "include_vars"):
            facts |= task.defines
        elif isinstance(result := task.node.get("register"), str):
            facts.add(result)
    return frozenset(facts - {"item"})


def handover_problems(firings: Sequence[Firing], plans: Sequence[Plan], given: frozenset[str]) -> Iterator[Problem]:
    """`given` holds the variables of the inventory."""
    by_name = {firing.entry.name: firing for firing in firings}
    facts = {name: facts_of(firing) for name, firing in by_name.items()}
    setters = {fact: name for name in reversed(facts) for fact in facts[name] - given}
    reported = set()
    for plan in plans:
        known: dict[str, set[str]] = {}
        for step in (step for step in plan.steps if step.hook.name in by_name):
            firing = by_name[step.hook.name]
            known.setdefault(step.target, set()).update(facts[step.hook.name])
            wanted = {read.name for task in firing.outline.tasks for read in task.reads if read.name in setters}
            missing = wanted - known[step.target] - firing.outline.defined
            for task in firing.outline.tasks if missing else ():
                if step.target == WORKER and not firing.reaches_workers(task):
                    continue
                for read in task.reads:
                    # Of a task with a condition, only the first test is sure to be evaluated.
                    is_sure = not task.whens or (len(task.whens) == 1 and read.name in str(task.whens[0]))
                    is_bare = is_sure and not read.guarded and not read.conditional
                    if read.name in missing and is_bare and (read.name, task.span) not in reported:
                        reported.add((read.name, task.span))
                        message = (
                            f"`{read.name}` is set by `{setters[read.name]}`, which has not run on a "
                            f"{step.target} host by this point of the scenario `{plan.scenario}`"
                        )
                        remedy = "Set it in a hook that always fires earlier on the same hosts, or give it a default."
                        yield problem_in(firing, "hook-variable-scope", message, read.span, remedy)
