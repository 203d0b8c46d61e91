"""A small project as one string of bytes, which is what a fuzzer keeps."""

import gzip
import io
import re
import tarfile
from contextlib import suppress
from pathlib import Path

Tree = dict[str, bytes]  # By relative path. `A.tgz/B` is a member of an archive, and `A.symlink` holds A's target.

_HEADER = re.compile(rb"(?:\A|\n)--8<-- (.+)\n")


def encode(tree: Tree) -> bytes:
    return b"\n".join(b"--8<-- %s\n%s" % (name.encode(), content) for name, content in tree.items())


def decode(data: bytes) -> Tree:
    parts = _HEADER.split(data)
    return {name.decode(errors="replace"): content for name, content in zip(parts[1::2], parts[2::2], strict=True)}


def read(root: Path) -> Tree:
    files = (path for path in sorted(root.rglob("*")) if path.is_file() and path.suffix not in (".md", ".pyc"))
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def write(tree: Tree, root: Path) -> None:
    """Writes under `root` alone: other names are dropped, and links are made last, so nothing goes through one."""
    links = {}
    for name, content in _packed(tree).items():
        path = root / name
        if ".." in path.parts or not path.is_relative_to(root):
            continue
        with suppress(OSError, ValueError):  # Not a name that a file can have.
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".symlink":
                links[path.with_suffix("")] = content.decode().strip()
            else:
                path.write_bytes(content)
    for path, target in links.items():
        with suppress(OSError, ValueError):
            path.symlink_to(target)


def archive_of(members: Tree) -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name.removesuffix(".symlink"))
            if name.endswith(".symlink"):
                member.type, member.linkname = tarfile.SYMTYPE, content.decode(errors="replace").strip()
            else:
                member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(stream.getvalue(), compresslevel=1, mtime=0)


def _packed(tree: Tree) -> Tree:
    files: Tree = {}
    archives: dict[str, Tree] = {}
    for name, content in tree.items():
        archive, suffix, member = name.partition(".tgz/")
        if suffix:
            archives.setdefault(f"{archive}.tgz", {})[member] = content
        else:
            files[name] = content
    return files | {name: archive_of(members) for name, members in archives.items()}
