"""Has the kubelet put the end of a failed hook's log in its Pod's status.

A delete policy may take the Pod away before its log can be read. The status comes with the news of the failure.
"""

from http import HTTPStatus

from hookcheck.harness.cluster.api import Api, ApiError, Key
from hookcheck.run.cluster import pod_mutation

_NAME = "hookcheck-log-tails"
_IS_A_HOOK = """
object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Job')
|| 'helm.sh/hook' in object.metadata.?annotations.orValue({})
"""
_PATCHES = """
object.spec.?FIELD.orValue([]).transformList(i, c,
  JSONPatch{op: 'add', path: '/spec/FIELD/' + string(i) + '/terminationMessagePolicy', value: 'FallbackToLogsOnError'})
"""


def owns(key: Key) -> bool:
    return pod_mutation.is_part_of(_NAME, key)


def keep(api: Api) -> None:
    """It stays from case to case. On a new cluster, it is in force long before a node has booted and made a Pod."""
    spec = {
        "failurePolicy": "Ignore",
        "reinvocationPolicy": "Never",
        "matchConditions": [{"name": "is-a-hook", "expression": _IS_A_HOOK}],
    }
    patches = [_PATCHES.replace("FIELD", field) for field in pod_mutation.CONTAINER_FIELDS]
    try:
        for stored in pod_mutation.policy(_NAME, ["CREATE"], patches, spec):
            api.put(stored)
    except ApiError as error:
        if error.status != HTTPStatus.NOT_FOUND:  # A plugin's cluster may serve no such policies.
            raise
