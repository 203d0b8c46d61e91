"""Which of a release's objects exist when one of its hooks starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import SCENARIOS, SUCCEEDED, ChartHook, hooks_among, is_ordinary
from hookcheck.formats.helm.release import RenderedRelease

_WITHOUT_NAMESPACE = ("ClusterRole", "ClusterRoleBinding", "PriorityClass", "RuntimeClass")
_INSTALL, _UPGRADE = SCENARIOS["install"], SCENARIOS["upgrade"]
# The events that have certainly passed before each. A rollback follows an upgrade, which may have failed.
_EARLIER = {
    "pre-install": (),
    "post-install": _INSTALL[:1],
    "pre-upgrade": _INSTALL,
    "post-upgrade": (*_INSTALL, "pre-upgrade"),
    "pre-rollback": (*_INSTALL, "pre-upgrade"),
    "post-rollback": (*_INSTALL, "pre-upgrade", "pre-rollback"),
    "test": _INSTALL,
    "pre-delete": _INSTALL,
    "post-delete": (*_INSTALL, "pre-delete"),
}


@dataclass(frozen=True, slots=True)
class Moment:
    release: RenderedRelease
    event: str
    before: Sequence[ChartHook]  # Those of the same event. Helm deletes none of them until all have run.
    hook: ChartHook

    @property
    def documents(self) -> Sequence[Document]:
        return self.release.documents_at(self.event)

    def why_absent(self, kind: str, name: str, namespace: str) -> str | None:
        """None if the object exists, and if the chart does not make it: then something else may."""

        def is_it(document: Document) -> bool:
            is_there = kind in _WITHOUT_NAMESPACE or self.release.namespace_of(document) == namespace
            return (document.kind, document.name) == (kind, name) and is_there

        earlier = [
            hook for event in _EARLIER[self.event] for hook in self.release.hooks_at(event) if is_it(hook.document)
        ]
        if any(is_it(hook.document) for hook in self.before):
            return None
        if any(is_ordinary(each) and self._is_in_place(each) for each in filter(is_it, self._applied)):
            return None
        if earlier and SUCCEEDED not in earlier[-1].delete_policies:
            return None
        made = [each for each in (*self.documents, *self.release.documents) if is_it(each)]
        return self._reason(made[0], earlier) if made else None

    @property
    def _applied(self) -> Sequence[Document]:
        """Before its first upgrade, a release has the objects of its installation."""
        if self.event == "pre-install":
            return ()
        if self.event in ("post-install", "pre-upgrade"):
            return self.release.install
        return self.release.documents

    def _is_in_place(self, document: Document) -> bool:
        is_kept = str(document.annotations.get("helm.sh/resource-policy")).strip().lower() == "keep"
        return self.event != "post-delete" or is_kept

    def _reason(self, document: Document, earlier: Sequence[ChartHook]) -> str:
        if is_ordinary(document):
            if self.event == "post-delete":
                return "Helm has deleted with the release by then"
            return "is no hook, so Helm creates it only afterwards"
        hook = next(iter(hooks_among([document])), None)
        if hook is None:
            return "Helm drops for its unknown hook"
        if self.event not in hook.events:
            if earlier:
                return f"`{SUCCEEDED}` has deleted by then"
            is_skipped = self.release.skipped_events.issuperset(hook.events)
            return "is a hook that is skipped" if is_skipped else f"is made only at {' and '.join(hook.events)}"
        if hook.weight == self.hook.weight:
            return "comes after it: they have the same weight, and then names decide"
        return f"comes after it, with the weight {hook.weight} against {self.hook.weight}"
