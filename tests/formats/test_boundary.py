"""Nothing outside `formats/` names a format. import-linter holds the imports, and this holds the ids."""

import ast
import subprocess
import sys
from pathlib import Path

import hookcheck
import pytest_hookcheck
from hookcheck.formats.plugin import hookcheck_formats

SOURCE = Path(hookcheck.__file__).parent
IDS = {kind.id for kind in hookcheck_formats()}
# Where the same word means something else.
HOMONYMS = {
    # The PyPI package, and the case's key for its version.
    "ansible": ("drivers/images/", "config/reader.py", "run/checks/transition.py"),
    # The programs.
    "helm": ("drivers/", "effects/", "harness/", "loading/content.py", "run/"),
    "kubeadm": ("drivers/kind/", "drivers/images/furniture/", "effects/commands/kubeadm.py", "run/causes/commands.py"),
    "shell": (
        *("effects/", "loading/content.py", "secrets/", "syntax/tasks.py"),  # Ansible's module.
        "harness/in_node/hookcheck_continuation.py",  # That too.
        "drivers/images/ansible_warm.py",  # A type of Ansible's plugins.
        *("syntax/outline/", "run/checks/health/validators.py"),  # The language.
        "run/in_node/probe.py",  # A field of /etc/passwd.
    ),
}


def ids_in(path):
    constants = (node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant))
    return IDS.intersection(constants)


def test_no_format_id_is_spelt_outside_formats():
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    files |= {f"pytest_hookcheck/{path.name}": path for path in Path(pytest_hookcheck.__file__).parent.glob("*.py")}
    found = [(name, word) for name, path in files.items() for word in ids_in(path)]
    assert {word for name, word in found if name.startswith("formats/")} == IDS
    assert [(name, word) for name, word in found if not name.startswith(("formats/", *HOMONYMS.get(word, ())))] == []


def test_lint_imports_no_platform():
    fixtures = Path(__file__).parents[2] / "fixtures"
    samples = [str(min((fixtures / name / "good").iterdir())) for name in ("day2", "helmsman", "kubeadm", "openfuyao")]
    code = """
import sys
from pathlib import Path
from hookcheck.lint import lint
from hookcheck.plugins import Plugins
plugins, paths = Plugins.load(), list(map(Path, sys.argv[1:]))
assert len({bundle.format for bundle in lint(paths, plugins.open_project(Path.cwd(), paths), plugins).bundles}) >= 4
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", code, *samples], capture_output=True, text=True, check=True).stdout
    ours = [name for name in loaded.split() if name.startswith("hookcheck.")]
    assert [name for name in ours if name.startswith("hookcheck.harness") or ".platform" in name] == []
