"""Finds a bundle at an earlier revision, and loads it as the work tree's was loaded."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.config import NAME, SHARED_NAME
from hookcheck.config.reader import read_config
from hookcheck.harness.platform import Platform
from hookcheck.harness.releases import Upgradable
from hookcheck.hookspecs import traits_of
from hookcheck.lint.discovery.search import discover
from hookcheck.lint.partial.changes import reaches
from hookcheck.lint.partial.changes.change import ChangeSet
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.model.settings import Case, Config
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.cases import values
from hookcheck.run.platforms import platform_for
from hookcheck.run.revisions.checkout import Checkout
from hookcheck.run.revisions.earlier import Earlier
from hookcheck.syntax.files import Files


class History:
    def __init__(self, project: Project, plugins: Plugins) -> None:
        self._project, self._plugins = project, plugins
        self._checkouts: dict[str, Checkout] = {}
        self._found: dict[tuple[str, Path, str, str, bool], Earlier | str] = {}
        self._gone_since: dict[str, list[tuple[Bundle, set[str]]]] = {}

    def close(self) -> None:
        for checkout in self._checkouts.values():
            checkout.close()

    def checkout(self, revision: str) -> Checkout:
        """Raises `UsageError` if git knows no such revision."""
        if revision not in self._checkouts:
            self._checkouts[revision] = Checkout(self._project.cwd, revision)
        return self._checkouts[revision]

    def earlier(self, revision: str, bundle: Bundle, case: Case) -> Earlier | str:
        """Or else why the bundle cannot be run as it was then."""
        found = self.read(revision, bundle, case)
        return found if isinstance(found, str) else found.obstacle or found

    def read(self, revision: str, bundle: Bundle, case: Case) -> Earlier | str:
        """As `earlier`, but also of a bundle that can be read and not run."""
        # A case without values may be run again with those that its schema suggests.
        if (key := (revision, bundle.path, bundle.variant.name, case.name, case.values is None)) not in self._found:
            checkout = self.checkout(revision)
            try:
                self._found[key] = self._load(checkout, bundle, case)
            except HookcheckError as error:
                self._found[key] = f"the revision {revision} cannot be run: {error.cause}"
        return self._found[key]

    def _load(self, checkout: Checkout, bundle: Bundle, case: Case) -> Earlier | str:
        revision, place = checkout.revision, checkout.copy_of(bundle.path)
        if place is None:
            return f"the bundle is not in the repository {checkout.repository.top}"
        if not os.path.lexists(place):
            place = checkout.former_place(bundle.path) or place
        project = self._project_at(checkout)
        config, today = project.config, self._project.config
        old = self._find(place, bundle, project) if place.resolve().is_relative_to(checkout.root) else None
        old = old or self._forerunner(checkout, bundle)
        if old is None:
            return f"there is nothing to upgrade from: the bundle is new since {revision}"
        if not old.plans:
            return f"the bundle is too broken to run at {revision}"
        own = next((each for each in config.cases_for(old) if each.name == case.name), None)
        now = values.as_json(values.for_case(bundle, case, self._project.config.directory))
        secrets = own.secret_values if own else case.secret_values
        as_then = replace(case, path=old.path, secret_values=secrets)
        chosen, origin = _values(old, own, now, as_then)
        as_then = _with_its_settings(replace(as_then, values=chosen), own, checkout)
        platform = platform_for(old, project, as_then)
        is_set_up_alike = (own or case).settings == case.settings and _declared(old, config) == _declared(bundle, today)
        is_unchanged = chosen == now and is_set_up_alike and not self._has_changed(checkout, bundle)
        top = checkout.repository.top
        obstacle = _obstacle(platform, revision).replace(f"{checkout.root}/", f"{revision}:")
        return Earlier(revision, platform, chosen, origin, is_unchanged, checkout.root, top, obstacle)

    def deleted(self, revision: str, paths: Sequence[Path], bundles: Sequence[Bundle]) -> dict[str, list[str]]:
        """The bundles under `paths` that are gone, and that none of `bundles` continues, each with its releases."""
        checkout = self.checkout(revision)
        try:
            gone = self._gone(checkout)
        except HookcheckError:  # Each `upgrade` item says why.
            return {}
        kept = {name for bundle in bundles for name in self._newly_placed(checkout, bundle)} if gone else set()
        found = {}
        for old, names in gone:
            path = checkout.repository.top / old.path.relative_to(checkout.root)
            is_continued = names & kept or any(_is_the_same(old, each, path) for each in bundles)
            if names and not is_continued and any(path.is_relative_to(each.resolve()) for each in paths):
                found[os.path.relpath(path, self._project.cwd.resolve()) + old.variant.suffix] = sorted(names)
        return found

    def _forerunner(self, checkout: Checkout, bundle: Bundle) -> Bundle | None:
        """Git knows of no move that is not staged, or that comes with many edits. The releases tell of it."""
        own = self._newly_placed(checkout, bundle)
        sharing = [(old, len(names & own)) for old, names in self._gone(checkout) if names & own] if own else []
        best = max(sharing, key=lambda each: (each[0].variant.name == bundle.variant.name, each[1]), default=None)
        return best[0] if best else None

    def _newly_placed(self, checkout: Checkout, bundle: Bundle) -> set[str]:
        """Its releases, if one of its own files is new. Only then can it be another bundle under a new name."""
        copies = (checkout.copy_of(file) for file in (bundle.path, *bundle.variant.files))
        is_new = any(copy and not os.path.lexists(copy) for copy in copies)
        return _releases(bundle, self._project) if is_new else set()

    def _gone(self, checkout: Checkout) -> list[tuple[Bundle, set[str]]]:
        """The revision's bundles of releases that have lost one of their own files, each with its releases."""
        if checkout.revision not in self._gone_since:
            top = checkout.repository.top
            lost = (path for path in checkout.come_or_gone if not os.path.lexists(path))
            files = {checkout.root / path.relative_to(top) for path in lost}
            found = []
            if places := [file for file in files if file.is_file() and not file.is_symlink()]:
                project = self._project_at(checkout)
                bundles = discover(places, project, self._plugins).bundles
                own = (each for each in bundles if files.intersection((each.path, *each.variant.files)))
                found = [(each, _releases(each, project)) for each in own]
            self._gone_since[checkout.revision] = found
        return self._gone_since[checkout.revision]

    def _project_at(self, checkout: Checkout) -> Project:
        config = self._config(checkout)
        # Without a configuration, paths start from the working directory.
        cwd = checkout.copy_of(self._project.cwd)
        return Project(cwd if cwd and cwd.is_dir() else config.directory, config, Files([checkout.root]))

    def _config(self, checkout: Checkout) -> Config:
        """The revision's own. If it has none that can be read, today's declarations, and no cases."""
        start = checkout.copy_of(self._project.cwd) or checkout.root
        places = [place for place in (start, *start.parents) if place.is_relative_to(checkout.root)]
        for file in (place / name for place in places for name in (NAME, SHARED_NAME)):
            try:
                if os.path.lexists(file) and (config := read_config(file, self._plugins.settings)):
                    return config
            except UsageError:
                break
        today = self._project.config
        directory = checkout.copy_of(today.directory) or checkout.root
        declarations = tuple(
            replace(each, path=path, directory=directory)
            for each in today.declarations
            if (path := checkout.copy_of(each.path)) and path.exists()
        )
        return Config(directory, declarations=declarations, kubernetes_version=today.kubernetes_version)

    def _find(self, place: Path, bundle: Bundle, project: Project) -> Bundle | None:
        if not place.exists():
            return None
        found = discover([place], project, self._plugins)
        if found.failures:
            raise found.failures[0]
        alike = [each for each in found.bundles if each.format == bundle.format]
        return _same_environment(bundle, [each for each in alike if each.path == place])

    def _has_changed(self, checkout: Checkout, bundle: Bundle) -> bool:
        # Of the configuration only the values matter, and they are compared as values.
        paths = frozenset(p for p in checkout.edited | checkout.come_or_gone if p.name not in (NAME, SHARED_NAME))
        change = ChangeSet(paths, checkout.edited, checkout.repository, checkout.commit, is_whole_repository=True)
        return _names_any(bundle, paths, self._project) or reaches(change, bundle, self._project, self._plugins)


