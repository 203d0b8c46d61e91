"""The variables that stand for a directory of the project, as `$WORKDIR` does in `$WORKDIR/hooks/a.sh`.

Such a variable is given the path that its directory has in a node. That path is the same wherever the project is
checked out, and `on_disk` leads back from it.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hookcheck.formats.helmsman.command_lines.tree import CHECKOUT_VARIABLES
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.recognition import is_dsf, text_of
from hookcheck.syntax.files import Files, repository_of

COPY = PurePosixPath("/var/lib/hookcheck/bundle")  # That of `harness.workspace`, which lint does not load.
_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)
_USE = re.compile(r"""(?<![^\s"'=\[,:])\$(?:\{(\w+)\}|(\w+))/((?:\$\{\w+\}|[^\s"',\]}])+)|\$\{?(\w+)""")
_DIRECTORY_NAME = re.compile(r"ROOT|DIR|PATH|BASE|HOME|WORKSPACE|PWD|REPO|PROJECT|FOLDER|CHECKOUT", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Roots:
    top: Path  # What a node gets a copy of.
    directories: Mapping[str, Path]

    @property
    def values(self) -> dict[str, str]:
        return {name: str(COPY / path.relative_to(self.top).as_posix()) for name, path in self.directories.items()}

    def on_disk(self, location: str) -> str:
        is_rooted = self.directories and f"{location}/".startswith(f"{COPY}/")
        return f"{self.top}{location.removeprefix(str(COPY))}" if is_rooted else location


def roots_for(dsfs: Iterable[Path], directories: Mapping[str, Path], starts: Iterable[Path]) -> Roots:
    """`starts` are the directories that the node gets too, if they hold the first DSF."""
    first, *_ = dsfs = list(dsfs)
    places = [*(each.parent for each in dsfs), *directories.values(), *filter(first.is_relative_to, starts)]
    return Roots(Path(os.path.commonpath(places)), directories)


def inferred(dsfs: list[Path], invocation: HelmsmanCommand, files: Files) -> dict[str, Path]:
    """For each variable that only ever starts a path, the directory under which most of those paths exist."""
    home, found = dsfs[0].parent, {}
    own = _paths_by_variable(dsfs, files)
    nearby = _paths_by_variable([each for each in files.children(home) if is_dsf(each, files)], files) if own else {}
    for name, paths in own.items():
        if name == "PWD" and invocation.declared:
            place: Path | None = invocation.directory
        else:
            place = _directory_of(name, paths | nearby.get(name, set()), dsfs, files)
        if not place and name in CHECKOUT_VARIABLES:
            place = repository_of(home)
        if place and files.is_dir(place):
            found[name] = place
    return found


def _paths_by_variable(dsfs: list[Path], files: Files) -> dict[str, set[str]]:
    paths: dict[str, set[str]] = {}
    others = {"HOME"}  # A node has a home of its own.
    for dsf in dsfs:
        for braced, bare, rest, other in _USE.findall(_COMMENT.sub("", text_of(dsf, files)).replace("$$", "")):
            if rest:
                paths.setdefault(braced or bare, set()).add(rest)
            others.add(other)
    return {name: rests for name, rests in paths.items() if name not in others or _is_named_so(name)}


def _is_named_so(name: str) -> bool:
    return name != "HOME" and bool(_DIRECTORY_NAME.search(name))


def _directory_of(name: str, paths: set[str], dsfs: list[Path], files: Files) -> Path | None:
    def evidence(place: Path) -> tuple[int, int]:
        existing = sum(files.is_file(place / path) or files.is_dir(place / path) for path in paths)
        directories = {Path(path).parent for path in paths if "/" in path and ".." not in path}
        return existing, sum(files.is_dir(place / each) for each in directories)

    above = list(dict.fromkeys(place for dsf in dsfs for place in dsf.parents if files.is_dir(place)))
    beside = [child for place in above for child in files.children(place) if child not in above and files.is_dir(child)]
    scores = {place: evidence(place) for place in (*above, *beside)}
    most = max(scores.values(), default=(0, 0))
    best = [place for place, score in scores.items() if score == most]
    if not any(most):
        return None
    if _is_named_so(name):
        return best[0] if best[0] in above or (len(best) == 1 and most[0]) else None
    # `$STAGE/values.yaml` names one directory among others, whichever of them has that file.
    return best[0] if most[0] and all(place in above for place in best) else None
