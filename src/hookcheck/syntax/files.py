"""The one way in which lint reads files: decoded, bounded, cached, and never outside the project."""

import os
import re
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeVar, cast

from hookcheck.model import limits
from hookcheck.model.source import FileText, Span
from hookcheck.syntax import json, yaml
from hookcheck.syntax.data import EncryptedError, ParseError, check_encoding
from hookcheck.syntax.decoding import decode, is_encrypted, text_of
from hookcheck.syntax.reads import Reads

YAML_SUFFIXES = (".yml", ".yaml")  # In the order that Ansible tries them.
_GLANCE_BYTES = 2**18
_KEPT_CHARACTERS = 2**24
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def normal(path: Path) -> Path:
    """An absolute path with `..` folded away and symbolic links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def real(path: Path) -> Path:
    """Where it leads, after all links. Unlike `Path.resolve`, this does not raise."""
    return Path(os.path.realpath(path))


def as_on_linux(path: PurePath) -> str:
    """`path` for a variable of the code that is checked, in which a backslash escapes and only `/` starts at the top.

    Joining it to any path of the project brings back a Windows drive.
    """
    return path.as_posix()[len(path.drive) :]


def repository_of(directory: Path) -> Path | None:
    return next((parent for parent in (directory, *directory.parents) if (parent / ".git").exists()), None)


def leaves_repository(path: Path) -> bool:
    """Whether `path` is in a repository, but a link takes it out. A pull request can add such a link."""
    root = repository_of(path.parent)
    return root is not None and not _is_inside(_resolved(path), [_resolved(root)])


def _resolved(path: Path | str) -> str:
    return os.path.join(os.path.realpath(path), "")  # noqa: PTH118


def _is_inside(real: str, roots: Iterable[str]) -> bool:
    """`.git` is no part of a project: a CI checkout keeps its token there. On macOS, `.GIT` leads there too."""
    return any(real.startswith(root) and ".git" not in real[len(root) :].lower().split(os.sep) for root in roots)  # noqa: PTH206


class Status(NamedTuple):
    mode: int = 0  # 0 if it is not in the project.
    target: str = ""  # Where it leads, after all links.
    stamp: tuple[int, ...] = ()  # It changes with the content.

    @property
    def is_there(self) -> bool:
        return bool(self.mode or self.target)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _without_traceback(error: ParseError) -> ParseError:
    """An error that has been raised keeps the variables of all its callers alive."""
    return ParseError(error.message, error.span, error.rule)


class Files:
    """Files under some roots. A path that leads anywhere else, also through a link, does not exist."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._reads = Reads()
        self._remembered: dict[object, tuple[object, Reads]] = {}
        self._roots = tuple(sorted(set(map(_resolved, roots))))
        self._paths: dict[Path, Path] = {}
        self._statuses: dict[Path, Status] = {}
        self._directories: dict[str, str] = {}  # Where each leads.
        self._texts: dict[Path, FileText] = {}
        self._documents: dict[Path, list[Any] | ParseError] = {}
        self._members: dict[Path, bytes] = {}
        self._listings: dict[Path, set[Path]] = {}
        self._children: dict[Path, list[Path]] = {}
        self._holders: dict[tuple[str, Path, tuple[str, ...]], tuple[Path, ...]] = {}
        self._trees: dict[Path, list[Path]] = {}
        self._search_texts: dict[Path, str] = {}
        self._room = _KEPT_CHARACTERS

    @property
    def roots(self) -> frozenset[Path]:
        """After all links."""
        return frozenset(map(Path, self._roots))

    def remembered(self, work_out: Callable[["Files", K], T], subject: K) -> T:
        """`work_out(self, subject)`, worked out once however many bundles ask. Its reads count for each of them."""
        if (key := (work_out, subject)) not in self._remembered:
            with self.recording() as reads:
                self._remembered[key] = work_out(self, subject), reads
        result, reads = self._remembered[key]
        self.rely_on(reads)
        return cast(T, result)

    @contextmanager
    def recording(self, *, is_apart: bool = False) -> Iterator[Reads]:
        """What is asked meanwhile. Unless it is apart, it also counts for any recording around this one."""
        outer, self._reads = self._reads, Reads()
        if not is_apart:
            outer.parts.add(self._reads)
        try:
            yield self._reads
        finally:
            if not is_apart:
                self._reads.close()
            self._reads = outer

    def rely_on(self, reads: Reads) -> None:
        """To be called when earlier work is used again. Or a cached result would outlive a change to those files."""
        self._reads.parts.add(reads)

    def mount(self, archive: Path, members: Mapping[str, bytes]) -> None:
        """Makes each member readable as `archive/member`. The archive stays a file, but now has children."""
        for name, content in members.items():
            path = archive / name
            self._members[path] = content
            while path != archive and path.is_relative_to(archive):
                self._listings.setdefault(path.parent, set()).add(path)
                path = path.parent
        self._statuses = {path: status for path, status in self._statuses.items() if status.mode}

    def is_file(self, path: Path) -> bool:
        return stat.S_ISREG(self._mode(path))

    def is_dir(self, path: Path) -> bool:
        if found := stat.S_ISDIR(self._mode(path)):
            self._reads.directories.add(path)
        return found

    def is_executable(self, path: Path) -> bool:
        # Windows has no execute bit to look at.
        return self.is_file(path) and (os.name == "nt" or bool(self._mode(path) & 0o111))

    def children(self, directory: Path) -> list[Path]:
        self._reads.listed.add(directory)
        return self._listing(directory)

    def _listing(self, directory: Path) -> list[Path]:
        if self._listings and (listing := self._listings.get(normal(directory))):
            return sorted(listing)
        if directory not in self._children:
            try:
                self._children[directory] = (
                    sorted(directory.iterdir(), key=lambda child: child.name) if self.is_dir(directory) else []
                )
            except OSError:
                return []
        return list(self._children[directory])

    def children_named(self, directory: Path, pattern: re.Pattern[str]) -> list[Path]:
        self._reads.picked.add((directory, pattern))
        return [child for child in self._listing(directory) if pattern.fullmatch(child.name)]

    def below(self, directory: Path) -> list[Path]:
        """The files at any depth, without entering links."""
        found = []
        for child in self.children(directory):
            if self.is_file(child):
                found.append(child)
            elif not child.is_symlink():
                found += self.below(child)
        return found

    def yaml_below(self, directory: Path) -> list[Path]:
        return [path for path in self.below(directory) if path.suffix in YAML_SUFFIXES]

    def tree_of(self, path: Path) -> Path | None:
        """The highest directory above `path` that may be read."""
        return next((parent for parent in reversed(path.parents) if self.is_dir(parent)), None)

    def holding(self, word: str, root: Path, suffixes: tuple[str, ...]) -> tuple[Path, ...]:
        """The files under `root` with one of these suffixes and with `word` in them."""
        self._reads.searched.add(key := (word, root, suffixes))
        if key not in self._holders:
            with self.recording(is_apart=True):  # Only the answer matters, not what else the files hold.
                named = (path for path in self._searched(root) if path.name.endswith(suffixes))
                self._holders[key] = tuple(sorted(path for path in named if word in self._search_text(path)))
        return self._holders[key]

    def _searched(self, root: Path) -> list[Path]:
        if root not in self._trees:
            found = self._trees[root] = []
            for directory, children, names in os.walk(root):
                children[:] = [name for name in children if not name.startswith(".") and name not in _NOT_SEARCHED]
                found += (*map(Path(directory).joinpath, names), *self.unsaved_in(directory))
        return self._trees[root]

    def _search_text(self, path: Path) -> str:
        """It is kept for the next search while there is room."""
        if (text := self._texts.get(path) if path.suffix in YAML_SUFFIXES else None) is not None:
            return text
        if (found := self._search_texts.get(path)) is None:
            found = self._searchable(path)
            if self._room > 0:
                self._search_texts[path], self._room = found, self._room - len(found)
        return found

    def _searchable(self, path: Path) -> str:
        with suppress(ParseError):
            text = decode(self.head(path, limits.FILE_BYTES))
            return text if path.suffix in YAML_SUFFIXES or "\0" not in text else ""
        return ""

    def unsaved_in(self, directory: str) -> list[Path]:
        """For whoever walks the disk itself, just before it lists `directory`: the files that it would miss."""
        return []

    def first_file(self, candidates: Iterable[Path]) -> Path | None:
        return next((normal(path) for path in candidates if self.is_file(path)), None)

    def content(self, path: Path, limit: int = limits.FILE_BYTES) -> bytes:
        content = self.head(path, limit + 1)
        if len(content) > limit:
            raise ParseError(f"larger than the limit of {limit // 2**20} MiB", Span(path), "limit-exceeded")
        return content

    def head(self, path: Path, length: int) -> bytes:
        self._reads.read.add(self._same(path))
        if not self.is_file(path):
            raise ParseError("not a regular file inside the project", Span(path), "unreadable-file")
        if self._members and normal(path) in self._members:
            return self._members[normal(path)][:length]
        try:
            with path.open("rb") as stream:
                return stream.read(min(length, os.fstat(stream.fileno()).st_size + 1))
        except OSError as error:
            raise ParseError(f"cannot be read: {error.strerror}", Span(path), "unreadable-file") from None

    def text(self, path: Path) -> FileText:
        """Raises `EncryptedError`, which is a `ParseError`, for a file that Ansible Vault has encrypted."""
        self._reads.read.add(self._same(path))
        if path not in self._texts:
            content = self.content(path)
            if is_encrypted(content):
                raise EncryptedError(path)
            self._texts[path] = text_of(content, path)
        self._reads.texts.add(self._same(path))
        return self._texts[path]

    def glance(self, path: Path) -> str:
        """The text or, of a file that is too large, its start: enough to tell what the file is."""
        try:
            return self.text(path)
        except ParseError:
            return decode(self.head(path, _GLANCE_BYTES))

    def already_read(self) -> list[Path]:
        """The texts that the work at hand has read, or that its results rest on."""
        return sorted(self._reads.flattened().texts, key=str)

    def documents(self, path: Path) -> list[Any]:
        """The YAML documents of a file, without empty ones."""
        text = self.text(path)
        if path not in self._documents:
            check_encoding(text)
            try:
                self._documents[path] = [item for item in yaml.load_all(text) if item is not None]
            except ParseError as error:
                self._documents[path] = _without_traceback(error)
        result = self._documents[path]
        if isinstance(result, ParseError):
            raise _without_traceback(result)
        return result

    def yaml(self, path: Path) -> Any:
        """The first YAML document of a file, or None."""
        return next(iter(self.documents(path)), None)

    def json(self, path: Path) -> Any:
        return json.load(self.text(path))

    def status(self, path: Path) -> Status:
        """As it was when it was first asked about."""
        self._reads.sought.add(self._same(path))
        if (status := self._statuses.get(path)) is None:
            status = self._statuses[path] = self._look_up(path)
        return status

    def would_hold(self, path: Path) -> bool:
        """Whether a file there is in the project, or would be."""
        return _is_inside(_resolved(path), self._roots)

    def has_changed(self, path: Path) -> bool:
        return self._look_up(path) != self.status(path)

    def _same(self, path: Path) -> Path:
        """One object for equal paths. Each bundle merges many records, and two objects are slow to compare."""
        return self._paths.setdefault(path, path)

    def _mode(self, path: Path) -> int:
        return self.status(path).mode

    def _look_up(self, path: Path) -> Status:
        try:
            status = os.lstat(path)
            # A directory may be a junction, which Windows does not call a link.
            if stat.S_ISREG(status.st_mode):
                target = f"{self._resolved_directory(os.path.dirname(path))}{path.name}{os.sep}"  # noqa: PTH120
            else:
                status, target = path.stat(), _resolved(path)
        except (OSError, ValueError):
            return Status(self._member_mode(path))
        return Status(status.st_mode if _is_inside(target, self._roots) else 0, target, _stamp(status))

    def _resolved_directory(self, directory: str) -> str:
        if directory not in self._directories:
            self._directories[directory] = _resolved(directory)
        return self._directories[directory]

    def _member_mode(self, path: Path) -> int:
        if not self._members:
            return 0
        path = normal(path)
        return stat.S_IFREG if path in self._members else stat.S_IFDIR if path in self._listings else 0