def _is_the_same(old: Bundle, new: Bundle, path: Path) -> bool:
    """Though it has lost one of the files that are merged."""
    return new.path.resolve() == path and _same_environment(new, [old]) is not None


def _releases(bundle: Bundle, project: Project) -> set[str]:
    platform = platform_for(bundle, project) if traits_of(bundle).declares_releases else None
    return set(platform.releases()) if isinstance(platform, Upgradable) else set()


def _obstacle(platform: Platform, revision: str) -> str:
    try:
        if obstacle := platform.obstacle():
            return f"at {revision}, {obstacle}"
    except HookcheckError as error:
        return f"the revision {revision} cannot be run: {error.cause}"
    if not any(plan.steps for plan in platform.bundle.plans):
        return f"there is nothing to upgrade from: no hook fires at {revision}"
    return ""


def _with_its_settings(case: Case, own: Case | None, checkout: Checkout) -> Case:
    """A format's settings name the revision's files. Where it has a case of its own, that one's hold."""
    if own:
        return replace(case, settings={**case.settings, **own.settings}, directory=own.directory)
    return replace(case, directory=checkout.copy_of(case.directory) or case.directory)


def _declared(bundle: Bundle, config: Config) -> list[Mapping[str, object]]:
    return [each.settings for each in config.declarations if each.path == bundle.path]


