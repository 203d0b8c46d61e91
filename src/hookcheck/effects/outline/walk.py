"""A static walk of a playbook or task file through blocks, includes and roles. No condition is evaluated."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hookcheck.effects.inventory.discovery import locations
from hookcheck.effects.inventory.sources import VARIABLE_DIRECTORIES
from hookcheck.effects.jinja.grammar import DELIMITERS
from hookcheck.effects.outline.jinja import FILE, Jinja
from hookcheck.effects.outline.model import Outline, Read, Task
from hookcheck.effects.outline.reads import Paths, reads_of, tested_by, value_jinja
from hookcheck.effects.outline.templates import looped_names
from hookcheck.effects.outline.written import (
    Condition,
    Definitions,
    Named,
    WrittenTask,
    WrittenTemplate,
    whens_of,
    written_in,
)
from hookcheck.effects.resolver import Include, Position, Resolver, playbook_directory_for, role_entry
from hookcheck.effects.resolver.paths import data_files_below
from hookcheck.model import limits
from hookcheck.model.bundle import Playbook, Role, TaskFile
from hookcheck.model.holes import Hole
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, ParseError, listed, mappings
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import FREE_FORM, SECTIONS, Action, is_block

_USES_ANOTHER = re.compile(r"\{%-?\s*(?:include|extends|import|from)\b")
_EXPRESSION = re.compile(r"\{\{.*?\}\}")


class _Place(NamedTuple):
    base: Path
    roles: tuple[Path, ...] = ()
    collections: tuple[str, ...] = ()
    trail: tuple[Path, ...] = ()
    whens: tuple[object, ...] = ()
    tested: Paths = frozenset()
    in_handlers: bool = False
    play: Map | None = None
    loop_variables: frozenset[str] = frozenset()
    in_included_handler: bool = False

    @property
    def position(self) -> Position:
        return Position(self.base, self.roles, self.trail)

    def searching(self, keywords: Map) -> "_Place":
        added = listed(keywords.get("collections"))
        return self._replace(collections=(*self.collections, *map(str, added))) if added else self


def outline(path: Path, files: Files, base: Path | None = None) -> Outline:
    """`path` is a playbook or a task file. `base` is the directory of the playbook, if it is not that of `path`."""
    walk = _Walk(files)
    walk.file(path, _Place(base or path.parent))
    return walk.outline()


def outline_of(code: Playbook | TaskFile | Role, files: Files) -> Outline:
    """A hook's code, with the files that count as reachable though nothing leads to them."""
    walk = _Walk(files)
    if isinstance(code, Role):
        place = _Place(playbook_directory_for(code.path), roles=(code.path,))
        walk.enter_role(code.path, role_entry(code.path.name), None, place._replace(roles=()))
    else:
        place = _Place(code.path.parent)
        if isinstance(code, TaskFile) and code.inventory:
            walk.given |= walk.inventory_variables(code.inventory)
        walk.file(code.path, place)
    for path in () if isinstance(code, TaskFile) else code.reachable:
        if path not in walk.seen:
            in_handlers = path.parent.name == "handlers"
            # Whatever includes it may do so in a loop.
            walk.file(path, place._replace(in_handlers=in_handlers, loop_variables=frozenset({"item"})))
    return walk.outline()


def _inventory_directories(files: Files, base: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys((base, *(each.directory for each in locations(base, Resolver(files))))))


def _inventory(files: Files, directory: Path) -> "_Walk":
    """Of its `group_vars` and `host_vars`."""
    walk = _Walk(files)
    paths = (path for kind in VARIABLE_DIRECTORIES for path in data_files_below(files, directory / kind))
    walk.given = walk.variables_in(paths)
    return walk


