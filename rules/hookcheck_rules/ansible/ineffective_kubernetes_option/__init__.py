from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, TaskCall, dig
from hookcheck_rules.calls import judge_calls

_RULE = "ineffective-kubernetes-option"


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_calls(inspection, _problems)


def _problems(call: TaskCall) -> Iterator[Problem]:
    if call.module != "k8s":
        return
    applies = call.flag("apply")
    if call.surely_has("server_side_apply") and applies is False:
        yield call.problem(_RULE, "`server_side_apply` does nothing without `apply: true`", "Add `apply: true`.")
    if applies and call.flag("force") and call.state != "absent":
        remedy = "Remove `force`. To take over fields, set `force_conflicts` under `server_side_apply`."
        yield call.problem(_RULE, "`force` is ignored with `apply: true`", remedy)
    if applies and call.state == "patched":
        message = "`state: patched` does not keep `apply: true` from creating the object"
        yield call.problem(_RULE, message, "Remove `apply`, or write `state: present`.")
    if call.state == "absent" and call.args.keys().isdisjoint(("label_selectors", "delete_all", "all")):
        for found in call.objects:
            if dig(found, "metadata", "generateName") and not dig(found, "metadata", "name"):
                message = "`state: absent` finds nothing to delete, as the object has `generateName` and no name"
                yield call.problem(_RULE, message, "Give its `name`, or `label_selectors`.")
