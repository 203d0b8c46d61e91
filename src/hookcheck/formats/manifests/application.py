"""The objects that are applied together with a file: those of its kustomization, or else of its directory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.manifests import argocd, kustomize
from hookcheck.formats.manifests.reading import SUFFIXES, Reading, text_of
from hookcheck.kubernetes.objects import dig
from hookcheck.model.holes import show
from hookcheck.model.source import Span, Text
from hookcheck.project import Project

_SKIP_FILE = "+argocd:skip-file-rendering"
# For `kubectl patch`, for a kustomization that is elsewhere, or for a program such as Spark to complete.
_FRAGMENT_NAME = re.compile(r"(?i)(?<!dis)patch|template")


@dataclass(frozen=True, slots=True)
class Member:
    document: argocd.Object
    span: Span
    text: Text | None = None  # None if kustomize generates it.
    is_kustomized: bool = False  # kustomize may add what it lacks.
    is_patch: bool = False
    left_out: str = ""  # Why Argo CD never sees it.

    @property
    def kind(self) -> str:
        return str(self.document.get("kind"))

    @property
    def name(self) -> str:
        """With `*` for the part that is generated."""
        given, prefix = (dig(self.document, "metadata", key) for key in ("name", "generateName"))
        return str(given or f"{prefix or ''}*")

    @property
    def title(self) -> str:
        return show(f"the {self.kind} `{self.name}`")

    def shares_namespace(self, other: "Member") -> bool:
        """One that is left out is the application's, which may be any."""
        own, theirs = (dig(each.document, "metadata", "namespace") for each in (self, other))
        return not own or not theirs or own == theirs


@dataclass(frozen=True, slots=True)
class Application:
    """The `details` of a bundle with Argo CD hooks."""

    members: tuple[Member, ...]  # Those in the bundle's own files.
    everything: tuple[Member, ...]  # With those of its bases, and the generated ones.
    is_reordered: bool  # A kustomization may change phases or waves.


def home_of(path: Path, project: Project) -> Path:
    found = kustomize.kustomization_of(path, project)
    return found.directory if found else path.parent


def files_of(home: Path, project: Project) -> list[Path]:
    """The files whose home it is."""
    found = kustomize.kustomization_in(home, project)
    near = {*project.files.children(home), *((*found.resources, *found.patches) if found else ())}
    wanted = (path for path in near if path.suffix in SUFFIXES and path.name not in kustomize.NAMES)
    return sorted(path for path in wanted if project.files.is_file(path) and home_of(path, project) == home)


def kustomizations_of(home: Path, project: Project) -> list[kustomize.Kustomization]:
    top = kustomize.kustomization_in(home, project)
    return kustomize.with_bases(top, project) if top else []


def neighbours(home: Path, project: Project) -> list[Path]:
    listed = (path for each in kustomizations_of(home, project) for path in each.resources if path.suffix in SUFFIXES)
    return list(dict.fromkeys([*files_of(home, project), *listed]))


def generated(home: Path, project: Project) -> Iterator[Member]:
    for each in kustomizations_of(home, project):
        yield from (Member(document, span, is_kustomized=True) for document, span in each.generated(project))


def members_in(path: Path, reading: Reading, project: Project) -> Iterator[Member]:
    if not reading.objects:
        return
    lister = kustomize.kustomization_of(path, project)
    beside = lister or kustomize.kustomization_in(path.parent, project)
    left_out = ""
    if beside and not lister:
        left_out = "the kustomization of its directory does not list its file"
    elif not lister and _SKIP_FILE in text_of(path, project):
        left_out = f"its file is marked `{_SKIP_FILE}`"
    for document in reading.objects:
        if lister:
            is_patch = path in lister.patches
        else:
            is_patch = bool(_FRAGMENT_NAME.search(f"{path.parent.name}/{path.name}")) and _is_fragment(document)
        yield Member(document, document.span, reading.text, beside is not None, is_patch, left_out)


def _is_fragment(document: argocd.Object) -> bool:
    containers = dig(document, "spec", "template", "spec", "containers") or dig(document, "spec", "containers")
    if not isinstance(containers, list) or not all(dig(each, "image") for each in containers):
        return True
    if document["kind"] == "Pod":
        return not dig(document, "metadata", "name")
    required = ("template", "spec", "restartPolicy") if document["kind"] == "Job" else ("selector",)
    return not dig(document, "spec", *required)
