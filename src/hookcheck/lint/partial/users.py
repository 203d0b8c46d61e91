"""Which bundles may use a file or a role, told without analysis.

Code reaches a role, a playbook or a task file through an include, in which a template may stand for anything. It
reaches any other file by a name that some file spells out. When in doubt, a bundle is a user.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from hookcheck.effects.focus import Focus
from hookcheck.effects.inventory.sources import VARIABLE_DIRECTORIES
from hookcheck.effects.resolver import Include, include_of, role_entry
from hookcheck.hookspecs import traits_of
from hookcheck.loading.roles import enclosing_role
from hookcheck.model import limits
from hookcheck.model.bundle import Bundle
from hookcheck.syntax.data import Map, ParseError, listed, mappings
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES, Files
from hookcheck.syntax.tasks import SECTIONS, action_of

_NOT_CODE = (".md", ".rst", ".adoc", ".png", ".jpg", ".svg", ".pdf", ".pyc", ".go")
_NOT_SEARCHED = (".git", ".venv", ".tox", "node_modules", "site-packages", "__pycache__")
_TASK_LISTS = ("pre_tasks", "tasks", "post_tasks", "handlers", *SECTIONS)
_MAY_INCLUDE = re.compile(r"(?:include|import)_(?:role|tasks|playbook)|(?:include|roles|dependencies)\W*:|action")
_WORD = re.compile(r"[\w.*-]+")
_TEMPLATE = re.compile(r"\{[{%].*[%}]\}", re.DOTALL)
_VARIABLE = re.compile(r"""\{\{.*?\}\}|\$\{?\w+\}?|['"] ?[~+]|[~+] ?['"]""")
_LONE_VARIABLE = re.compile(
    r"""\{\{ *(?P<name>\w+) *(?:\| *(?:default|d)\(['"](?P<default>[\w./-]*)['"](?:, *\w+)?\) *)?\}\}"""
)
_CODE = re.compile(r"\{[{%].{0,2000}?[%}]\}", re.DOTALL)
_NAME = re.compile(r"\w+")
_VARIABLE_HOPS = 3
_PART = r"/(?:tasks|handlers|files|templates|vars|defaults)\b"
_MAY_LEAD_INTO_ROLE = re.compile(rf"roles/|\.\./|{_PART}")
_INTO_ROLE = re.compile(
    rf"(?:roles|\.\.)/(?:([\w.*-]+)(?={_PART})|(\w[\w.-]*)(?=/?(?:[\s'\"]|$)|/\*))|(?<![\w.*-])(\w[\w.-]*){_PART}"
)
_INI_SECTION = re.compile(r"^\[[\w.-]+(?::\w+)?\][ \t\r]*$", re.MULTILINE)


class _Index:
    """Files by the names that they give. A name may hold `*`."""

    def __init__(self) -> None:
        self._names: dict[str, set[Path]] = defaultdict(set)
        self._patterns: dict[str, set[Path]] = defaultdict(set)

    def add(self, name: str, path: Path) -> None:
        (self._patterns if "*" in name else self._names)[name.replace("[", "?")].add(path)

    def giving(self, *names: str) -> set[Path]:
        found = {path for name in names for path in self._names.get(name.replace("[", "?"), ())}
        matches = (paths for each, paths in self._patterns.items() if any(fnmatchcase(name, each) for name in names))
        return found.union(*matches)


