"""Real ansible-core judges the evaluator: what it gives must be among the values that lint holds possible.

For a longer round, set HOOKCHECK_JINJA_SEED and HOOKCHECK_JINJA_ROUNDS, and pass `-s` to see the counts.
"""

import json
import os
import random
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from jinja2 import nodes

from effects.jinja.generator import SHARED, VARIABLES, Generator
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.effects.ansible.lookups import Lookups
from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.jinja import calls, filters, frames, predicates
from hookcheck.effects.jinja.evaluator import Evaluator, Shared
from hookcheck.effects.jinja.parsing import environment
from hookcheck.effects.jinja.values import Partial, Sample, Sketch, Undefined, Unknown, Unordered, holes_in, unknown
from hookcheck.effects.worlds import explore
from hookcheck.model.holes import fill, is_known
from hookcheck.model.node import NodeSpec

SEED = int(os.environ.get("HOOKCHECK_JINJA_SEED", "1"))
ROUNDS = int(os.environ.get("HOOKCHECK_JINJA_ROUNDS", "6"))
EVERYDAY = Generator(SEED).everyday(40 * ROUNDS)
AIMED = Generator(SEED).aimed(ROUNDS)
# Before 2.19 a list that holds one of these is left as its text. Lint takes a hidden value to be plain data.
UNREADABLE = re.compile(r"dict_(keys|values|items)\(|range\(|Undefined")
SETTINGS = {
    "ANSIBLE_JINJA2_EXTENSIONS": "jinja2.ext.do,jinja2.ext.loopcontrols",
    "ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "true",
    "ANSIBLE_DEPRECATION_WARNINGS": "false",
    "LC_ALL": "C.UTF-8",
}


@pytest.fixture(scope="module", params=["2.12", "2.16", "2.19"])
def answers(request):
    """Each case that this series of ansible-core gives a value for, with that value."""
    series, settings = request.param, dict(SETTINGS)
    is_copied = series == "2.19"  # No node has it, so it comes from this environment.
    with SandboxDriver().node(NodeSpec(ansible="2.16" if is_copied else series), print) as node:
        node.put(Path(__file__).with_name("oracle.py"), "/opt/oracle.py")
        if is_copied:
            for package in ("ansible", "jinja2"):
                node.put(Path(find_spec(package).origin).parent, f"/opt/modern/{package}")
            settings["PYTHONPATH"] = "/opt/modern"
        cases = [*EVERYDAY, *AIMED]
        batch = json.dumps({"variables": VARIABLES, "shared": SHARED, "cases": cases}).encode()
        script = 'exec $(sed -n "1s/^#!//p" "$(command -v ansible-playbook)") /opt/oracle.py'
        done = node.run(["sh", "-c", script], timeout=900, stdin=batch, env=settings)
    assert done.code == 0, done.stderr.decode()
    reply = json.loads(done.stdout)
    assert reply["version"].startswith(series)
    found = {case: result[0] for case, result in zip(cases, reply["results"], strict=True) if result}
    assert len(found) > len(set(cases)) / 2
    return found


def possible(case, bound=None):
    """Lint's value in each world. `bound` replaces variables, and then the case is read as a condition reads it."""
    kind, source = case
    scope, shared = Scope(bound=bound or {}, written=({**VARIABLES, "subject": source},)), Shared()

    def read(world):
        evaluator = Evaluator(world, Lookups(None, None, None), shared)
        if kind == "condition":
            return evaluator.condition(source, scope)
        evaluator.testing = bool(bound)
        return evaluator.settle(evaluator.template("{{ [subject] }}", scope))[0]

    overflows = []
    values = explore(read, lambda: overflows.append(unknown("overflow")))
    return values + overflows + [unknown("combination")] * (len(values) >= 32)


