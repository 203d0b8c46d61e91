"""What a chart gives with one set of values: at its installation, and at the upgrades after it."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hookcheck.formats.helm.documents import Document
from hookcheck.formats.helm.hooks import (
    BEFORE_CREATION,
    SCENARIOS,
    SUCCEEDED,
    ChartHook,
    firing,
    hooks_among,
    is_ordinary,
)
from hookcheck.formats.helm.values import Values
from hookcheck.kubernetes.objects import dig

if TYPE_CHECKING:
    from hookcheck.formats.helm.attempts import Attempts

# What makes a template give something else the next time.
_DRAWN = re.compile(r"\b(?:rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|htpasswd|bcrypt|encryptAES|shuffle|now|Revision)\b")
_AWARE_OF_UPGRADES = re.compile(r"\b(?:IsInstall|IsUpgrade|lookup)\b")
_LOOKUP = re.compile(r'(?<![\w.$"])lookup\s+(?:"[^"]*"\s+"(\w+)")?')


@dataclass(frozen=True, slots=True)
class RenderedRelease:
    values: Values
    install: tuple[Document, ...]
    upgrade: tuple[Document, ...]  # Those of the installation, if an upgrade could not be rendered.
    next_upgrade: tuple[Document, ...]  # With the same values, on the same objects.
    skipped_events: frozenset[str] = frozenset()  # As under `--no-hooks`.
    definitions: frozenset[str] = frozenset()  # The names of those in `crds/`.
    unrendered: frozenset[str] = frozenset()  # Templates and dependencies.
    looked_up: frozenset[str] = frozenset()  # The kinds that its templates seek. An empty name stands for any.
    varies: bool = False  # Its templates use chance, the time or the revision.

    def documents_at(self, event: str) -> tuple[Document, ...]:
        return self.install if event in SCENARIOS["install"] else self.upgrade

    def hooks_at(self, event: str) -> list[ChartHook]:
        """In the order in which Helm runs them."""
        return [] if event in self.skipped_events else firing(hooks_among(self.documents_at(event)), event)

    @property
    def documents(self) -> list[Document]:
        return list(dict.fromkeys((*self.install, *self.upgrade)))

    def namespace_of(self, document: Document) -> str:
        return document.namespace or self.values.namespace


def release_of(attempts: "Attempts", skipped_events: frozenset[str]) -> RenderedRelease | None:
    """Helm is asked again only if the answer can differ."""
    values = attempts.request.values
    if (install := attempts.documents(1, {})) is None:
        return None
    code = "\n".join([attempts.renderer.code, *(text for text in values.files if "{{" in text)])
    is_drawn = bool(_DRAWN.search(code))
    cluster = dict(_left_by(install, values.namespace)) if "lookup" in code else {}
    upgrade = attempts.documents(2, cluster) if is_drawn or _AWARE_OF_UPGRADES.search(code) else None
    is_telling = any(map(_must_not_vary, set(upgrade or ()).difference(install)))
    again = attempts.documents(3, cluster) if is_drawn and is_telling else None
    upgrade = install if upgrade is None else upgrade
    definitions = frozenset(str(dig(each, "metadata", "name")) for each in attempts.renderer.crd_objects)
    again = upgrade if again is None else again
    looked_up = frozenset(_LOOKUP.findall(code))
    return RenderedRelease(
        values, install, upgrade, again, skipped_events, definitions, attempts.unrendered, looked_up, is_drawn
    )


def secret_data(secret: Document) -> dict[str, str]:
    """As the API server stores it."""
    encoded, plain = (_strings(secret.content.get(key)) for key in ("data", "stringData"))
    return encoded | {key: base64.b64encode(value.encode(errors="replace")).decode() for key, value in plain.items()}


def _must_not_vary(document: Document) -> bool:
    """Whether a rule asks if it is the same at the next upgrade."""
    return document.kind == "Secret" or any(
        BEFORE_CREATION not in each.delete_policies for each in hooks_among([document])
    )


def _left_by(install: Iterable[Document], namespace: str) -> Iterator[tuple[str, object]]:
    """The Secrets and ConfigMaps of a release. A template that looks up any other kind mostly wants its status."""
    settings = [each for each in install if each.kind in ("Secret", "ConfigMap")]
    staying = (hook for hook in hooks_among(settings) if SUCCEEDED not in hook.delete_policies)
    made = [hook.document for hook in staying if {*hook.events} & {*SCENARIOS["install"]}]
    for each in (*filter(is_ordinary, settings), *made):
        data = secret_data(each) if each.kind == "Secret" else _strings(each.content.get("data"))
        metadata = {key: _strings(dig(each.content, "metadata", key)) for key in ("labels", "annotations")}
        place = {"name": each.name, "namespace": each.namespace or namespace}
        found = {"apiVersion": "v1", "kind": each.kind, "metadata": {**metadata, **place}, "data": data}
        yield f"v1/{each.kind}/{place['namespace']}/{each.name}", found | {"type": str(each.content.get("type"))}


def _strings(table: object) -> dict[str, str]:
    return {str(key): str(value or "") for key, value in table.items()} if isinstance(table, dict) else {}
