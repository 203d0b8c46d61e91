"""Follows the recipes of a Makefile, for the calls of Helmsman."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookcheck.formats.helmsman.command_lines.make_variables import MakeVariables, outside_brackets, stem_of
from hookcheck.formats.helmsman.command_lines.shell import Search
from hookcheck.formats.helmsman.command_lines.state import ShellState, unknown
from hookcheck.formats.helmsman.command_lines.tree import joined
from hookcheck.model.holes import is_known
from hookcheck.model.source import Span

NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)", re.DOTALL)
_CONDITION = re.compile(r"(else\s*)?(?:if(n?)(eq|def)\b\s*(.*))?")
_RECIPE_PREFIX = re.compile(r"^[ \t]*[@+-]+", re.MULTILINE)
# Any variable can be given on make's command line. These are the ones that usually are.
_CHOSEN_BY_CALLER = re.compile(r"(?:^|_)(?:env|environment|stage|cluster|context|region|profile)(?:_name)?$", re.I)


@dataclass(slots=True)
class _Rule:
    targets: list[str]
    pattern: str  # Of a static pattern rule.
    prerequisites: list[str]
    recipe: list[tuple[str, Span]] = field(default_factory=list)


def follow_all(search: Search, path: Path) -> None:
    """Each target, as if it were asked for."""
    makefile = _Makefile(search, path, ShellState(search.tree.portable(path.parent)), {})
    for target in dict.fromkeys(target for rule in makefile.rules for target in rule.targets):
        if not target.startswith("."):
            makefile.build(target.replace("%", unknown("stem")), makefile.variables, frozenset())


def follow_call(search: Search, arguments: Sequence[str], state: ShellState, source: Path) -> None:
    """What `make ARGUMENTS` does."""
    words, names, targets, given = iter(arguments), list(NAMES), [], {}
    for word in words:
        if word in ("-C", "--directory"):
            state = replace(state, cwd=joined(state.cwd, next(words, ".")))
        elif word in ("-f", "--file"):
            names = [next(words, "")]
        elif assignment := _ASSIGNMENT.fullmatch(word):
            given[assignment[2]] = assignment[4]
        elif not word.startswith("-"):
            targets.append(word)
    path = next(filter(None, (search.tree.file(name, state.cwd, source) for name in names)), None)
    if path is None or path not in search.leads or not search.may_enter(key := (path, tuple(arguments))):
        return
    cwd = state.cwd if is_known(state.cwd) else search.tree.portable(path.parent)
    search.open.append(key)
    makefile = _Makefile(search, path, replace(state.child(), cwd=cwd).export(given), given)
    usual = [target for rule in makefile.rules for target in rule.targets if target[0] != "." and "%" not in target]
    for target in targets or usual[:1]:
        makefile.build(target, makefile.variables, frozenset())
    search.open.pop()


class _Makefile:
    def __init__(self, search: Search, path: Path, state: ShellState, given: Mapping[str, str]) -> None:
        self._search, self._state, self._given = search, state, given
        own = {"CURDIR": state.cwd, "PWD": state.cwd, "MAKE": "make", "MAKEFILE_LIST": search.tree.portable(path)}
        self.variables = MakeVariables(state.environment | own, search, state.cwd, path)
        self.rules: list[_Rule] = []
        self._specific: list[tuple[str, re.Match[str]]] = []  # Each with its target.
        self._exported = set(state.exported)
        self._exports_all = False
        self._included: set[Path] = set()
        self._built: set[tuple[str, str]] = set()
        self._read(path)

    def build(self, target: str, variables: MakeVariables, above: frozenset[str]) -> None:
        for pattern, assignment in self._specific:
            if pattern == target or stem_of(pattern, target):
                variables = self._assigned(assignment, variables)
        key = (target, "" if variables is self.variables else repr(variables.values))
        if target in above or key in self._built:
            return
        self._built.add(key)
        rules = [(rule, stem_of(rule.pattern, target) or "") for rule in self.rules if target in rule.targets]
        if not any(rule.recipe for rule, _ in rules):
            stems = ((rule, stem_of(each, target)) for rule in self.rules for each in rule.targets)
            rules += sorted(((rule, stem) for rule, stem in stems if stem), key=lambda each: len(each[1]))[:1]
        for rule, stem in rules:
            self._search.count()
            needed = [each.replace("%", stem) for each in rule.prerequisites]
            for each in needed:
                self.build(each, variables, above | {target})
            automatic = {"@": target, "*": stem, "<": "".join(needed[:1]), "^": " ".join(needed)}
            self._run(rule.recipe, variables.also(automatic))

    def _run(self, recipe: list[tuple[str, Span]], variables: MakeVariables) -> None:
        if not recipe:
            return
        names = [name for name in variables.values if self._exports_all or name in self._exported]
        states = [self._state.export({name: variables.expand(f"$({name})") for name in names})]
        is_one_shell = any(".ONESHELL" in rule.targets for rule in self.rules)
        for line, span in [("\n".join(line for line, _ in recipe), recipe[0][1])] if is_one_shell else recipe:
            self._search.run(_RECIPE_PREFIX.sub(_unless_continued, variables.expand(line)), span, states)

    def _read(self, path: Path) -> None:
        self._included.add(path)
        self._search.read.add(path)
        lines = _logical_lines(self._search.tree.text(path))
        branches: list[tuple[bool | None, bool]] = []  # Whether each holds, and whether an earlier one did.
        for number, line in lines:
            is_recipe = line.startswith("\t") and bool(self.rules)
            plain = re.sub(r"(?<!\\)#.*", "", re.sub(r"\s*\\\n\s*", " ", line)).strip()
            holds = [each for each, _ in branches]
            if not is_recipe and plain == "endif":
                branches[-1:] = []
            elif not is_recipe and plain and (condition := _CONDITION.fullmatch(plain)):
                self._branch(condition, branches)
            elif not is_recipe and (definition := re.fullmatch(r"(?:export\s+)?define\s+([\w.-]+).*", plain)):
                body = "\n".join(iter(lambda: next(lines, (0, "endef"))[1].strip(), "endef"))
                self.variables = self.variables.also({definition[1]: body})
            elif False in holds:
                continue
            elif is_recipe:
                self.rules[-1].recipe.append((line[1:], Span(path, number)))
            else:
                self._directive(plain, Span(path, number), is_certain=None not in holds)

    def _branch(self, condition: re.Match[str], branches: list[tuple[bool | None, bool]]) -> None:
        before, was_taken = branches.pop() if condition[1] and branches else (False, False)
        was_taken = was_taken or before is True
        holds: bool | None = True
        if condition[3]:
            text = self.variables.expand(f"$({condition[4]})" if condition[3] == "def" else condition[4])
            sides = [side.strip(" \t\"'") for side in re.split(r""",|["']\s+["']""", text.strip("()"), maxsplit=1)]
            is_true = bool(text) if condition[3] == "def" else sides[0] == sides[-1]
            holds = is_true != bool(condition[2]) if is_known(text) else None
        branches.append((False if was_taken else None if before is None and holds else holds, was_taken))

    def _directive(self, line: str, span: Span, *, is_certain: bool) -> None:
        word, _, rest = line.partition(" ")
        if assignment := _ASSIGNMENT.fullmatch(line):
            self.variables = self._assigned(assignment, self.variables, is_certain=is_certain)
        elif word in ("export", ".EXPORT_ALL_VARIABLES:"):
            self._exported.update(names := self.variables.expand(rest).split())
            self._exports_all |= not names or not all(map(is_known, names))
        elif word in ("include", "-include", "sinclude"):
            tree, written = self._search.tree, self.variables.expand(rest).split()
            for name in [
                each for word in written for each in tree.matching(word, self._state.cwd, span.path) or [word]
            ]:
                path = tree.file(name, self._state.cwd, span.path)
                if path and path not in self._included and path.is_relative_to(tree.top):
                    self._read(path)
        elif (colon := next(outside_brackets(line, ":"), None)) is not None:
            self._rule(self.variables.expand(line[:colon]).split(), line[colon:].lstrip(": \t"), span)

    def _rule(self, targets: list[str], rest: str, span: Span) -> None:
        if assignment := _ASSIGNMENT.fullmatch(rest):
            self._specific += [(target, assignment) for target in targets]
            return
        head, _, recipe = rest.partition(";")
        pattern, _, needed = self.variables.expand(head).rpartition(":")
        self.rules.append(_Rule(targets, pattern.strip(), needed.split(), [(recipe, span)] if recipe else []))

    def _assigned(
        self, assignment: re.Match[str], variables: MakeVariables, *, is_certain: bool = True
    ) -> MakeVariables:
        keywords, name, operator, value = assignment.groups()
        if "export" in keywords:
            self._exported.add(name)
        if (name in self._given and "override" not in keywords) or (operator == "?=" and name in variables.values):
            return variables
        is_default = operator == "?=" or (_CHOSEN_BY_CALLER.search(name) and variables is self.variables)
        if operator == "!=" or not is_certain or (is_default and not self._search.takes_defaults):
            value = unknown(name)
        elif operator.startswith(":"):
            value = variables.expand(value).replace("$", "$$")
        return variables.also(
            {name: f"{variables.values.get(name, '')} {value}".strip() if operator == "+=" else value}
        )


def _unless_continued(prefix: re.Match[str]) -> str:
    """A line that continues another may well start with the `-` of a flag."""
    return prefix[0] if prefix.string.endswith("\\\n", 0, prefix.start()) else ""


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, line
        number += line.count("\n") + 1
