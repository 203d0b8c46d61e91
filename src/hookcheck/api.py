"""What a plugin may import. These names and the hooks are kept for good; the rest of the package is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from hookcheck.config.settings import Setting, Settings
from hookcheck.effects.calls import CommandCall, TaskCall
from hookcheck.effects.commands.regex import compile_safe
from hookcheck.effects.outline.jinja import Jinja
from hookcheck.effects.outline.model import Outline, Read, Task, Variable
from hookcheck.effects.reach import reaches_node
from hookcheck.effects.scripts import FileUse, ScriptRun
from hookcheck.hookspecs import Claim, Format, Reporter, Search, Terminal, hookimpl
from hookcheck.inspection import Inspection
from hookcheck.kubernetes.needs import Need, pod_needs
from hookcheck.kubernetes.objects import dig, written_objects
from hookcheck.kubernetes.readers import as_read_by
from hookcheck.kubernetes.serving import served_apis
from hookcheck.kubernetes.validator import object_problems
from hookcheck.model.bundle import (
    Bundle,
    Hook,
    Idle,
    Manifest,
    Plan,
    Playbook,
    Role,
    Schema,
    ShellScript,
    Step,
    TaskFile,
)
from hookcheck.model.cluster import Cluster, ClusterSource
from hookcheck.model.effect import Change, Effect, Hazard, Resource, SwitchedOff, Verb
from hookcheck.model.errors import HookcheckError, RuntimeUnavailableError, UsageError, nearest
from hookcheck.model.finding import Finding, Problem, Severity
from hookcheck.model.fix import Edit, Fix
from hookcheck.model.grammar import Command, ModuleCall, Outcome, RunCommand, RunScript
from hookcheck.model.holes import Hole, fill, hole_names, is_known, show
from hookcheck.model.node import (
    Capability,
    Completed,
    Driver,
    DriverOption,
    Node,
    NodeSpec,
    RebootableNode,
    Rebooted,
    Relay,
)
from hookcheck.model.report import Report
from hookcheck.model.rule import Activity, Page, Rule
from hookcheck.model.source import Hop, Piece, Span, SplicedText, Text, located
from hookcheck.model.validator import Validator
from hookcheck.project import Project
from hookcheck.rulebook import rules_in
from hookcheck.secrets.credentials import is_credential_name
from hookcheck.syntax.archive import read_archive
from hookcheck.syntax.configuration import file_faults, syntax_of
from hookcheck.syntax.data import Map, ParseError, listed, mappings
from hookcheck.syntax.editing import (
    add_entry,
    edit_text,
    edit_value,
    make_fix,
    rename_key,
    replace_word,
    replace_word_at,
)
from hookcheck.syntax.shell.listing import WrittenCommand, written_commands
from hookcheck.syntax.tasks import FREE_FORM, Action
from hookcheck.syntax.yaml import load_all as load_yaml

if TYPE_CHECKING:
    from hookcheck.checking import Check, CheckContext, Fresh, Play, Query, Reboot
    from hookcheck.harness.cluster.platform import ClusterPlatform
    from hookcheck.harness.cluster.workloads import Workloads
    from hookcheck.harness.cluster.workstation import CommandResult, Workstation
    from hookcheck.harness.hooks import run_ansible, run_script
    from hookcheck.harness.platform import Pass, Platform
    from hookcheck.harness.state import Difference
    from hookcheck.harness.trace import NestedRun, Round, StepRun, Trace
    from hookcheck.harness.workspace import Workspace
    from hookcheck.model.maintenance import Diagnosis, Health
    from hookcheck.model.new_bundle import NewBundle
    from hookcheck.model.verdict import CheckResult

# What only a run needs is imported on first use, so that lint starts without it.
_LAZY = {
    "hookcheck.checking": ("Check", "CheckContext", "Fresh", "Play", "Query", "Reboot"),
    "hookcheck.harness.cluster.platform": ("ClusterPlatform",),
    "hookcheck.harness.cluster.workloads": ("Workloads",),
    "hookcheck.harness.cluster.workstation": ("CommandResult", "Workstation"),
    "hookcheck.harness.hooks": ("run_ansible", "run_script"),
    "hookcheck.harness.platform": ("Pass", "Platform"),
    "hookcheck.harness.state": ("Difference",),
    "hookcheck.harness.trace": ("NestedRun", "Round", "StepRun", "Trace"),
    "hookcheck.harness.workspace": ("Workspace",),
    "hookcheck.model.maintenance": ("Diagnosis", "Health"),
    "hookcheck.model.new_bundle": ("NewBundle",),
    "hookcheck.model.verdict": ("CheckResult",),
}

__all__ = [  # noqa: RUF022 (grouped by purpose)
    "hookimpl",
    # Rules
    "rules_in",
    "Rule",
    "Page",
    "Activity",
    "Effect",
    "Change",
    "Verb",
    "Resource",
    "Hazard",
    "Problem",
    "Severity",
    "Span",
    "Hop",
    # Rules that inspect a whole bundle
    "Inspection",
    "Outline",
    "Task",
    "TaskCall",
    "CommandCall",
    "ScriptRun",
    "FileUse",
    "Action",
    "FREE_FORM",
    "Read",
    "Jinja",
    "Variable",
    "Map",
    "dig",
    "listed",
    "mappings",
    "nearest",
    "file_faults",
    "syntax_of",
    "is_credential_name",
    "located",
    "WrittenCommand",
    "written_commands",
    "compile_safe",
    # Fixes
    "Fix",
    "Edit",
    "add_entry",
    "edit_text",
    "edit_value",
    "make_fix",
    "rename_key",
    "replace_word",
    "replace_word_at",
    # Strings with parts that are not known before a run
    "Hole",
    "fill",
    "hole_names",
    "is_known",
    "show",
    # Grammars of commands and modules
    "Command",
    "ModuleCall",
    "Outcome",
    "RunCommand",
    "RunScript",
    # Formats
    "Format",
    "Search",
    "Claim",
    "Project",
    "ParseError",
    "SwitchedOff",
    "Text",
    "Bundle",
    "Hook",
    "Plan",
    "Step",
    "Playbook",
    "TaskFile",
    "Role",
    "ShellScript",
    "Schema",
    "Settings",
    "Setting",
    "Idle",
    "NewBundle",
    "UsageError",
    # Formats of Kubernetes objects
    "Manifest",
    "load_yaml",
    "written_objects",
    "object_problems",
    "as_read_by",
    "reaches_node",
    "served_apis",
    "read_archive",
    "pod_needs",
    "Need",
    "SplicedText",
    "Piece",
    # Platforms
    "Platform",
    "Pass",
    "StepRun",
    "Workspace",
    "run_ansible",
    "run_script",
    "NestedRun",
    "HookcheckError",
    # Platforms that install into a cluster
    "ClusterPlatform",
    "Workstation",
    "CommandResult",
    "Workloads",
    # Run-time checks
    "Check",
    "CheckContext",
    "Fresh",
    "Play",
    "Query",
    "Reboot",
    "Difference",
    "Round",
    "Trace",
    "CheckResult",
    "Validator",
    # Drivers
    "Driver",
    "Node",
    "NodeSpec",
    "Completed",
    "RuntimeUnavailableError",
    "Capability",
    "DriverOption",
    "RebootableNode",
    "Rebooted",
    "Relay",
    "Diagnosis",
    "Health",
    # Clusters
    "ClusterSource",
    "Cluster",
    # Reporters
    "Reporter",
    "Report",
    "Finding",
    "Terminal",
]

if not TYPE_CHECKING:  # Or a misspelt name would pass a type checker.

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