class Users:
    """A role counts as one file, as whoever loads a part of it may use any other."""

    def __init__(self, root: Path, files: Files) -> None:
        self._root, self._files = root, files
        self._direct: dict[Path, set[Path]] = {}
        self._wholes: dict[Path, Path] = {}
        self._spelling: dict[str, set[Path]] = {}

    def among(self, bundles: Sequence[Bundle], places: Collection[Path]) -> Sequence[Bundle]:
        """Only Ansible's bundles are told apart. Other formats find their files in ways of their own."""
        pending = [self._whole(path) for place in places for path in (place, Path(os.path.realpath(place)))]
        pending += (user for place in pending[:] for user in self._using_unnamed(place))
        found = set(pending)
        while pending:
            if self._is_read_unasked(user := pending.pop()):
                return bundles
            news = self._direct_users(user) - found
            found |= news
            pending += news
        return [bundle for bundle in bundles if not _is_plain_ansible(bundle) or self._whole(bundle.path) in found]

    def focus_on(self, places: Collection[Path]) -> Focus | None:
        """None unless all of them are in roles."""
        roles = {self._whole(path) for place in places for path in (place, Path(os.path.realpath(place)))}
        roles |= {self._whole(alias) for role in roles for alias in self._aliases(role)}
        if not all(self._files.is_dir(role / "tasks") for role in roles):
            return None
        own = {path: text for path, text in self._texts.items() if not roles.isdisjoint(path.parents)}
        defining = [path for path in own if not {"defaults", "vars", "tasks"}.isdisjoint(self._parts(path))]
        names = {role.name for role in roles}.union(*(_defined_names(self._document(path)) for path in defining))
        templated = (code for text in self._texts.values() for code in _CODE.findall(text))
        results = {word for text in (*own.values(), *templated) for word in _NAME.findall(text)}
        return Focus(tuple(roles), frozenset(names), frozenset(results))

    def _parts(self, path: Path) -> tuple[str, ...]:
        return path.relative_to(self._root).parts

    def _whole(self, path: Path) -> Path:
        if path not in self._wholes:
            start = path / "tasks" if self._files.is_dir(path) else path.parent
            self._wholes[path] = enclosing_role(start, self._files) or path
        return self._wholes[path]

    def _direct_users(self, path: Path) -> set[Path]:
        if path not in self._direct:
            self._direct[path] = {self._whole(user) for user in (*self._naming(path), *self._aliases(path))}
        return self._direct[path]

    def _naming(self, path: Path) -> set[Path]:
        if self._files.is_dir(path):
            return self._included["role"].giving(path.name)
        if self._is_playbook(path):
            return self._included["playbook"].giving(path.name, path.stem)
        found = self._spelling_out(path.name)
        return found | self._included["tasks"].giving(path.name) if isinstance(self._document(path), list) else found

    def _spelling_out(self, name: str) -> set[Path]:
        if name not in self._spelling:
            word = re.compile(rf"{re.escape(name)}(?<![\w.-].{{{len(name)}}})(?![\w-])")  # The name first, for speed.
            holders = min((self._holders.get(part, ()) for part in _NAME.findall(name)), key=len, default=self._texts)
            self._spelling[name] = {path for path in holders if word.search(self._texts[path])}
        return self._spelling[name]

    def _is_playbook(self, path: Path) -> bool:
        return any("hosts" in entry or _kind(entry) == "playbook" for entry in mappings(self._document(path)))

    def _using_unnamed(self, path: Path) -> set[Path]:
        """A template may complete a file's name, and its directory may be copied, globbed or read for variables."""
        if self._files.is_dir(path) or self._is_playbook(path):
            return set()
        directories = [parent.name for parent in path.parents if parent.is_relative_to(self._root)][:-1]
        words = [word for name in (path.name, path.stem, *directories) for word in _WORD.findall(name)[-1:]]
        return set(map(self._whole, self._words.giving(*words)))

    def _aliases(self, path: Path) -> Iterator[Path]:
        if not self._links.keys().isdisjoint(path.parents):
            return  # It is an alias already. Where directories link to each other, those of aliases never end.
        for link, target in self._links.items():
            if target.parts[: len(path.parts)] == path.parts:
                yield link
            elif path.parts[: len(target.parts)] == target.parts and not link.is_relative_to(target):
                yield link / path.relative_to(target)

    def _is_read_unasked(self, path: Path) -> bool:
        """An inventory and its variables reach playbooks that do not name them."""
        if not path.is_relative_to(self._root) or path == self._root:
            return True
        if not set(path.relative_to(self._root).parts).isdisjoint(VARIABLE_DIRECTORIES) or path.name == "ansible.cfg":
            return True
        if path.suffix in (".ini", "") and self._files.is_file(path):
            return bool(_INI_SECTION.search(self._texts.get(path, "")))
        groups = document.values() if isinstance(document := self._document(path), dict) else ()
        return any(isinstance(group, dict) and group.keys() & {"hosts", "children", "vars"} for group in groups)

    def _document(self, path: Path) -> object:
        with suppress(ParseError):
            if path.suffix in (*YAML_SUFFIXES, ".json", ""):
                return self._files.yaml(path)
        return None

    @cached_property
    def _paths(self) -> list[Path]:
        return list(code_below(self._root, self._files))

    @cached_property
    def _links(self) -> dict[Path, Path]:
        return {path: Path(os.path.realpath(path)) for path in self._paths if path.is_symlink()}

    @cached_property
    def _texts(self) -> dict[Path, str]:
        texts = {}
        for path in self._paths:
            with suppress(ParseError):
                texts[path] = decode(self._files.head(path, limits.FILE_BYTES))
        return texts

    @cached_property
    def _holders(self) -> dict[str, Collection[Path]]:
        """The files that hold each run of letters and digits, so that a name is not sought in all of them."""
        holders = defaultdict(list)
        for path, text in self._texts.items():
            for part in set(_NAME.findall(text)):
                holders[part].append(path)
        return dict(holders)

    @cached_property
    def _words(self) -> _Index:
        index = _Index()
        for path, text in self._texts.items():
            for word in {*_WORD.findall(text), *_WORD.findall(_VARIABLE.sub("*", text))}:
                if word.strip("*._-"):
                    index.add(word, path)
        return index

    @cached_property
    def _included(self) -> dict[str, _Index]:
        """By the kind of include. A path that leads into a role counts as one."""
        indexes: dict[str, _Index] = defaultdict(_Index)
        for path, text in self._texts.items():
            for include in _includes(self._document(path)) if _MAY_INCLUDE.search(text) else ():
                for target in self._meanings(str(include.target)):
                    name = target.strip().rstrip("/").rpartition("/")[2]
                    for each in {name, name.rpartition(".")[2]}:  # The latter for `namespace.collection.role`.
                        indexes[include.kind].add(each, path)
            for name in _roles_in_paths(text):
                indexes["role"].add(name, path)
        return indexes

    def _meanings(self, target: str, through: tuple[str, ...] = ()) -> set[str]:
        """Patterns for what it may come to. A lone variable has a value that some file gives it, or names nothing."""
        if not (lone := _LONE_VARIABLE.fullmatch(target)):
            return {_TEMPLATE.sub("*", target)}
        name, found = lone["name"], set(filter(None, [lone["default"]]))
        if name in through:
            return found
        if name == "item" or len(through) > _VARIABLE_HOPS:
            return {"*"}
        for line in (line for text in self._texts.values() if name in text for line in text.splitlines()):
            if name in line and re.search(rf"\b{name}\b", _TEMPLATE.sub("", line)):
                given = re.fullmatch(rf"""\s*{name}: +(["']?)([\w./-]+|\{{\{{.*\}}\}})\1\s*""", line)
                if given:
                    found |= self._meanings(given[2], (*through, name))
                elif re.search(rf"""{name}["']?\s*(?::|=(?!=))|(?:_var|register|name)\W+{name}\b""", line):
                    return {"*"}
        return found


