"""The few questions that are put to git. None of them changes the repository."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hookcheck.model.errors import UsageError

_SECONDS = 120
_DEEPEN = (
    "Fetch the history: `git fetch --unshallow`, `fetch-depth: 0` for actions/checkout, or `GIT_DEPTH: 0` on GitLab."
)


@dataclass(frozen=True, slots=True)
class Blob:
    """A file of a commit."""

    name: str
    id: str
    size: int
    is_link: bool
    is_executable: bool


@dataclass(frozen=True, slots=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, directory: Path) -> Self:
        answer = _git(directory, "rev-parse", "--show-toplevel")
        if answer.returncode:
            raise UsageError(
                f"Changes cannot be followed in {directory}: git says: {_complaint(answer)}",
                "Run this in a git work tree, or leave the option out to check everything.",
            )
        return cls(Path(os.fsdecode(answer.stdout.removesuffix(b"\n"))).resolve())

    def commit(self, revision: str) -> str:
        if not revision or revision.startswith(("-", "^")) or "\0" in revision:
            raise UsageError(f"{revision!r} is not a git revision.", "Name a branch, tag or commit, as in origin/main.")
        if not (commit := self._line("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")):
            remedy = "Name one branch, tag or commit, and fetch it if it is remote: `git fetch origin BRANCH`."
            if self._is_shallow():
                remedy += f" This clone is shallow. {_DEEPEN}"
            raise UsageError(f"git knows no commit {revision!r} in {self.top}.", remedy)
        return commit

    def merge_base(self, revision: str) -> str:
        """The commit at which HEAD left `revision`."""
        if base := self._line("merge-base", self.commit(revision), "HEAD"):
            return base
        if self._is_shallow():
            raise UsageError(f"This clone is too shallow to show where HEAD left {revision}.", _DEEPEN)
        raise UsageError(
            f"HEAD and {revision} have no commit in common.", "Name the branch that this one started from."
        )

    def differences(self, base: str, *, staged: bool = False) -> dict[Path, str]:
        """Each path that differs from `base`, with git's letter for how. A rename is a deletion and an addition."""
        options = ("--name-status", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
        fields = self._fields("diff", *options, *(["--cached"] if staged else []), base, "--")
        return {self.top / name: letter for letter, name in zip(fields[::2], fields[1::2], strict=True)}

    def untracked(self) -> list[Path]:
        return [self.top / name for name in self._fields("ls-files", "-z", "--others", "--exclude-standard")]

    def ignored(self, directory: Path) -> list[Path]:
        """The untracked paths in it that git ignores. A directory stands for all that it holds."""
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [self.top / name for name in self._fields("ls-files", *options, "--", f":(literal){directory}")]

    def files(self) -> list[Path]:
        """Those that are tracked, and those that could be."""
        names = self._fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [self.top / name for name in names]

    def renames(self, commit: str) -> list[tuple[str, str]]:
        """Each file's name in `commit`, and in the index. No file of the work tree is read."""
        fields = self._fields("diff-index", "--cached", "-z", "-M", "--name-status", "--diff-filter=R", commit, "--")
        return list(zip(fields[1::3], fields[2::3], strict=True))

    def blobs(self, commit: str) -> list[Blob]:
        """Without submodules."""
        found = []
        for entry in self._fields("ls-tree", "-r", "-z", "--long", "--full-tree", commit):
            facts, _, name = entry.partition("\t")
            mode, kind, id_, size = facts.split()
            if kind == "blob":
                found.append(Blob(name, id_, int(size) if size.isdigit() else 0, mode == "120000", mode == "100755"))
        return found

    def contents(self, blobs: Sequence[Blob]) -> Iterator[bytes]:
        """As they are stored, without any filter."""
        wanted = "".join(f"{blob.id}\n" for blob in blobs).encode()
        stream, position = _git(self.top, "cat-file", "--batch", stdin=wanted).stdout, 0
        for blob in blobs:
            heading = f"{blob.id} blob {blob.size}\n".encode()
            if not stream.startswith(heading, position):
                raise UsageError(f"git lacks the content of {blob.name} in {self.top}.", _DEEPEN)
            start = position + len(heading)
            yield stream[start : start + blob.size]
            position = start + blob.size + 1

    def content(self, commit: str, path: Path) -> bytes:
        """Empty if the commit has no such file."""
        if not path.is_relative_to(self.top):
            return b""
        return _git(self.top, "cat-file", "blob", f"{commit}:{path.relative_to(self.top).as_posix()}").stdout

    def _is_shallow(self) -> bool:
        return self._line("rev-parse", "--is-shallow-repository") == "true"

    def _line(self, *arguments: str) -> str:
        answer = _git(self.top, *arguments)
        return "" if answer.returncode else os.fsdecode(answer.stdout).strip()

    def _fields(self, *arguments: str) -> list[str]:
        answer = _git(self.top, *arguments)
        if answer.returncode:
            raise UsageError(f"`git {arguments[0]}` failed in {self.top}: {_complaint(answer)}", "Mend the repository.")
        return [os.fsdecode(field) for field in answer.stdout.split(b"\0")[:-1]]


def _git(directory: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=", *arguments],
            cwd=directory,
            input=stdin,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except OSError as error:
        from hookcheck.drivers.host_packages import install_advice

        raise UsageError(
            f"Following changes needs git, which could not be started: {error.strerror}.", install_advice(["git"])
        ) from None
    except subprocess.TimeoutExpired:
        raise UsageError(
            f"`git {arguments[0]}` did not end in {_SECONDS} seconds.", "Leave the option out to check everything."
        ) from None


def _complaint(answer: subprocess.CompletedProcess[bytes]) -> str:
    return answer.stderr.decode(errors="replace").strip()
