"""The files and variables that a container gets from the ConfigMaps which are applied with it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from hookcheck.kubernetes.objects import Object, dig, entries, objects_in
from hookcheck.model.holes import Hole


class ConfigMaps:
    """Where several have one name, the container may get any of them."""

    def __init__(self, objects: Sequence[object], namespace: object) -> None:
        self._data: dict[str, dict[str, list[str]]] = {}
        for each in objects_in(objects):
            is_near = not namespace or dig(each, "metadata", "namespace") in (None, namespace)
            if each.get("kind") == "ConfigMap" and is_near and isinstance(each.get("data"), Mapping):
                data = self._data.setdefault(str(dig(each, "metadata", "name")), {})
                for key, text in each["data"].items():
                    if isinstance(text, str) and text not in data.setdefault(str(key), []):
                        data[str(key)].append(text)

    def mounted(self, pod: Object, container: Object) -> dict[str, list[str]]:
        """What each file in the container may hold."""
        volumes = {str(volume.get("name")): volume for volume in entries(pod, "volumes")}
        files = {}
        for mount in entries(container, "volumeMounts"):
            only = str(mount.get("subPath") or "")
            for name, texts in self._files_of(volumes.get(str(mount.get("name")))):
                if not only or f"{name}/".startswith(f"{only}/"):
                    files[posixpath.normpath(f"{mount.get('mountPath')}/{name.removeprefix(only)}")] = texts
        return files

    def imported(self, container: Object) -> dict[str, str]:
        """The variables of its `envFrom`."""
        return {
            f"{source.get('prefix') or ''}{key}": texts[0] if len(texts) == 1 else Hole.UNKNOWN.named(key)
            for source in entries(container, "envFrom")
            for key, texts in self._of(source.get("configMapRef")).items()
        }

    def value(self, reference: object) -> str | None:
        texts = self._of(reference).get(str(dig(reference, "key")), [])
        return texts[0] if len(texts) == 1 else None

    def _of(self, reference: object) -> dict[str, list[str]]:
        return self._data.get(str(dig(reference, "name")), {}) if reference else {}

    def _files_of(self, volume: object) -> Iterator[tuple[str, list[str]]]:
        for holder in (volume, *entries(volume, "projected", "sources")):
            source = dig(holder, "configMap")
            paths = {str(item.get("key")): item.get("path") for item in entries(source, "items")}
            for key, texts in self._of(source).items():
                if texts and (name := paths.get(key) if paths else key):
                    yield str(name), texts
