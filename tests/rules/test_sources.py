"""Where findings come from: each id is that of a rule, and a loader reports only what cannot be read or is refused.

That each rule is reported for its failing example is shown in `test_examples.py`.
"""

import ast
import re
from pathlib import Path

import pytest

import hookcheck
import hookcheck_rules
from hookcheck.formats.plugin import hookcheck_formats
from hookcheck.lint import discover
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import write

RULES = {rule.id: rule for rule in hookcheck_rules.hookcheck_rules()}
FIXTURES = Path(__file__).parents[2] / "fixtures"

UNREADABLE = {"syntax-error", "unreadable-file", "wrong-encoding", "limit-exceeded"}
# What else the loader of each format may report. Advice belongs in the directory of its rule.
REFUSED = {
    "ansible": set(),
    "shell": set(),
    "day2": {
        "invalid-archive",
        "invalid-deprecation",
        "invalid-host-configuration",
        "invalid-metadata",
        "invalid-module-list",
        "invalid-playbook",
        "invalid-schema",
        "invalid-version",
        "missing-playbook",
        "missing-schema",
        "refused-values",
        "wrong-checksum",
    },
    "helm": {"invalid-chart", "not-analysed"},  # With `--with helm`, also what helm and the API server refuse.
    "helmsman": {
        "hook-needs-shell",  # Only if the first word is no program.
        "invalid-dsf",
        "invalid-hook",
        "mangled-variable",  # Only if it refers to itself.
        "missing-dsf-file",
        "not-analysed",  # A chart that is not rendered.
        "refused-hook-manifest",
        "unrunnable-hook-script",
        "unset-variable",
    },
    "kubeadm": {"invalid-hook-file", "invalid-hook-name"},
    "manifests": {"invalid-object", "not-analysed"},  # The latter for a template.
    "openfuyao": {"invalid-batch-mapping", "invalid-script-config"},
}
# Some rules are advice in their examples, and have a case that the platform refuses too.
REFUSED_CASES = {
    ".env": "LOOP='$LOOP'\n",
    "dsf.yaml": "namespaces: {a: }\napps:\n  web: {namespace: a, chart: $LOOP, hooks: {preInstall: cd x}}\n",
    "scripts/mapping.yaml": (
        "apiVersion: v1\nkind: ConfigMap\ndata: {mapping.json: '['}\n"
        "metadata: {name: preprocess-node-batch-mapping, namespace: user-system}\n"
    ),
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """The ids that loading reports for each format, over all fixtures and failing examples."""
    plugins, found = Plugins.load(), {}
    refused = write(tmp_path_factory.mktemp("refused"), REFUSED_CASES)
    for root in (refused, *FIXTURES.glob("*/*/*/"), *(rule.page.examples / "failing" for rule in RULES.values())):
        paths = [Path(), *(Path(script.name) for script in root.glob("*.sh"))]
        for bundle in discover(paths, Project.open(root, paths), plugins).bundles:
            found.setdefault(bundle.format, set()).update(problem.rule for problem in bundle.problems)
    return found


def test_each_built_in_format_lists_what_its_loader_reports():
    assert REFUSED.keys() == {kind.id for kind in hookcheck_formats()}


@pytest.mark.parametrize("format_id", REFUSED)
def test_loading_gives_no_advice(loaded, format_id):
    assert loaded[format_id] - UNREADABLE == REFUSED[format_id]


def ids_in(code):
    """Strings shaped like an id that are given to a maker of problems, directly or through a name."""
    nodes = list(ast.walk(ast.parse(code)))
    assigned = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            are_paired = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for name, each in zip(target.elts, value.elts, strict=False) if are_paired else [(target, value)]:
                assigned.setdefault(ast.unparse(name), []).append(each)
    given = [each for name, values in assigned.items() if name.lower().endswith("rule") for each in values]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        given += (keyword.value for keyword in call.keywords if keyword.arg == "rule")
        if re.search(r"(?i)problem(s|_at|_in)?$", maker := ast.unparse(call.func)):
            given += call.args[1:2] if maker == "problem_in" else call.args[:1]
        elif maker == "ParseError":
            given += call.args[2:]
    while given:
        match given.pop():
            case ast.Name(id=name):
                given += assigned.pop(name, [])
            case ast.IfExp(body=one, orelse=other):
                given += (one, other)
            case ast.Constant(value=str(text)) if re.fullmatch(r"[a-z]+(-[a-z0-9]+)+", text):
                yield text


def test_ids_are_found_however_they_are_passed():
    code = """
ONE, TWO = "a-one", "a-two"
_RULE = "a-three"
Problem(ONE if x else TWO, "not-this"), record.problem("a-four", m), ParseError(m, s, "a-five"), Fault(rule="a-six")
"""
    assert set(ids_in(code)) == {"a-one", "a-two", "a-three", "a-four", "a-five", "a-six"}


def test_each_id_in_the_source_is_that_of_a_rule():
    files = (path for each in (hookcheck, hookcheck_rules) for path in Path(each.__file__).parent.rglob("*.py"))
    sources = (path for path in files if {"failing", "passing"}.isdisjoint(path.parts))
    named = {rule_id: path for path in sources for rule_id in ids_in(path.read_text(encoding="utf-8"))}
    assert "syntax-error" in named
    assert {rule_id: path for rule_id, path in named.items() if rule_id not in RULES} == {}
