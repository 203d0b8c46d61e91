"""Sees the labels of Nodes change, even if the change is undone again."""

import time
from queue import SimpleQueue

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Api
from hookcheck.harness.cluster.follower import Follower
from hookcheck.harness.trace import Status, StepRun
from hookcheck.model.effect import Change, Effect, Resource, Verb


class LabelWatcher:
    def __init__(self, api: Api) -> None:
        self._sightings: SimpleQueue[tuple[float, str]] = SimpleQueue()
        self._follower = Follower(api, "/api/v1/nodes", self._compare)

    @property
    def fault(self) -> str:
        if self._follower.fault:
            return f"the watch on the cluster's Nodes failed: {self._follower.fault}"
        if any(_labels(before) == _labels(after) for before, after in self._follower.leaps):
            return "a Node was written while the watch on it had expired, so a label may have been changed and put back"
        return ""

    def close(self) -> None:
        self._follower.close()

    def seen(self, run: StepRun) -> tuple[Effect, ...]:
        """What has happened since the last call, each at the task of `run` that had last begun."""
        self._follower.catch_up()
        effects = []
        while not self._sightings.empty():
            moment, labels = self._sightings.get()
            begun = [task for task in run.tasks if task.started <= moment and task.status is not Status.SKIPPED]
            span = begun[-1].span if begun else run.step.hook.span
            change = Change(Verb.CHANGE, Resource.NODE_LABELS, f"Kubernetes node labels ({labels})")
            effects.append(Effect(change, span, stage=run.step.hook.stage))
        return tuple(dict.fromkeys(effects))

    def _compare(self, before: Object, after: Object) -> None:
        old, new = _labels(before), _labels(after)
        if changed := sorted(name for name in {*old, *new} if old.get(name) != new.get(name)):
            self._sightings.put((time.monotonic(), ", ".join(changed)))


def _labels(node: Object) -> dict[str, str]:
    return dict(node.get("metadata", {}).get("labels", {}))
