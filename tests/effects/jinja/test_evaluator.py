import jinja2
import pytest

from hookcheck.effects.ansible.scope import Scope
from hookcheck.effects.jinja.evaluator import Evaluator, Shared
from hookcheck.effects.jinja.schemas import Shape
from hookcheck.effects.jinja.values import Unknown
from hookcheck.effects.worlds import explore
from hookcheck.model.holes import show
from hookcheck.model.limits import LimitError

KNOWN = {
    "word": "Docker",
    "count": 3,
    "zero": 0,
    "numbers": [10, 9, 2],
    "names": ["b", "C", "a"],
    "units": [{"name": "a", "on": True}, {"name": "b", "on": False, "port": 80}],
    "table": {"x": 1, "y": {"z": "deep"}},
}
SCHEMA = {
    "required": ["state", "flag"],
    "properties": {
        "state": {"enum": ["started", "stopped"]},
        "flag": {"type": "boolean"},
        "mode": {"enum": ["a"]},
        "unit": {"type": "string", "default": "docker"},
    },
}
SCOPE = Scope(
    bound={"values": Shape("values", (SCHEMA,), SCHEMA)},
    written=({**KNOWN, "ping": "{{ pong }}", "pong": "{{ ping }}", "pick": "{{ 'a' if free else 'b' }}"},),
    role_defaults=({"switch": False},),
    open_defaults=True,
)


def in_each_world(read):
    shared = Shared()
    return explore(lambda world: read(Evaluator(world, None, shared)), lambda: pytest.fail("too many worlds"))


def texts(source):
    return set(in_each_world(lambda evaluator: show(evaluator.text(evaluator.template(source, SCOPE)))))


def verdicts(condition):
    found = in_each_world(lambda evaluator: evaluator.condition(condition, SCOPE))
    return {"open" if isinstance(verdict, Unknown) else verdict for verdict in found}


@pytest.mark.parametrize(
    "source",
    [
        "{{ word | lower }}-{{ count + 1 }}-{{ 7 // 2 }}-{{ -count }}",
        "{{ word[1:3] ~ word[-1] ~ table.y['z'] }}",
        "{{ numbers | sort }} {{ names | sort | join(',') }} {{ numbers | max }}",
        "{{ units | selectattr('on') | map(attribute='name') | list }}",
        "{{ units | rejectattr('port', 'defined') | map(attribute='name') | first }}",
        "{{ units | map(attribute='port', default=1) | list }}",
        "{{ table.absent | default('d') }} {{ zero | default(5, true) }} {{ table.get('q', 2) }}",
        "{{ '%s-%d' | format(word, count) }} {{ '{}!'.format(word) }}",
        "{{ ' a b ' | trim | replace(' ', '_') }} {{ 'a,b'.split(',') | last }}",
        "{{ '10' | int(0, 16) }} {{ '10' | int }}",
        "{{ zero is false }} {{ count is true }} {{ word is string }} {{ 2 in numbers }}",
        "{{ zero or word }} {{ count and word }} {{ 1 < count < 2 }}",
        "{% for n in numbers if n > 2 %}{{ n }};{% else %}none{% endfor %}",
        "{% for key, item in table.y.items() %}{{ loop.index }}{{ key }}={{ item }}{% endfor %}",
        "{% if zero %}a{% elif count == 3 %}b{% else %}c{% endif %}",
        "{% with word = 'inner' %}{{ word }}{% endwith %} {{ word }}",
        "{% set ns = namespace(all=[]) %}{% set _ = ns.all.append(1) %}{{ ns.all }}",
        "{% set a = [] %}{% set b = a %}{% set _ = b.append(1) %}{{ a }};",
        "{% set ns = namespace(n=0) %}{% for n in numbers %}{% set ns.n = ns.n + n %}{% endfor %}{{ ns.n }};",
        "{% macro tag(a, b=2) %}{{ a }}-{{ b }}{% endmacro %}{{ tag(1) }} {% filter upper %}{{ word }}{% endfilter %}",
        "{% for n in numbers if n > 2 %}{{ n }}{{ ',' if not loop.last }}{% endfor %}",
        "{{ none ~ word }} {{ '%d%%' | format(2.5) }} {{ 'a=b=c'.split(sep='=', maxsplit=1) }}",
        "{% set all = [] %}{% set _ = all.insert(0, word) %}{{ all }}",
    ],
)
def test_known_input_gives_what_jinja_gives(source):
    assert texts(source) == {jinja2.Template(source).render(KNOWN)}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ pick }}{{ pick }}", {"aa", "bb"}),
        ("{{ pick }}{{ 1 if not free else 2 }}", {"a2", "b1"}),
        ("{{ free | ternary('x', 'y') }}", {"x", "y"}),
        ("{{ free | default('x') }}", {"x", "<free>"}),
        ("{{ values.state }}", {"started", "stopped"}),
        ("{{ values.mode | default('z') }}", {"a", "z"}),
        ("{{ values.unit | default('z') }}", {"<values.unit>", "docker", "z"}),
        ("{{ (table | combine({'y': {'w': 1}}, recursive=true)).y.z }}", {"deep"}),
        ("{{ word | wordwrap(3) }}", {"<value>"}),
        ("{{ names | join(',', colour='red') }}", {"<value>"}),
        ("{{ names | acme.tools.first }}", {"<value>"}),
        ("{{ {'a': 'x'}[free] | default('y') }}", {"x", "y"}),
        ("{{ (free ~ '_x') | replace('_', '-') | upper }}", {"<free>-X"}),
        ("{{ ({'a': 'x', 'b': 9 | random} | dict2items | items2dict).a }}", {"x"}),
        ("{% for a in [free, other] %}{{ 'y' if a else 'n' }}{% endfor %}", {"yy", "yn", "ny", "nn"}),
        ("{{ ping }}", {"<circular_value>"}),
        ("a{% include 'other.j2' %}", {"a<template>"}),
        ("{{ broken", {"<template>"}),
    ],
)
def test_possible_values(source, expected):
    assert texts(source) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("free and zero", {False}),
        ("free or count", {True}),
        ("free and count", {"open"}),
        ("free is defined", {"open"}),
        ("switch", {"open"}),
        ("{{ switch }} and count", {"open"}),
        ("values.flag", {True, False}),
        ("values.state == 'restarted'", {False}),
        ("values.mode is defined", {True, False}),
        ("'1.10' is version('1.9', '>')", {True}),
        ("word is match('docker', ignorecase=true)", {True}),
        ("numbers | sort(reverse=true) | first == 10", {True}),
        ("('a' * 40) is match('(a+)+b')", {"open"}),
        ("(table | combine(free)).x == 1", {"open"}),
        ("names | select('eq', free) | join == ''", {"open"}),
        ("names | union(['z']) | length == 4", {True}),
        ("names | intersect(['a', 'b']) | first == 'a'", {True, False}),
        ("count == '3'", {"open"}),
        ("{free: 1}.key is defined", {"open"}),
    ],
)
def test_conditions(condition, expected):
    assert verdicts(condition) == expected