def code_below(root: Path, files: Files) -> Iterator[Path]:
    """The directories, and the files that a bundle may use."""
    for directory, children, names in os.walk(root):
        children[:] = [name for name in children if name not in _NOT_SEARCHED]
        paths = (*(Path(directory, name) for name in (*children, *names)), *files.unsaved_in(directory))
        yield from filter(may_be_code, paths)


def may_be_code(path: Path) -> bool:
    return not path.name.endswith(_NOT_CODE)


def _defined_names(document: object) -> set[str]:
    """The keys of a file of variables, or the facts that a list of tasks sets."""
    if isinstance(document, Map):
        return set(map(str, document))
    names: set[str] = set()
    for task in mappings(document):
        names.update(*(_defined_names(value) for key, value in task.items() if key in SECTIONS or _sets_facts(key)))
    return names


def _sets_facts(key: object) -> bool:
    return str(key).endswith("set_fact")


def _roles_in_paths(text: str) -> Iterator[str]:
    for line in filter(_MAY_LEAD_INTO_ROLE.search, text.splitlines()):
        for match in (*_INTO_ROLE.finditer(line), *_INTO_ROLE.finditer(_VARIABLE.sub("*", line))):
            yield next(filter(None, match.groups()))


def _includes(document: object) -> Iterator[Include]:
    """Those of a playbook, a list of tasks, or a role's `meta`."""
    entries: Iterable[Map] = [document] if isinstance(document, Map) else mappings(document)
    for entry in entries:
        yield from map(role_entry, (*listed(entry.get("roles")), *listed(entry.get("dependencies"))))
        for section in _TASK_LISTS:
            yield from _includes(entry.get(section))
        if include := _include_of(entry):
            yield include


def _include_of(task: Map) -> Include | None:
    with suppress(ParseError):
        return include_of(action) if (action := action_of(task)) else None
    return None


def _kind(task: Map) -> str | None:
    return include.kind if (include := _include_of(task)) else None


def _is_plain_ansible(bundle: Bundle) -> bool:
    traits = traits_of(bundle)
    return traits.is_general and traits.is_ansible
