"""Finds the bundles that a case has installed in the cluster before its own."""

from collections.abc import Iterator

from hookcheck.lint.discovery.search import discover
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import UsageError
from hookcheck.model.settings import Case, SeedBundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project

_REMEDY = "Correct `prepare.bundles` in the case."


def seed_bundles(bundle: Bundle, case: Case, project: Project, plugins: Plugins) -> list[tuple[Bundle, Case]]:
    """Each once, with its first case, and after those that this case names in turn."""

    def below(each_case: Case, above: tuple[str, ...]) -> Iterator[tuple[Bundle, Case]]:
        for seed in each_case.prepare.bundles:
            found = _find(seed, project, plugins)
            chain = (*above, name_of(found, project))
            if chain[-1] in above:
                raise UsageError(f"a bundle cannot be installed before itself: {' needs '.join(chain)}", _REMEDY)
            own = next(iter(project.config.cases_for(found)), Case(found.path))
            yield from below(own, chain)
            yield found, own

    return list({name_of(each[0], project): each for each in below(case, (name_of(bundle, project),))}.values())


def name_of(bundle: Bundle, project: Project) -> str:
    return project.display(bundle.path) + bundle.variant.suffix


def _find(seed: SeedBundle, project: Project, plugins: Plugins) -> Bundle:
    found = discover([seed.path], project, plugins)
    if found.failures:
        raise found.failures[0]
    there = [each for each in found.bundles if seed.path in (each.path, *each.variant.files)]
    named = [each for each in there if seed.environment in ("", each.variant.name)]
    if len(named) == 1:
        return named[0]
    place = project.display(seed.path)
    if not there:
        raise UsageError(f"`prepare.bundles` names {place}, which is no bundle", _REMEDY)
    names = ", ".join(name_of(each, project) for each in there)
    raise UsageError(f"`prepare.bundles` does not name one environment of {place}", f"Name one of: {names}.")
