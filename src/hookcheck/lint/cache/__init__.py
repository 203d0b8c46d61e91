"""Keeps each bundle's examination, and gives it back for as long as nothing that it rests on has changed."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from hookcheck.lint.cache import codec
from hookcheck.lint.cache.answers import Answers, without_absent_names
from hookcheck.lint.cache.code import code_digest
from hookcheck.lint.cache.digests import Digests, OpaqueError
from hookcheck.lint.cache.store import Store
from hookcheck.lint.examination import Examination
from hookcheck.model.bundle import Bundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project


class ResultCache:
    """A bundle is loaded in every lint, and its key is a digest of what was loaded.

    That covers whatever the loader has used, the environment too. What the analysis and the rules have asked about
    files is stored with the result, and asked again.
    """

    def __init__(self, store: Store, project: Project, context: object) -> None:
        self._store, self._files = store, project.files
        self._digests, self._answers = Digests(), Answers(project.files)
        self._context = self._digests.of(context)
        self._keys: dict[int, str] = {}  # By the bundle's id.

    @classmethod
    def open(cls, directory: Path, project: Project, plugins: Plugins, circumstances: object) -> Self | None:
        """None where no result could be trusted. `circumstances` are whatever else the results depend on."""
        # A pull request could bring entries of its own into the project.
        if any(map(Path(os.path.realpath(directory)).is_relative_to, project.files.roots)):
            return None
        if (code := code_digest(plugins)) is None:
            return None
        places = project.cwd, project.root, project.files.roots, os.path.expanduser("~")  # noqa: PTH111 (it can raise)
        try:
            return cls(Store(directory), project, (code, places, project.config, project.programs, circumstances))
        except OpaqueError:
            return None

    def get(self, bundle: Bundle) -> Examination | None:
        try:
            key = self._keys[id(bundle)] = self._digests.of((self._context, bundle)).hex()
        except OpaqueError:
            return None
        if (entry := self._store.get(key)) is None:
            return None
        answers, packed = entry[: Answers.SIZE], entry[Answers.SIZE :]
        try:
            examined = codec.loads(packed)
        except codec.DamagedError:
            return None
        return examined if self._answers.to(examined.reads) == answers else None

    def put(self, bundle: Bundle, examined: Examination) -> None:
        """To be called after `get`, as rules may fill in a bundle's lazy parts."""
        if (key := self._keys.get(id(bundle))) is None:
            return
        reads = without_absent_names(examined.reads, self._files)
        answers = self._answers.to(reads)
        if self._answers.are_steady(reads):
            with suppress(TypeError):  # A plugin's problem may be of a type of its own.
                self._store.put(key, answers + codec.dumps(replace(examined, reads=reads)))
