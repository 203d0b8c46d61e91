"""Finds the directories that hold openFuyao ConfigMaps."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.openfuyao.configmap import NAMESPACE, ConfigMap, as_config_map
from hookcheck.formats.openfuyao.generators import KUSTOMIZATIONS, generated_in
from hookcheck.hookspecs import Claim, Search
from hookcheck.kubernetes.objects import written_objects
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_SUFFIXES = (".yaml", ".yml", ".json")
_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?Config[Mm]ap|\bconfigMapGenerator\b""")  # If it does not parse.
_MENTION = re.compile(r"(?i)(?:pre|post)[-_.]?process|scriptName")
_OWN_NAME = re.compile(r"bke\.(?:pre|post)process\.script|(?:pre|post)process-(?:all-config|node-batch|config-[bn])")


@dataclass(frozen=True, slots=True)
class _Directory:
    path: Path
    files: tuple[Path, ...]
    maps: tuple[ConfigMap, ...]

    @property
    def has_config(self) -> bool:
        return any(each.is_looked_up for each in self.maps)

    def needs(self, other: "_Directory") -> bool:
        """Whether a config here lists a script that only `other`, which has no config, holds."""
        configs = _text_of_configs(self.maps)
        theirs = {each.name for each in other.maps} - {each.name for each in self.maps}
        return any(f'"{name}"' in configs for name in theirs)


def find(search: Search) -> Iterator[Claim]:
    files = search.project.files
    places = dict.fromkeys(path.parent for path in search.files if _is_ours(path, files))
    directories = [_read(place, files) for place in places]
    lenders = [each for each in directories if not each.has_config]
    borrowed = {each.path: list(filter(each.needs, lenders)) if each.has_config else [] for each in directories}
    lent = Counter(other.path for others in borrowed.values() for other in others)
    for directory in directories:
        if directory.path not in lent:
            others = borrowed[directory.path]
            owns = tuple(path for each in (directory, *others) for path in each.files)
            root = os.path.commonpath([directory.path, *(each.path for each in others if lent[each.path] == 1)])
            yield Claim(Path(root), owns, tuple(path for path in owns if path in search.named))


def _read(directory: Path, files: Files) -> _Directory:
    """A script that lacks its label has nothing to know it by, so every ConfigMap next to one of ours is read."""
    paths, maps, generators = [], [], {}
    for path in files.children(directory):
        if text := _text_with_config_map(path, files):
            try:
                documents = files.documents(path)
            except ParseError:
                if _KIND.search(text) and (NAMESPACE in text or _OWN_NAME.search(text)):
                    paths.append(path)
                continue
            generators[path] = list(generated_in(documents))
            if found := _config_maps(documents):
                paths.append(path)
                maps += found
    configs = _text_of_configs(maps)
    for path, generated in generators.items():
        if any(each.is_ours or f'"{each.name}"' in configs for each in generated):
            paths.append(path)
    return _Directory(directory, tuple(sorted(set(paths))), tuple(maps))


def _is_ours(path: Path, files: Files) -> bool:
    if not _MENTION.search(text := _text_with_config_map(path, files)):
        return False
    try:
        documents = files.documents(path)
    except ParseError:
        return bool(_KIND.search(text) and _OWN_NAME.search(text))
    return any(each.is_ours for each in (*_config_maps(documents), *generated_in(documents)))


def _text_with_config_map(path: Path, files: Files) -> str:
    """The word only spares other files from being parsed."""
    try:
        text = files.glance(path) if path.name.endswith(_SUFFIXES) or path.name in KUSTOMIZATIONS else ""
    except ParseError:
        return ""
    return text if any(word in text for word in ("ConfigMap", "Configmap", "configMapGenerator")) else ""


def _config_maps(documents: list[object]) -> list[ConfigMap]:
    return [found for document in written_objects(documents) if (found := as_config_map(document))]


def _text_of_configs(maps: Iterable[ConfigMap]) -> str:
    return "".join(str(text) for each in maps if each.is_looked_up for text in each.data.values())
