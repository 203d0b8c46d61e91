"""Bundles are found without the programs that `--with` gives loaders. Only those that are checked pay for them."""

from collections.abc import Iterable
from dataclasses import replace

from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.plugins import blaming
from hookcheck.project import Project


def without_programs(project: Project) -> Project:
    return replace(project, programs={})


def with_programs(bundles: Iterable[Bundle], project: Project) -> tuple[tuple[Bundle, ...], tuple[PluginError, ...]]:
    """Loads again each bundle whose format may run one of the project's programs."""
    loaded, failures = [], []
    for bundle in bundles:
        kind, claim = bundle.kind, bundle.claim
        if isinstance(kind, Format) and isinstance(claim, Claim) and project.programs.keys() & kind.programs:
            try:
                with blaming(f"format {kind.id}, loading {project.display(claim.path)},"):
                    bundle = replace(kind.load(claim, project), kind=kind, claim=claim, variant=bundle.variant)
            except PluginError as error:
                failures.append(error)
        loaded.append(bundle)
    return tuple(loaded), tuple(failures)
