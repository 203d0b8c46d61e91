"""What the tasks after a Kubernetes task say about it."""

import re
from collections.abc import Sequence

from hookcheck.syntax.data import Map, listed
from hookcheck.syntax.tasks import action_of

_LOOKAHEAD = 3


def expects_no_change(tasks: Sequence[object], index: int) -> bool:
    """Whether an `assert` soon after a Kubernetes task stops the play unless that task changed nothing."""
    task = tasks[index]
    if not isinstance(task, Map) or "register" not in task or "changed_when" in task:
        return False
    if not (action := action_of(task)) or not action.module.startswith("k8s"):
        return False
    name = re.escape(str(task["register"]))
    unchanged = re.compile(rf"not {name}\.changed|{name} is not changed")
    for later in tasks[index + 1 : index + 1 + _LOOKAHEAD]:
        if not isinstance(later, Map) or later.get("register") == task["register"]:
            break
        if (check := action_of(later)) and check.module == "assert":
            return any(unchanged.fullmatch(str(condition)) for condition in listed(check.args.get("that")))
    return False
