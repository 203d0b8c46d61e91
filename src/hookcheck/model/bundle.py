"""A bundle is one unit of one format: its hooks, when they fire, and what its loader found wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.model.finding import Problem
from hookcheck.model.source import Hop, Span, Text


@dataclass(frozen=True, slots=True)
class Schema:
    """As the value of a variable: any value that this JSON Schema accepts."""

    document: object


@dataclass(frozen=True, slots=True)
class Playbook:
    path: Path
    variables: Mapping[str, object] = field(default_factory=dict)
    reachable: tuple[Path, ...] = ()  # Task and handler files to analyse even if nothing leads to them.


@dataclass(frozen=True, slots=True)
class TaskFile:
    """A list of tasks that some other playbook includes."""

    path: Path
    variables: Mapping[str, object] = field(default_factory=dict)
    inventory: Path | None = None  # The directory with `group_vars`, if it is not the file's own.
    unsearched: tuple[Path, ...] = ()  # Directories in which authors wrongly expect Ansible to look.


@dataclass(frozen=True, slots=True)
class Role:
    path: Path
    reachable: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class ShellScript:
    text: Text
    shell: str | None = None  # The interpreter that the platform imposes. None leaves it to the shebang.
    arguments: tuple[str, ...] | None = None  # None: not known.


@dataclass(frozen=True, slots=True)
class Program:
    """A command line that is run without a shell."""

    argv: tuple[str, ...]
    script: Path | None = None  # The file of the project that its first word names.
    # The variables that it inherits and that stand for a directory of the project.
    roots: tuple[tuple[str, Path], ...] = field(default=(), kw_only=True, metadata={"internal": True})
    # All the variables that it may inherit, apart from the machine's own. None if the project does not show them.
    inherits: frozenset[str] | None = field(default=None, kw_only=True, metadata={"internal": True})


@dataclass(frozen=True, slots=True)
class Manifest:
    """Kubernetes objects that are applied, and perhaps waited for and deleted again."""

    location: str  # A path or a URL, as it is written.
    text: Text | None  # After the platform's substitutions. None if it is not in the project.
    namespace: str = ""
    condition: str | None = None
    timeout: str | None = None
    delete_on_success: bool = False
    # Those of `text` that this hook applies, if not all.
    objects: tuple[Mapping[str, object], ...] | None = field(default=None, compare=False, repr=False, kw_only=True)
    # Objects that something else applies, whose ConfigMaps may hold the scripts that its Pods mount.
    beside: tuple[Mapping[str, object], ...] = field(default=(), compare=False, repr=False, kw_only=True)


Code = Playbook | TaskFile | Role | ShellScript | Program | Manifest


@dataclass(frozen=True, slots=True)
class Hook:
    """A piece of the operator's code that the platform runs at some stage."""

    name: str
    stage: str
    span: Span
    code: Code
    once: bool = False  # The stage normally fires once in a node's or a release's life.
    via: tuple[Hop, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """One firing of a hook."""

    id: str
    hook: Hook
    target: str = "node"
    tie: str = ""  # Steps that share a tie run in an order that the platform leaves undefined.


@dataclass(frozen=True, slots=True)
class Idle:
    """A hook that fires in no scenario."""

    name: str
    stage: str
    span: Span
    reason: str


@dataclass(frozen=True, slots=True)
class Plan:
    scenario: str
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Variant:
    """Which of the environments at one path a bundle is, such as a base DSF with one of its overlays."""

    name: str = ""
    files: tuple[Path, ...] = ()  # Those that are merged, in order. The path is left out if it comes first.
    has_siblings: bool = False

    @property
    def suffix(self) -> str:
        """What follows the path where the bundle is named. An only environment goes by its path alone."""
        return f"+{self.name}" if self.has_siblings else ""


@dataclass(frozen=True, slots=True)
class Bundle:
    path: Path
    format: str
    hooks: tuple[Hook, ...] = ()  # Everything that lint analyses.
    plans: tuple[Plan, ...] = ()
    problems: tuple[Problem, ...] = ()
    values_schema: Schema | None = None  # What a case's values must satisfy.
    idle: tuple[Idle, ...] = ()
    details: object = None  # What else this format's runner needs to know, in a type of the format's own.
    # The paths of other bundles that it checks in its own way. Those are not checked alone, unless they have a case.
    includes: tuple[Path, ...] = field(default=(), kw_only=True)
    # The versions of ansible-core that its platform may run it with. Empty if the operator chooses.
    ansible_cores: tuple[str, ...] = field(default=(), kw_only=True, metadata={"internal": True})
    variant: Variant = field(default=Variant(), kw_only=True, metadata={"internal": True})  # That of its claim.
    # The `Format` that loaded it, and what from. Discovery sets them, and they are not for plugins.
    kind: object = field(default=None, compare=False, repr=False, kw_only=True, metadata={"internal": True})
    claim: object = field(default=None, compare=False, repr=False, kw_only=True, metadata={"internal": True})