@pytest.mark.parametrize(
    "source",
    [
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'a' * 10 ** 12 }}",
        "{{ [1] * 10 ** 12 }}",
        "{{ word | indent(10 ** 12) }}",
        "{{ range(200) | product(range(200), range(200)) }}",
        "{{ ('a' * 9999) | replace('a', 'b' * 9999) }}",
        "{% set a = [1] %}{% for n in range(99) %}{% do a.extend(a) %}{% endfor %}",
        "{% macro m() %}{{ m() }}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
        "{% for a in range(99) %}{% for b in range(99) %}{% for c in range(99) %}.{% endfor %}{% endfor %}{% endfor %}",
    ],
)
def test_huge_values_meet_a_limit(source):
    with pytest.raises(LimitError):
        texts(source)


@pytest.mark.parametrize(
    "source",
    [
        "{{ '%999999999d' % 1 }}",
        "{{ '{:999999999}'.format(1) }}",
        "{{ '{0.__class__}'.format(1) }}",
        "{{ word.zfill(10 ** 12) }}",
        "{{ 1.5 | round(10 ** 12, 'ceil') }}",
        "{{ table | to_json(indent=10 ** 12) }}",
        "{{ range(10 ** 12) }}",
        "{{ word.__class__ }}",
    ],
)
def test_what_could_cost_without_bound_or_reach_into_python_is_unknown(source):
    assert all(isinstance(value, Unknown) for value in in_each_world(lambda each: each.template(source, SCOPE)))


def test_a_file_shows_both_sides_of_an_open_condition_and_keeps_both_of_their_assignments():
    source = "{% if free %}a{% set unit = 'docker' %}{% else %}b{% set unit = 'cron' %}{% endif %} {{ unit }}"
    assert set(in_each_world(lambda each: each.template(source, SCOPE, is_file=True))) == {"ab docker", "ab cron"}


def test_rendered_brackets_are_a_list_or_text_by_the_version_of_ansible():
    assert in_each_world(lambda each: each.template("['{{ word }}']", SCOPE)) == [["Docker"], "['Docker']"]


def test_a_template_changes_only_its_own_copy_of_a_variable():
    def read(evaluator):
        changed = evaluator.template("{% do names.clear() %}{{ names }}", SCOPE)
        return changed, evaluator.data(evaluator.template("{{ names }}", SCOPE))

    assert in_each_world(read) == [([], KNOWN["names"])]
