"""A static walk of a playbook or task file through blocks, includes and roles. No condition is evaluated."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hookcheck.effects.inventory.discovery import locations
from hookcheck.effects.inventory.sources import VARIABLE_DIRECTORIES
from hookcheck.effects.jinja.grammar import DELIMITERS
from hookcheck.effects.outline.jinja import FILE, Jinja
from hookcheck.effects.outline.model import Outline, Read, Task, Variable
from hookcheck.effects.outline.reads import Paths, condition_jinja, reads_of, tested_by, value_jinja
from hookcheck.effects.outline.templates import looped_names, templates_named_in
from hookcheck.effects.resolver import Include, Position, Resolver, include_of, playbook_directory_for, role_entry
from hookcheck.effects.resolver.paths import data_files_below
from hookcheck.model import limits
from hookcheck.model.bundle import Playbook, Role, TaskFile
from hookcheck.model.holes import Hole
from hookcheck.model.source import Text
from hookcheck.syntax.data import Map, ParseError, listed, mappings
from hookcheck.syntax.files import Files
from hookcheck.syntax.scalar import Literal
from hookcheck.syntax.tasks import FREE_FORM, KEYWORDS, SECTIONS, Action, action_of, is_block

_CONDITIONS = ("changed_when", "failed_when", "until")
_EXPRESSION = re.compile(r"\{\{.*?\}\}")


@dataclass(frozen=True, slots=True)
class _Place:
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
        return replace(self, collections=(*self.collections, *map(str, listed(keywords.get("collections")))))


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
        walk.enter_role(code.path, role_entry(code.path.name), None, replace(place, roles=()))
    else:
        place = _Place(code.path.parent)
        if isinstance(code, TaskFile) and code.inventory:
            walk.given |= walk.inventory_variables(code.inventory)
        walk.file(code.path, place)
    for path in () if isinstance(code, TaskFile) else code.reachable:
        if path not in walk.seen:
            in_handlers = path.parent.name == "handlers"
            # Whatever includes it may do so in a loop.
            walk.file(path, replace(place, in_handlers=in_handlers, loop_variables=frozenset({"item"})))
    return walk.outline()


def _inventory_directories(files: Files, base: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys((base, *(each.directory for each in locations(base, Resolver(files))))))


def _inventory(files: Files, directory: Path) -> tuple[set[str], Outline]:
    """The names that its `group_vars` and `host_vars` define, and their definitions."""
    walk = _Walk(files)
    paths = (path for kind in VARIABLE_DIRECTORIES for path in data_files_below(files, directory / kind))
    return walk.variables_in(paths), walk.outline()


class _Walk:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.resolver = Resolver(files)
        self.plays: list[Map] = []
        self.tasks: list[Task] = []
        self.handlers: list[Task] = []
        self.definitions: list[Read] = []
        self.variables: list[Variable] = []
        self.given: set[str] = set()
        self.seen: set[Path] = set()
        self.complete = True
        self.has_all_tasks = True
        self._handler_files: set[tuple[int, Path]] = set()  # With the id of the play that has loaded each.
        self._inventories: dict[Path, set[str]] = {}
        self._entries: Counter[Path] = Counter()
        self._defined_files: set[Path] = set()
        self._unreadable: set[Path] = set()
        self._fans_out = False

    def outline(self) -> Outline:
        found = (tuple(self.plays), tuple(self.tasks), tuple(self.handlers), tuple(self.definitions))
        given, variables = frozenset(self.given), tuple(self.variables)
        return Outline(*found, frozenset(self.seen), self.complete, given, variables, self.has_all_tasks)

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
            self._items(items, replace(place, trail=(*place.trail, path)))

    def inventory_variables(self, directory: Path) -> set[str]:
        if directory not in self._inventories:
            self._inventories[directory], read = self.files.remembered(_inventory, directory)
            self.definitions += read.definitions
            self.variables += read.variables
            self.seen |= read.files
            self.complete &= read.complete
        return self._inventories[directory]

    def _items(self, items: object, place: _Place) -> None:
        for item in mappings(items):
            if "hosts" in item:
                self._play(item, replace(place.searching(item), base=place.trail[-1].parent, play=item))
            else:
                self._task(item, place)

    def _play(self, play: Map, place: _Place) -> None:
        self.plays.append(play)
        paths = [path for name in listed(play.get("vars_files")) for path in self._find(name, "vars", place)]
        directories = self.files.remembered(_inventory_directories, place.base)
        defined = self.variables_in(paths).union(*map(self.inventory_variables, directories))
        jinja = value_jinja(play.get("environment"), play.span)
        prompted = {str(prompt.get("name")) for prompt in mappings(play.get("vars_prompt"))}
        self._add(play, None, place, reads_of(jinja), defined | prompted, jinja)
        self._items(play.get("pre_tasks"), place)
        for entry in listed(play.get("roles")):
            self._listed_role(entry, play, place)
        self._items(play.get("tasks"), place)
        self._items(play.get("post_tasks"), place)
        self._items(play.get("handlers"), replace(place, in_handlers=True))

    def _task(self, node: Map, outer: _Place) -> None:
        action = action_of(node)
        place, reads = _under_when(node, outer.searching(node))
        skipped = ("name", "when", "vars", "args", *SECTIONS, *_CONDITIONS)
        own = {key: node[key] for key in node if key not in skipped and (key in KEYWORDS or "with_" in str(key))}
        span = node.span
        jinja = value_jinja([value for key, value in own.items() if "action" not in key], span)
        conditions = [each for key in _CONDITIONS if key in node for each in condition_jinja(node[key], key, span)]
        module, args = (action.module, action.args) if action else ("", {})
        if module == "assert":
            conditions += condition_jinja(args.get("that"), "that", span)
        jinja += _argument_jinja(node, action) if action else ()
        body = reads_of(jinja)
        if module == "debug" and "{{" not in str(args.get("var")):
            printed = condition_jinja(args.get("var"), "var", span)
            body += (replace(each, conditional=True, printed=True) for each in reads_of(printed))
            jinja += printed
        for condition in conditions:
            earlier = tested_by(body)
            body += (read.given(earlier) for read in reads_of([condition]))
        if module == "template":
            templates = list(self._templates(node, args, place))
            body += reads_of(templates)
            jinja += templates
        jinja += self._named_templates(jinja, place)
        if action and not include_of(action):
            jinja += (replace(each, keyword="name") for each in value_jinja(node.get("name"), span))
        if "loop" in node or any(str(key).startswith("with_") for key in node):
            control = node["loop_control"] if isinstance(node.get("loop_control"), dict) else {}
            place = replace(place, loop_variables=place.loop_variables | {str(control.get("loop_var", "item"))})
        reads += (read.given(place.tested) for read in body)
        self._add(node, action, place, reads, self._defines(node, action, place), [*jinja, *conditions])

        if is_block(node):
            for section in SECTIONS:
                self._items(node.get(section), place)
        elif include := include_of(action) if action else None:
            self._include(include, node, place)

    def _include(self, include: Include, holder: Map, place: _Place) -> None:
        if include.kind == "role":
            self._role(include, holder, place)
            return
        paths = self._find(include.target, include.search, place)
        self.has_all_tasks &= bool(paths)
        if place.in_handlers and not include.is_static:
            place = replace(place, in_included_handler=True)
        for path in paths:
            self.file(path, place)

    def _defines(self, node: Map, action: Action | None, place: _Place) -> set[str]:
        module, args = (action.module, action.args) if action else ("", {})
        control = node["loop_control"] if isinstance(node.get("loop_control"), dict) else {}
        names = [node.get("register"), control.get("index_var"), control.get("loop_var")]
        if "loop" in node or any(str(key).startswith("with_") for key in node):
            names.append(control.get("loop_var", "item"))
        if action and (include := include_of(action)):
            names += include.parameters
        elif module == "set_fact":
            names += (name for name in args if name not in ("cacheable", FREE_FORM))
            self.complete &= not any("{{" in str(name) for name in args)
        elif module == "include_vars":
            found = self.variables_in(self._find(args.get("file", args.get(FREE_FORM)), "vars", place))
            names += [args["name"]] if "name" in args else found
        return {name for name in names if isinstance(name, str)}

    def _named_templates(self, pieces: Iterable[Jinja], place: _Place) -> list[Jinja]:
        """Those that these include or look up. Their reads are left out, as their user may set the variables."""
        found: dict[Path, Jinja] = {}
        waiting = list(pieces)
        while waiting:
            user = waiting.pop()
            for name in templates_named_in(user):
                beside = self.files.first_file([user.text.span().path.parent / name]) if user.keyword == FILE else None
                for path in [beside] if beside else self.resolver.find(name, "templates", place.position):
                    if path not in found:
                        with suppress(ParseError):
                            found[path] = Jinja(self.files.text(path), FILE, user.delimiters, user.is_guess)
                            waiting.append(found[path])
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
            self._define(variables, node, place.tested)
        whens = condition_jinja(node["when"], "when", node.span) if "when" in node else []
        role = place.roles[-1] if place.roles else None
        facts = (place.whens, tuple(reads), frozenset(defines), (*whens, *jinja))
        task = Task(
            node, action, place.trail[-1], *facts, place.play, role, place.loop_variables, place.in_included_handler
        )
        (self.handlers if place.in_handlers else self.tasks).append(task)

    def _define(self, variables: Mapping[str, object], holder: Map, tested: Paths = frozenset()) -> None:
        span = holder.span
        for name, value in variables.items():
            jinja = value_jinja(value, span)
            reads = tuple(read.given(tested) for read in reads_of(jinja))
            self.definitions += reads
            self.variables.append(Variable(str(name), value, tuple(jinja), reads))

    def _listed_role(self, entry: object, holder: Map, place: _Place) -> None:
        include = role_entry(entry)
        if isinstance(entry, Map):
            place, reads = _under_when(entry, place)
            self._define(include.parameters, entry)
            self._add(entry, None, place, reads, set(map(str, include.parameters)))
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

        place = replace(place, roles=(*place.roles, role))
        defined = self.variables_in(part("defaults") + part("vars"))
        if holder is None:
            self.given |= defined
        else:
            self._add(Map(holder.source, holder.start), None, place, [], defined)
        for path in (path for path in part("meta") if path not in place.trail):
            if isinstance(meta := self._load(path), Map):
                for entry in listed(meta.get("dependencies")):
                    self._listed_role(entry, meta, replace(place.searching(meta), trail=(*place.trail, path)))
        for path in part("tasks"):
            self.file(path, place)
        for path in part("handlers"):
            if (key := (id(place.play), path)) not in self._handler_files:
                self._handler_files.add(key)
                self.file(path, replace(place, in_handlers=True, in_included_handler=False))

    def variables_in(self, paths: Iterable[Path]) -> set[str]:
        loaded = list(mappings([self._load(path) for path in paths]))
        for variables in loaded:
            if variables.source.span().path not in self._defined_files:
                self._defined_files.add(variables.source.span().path)
                self._define(variables, variables)
        return {str(name) for variables in loaded for name in variables}

    def _find(self, name: object, kind: str, place: _Place) -> list[Path]:
        found = self.resolver.find(_with_holes(name), kind, place.position) if isinstance(name, str) else []
        self.complete &= bool(found)
        return found

    def _templates(self, node: Map, args: Mapping[str, object], place: _Place) -> Iterator[Jinja]:
        delimiters = tuple((key, str(args[key])) for key in DELIMITERS if args.get(key))
        for name in looped_names(args.get("src"), node):
            for path in self._find(name, "templates", place):
                for text in self._template(path):
                    yield Jinja(text, FILE, delimiters, is_guess="{{" in str(name))

    def _template(self, path: Path) -> Iterator[Text]:
        self.seen.add(path)
        try:
            text = self.files.text(path)
        except ParseError:
            self.complete = False
        else:
            self.complete &= not re.search(r"\{%-?\s*(?:include|extends|import|from)\b", text)
            yield text

    def _load(self, path: Path) -> object:
        self.seen.add(path)
        try:
            return self.files.yaml(path)
        except ParseError:
            self.complete = False
            self._unreadable.add(path)
            return None


def _argument_jinja(node: Map, action: Action) -> list[Jinja]:
    line, span = node.get(action.written), node.span
    if isinstance(line, Literal):
        return value_jinja(node.get("args"), span)
    verbatim = (*DELIMITERS, "that") if action.module == "assert" else DELIMITERS
    pieces = value_jinja([value for key, value in action.args.items() if key not in verbatim], span)
    if isinstance(line, str) and any(piece.fault for piece in pieces):
        # A statement may stretch over several `key=value` words.
        whole = value_jinja([line, node.get("args")], span)
        if not any(piece.fault for piece in whole):
            return whole
    return pieces


def _with_holes(name: str) -> str:
    return _EXPRESSION.sub(lambda _: Hole.UNKNOWN.named("name"), name)


def _under_when(node: Map, place: _Place) -> tuple[_Place, list[Read]]:
    reads: list[Read] = []
    for condition in listed(node.get("when")):
        found = [read.given(place.tested) for read in reads_of(condition_jinja(condition, "when", node.span))]
        reads += (replace(read, conditional=read.conditional or bool(place.whens)) for read in found)
        place = replace(place, whens=(*place.whens, condition), tested=place.tested | tested_by(found))
    return place, reads
