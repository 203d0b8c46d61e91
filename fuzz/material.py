"""What inputs are made of: this repository's sample projects, and the words that its code looks for."""

import ast
import re
from functools import cache
from pathlib import Path

from fuzz import properties, tree
from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.project import Project

REPOSITORY = Path(__file__).parent.parent


@cache
def samples() -> list[tree.Tree]:
    """The fixtures and the rules' examples."""
    patterns = ("fixtures/*/*/*", "rules/hookcheck_rules/*/*/failing", "rules/hookcheck_rules/*/*/passing")
    trees = [tree.read(root) for pattern in patterns for root in sorted(REPOSITORY.glob(pattern)) if root.is_dir()]
    outcomes = ("findings.txt", "expected.yaml")
    return [{name: content for name, content in files.items() if name not in outcomes} for files in trees if files]


@cache
def configurations() -> list[bytes]:
    blocks = re.findall(rb"```toml\n(.*?)```", (REPOSITORY / "docs/configuration.md").read_bytes(), re.DOTALL)
    return blocks + [files[properties.CONFIGURATION] for files in samples() if properties.CONFIGURATION in files]


def baseline_of(files: tree.Tree) -> bytes:
    with properties.scratch(files) as root:
        paths, file = properties.named_in(root), root / properties.BASELINE
        lint(paths, Project.open(root, paths), properties.plugins(), LintOptions(baseline=file, writes_baseline=True))
        return file.read_bytes()


@cache
def strings(pattern: str) -> list[str]:
    """The string constants in the Python files that match, without docstrings."""
    found = set()
    for path in REPOSITORY.glob(pattern):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        statements = {node.value for node in nodes if isinstance(node, ast.Expr)}
        found |= {node.value for node in nodes if isinstance(node, ast.Constant) and node not in statements}
    return sorted(each for each in found if isinstance(each, str) and each.strip() and len(each) < 400)


@cache
def words(pattern: str) -> list[str]:
    """The keys, options and names in the Python files that match: a dictionary that cannot go out of date."""
    return sorted({word for text in strings(pattern) for word in text.split() if re.fullmatch(r"[\w./=:@+-]+", word)})


@cache
def suppressions() -> list[str]:
    everything = b"\n".join(content for files in samples() for content in files.values()).decode(errors="replace")
    return sorted(set(re.findall(r"# *hookcheck:.*", everything)))
