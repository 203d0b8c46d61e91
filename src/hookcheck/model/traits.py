"""How the built-in formats differ from the usual, for the code outside them that has to know."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookcheck.model.bundle import Bundle

if TYPE_CHECKING:
    from hookcheck.model.package import PackedBundle, PackRequest


@dataclass(frozen=True, slots=True)
class ObjectKind:
    """A kind of Kubernetes object through which the operator hands a bundle to its platform."""

    name: str
    plural: str
    api_version: str = "v1"
    stand_in: str = ""  # For a custom resource, whose real definition a test cluster lacks: what the result says.


@dataclass(frozen=True, slots=True)
class CaseHints:
    """What `hookcheck init` adds to a bundle's case."""

    unset: tuple[str, ...] = ()  # The variables that need `values`.
    comments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class BundleTable:
    """The `[[bundle]]` that `hookcheck init` writes."""

    keys: Mapping[str, object]
    is_guess: bool = False  # It is written as a comment.


@dataclass(frozen=True, slots=True)
class Traits:
    is_general: bool = False  # It belongs to no installer, so its files may be tests, or parts of other bundles.
    is_ansible: bool = False  # Its YAML is Ansible's, even where no hook leads to it.
    is_self_contained: bool = False  # A bundle is a directory that is loaded whole, whichever of its files is named.
    takes_values: bool = True  # False: a case's values do not reach its hooks.
    converges: bool = True  # A run on what an earlier one set up is meant to end as a first run does.
    declares_releases: bool = False  # It lists the releases of a cluster, so that an edit can uninstall one.
    nests_values: bool = False  # A case's values are not variables of their own, but the keys of one.
    markers: tuple[str, ...] = ()  # The names of the files that make their directory a bundle.
    object_kinds: tuple[ObjectKind, ...] = ()
    members: Callable[[Bundle], Iterable[Path]] | None = None  # Its files besides the hooks. None: its directory's.
    has_ties: Callable[[Bundle], bool] = lambda _: False  # Among steps that only its platform adds to the plans.
    case_hints: Callable[[Bundle], CaseHints] = lambda _: CaseHints()
    table: Callable[[Bundle, Any], BundleTable | None] = lambda *_: None  # It is also given the `Project`.
    pack: "Callable[[Bundle, Any, PackRequest], PackedBundle] | None" = None  # Likewise.
