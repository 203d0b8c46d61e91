"""What a kustomization says of the files around it. It is read, not built."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.kubernetes.objects import dig
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, listed, mappings

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_PATCH_LISTS = ("patches", "patchesStrategicMerge", "patchesJson6902")


@dataclass(frozen=True, slots=True)
class Kustomization:
    directory: Path
    document: Map

    @property
    def resources(self) -> list[Path]:
        """Files, and the directories of other kustomizations."""
        return self._paths(name for key in ("resources", "bases", "components") for name in self._list(key))

    @property
    def patches(self) -> list[Path]:
        return self._paths(dig(entry, "path") or entry for key in _PATCH_LISTS for entry in self._list(key))

    def edits(self, word: str, project: Project) -> bool:
        """Whether it may put `word` into the objects that it lists."""
        texts = [str(value) for key, value in self.document.items() if key not in ("metadata", *_GENERATORS)]
        for path in self.patches:
            with suppress(ParseError):
                texts.append(project.files.text(path))
        return any(word in text for text in texts)

    def generated(self, project: Project) -> Iterator[tuple[dict[str, object], Span]]:
        """Its ConfigMaps and Secrets, under the names by which Pods refer to them."""
        for key, kind in _GENERATORS.items():
            for entry in mappings(self.document.get(key)):
                given = (dig(self.document, "generatorOptions", "annotations"), dig(entry, "options", "annotations"))
                annotations = {name: value for each in given if isinstance(each, Map) for name, value in each.items()}
                metadata = {"name": entry.get("name"), "annotations": annotations}
                data = dict(self._data(entry, project)) if kind == "ConfigMap" else {}
                yield {"kind": kind, "metadata": metadata, "data": data}, entry.span

    def _data(self, generator: Map, project: Project) -> Iterator[tuple[str, str]]:
        for source in listed(generator.get("files")):
            key, _, name = str(source).rpartition("=")
            for path in self._paths([name]):
                with suppress(ParseError):
                    yield key or path.name, project.files.text(path)

    def _list(self, key: str) -> list[object]:
        return listed(self.document.get(key))

    def _paths(self, names: Iterable[object]) -> list[Path]:
        local = (name for name in names if isinstance(name, str) and "\n" not in name and "://" not in name)
        return [Path(os.path.normpath(self.directory / name)) for name in local]


def kustomization_in(directory: Path, project: Project) -> Kustomization | None:
    for name in NAMES:
        if project.files.is_file(directory / name):
            with suppress(ParseError):
                if isinstance(document := project.files.yaml(directory / name), Map):
                    return Kustomization(directory, document)
    return None


def kustomization_of(path: Path, project: Project) -> Kustomization | None:
    """The nearest one that lists the file."""
    for directory in path.parents:
        found = kustomization_in(directory, project)
        if found and path in (*found.resources, *found.patches):
            return found
    return None


def with_bases(top: Kustomization, project: Project) -> list[Kustomization]:
    found = {top.directory.resolve(): top}
    pending = [top]
    while pending:
        for path in pending.pop().resources:
            if (base := kustomization_in(path, project)) and path.resolve() not in found:
                found[path.resolve()] = base
                pending.append(base)
    return list(found.values())
