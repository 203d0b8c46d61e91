import re
from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem, Resource, show
from hookcheck_rules.places import matches, node_path
from hookcheck_rules.protected import ENGINE_COMMAND_LINES, ENGINE_SETTINGS, KUBELET_SETTINGS
from hookcheck_rules.wording import Deed, deed_of, forbid

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# As JSON, or as jq sets or deletes it. `log-opts` has a `labels` too, which is a string.
_ENGINE_LABELS = re.compile(
    r"""("labels"|[{,]\s*labels)\s*:\s*(?![\s"]|\[\s*\])"""
    r"""|(?<![\w"\]])\.(labels|"labels"|\["labels"\])(\[\w*\])?\s*[-+|]?=(?!=)|\bdel\(\.labels\b"""
)
_SETTINGS = (
    (ENGINE_SETTINGS, _ENGINE_LABELS, "Docker engine labels"),
    (ENGINE_COMMAND_LINES, re.compile(r"--label[ =]"), "Docker engine labels"),
    (KUBELET_SETTINGS, re.compile(r"\bnode-labels?\+?[ =:]"), "Kubernetes node labels"),
)


def check(activity: Activity) -> Iterator[Problem]:
    return forbid("forbidden-node-labels", activity, _judge, "which decide where the platform puts workloads")


def _judge(change: Change) -> Deed | None:
    if change.resource is Resource.NODE_LABELS:
        return deed_of(change)
    if change.content and (path := node_path(change)):
        for files, setting, labels in _SETTINGS:
            if matches(path, files) and setting.search(_COMMENT.sub("", change.content)):
                return Deed(f"uses {show(change.name)} to set", labels)
    return None
