"""Which hooks a chart may have, as far as its text tells. It decides what is run, before anything is rendered."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from hookcheck.formats.helm.platform.dependencies import dependencies_of
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError

_ANNOTATION = re.compile(r"""^[^#\n]*?helm\\?\.sh/hook(?![\w-])(.*)""", re.MULTILINE)
_ONLY_TESTS = re.compile(r"""["']?[:=][ "']*(test(-success|-failure)?[ ,]*)+(["'}#].*)?\s*""")
_READ = (".yaml", ".yml", ".json", ".tpl")
_MOST_BYTES = 32 * 2**20
_ARCHIVE_DEPTH = 3


def may_have_hooks(sources: Iterable[Path], project: Project, *, tests: bool, others: bool, values: str = "") -> bool:
    """`sources` are charts and values files, and `values` any further text that may annotate an object."""
    texts = (text for source in sources for text in _texts(source, project, set()))
    found = (rest for each in ([values], texts) for text in each for rest in _annotations(text))
    return any(tests if _ONLY_TESTS.fullmatch(rest) else others or (tests and "{{" in rest) for rest in found)


def _annotations(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if ".sh/hook" in line) if ".sh/hook" in text else ()
    return [found[1] for line in lines if (found := _ANNOTATION.match(line))]


def _texts(source: Path, project: Project, seen: set[Path]) -> Iterator[str]:
    files = project.files
    if source in seen:
        return
    seen.add(source)
    if files.is_dir(source):
        for child in files.children(source):
            if child.resolve() not in {source.resolve(), *source.resolve().parents}:
                yield from _texts(child, project, seen)
        for dependency in dependencies_of(source, project) if files.is_file(source / "Chart.yaml") else ():
            yield from _texts(dependency.directory, project, seen) if dependency.directory else ()
    elif source.suffix == ".tgz" or _may_annotate(source):
        try:
            yield from _contents(source, files.head(source, _MOST_BYTES), _ARCHIVE_DEPTH)
        except ParseError:
            return


def _may_annotate(file: PurePath) -> bool:
    """Helm renders a template whatever its name is."""
    return file.suffix in _READ or ("templates" in file.parent.parts and file.name != "NOTES.txt")


def _contents(file: PurePath, content: bytes, depth: int) -> Iterator[str]:
    if file.suffix != ".tgz" and _may_annotate(file):
        yield content.decode(errors="replace")
    elif file.suffix == ".tgz" and depth:
        import tarfile

        try:
            unpacked = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, _MOST_BYTES)
            with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as archive:
                for member in archive:
                    if member.isfile() and (stream := archive.extractfile(member)):
                        yield from _contents(PurePath(member.name), stream.read(_MOST_BYTES), depth - 1)
        except (tarfile.TarError, zlib.error):
            return  # helm refuses it too.