def allows(value, real):
    if isinstance(value, Unknown | Sketch):
        return True
    if isinstance(value, str) and not is_known(value):
        pattern = ".*".join(map(re.escape, fill(value, "\0").split("\0")))
        return bool(re.fullmatch(pattern, str(real), re.DOTALL)) or fill(value, "[").startswith(("[", "{"))
    if isinstance(value, Sample):
        if not isinstance(real, list):
            return any(isinstance(item, Unknown) for item in value)
        is_sized = not isinstance(value, Unordered) or len(value) == len(real)
        return is_sized and all(any(allows(item, each) for item in value) for each in real)
    if isinstance(value, list):
        return isinstance(real, list) and len(value) == len(real) and all(map(allows, value, real))
    if isinstance(value, dict):
        if holes_in(list(value)):
            return isinstance(real, dict)
        entries = {str(key): item for key, item in value.items()}
        return isinstance(real, dict) and list(entries) == list(real) and allows([*entries.values()], [*real.values()])
    if isinstance(value, str):
        return value == real
    return not isinstance(value, Undefined) and repr(value) == repr(real)


def disguises(value, pick):
    """Partly unknown values that `value` is one instance of."""
    hole = unknown("hidden")
    yield hole
    if isinstance(value, str) and "{" not in value:
        start = pick.randint(0, len(value))
        if partly := value[:start] + hole + value[pick.randint(start, len(value)) :]:
            yield hole if partly == hole else partly
    elif isinstance(value, list | dict) and value:
        key = pick.choice(list(value) if isinstance(value, dict) else range(len(value)))
        changed = value.copy()
        changed[key] = pick.choice(list(disguises(value[key], pick)))
        yield changed
        if isinstance(value, list):
            yield Sample([*reversed(value), "extra"])
        else:
            yield Partial({name: item for name, item in value.items() if name != key}, hole)


def is_decided(values):
    return not holes_in(values) and all(value == values[0] for value in values)


@pytest.mark.node
def test_lint_gives_ansibles_value_or_says_unknown(answers):
    values = {case: possible(case) for case in answers}
    wrong = [
        f"{case[1]!r}: Ansible gives {real!r}, lint {values[case]!r}"
        for case, real in answers.items()
        if not any(allows(value, real) for value in values[case])
    ]
    everyday = [is_decided(values[case]) for case in set(EVERYDAY) if case in answers]
    aimed = [is_decided(values[case]) for case in set(AIMED) if case in answers]
    print(f"decided: {sum(everyday)} of {len(everyday)} everyday, {sum(aimed)} of {len(aimed)} aimed")
    assert not wrong, "\n".join(wrong)
    assert sum(everyday) > 0.95 * len(everyday) > 0
    assert sum(aimed) > 0.6 * len(aimed)


@pytest.mark.node
def test_what_is_hidden_from_lint_makes_it_certain_of_nothing_false(answers):
    pick, wrong, tried = random.Random(SEED), [], 0
    for case, real in answers.items():
        names = sorted(VARIABLES.keys() & set(re.findall(r"\w+", case[1])))
        if names and not UNREADABLE.search(repr(real)):
            name = pick.choice(names)
            for disguise in disguises(VARIABLES[name], pick):
                tried += 1
                values = possible(case, {name: disguise})
                if not any(allows(value, real) for value in values):
                    wrong.append(f"{case[1]!r} with {name}={disguise!r}: Ansible gives {real!r}, lint {values!r}")
    print(f"hidden: {tried} tried")
    assert not wrong, "\n".join(wrong)
    assert tried > len(answers)


def test_the_generator_reaches_everything_that_is_modelled():
    trees = [environment().parse(source if kind == "template" else f"{{{{ {source} }}}}") for kind, source in AIMED]

    def found(kind, field):
        return {getattr(node, field) for tree in trees for node in tree.find_all(kind)}

    methods = {name for table in calls.METHODS.values() for name in table}
    # No series that is compared still takes `result | changed`.
    assert filters.FILTERS.keys() - predicates.RESULTS.keys() - found(nodes.Filter, "name") == set()
    assert predicates.TESTS.keys() - found(nodes.Test, "name") - found(nodes.Const, "value") == set()
    assert {*methods, *frames.LIST_CHANGES, *frames.MAPPING_CHANGES} - found(nodes.Getattr, "attr") == set()
