"""What an outline holds. It needs no Jinja."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookcheck.effects.outline.jinja import Jinja
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map, listed, span_of
from hookcheck.syntax.tasks import Action


@dataclass(frozen=True, slots=True)
class Read:
    path: tuple[str, ...]  # `a.b['c']` is ("a", "b", "c").
    span: Span
    assured: int = 0  # How many leading parts a `default` or an `is defined` covers, here or in a condition around it.
    conditional: bool = False  # It is in a branch of the template.
    printed: bool = False  # By `debug: var=`, which says that it is undefined and does not fail.

    @property
    def name(self) -> str:
        return self.path[0]

    @property
    def dotted(self) -> str:
        return ".".join(self.path)

    @property
    def guarded(self) -> bool:
        """Whether the variable itself may be undefined."""
        return self.assured > 0

    def given(self, tested: Iterable[tuple[str, ...]]) -> "Read":
        """This read, behind conditions that test those paths."""
        assured = self.assured
        for path in tested:
            while assured < len(path) and path[: assured + 1] == self.path[: assured + 1]:
                assured += 1
        return self if assured == self.assured else replace(self, assured=assured)


@dataclass(frozen=True, slots=True)
class Task:
    """A task, or the head of a block or a play, whose `action` is None."""

    node: Map
    action: Action | None
    file: Path
    whens: tuple[object, ...]  # From the outermost to its own.
    reads: tuple[Read, ...]  # Of its keywords, its arguments and its template. Its `name` cannot fail, so is left out.
    defines: frozenset[str]  # By `register`, `set_fact`, `include_vars`, `vars`, a loop, or the role that it enters.
    jinja: tuple[Jinja, ...] = ()  # Its own conditions, its values and its templates, without its `vars`.
    play: Map | None = None
    role: Path | None = None
    loop_variables: frozenset[str] = frozenset()  # Of its own loop, and those of the includes around it.
    is_in_handler: bool = False  # A handler includes it when it runs, so nothing can notify it.

    @property
    def span(self) -> Span:
        return self.node.span

    def argument_span(self, name: str) -> Span:
        """Where an argument is written, or the task if it is not."""
        if not self.action or name not in self.action.args:
            return self.span
        for key in (self.action.written, "action", "local_action", "args"):
            if isinstance(holder := self.node.get(key), Map) and name in holder:
                return holder.key_span(name)
        return span_of(self.action.args[name], self.span)  # In a line of `key=value`.

    @property
    def notifies(self) -> list[str]:
        return [name for name in listed(self.node.get("notify")) if isinstance(name, str)]

    @property
    def answers_to(self) -> list[str]:
        """As a handler."""
        return [name for name in (self.node.get("name"), *listed(self.node.get("listen"))) if isinstance(name, str)]


@dataclass(frozen=True, slots=True)
class Variable:
    """One definition in `vars`, in a file of variables or as a role's parameter."""

    name: str
    value: object
    jinja: tuple[Jinja, ...]
    reads: tuple[Read, ...]


@dataclass(frozen=True, slots=True)
class Outline:
    plays: tuple[Map, ...]
    tasks: tuple[Task, ...]  # In the order in which they are written.
    handlers: tuple[Task, ...]
    definitions: tuple[Read, ...]  # What the values of variables read. Ansible evaluates those only when they are used.
    files: frozenset[Path]
    complete: bool  # False if some include, role, template or variable file could not be followed.
    given: frozenset[str] = frozenset()  # The defaults and variables of a role that is outlined on its own.
    variables: tuple[Variable, ...] = ()
    has_all_tasks: bool = True  # False if some task file or role could not be followed.
    # A large inventory is in every playbook's outline, so rules do not go through all `variables` or `files`.
    # They take the variables that have Jinja, the values of a name, and what is in each role's `meta`.
    templated: tuple[Variable, ...] = field(default=(), kw_only=True, metadata={"internal": True})
    values: Mapping[str, tuple[object, ...]] = field(default_factory=dict, kw_only=True, metadata={"internal": True})
    role_metadata: Mapping[Path, Map] = field(default_factory=dict, kw_only=True, metadata={"internal": True})

    @property
    def defined(self) -> frozenset[str]:
        return self.given.union(*(task.defines for task in (*self.tasks, *self.handlers)))

    def reads(self) -> list[Read]:
        """Every read of a variable, with what earlier checks have made sure of."""
        from hookcheck.effects.outline.reads import checked_reads  # Loads Jinja.

        return list(checked_reads(self))
