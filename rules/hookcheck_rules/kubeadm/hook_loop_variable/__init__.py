from collections.abc import Iterator

from hookcheck.api import Inspection, Map, Problem
from hookcheck_rules.kubeadm.plugins_root import problem_in, root_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for firing in root_of(inspection).firings:
        for task in firing.outline.tasks:
            read = next((read for read in task.reads if read.name == "item" and not read.guarded), None)
            if read and not any(_loop_variable(node) == "item" for node in firing.lineage(task)):
                message = "`item` holds the path of the hook file here, as no loop of this task sets it"
                yield problem_in(firing, "hook-loop-variable", message, read.span, "Read the loop's own variable.")
            if _loop_variable(task.node) == "item":
                message = "this loop reuses `item`, which holds the hook file's path, so Ansible warns on every run"
                yield problem_in(firing, "hook-loop-variable", message, task.span)


def _loop_variable(task: Map) -> object:
    if not any(key == "loop" or str(key).startswith("with_") for key in task):
        return None
    control = task.get("loop_control")
    return control.get("loop_var", "item") if isinstance(control, dict) else "item"
