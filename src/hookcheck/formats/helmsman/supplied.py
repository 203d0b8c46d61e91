"""Tells whether a file that is not in the project may be there by the time that Helmsman needs it."""

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.syntax.files import YAML_SUFFIXES, Files

_PROGRAMS = (".sh", ".bash", ".py", ".rb", ".mk", ".tf", "Makefile", "Jenkinsfile", "Dockerfile", ".gitlab-ci.yml")
_WRITING = re.compile(r"[>=]|\b(?:cp|mv|ln|tee|curl|wget|open|openssl|gpg|sops)\b|\s--?(?:o|out|output)\b")


def may_be_supplied(path: Path, files: Files) -> bool:
    """It is outside the project, git ignores it, or a script or a CI job seems to write it."""
    directories = [parent for parent in path.parents if files.is_dir(parent)]
    if not directories:
        return True
    root = directories[-1]
    return _is_ignored(path, directories, files) or _is_written(path.name, root, files)


def _is_ignored(path: Path, directories: list[Path], files: Files) -> bool:
    for directory in directories:
        listing = directory / ".gitignore"
        for line in files.glance(listing).splitlines() if files.is_file(listing) else ():
            pattern = posixpath.basename(line.strip().rstrip("/").removesuffix("/**").removesuffix("/*"))
            if not line.startswith("#") and any(
                fnmatchcase(part, pattern) for part in path.relative_to(directory).parts
            ):
                return True
    return False


def _is_written(name: str, root: Path, files: Files) -> bool:
    programs = [*files.holding(name, root, _PROGRAMS)]
    for hidden in (".github", ".circleci"):
        programs += files.holding(name, root / hidden, (*YAML_SUFFIXES, *_PROGRAMS))
    lines = (line for program in programs for line in files.glance(program).splitlines() if name in line)
    return any(_WRITING.search(line.rpartition(name)[0]) for line in lines)
