"""What the command does to start quickly. Each test needs a process of its own."""

import subprocess
import sys

DATACLASSES = """
import copy, inspect, pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace

@dataclass(frozen=True, slots=True, order=True)
class Place:
    "Without a docstring, `dataclass` would ask for `__init__` at once."
    line: int
    notes: tuple = field(default_factory=tuple, compare=False, kw_only=True)

@dataclass(frozen=True, slots=True)
class Range(Place):
    end: int = 0

class Named(Place):
    def __init__(self):
        super().__init__(7)

print(Named(), Range(1, 2), replace(Place(1), line=2), inspect.signature(Place), Place.__init__.__qualname__)
print(sorted({Place(2), Place(1), Place(1, notes=("a",))}), Range(1) == Place(1), Range(1) != Range(1, 2))
print(pickle.loads(pickle.dumps(Range(3, 4))), copy.deepcopy(Place(5)))
for mistake in ("Place(1).line = 2", "del Range(1).end", "Range()"):
    try:
        exec(mistake)
    except (FrozenInstanceError, TypeError) as error:
        print(repr(error))
"""
DISCOVERY = """
import sys
from pathlib import Path
import hookcheck.cli.commands
from hookcheck.lint import discover
from hookcheck.plugins import Plugins
plugins = Plugins.load()
assert plugins.rules and discover([], plugins.open_project(Path.cwd()), plugins).bundles
print(*sys.modules)
"""


def printed_by(code, cwd=None):
    return subprocess.check_output([sys.executable, "-c", code], cwd=cwd, text=True)


def test_dataclasses_behave_alike_with_deferred_methods():
    deferring = "from hookcheck.cli.deferred_methods import defer_dataclass_methods\ndefer_dataclass_methods()"
    assert printed_by(deferring + DATACLASSES) == printed_by(DATACLASSES)


def test_finding_a_role_loads_no_rule_and_no_analyser(tmp_path):
    (tmp_path / "roles/a/tasks").mkdir(parents=True)
    (tmp_path / "roles/a/tasks/main.yml").write_text("- shell: echo {{ word }}\n")
    heavy = ("_hookcheck_rule", "hookcheck_rules.", "hookcheck.effects.analyser", "hookcheck.effects.commands")
    loaded = printed_by(DISCOVERY, tmp_path).split()
    assert [name for name in loaded if name.startswith((*heavy, "jinja2", "tree_sitter", "subprocess"))] == []