def _same_environment(bundle: Bundle, earlier: list[Bundle]) -> Bundle | None:
    """By its name, or by its overlays if it was renamed. An only environment continues an only one."""

    def overlays(each: Bundle) -> list[str]:
        return [os.path.relpath(file, each.path) for file in each.variant.files]

    matches = [each for each in earlier if each.variant.name == bundle.variant.name]
    matches += [each for each in earlier if overlays(each) == overlays(bundle)]
    matches += [each for each in earlier if not (each.variant.has_siblings or bundle.variant.has_siblings)]
    return next(iter(matches), None)


def _values(old: Bundle, own: Case | None, now: Mapping[str, object], case: Case) -> tuple[dict[str, object], str]:
    """The first that the revision's schema takes, and where they are from."""
    if own and own.values is not None:
        given = values.as_json(values.with_secrets(own.values, own))
        if not values.refusal(old.values_schema, given, "values"):
            return given, f"the values of its own case {own.name!r}"
    elif own and old.values_schema is None:
        return values.as_json(values.with_secrets({}, own)), f"its own case {own.name!r}, which gives no values"
    if not values.refusal(old.values_schema, now, "values"):
        return dict(now), "today's values"
    schema = old.values_schema
    derived = values.derive(schema, case.secret_values) if schema else None
    if derived is None:
        raise HookcheckError("its schema refuses today's values, and no others can be derived from it")
    return values.as_json(derived), "values derived from its schema, which refuses today's"


def _names_any(bundle: Bundle, changed: frozenset[Path], project: Project) -> bool:
    """A lone script or playbook may copy a file that lies beside it, which analysis has no need to read."""
    if bundle.path.is_dir() or not bundle.hooks or bundle.hooks[0].span.path != bundle.path:
        return False
    home, text = bundle.path.parent.resolve(), project.files.glance(bundle.path)
    return any(part in text for path in changed if path.is_relative_to(home) for part in path.relative_to(home).parts)
