"""The ConfigMaps of a bundle, as they would be in the management cluster once its files are applied."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.openfuyao.configmap import ConfigMap, as_config_map
from hookcheck.formats.openfuyao.generators import KUSTOMIZATIONS, generated_in, not_built
from hookcheck.kubernetes import object_problems
from hookcheck.kubernetes.objects import written_objects
from hookcheck.kubernetes.readers import KUBECTL, KUBECTL_OR_KUSTOMIZE
from hookcheck.model.finding import Problem, Severity
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files


@dataclass(frozen=True, slots=True)
class ConfigMapIndex:
    maps: Mapping[str, ConfigMap]  # By name.
    complete: bool  # Every file could be read, so what is absent here is absent from the tree.
    replaced: tuple[tuple[ConfigMap, ConfigMap], ...]  # Each with the later one of the same name.


def take_inventory(paths: Sequence[Path], project: Project, problems: list[Problem]) -> ConfigMapIndex:
    maps: dict[str, ConfigMap] = {}
    replaced = []
    complete = True
    real = {path: os.path.realpath(path) for path in sorted(paths, key=Path.is_symlink, reverse=True)}
    own_names = {target: path for path, target in real.items()}  # A second name for a file defines nothing new.
    for path in (path for path in paths if own_names[real[path]] == path):
        try:
            documents = project.files.documents(path)
        except ParseError as error:
            problems.append(_unread(error, path, project.files))
            complete = False
            continue
        if generated := list(generated_in(documents)):
            problems += map(not_built, generated)
            complete = False
        namespace = _kustomize_namespace(path.parent, project.files)
        is_kustomized = any(project.files.first_file(each / name for name in KUSTOMIZATIONS) for each in path.parents)
        for document in written_objects(documents):
            if document.get("kind") in ("Kustomization", "Component", "ConfigMapGenerator"):  # No cluster gets these.
                continue
            as_read = (KUBECTL_OR_KUSTOMIZE if is_kustomized else KUBECTL).read(document)
            faults = list(object_problems(as_read, project)) or list(_oversized(document))
            problems += faults
            refused = any(fault.severity in (None, Severity.ERROR) for fault in faults)
            if (found := as_config_map(document, namespace, refused)) and found.name:
                earlier = maps.get(found.name)
                if earlier and earlier.is_visible and found.is_visible:
                    replaced.append((earlier, found))
                if found.is_visible or earlier is None:
                    maps[found.name] = found
    return ConfigMapIndex(maps, complete, tuple(replaced))


def _oversized(document: Map) -> Iterator[Problem]:
    found = as_config_map(document)
    size = sum(len(str(value).encode(errors="replace")) for value in found.data.values()) if found else 0
    if found and size > 2**20:
        message = f"`{found.name}` holds {size:,} bytes, and Kubernetes refuses a ConfigMap over 1 MiB"
        yield Problem("invalid-object", message, found.span, remedy="Split the script.")


def _unread(error: ParseError, path: Path, files: Files) -> Problem:
    is_template = error.rule == "syntax-error" and "{{" in files.text(path)
    if is_template and any(files.is_file(above / "Chart.yaml") for above in path.parents[1:3]):
        remedy = "Lint the output of `helm template`."
        return Problem("not-analysed", "could not analyse the ConfigMaps in a Helm template", error.span, remedy=remedy)
    return error.as_problem()


def _kustomize_namespace(directory: Path, files: Files) -> str:
    path = files.first_file(directory / name for name in KUSTOMIZATIONS)
    try:
        settings = files.yaml(path) if path else None
    except ParseError:
        return ""
    return str(settings.get("namespace") or "") if isinstance(settings, dict) else ""