class _Walk:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.resolver = Resolver(files)
        self.plays: list[Map] = []
        self.tasks: list[Task] = []
        self.handlers: list[Task] = []
        self.definitions = Definitions()
        self.role_metadata: dict[Path, Map] = {}
        self.given: set[str] = set()
        self.seen: set[Path] = set()
        self.complete = True
        self.has_all_tasks = True
        self._written = written_in(files)
        self._handler_files: set[tuple[int, Path]] = set()  # With the id of the play that has loaded each.
        self._inventories: dict[Path, set[str]] = {}
        self._entries: Counter[Path] = Counter()
        self._defined_files: set[Path] = set()
        self._unreadable: set[Path] = set()
        self._fans_out = False

    def outline(self) -> Outline:
        return Outline(
            tuple(self.plays),
            tuple(self.tasks),
            tuple(self.handlers),
            tuple(self.definitions.reads),
            frozenset(self.seen),
            self.complete,
            frozenset(self.given),
            tuple(self.definitions.variables),
            self.has_all_tasks,
            templated=tuple(self.definitions.templated),
            values=self.definitions.values,
            role_metadata=self.role_metadata,
        )

    @property
    def _is_full(self) -> bool:
        return self._fans_out or len(self.tasks) + len(self.handlers) > limits.ANALYSIS_STEPS

    def file(self, path: Path, place: _Place) -> None:
        self._entries[path] += 1
        self._fans_out |= self._entries[path] > limits.INCLUDES
        if len(place.trail) > limits.INCLUDE_DEPTH or self._is_full:
            self.complete = self.has_all_tasks = False
        elif path not in place.trail:
            items = self._load(path)
            self.has_all_tasks &= path not in self._unreadable
            self._items(items, place._replace(trail=(*place.trail, path)))

    def inventory_variables(self, directory: Path) -> set[str]:
        if directory not in self._inventories:
            inventory = self.files.remembered(_inventory, directory)
            self._inventories[directory] = inventory.given
            self.definitions.add(inventory.definitions)
            self.seen |= inventory.seen
            self.complete &= inventory.complete
        return self._inventories[directory]

    def _items(self, items: object, place: _Place) -> None:
        for item in mappings(items):
            if "hosts" in item:
                self._play(item, place.searching(item)._replace(base=place.trail[-1].parent, play=item))
            else:
                self._task(item, place)

    def _play(self, play: Map, place: _Place) -> None:
        self.plays.append(play)
        paths = [path for name in listed(play.get("vars_files")) for path in self._find(name, "vars", place)]
        directories = self.files.remembered(_inventory_directories, place.base)
        defined = self.variables_in(paths).union(*map(self.inventory_variables, directories))
        jinja = value_jinja(play.get("environment"), play.span)
        prompted = {str(prompt.get("name")) for prompt in mappings(play.get("vars_prompt"))}
        self._add(play, None, place, reads_of(jinja), defined | prompted, [*_jinja_of(whens_of(play)), *jinja])
        self._items(play.get("pre_tasks"), place)
        for entry in listed(play.get("roles")):
            self._listed_role(entry, play, place)
        self._items(play.get("tasks"), place)
        self._items(play.get("post_tasks"), place)
        self._items(play.get("handlers"), place._replace(in_handlers=True))

    def _task(self, node: Map, outer: _Place) -> None:
        task = self._written.task(node)
        place, reads = _under(task.whens, outer.searching(node))
        templates = list(self._templates(task, place))
        # The reads of the templates that are only named are left out, as their user may set the variables.
        named = self._named_templates([*task.named, *(name for each in templates for name in each.named)], place)
        if task.loop_variable is not None:
            place = place._replace(loop_variables=place.loop_variables | {task.loop_variable})
        body = [*task.reads, *(read for each in templates for read in each.reads)]
        reads += [read.given(place.tested) for read in body] if place.tested else body
        jinja = (*_jinja_of(task.whens), *task.values, *(each.jinja for each in templates), *named, *task.last)
        self._add(node, task.action, place, reads, self._defines(task, place), jinja)

        if task.include:
            self._include(task.include, node, place)
        elif is_block(node):
            for section in SECTIONS:
                self._items(node.get(section), place)

    def _include(self, include: Include, holder: Map, place: _Place) -> None:
        if include.kind == "role":
            self._role(include, holder, place)
            return
        paths = self._find(include.target, include.search, place)
        self.has_all_tasks &= bool(paths)
        if place.in_handlers and not include.is_static:
            place = place._replace(in_included_handler=True)
        for path in paths:
            self.file(path, place)

    def _defines(self, task: WrittenTask, place: _Place) -> set[str]:
        node, action = task.node, task.action
        module, args = (action.module, action.args) if action else ("", {})
        control = node["loop_control"] if isinstance(node.get("loop_control"), dict) else {}
        names = [node.get("register"), control.get("index_var"), control.get("loop_var")]
        if task.loop_variable is not None:
            names.append(control.get("loop_var", "item"))
        if task.include:
            names += task.include.parameters
        elif module == "set_fact":
            names += (name for name in args if name not in ("cacheable", FREE_FORM))
            self.complete &= not any("{{" in str(name) for name in args)
        elif module == "include_vars":
            found = self.variables_in(self._find(args.get("file", args.get(FREE_FORM)), "vars", place))
            names += [args["name"]] if "name" in args else found
        return {name for name in names if isinstance(name, str)}

    def _named_templates(self, waiting: list[Named], place: _Place) -> list[Jinja]:
        found: dict[Path, Jinja] = {}
        while waiting:
            name, user = waiting.pop()
            beside = self.files.first_file([user.text.span().path.parent / name]) if user.keyword == FILE else None
            for path in [beside] if beside else self.resolver.find(name, "templates", place.position):
                if path not in found:
                    with suppress(ParseError):
                        template = self._written.template(self.files.text(path), user.delimiters, user.is_guess)
                        found[path] = template.jinja
                        waiting += template.named
        return list(found.values())

    def _add(
        self,
        node: Map,
        action: Action | None,
        place: _Place,
        reads: list[Read],
        defines: set[str],
        jinja: Iterable[Jinja] = (),
    ) -> None:
        for variables in mappings(listed(node.get("vars"))):
            defines |= set(map(str, variables))
            self.definitions.add(self._written.definitions(variables, place.tested))
        role = place.roles[-1] if place.roles else None
        facts = (place.whens, tuple(reads), frozenset(defines), tuple(jinja))
        task = Task(
            node, action, place.trail[-1], *facts, place.play, role, place.loop_variables, place.in_included_handler
        )
        (self.handlers if place.in_handlers else self.tasks).append(task)

    def _listed_role(self, entry: object, holder: Map, place: _Place) -> None:
        include = role_entry(entry)
        if isinstance(entry, Map):
            place, reads = _under(whens := whens_of(entry), place)
            self.definitions.add(Definitions.of(include.parameters, entry.span))
            self._add(entry, None, place, reads, set(map(str, include.parameters)), _jinja_of(whens))
        self._role(include, holder, place)

    def _role(self, include: Include, holder: Map, place: _Place) -> None:
        role = self.resolver.role(_with_holes(str(include.target)), place.position, place.collections)
        if role is None or self._is_full:
            self.complete = self.has_all_tasks = False
        else:
            self.enter_role(role.path, include, holder, place)

    def enter_role(self, role: Path, include: Include, holder: Map | None, place: _Place) -> None:
        """`holder` is the play or the task that names it. A role on its own has none."""

        def part(kind: str) -> list[Path]:
            stem = include.entry_points.get(kind)
            paths = self.resolver.role_files(role, kind, "main" if stem is None else _with_holes(str(stem)))
            self.complete &= stem is None or bool(paths)
            return paths

        place = place._replace(roles=(*place.roles, role))
        defined = self.variables_in(part("defaults") + part("vars"))
        if holder is None:
            self.given |= defined
        else:
            self._add(Map(holder.source, holder.start), None, place, [], defined)
        for path in (path for path in part("meta") if path not in place.trail):
            if isinstance(meta := self._load(path), Map):
                self.role_metadata[path] = meta
                for entry in listed(meta.get("dependencies")):
                    self._listed_role(entry, meta, place.searching(meta)._replace(trail=(*place.trail, path)))
        for path in part("tasks"):
            self.file(path, place)
        for path in part("handlers"):
            if (key := (id(place.play), path)) not in self._handler_files:
                self._handler_files.add(key)
                self.file(path, place._replace(in_handlers=True, in_included_handler=False))

    def variables_in(self, paths: Iterable[Path]) -> set[str]:
        loaded = list(mappings([self._load(path) for path in paths]))
        for variables in loaded:
            if (path := variables.source.span().path) not in self._defined_files:
                self._defined_files.add(path)
                self.definitions.add(self._written.definitions(variables))
        return set().union(*(self._written.definitions(variables).values for variables in loaded))

    def _find(self, name: object, kind: str, place: _Place) -> list[Path]:
        found = self.resolver.find(_with_holes(name), kind, place.position) if isinstance(name, str) else []
        self.complete &= bool(found)
        return found

    def _templates(self, task: WrittenTask, place: _Place) -> Iterator[WrittenTemplate]:
        if not task.action or task.action.module != "template":
            return
        args = task.action.args
        delimiters = tuple((key, str(args[key])) for key in DELIMITERS if args.get(key))
        for name in looped_names(args.get("src"), task.node):
            for path in self._find(name, "templates", place):
                for text in self._template(path):
                    yield self._written.template(text, delimiters, is_guess="{{" in str(name))

    def _template(self, path: Path) -> Iterator[Text]:
        self.seen.add(path)
        try:
            text = self.files.text(path)
        except ParseError:
            self.complete = False
        else:
            self.complete &= not _USES_ANOTHER.search(text)
            yield text

    def _load(self, path: Path) -> object:
        self.seen.add(path)
        try:
            return self.files.yaml(path)
        except ParseError:
            self.complete = False
            self._unreadable.add(path)
            return None


def _with_holes(name: str) -> str:
    return _EXPRESSION.sub(lambda _: Hole.UNKNOWN.named("name"), name)


def _jinja_of(whens: list[Condition]) -> list[Jinja]:
    return [piece for condition in whens for piece in condition.jinja]


def _under(whens: list[Condition], place: _Place) -> tuple[_Place, list[Read]]:
    reads: list[Read] = []
    for condition in whens:
        found = [read.given(place.tested) for read in condition.reads]
        reads += [Read(read.path, read.span, read.assured, True) for read in found] if place.whens else found
        place = place._replace(whens=(*place.whens, condition.written), tested=place.tested | tested_by(found))
    return place, reads
