"""The tree that is being checked, with its configuration."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from hookcheck.config import find_config
from hookcheck.config.settings import Settings
from hookcheck.model.errors import UsageError, nearest
from hookcheck.model.settings import Config
from hookcheck.syntax.files import Files, normal, repository_of


@dataclass(frozen=True, slots=True)
class Project:
    cwd: Path
    config: Config
    files: Files
    programs: Mapping[str, Path] = field(default_factory=dict, compare=False)  # Those that `--with` lets loaders run.

    @classmethod
    def open(cls, cwd: Path, paths: Sequence[Path] = ()) -> Self:
        """The project around `cwd`. No format is known here, so the keys that may be a format's go unchecked."""
        return cls(normal(cwd), *read_project(cwd, paths, None))

    @property
    def root(self) -> Path:
        """The top of the project, from whichever of its directories lint is started."""
        return repository_of(self.cwd) or self.config.directory

    def display(self, path: Path) -> str:
        """`path` relative to the working directory, with forward slashes."""
        try:
            return Path(os.path.relpath(path, self.cwd)).as_posix()
        except ValueError:  # On another drive.
            return path.as_posix()


def may_be_project(directory: Path) -> bool:
    """A home directory is none, nor is the top of a disk."""
    return directory not in (Path(os.path.expanduser("~")), directory.parent)  # noqa: PTH111 (it can raise)


def read_project(cwd: Path, paths: Sequence[Path], formats: Mapping[str, Settings] | None) -> tuple[Config, Files]:
    """The configuration around `cwd`, and its files, widened to hold whatever the user named."""
    cwd = normal(cwd)
    config = find_config(cwd, formats)
    roots = [config.directory, _repository(cwd)]
    for path in paths:
        named = normal(cwd / path)
        if not os.path.exists(named):  # noqa: PTH110 (`Path.exists` can raise)
            raise _missing(path, named)
        if not named.is_relative_to(cwd):
            roots.append(_repository(named if named.is_dir() else named.parent))
    return config, Files(roots)


def _repository(directory: Path) -> Path:
    return repository_of(directory) or directory


def _missing(path: Path, named: Path) -> UsageError:
    if os.path.lexists(named):
        return UsageError(f"{path} is a link that leads nowhere.", "Mend the link, or name another path.")
    close = nearest(named.name, (sibling.name for sibling in Files([named.parent]).children(named.parent)))
    remedy = f"Did you mean {path.with_name(close)}?" if close else "Name a file or a directory that exists."
    return UsageError(f"{path} does not exist.", remedy)
