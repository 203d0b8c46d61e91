"""The project's configuration, once it has been read and found valid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.model.bundle import Bundle, Variant
from hookcheck.model.finding import Severity


@dataclass(frozen=True, slots=True)
class SeedBundle:
    path: Path
    environment: str = ""  # Needed only if the path has several.


@dataclass(frozen=True, slots=True)
class Preparation:
    """What a case's node and cluster have before any hook runs."""

    packages: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)  # Content by path.
    commands: Mapping[str, str] = field(default_factory=dict)  # The shell code of each stand-in command.
    units: tuple[str, ...] = ()  # Stand-in units, which run and do nothing.
    objects: tuple[Path, ...] = ()  # Files of Kubernetes objects, or directories of them.
    bundles: tuple[SeedBundle, ...] = ()
    storage_classes: tuple[str, ...] = ()
    images: Mapping[str, str] = field(default_factory=dict)  # The local image, by the name that it replaces.
    kubeconfigs: tuple[str, ...] = ()  # Further paths in the node.

    @property
    def uses_cluster(self) -> bool:
        return bool(self.objects or self.bundles or self.storage_classes or self.images or self.kubeconfigs)


@dataclass(frozen=True, slots=True)
class Case:
    """One set of values to run a bundle with."""

    path: Path
    name: str = "default"
    values: Mapping[str, object] | None = None  # None: derive them.
    reset: Mapping[str, object] | None = None
    order: tuple[str, ...] = ()
    secret_values: Mapping[str, object] | None = None
    ignore: Mapping[str, str] = field(default_factory=dict)  # Globs of paths that are not state, and why not.
    ansible: str | None = None  # None: the platform's own series.
    distribution: str | None = None
    network: bool = False
    prepare: Preparation = field(default_factory=Preparation)
    run: bool = True
    sources: tuple[Path, ...] = field(default=(), compare=False)  # The files that its values were read from.
    settings: Mapping[str, object] = field(default_factory=dict)  # The formats' own keys, as written. See `Setting`.
    directory: Path = field(default=Path(), compare=False)  # What the paths in `settings` start from.
    skip: Mapping[str, str] = field(default_factory=dict)  # The checks that it leaves out, and why.
    # The one environment of its bundle that it is for. Empty: all of them.
    environment: str = field(default="", kw_only=True, metadata={"internal": True})

    def is_for(self, bundle_path: Path) -> bool:
        """A case names its bundle, or a file at the top of the bundle's directory."""
        return self.path == bundle_path or (self.path.parent == bundle_path and self.path.is_file())

    def serves(self, bundle: Bundle) -> bool:
        return self.suits(bundle.variant) and (self.is_for(bundle.path) or self.path in bundle.variant.files)

    def suits(self, variant: Variant) -> bool:
        return self.environment in ("", variant.name)


@dataclass(frozen=True, slots=True)
class Allowance:
    """A rule that is waived for a stage, for some paths, or for both at once."""

    rule: str
    reason: str
    stage: str | None = None
    path: str | None = None


@dataclass(frozen=True, slots=True)
class AllowedLoss:
    """A release or a claim, as NAMESPACE/NAME, that an upgrade is meant to lose."""

    reason: str
    release: str = ""
    claim: str = ""
    path: Path | None = None  # Of the bundles that it is for. None: all.
    environment: str = ""

    def serves(self, bundle: Bundle) -> bool:
        files = (bundle.path, *bundle.variant.files)
        is_there = self.path is None or any(file.is_relative_to(self.path) for file in files)
        return is_there and self.environment in ("", bundle.variant.name)


@dataclass(frozen=True, slots=True)
class Protected:
    """What a team protects on top of the built-in lists. Each entry is a glob."""

    units: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    client_bundles: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Declaration:
    """What discovery cannot tell about a bundle."""

    path: Path
    format: str
    settings: Mapping[str, object] = field(default_factory=dict)  # The formats' own keys, as written. See `Setting`.
    directory: Path = field(default=Path(), compare=False)  # What the paths in `settings` start from.
    name: str = field(default="", kw_only=True, metadata={"internal": True})  # Of its environment.


@dataclass(frozen=True, slots=True)
class Config:
    directory: Path  # What relative paths in the configuration start from.
    file: Path | None = None
    cases: tuple[Case, ...] = ()
    allowances: tuple[Allowance, ...] = ()
    protected: Protected = Protected()
    severities: Mapping[str, Severity] = field(default_factory=dict)
    declarations: tuple[Declaration, ...] = ()
    kubernetes_version: str | None = None  # Such as "1.31". None: the newest that hookcheck knows.
    checks: tuple[str, ...] = ()  # Those that are asked for, or the one word "all".
    allowed_losses: tuple[AllowedLoss, ...] = field(default=(), kw_only=True, metadata={"internal": True})

    def declared(self, format_id: str) -> dict[Path, Declaration]:
        return {entry.path: entry for entry in self.declarations if entry.format == format_id}

    def cases_of(self, bundle_path: Path) -> list[Case]:
        return [case for case in self.cases if case.is_for(bundle_path)]

    def cases_for(self, bundle: Bundle) -> list[Case]:
        """A case for one environment takes the place of one of the same name for all."""
        cases = [case for case in self.cases if case.serves(bundle)]

        def closeness(case: Case) -> tuple[bool, int]:
            files = bundle.variant.files
            return bool(case.environment), files.index(case.path) if case.path in files else -1

        closest = {case.name: closeness(case) for case in sorted(cases, key=closeness)}
        return [case for case in cases if closeness(case) == closest[case.name]]
