"""A ConfigMap as the agent sees it, and the names by which the agent finds one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map

NAMESPACE = "user-system"
STAGES = ("preprocess", "postprocess")
CONFIG_KEY, MAPPING_KEY = "config.json", "mapping.json"
_LOOKED_UP = re.compile(r"(?:pre|post)process-(?:all-config|node-batch-mapping|config-(?:batch|node)-.+)")
_LIKE_A_STAGE = re.compile(r"(?:pre|post)[-_.]?process", re.IGNORECASE)


def label_of(stage: str) -> str:
    return f"bke.{stage}.script"


def is_config_name(name: str) -> bool:
    return bool(_LOOKED_UP.fullmatch(name))


@dataclass(frozen=True, slots=True, eq=False)
class ConfigMap:
    document: Map
    namespace: str  # Empty if it is left to whoever applies the file.
    refused: bool = False  # By Kubernetes, which is reported already.

    @property
    def metadata(self) -> Map:
        return _section(self.document, "metadata")

    @property
    def labels(self) -> Map:
        return _section(self.metadata, "labels")

    @property
    def data(self) -> Map:
        return _section(self.document, "data")

    @property
    def name(self) -> str:
        return str(self.metadata.get("name") or "")

    @property
    def span(self) -> Span:
        return self.metadata.key_span("name")

    @property
    def is_visible(self) -> bool:
        return self.namespace in ("", NAMESPACE)

    @property
    def is_looked_up(self) -> bool:
        """Whether it has the name of a config or a mapping."""
        return is_config_name(self.name)

    @property
    def resembles_config(self) -> bool:
        lists_scripts = any(key.endswith(".json") and '"scriptName"' in text for key, text in self._texts())
        is_placed = self.namespace == NAMESPACE and bool(self.data.keys() & {CONFIG_KEY, MAPPING_KEY})
        if _LIKE_A_STAGE.search(self.name):
            return lists_scripts or is_placed
        return lists_scripts and is_placed

    @property
    def resembles_script(self) -> bool:
        return any(str(key).lower().startswith("bke") and _LIKE_A_STAGE.search(str(key)) for key in self.labels)

    @property
    def is_ours(self) -> bool:
        return self.is_looked_up or self.resembles_config or self.resembles_script

    def text(self, key: str) -> Text | None:
        value = self.data.get(key)
        return value if isinstance(value, Text) else None

    def lacks(self, key: str) -> str:
        """Says that the data key is missing, and what is there in its place."""
        if key in _section(self.document, "binaryData"):
            return f"`{self.name}` has `{key}` under `binaryData`, which the agent does not read"
        others = ", ".join(f"`{other}`" for other in list(self.data)[:3])
        return f"`{self.name}` has no data key `{key}`" + (f", only {others}" if others else "")

    def _texts(self) -> Iterator[tuple[str, str]]:
        return ((str(key), value) for key, value in self.data.items() if isinstance(value, str))


def as_config_map(document: Map, imposed_namespace: str = "", refused: bool = False) -> ConfigMap | None:
    if str(document.get("kind")).lower() != "configmap":
        return None
    namespace = imposed_namespace or str(_section(document, "metadata").get("namespace") or "")
    return ConfigMap(document, namespace, refused)


def _section(parent: Map, key: str) -> Map:
    value = parent.get(key)
    return value if isinstance(value, Map) else Map(parent.source, parent.start)
