"""Seeded conditions and templates: everyday ones, and ones aimed at odd types and arguments.

In a pattern, `<kind>` stands for an expression of that kind, and now and then for one of any other.
"""

import random
import re

VARIABLES = {
    "word": "Docker",
    "phrase": " it's a Node-pool_1 ",
    "path": "/etc//kubernetes/../cni/net.d/10-a.conf",
    "setting": "mitigations=off,nosmt=1",
    "lines": "one\n\nTwo\n",
    "empty": "",
    "answer": "no",
    "digits": "42",
    "release": "1.29",
    "kernel": "5.15.0-91-generic",
    "count": 3,
    "zero": 0,
    "one": 1,
    "ratio": 2.5,
    "enabled": True,
    "disabled": False,
    "nothing": None,
    "numbers": [10, 9, 2, 9],
    "names": ["b", "C", "a", "c", "b"],
    "mixed": [1, "1", True, None, "null", 1.0],
    "nested": [["a", None], "b", [["c"], "None"]],
    "none_yet": [],
    "units": [
        {"name": "kubelet", "on": True, "ports": [1, 2]},
        {"name": "Chrony", "on": False, "port": 80, "ports": []},
        {"name": "auditd", "on": True, "ports": [3], "port": None},
    ],
    "entries": [{"key": "a", "value": 1}, {"key": "b", "value": [2]}, {"key": "a", "value": 3}],
    "table": {"x": 1, "Y": {"z": "deep", "l": [1, 2]}, "items": "own", "l": [1]},
    "other": {"x": None, "Y": {"w": 2, "l": [2, 3]}, "l": [1, 4]},
    "flat": {"b": "Q", "A": "r", "c": "p"},
    "result": {"changed": True, "failed": False, "rc": 0},
    "sum_text": "{{ count + 1 }}",
    "same_count": "{{ count }}",
    "flag_text": "{% if count > 5 %}True{% else %}False{% endif %}",
    "list_text": "[{{ count }}, '{{ word }}']",
    "null_text": "{{ none }}",
}
SHARED = ("count", "word")  # Other variables read these.

LEAVES = {
    "str": "word ; phrase ; path ; setting ; lines ; empty ; answer ; digits ; release ; kernel ; 'a' ; 'C' ; 'Yes' ; "
    "'~/x' ; '0x1f' ; '1e3' ; 'True' ; '[1, 2]' ; '{\"a\": null}' ; 'é <b>' ; '12345678901234567890' ; sum_text",
    "num": "count ; zero ; one ; ratio ; 2 ; -1 ; 1.0 ; 9 ; same_count",
    "bool": "enabled ; disabled ; true ; false ; flag_text",
    "list": "numbers ; names ; mixed ; nested ; none_yet ; ['a', 'B'] ; (1, 2) ; [1, 2] ; list_text ; range(3)",
    "records": "units",
    "dict": "table ; other ; flat ; {} ; {'x': 2} ; result",
    "odd": "nothing ; null_text ; table.absent ; ('a' if disabled) ; units ; entries ; flat.keys()",
    "small": "0 ; 1 ; 2 ; -1",
    "flag": "true ; false",
    "sep": "',' ; '=' ; '/' ; ' ' ; 'o' ; '-' ; '.' ; '_'",
    "field": "'name' ; 'on' ; 'port' ; 'ports' ; 'ports.0'",
    "key": "'x' ; 'Y' ; 'b' ; 'items' ; 'keys' ; 'q' ; 'l' ; word",
    "regex": "'^d' ; 'o(.)' ; '[a-z]+' ; '^(.*)$' ; '[0-9]+[.]([0-9]+)' ; 'off|on' ; '^T' ; 'x*' ; '(a+)+$'",
    "version": "release ; kernel ; '1.29.0' ; '1.9' ; 'v1.30.1' ; '1.29.0-rc1' ; '5.15' ; 1.3 ; '1.29a1' ; '1.029'",
    "operator": "'<' ; '>=' ; '==' ; 'ne' ; 'gt' ; '<=' ; '=' ; '<>'",
    "merge": "'replace' ; 'keep' ; 'append' ; 'prepend' ; 'append_rp' ; 'prepend_rp'",
}
PATTERNS = {
    "str": """
        <str> | lower ; <str> | upper ; <str> | title ; <str> | capitalize ; <str> | trim ; <str> | trim(<sep>)
        <any> | string ; <any> | quote ; <str> | safe ; <str> | basename ; <str> | dirname ; <str> | normpath
        <str> | expanduser ; <str> | realpath ; [<str>, <str>] | path_join ; <str> | b64encode ; <str> | md5
        <str> | b64encode | b64decode ; <str> | sha1 ; <str> | checksum ; <str> | hash('sha256') ; <str> | reverse
        <str> | replace(<sep>, <any>) ; <str> | replace(<sep>, <str>, <small>) ; <str> | replace(old='o', new='0')
        <str> | indent ; <str> | indent(2, true) ; <str> | indent(width=1, blank=<flag>) ; <str> | regex_escape
        <str> | regex_replace(<regex>, <sep>) ; <str> | regex_replace(<regex>, '-', ignorecase=<flag>, multiline=<flag>)
        <str> | regex_replace(<regex>, 'x', count=1) ; <str> | regex_search(<regex>) ; <str> | regex_replace(<regex>)
        <str> | regex_search(<regex>, ignorecase=true) ; <str> | regex_replace('^(.)', '\\\\1-')
        <list> | join ; <list> | join(<sep>) ; <records> | join(',', attribute=<field>) ; <sep>.join(<list>)
        <any> ~ <any> ; <str> + <str> ; <str> * <small> ; <str>[<small>:] ; <str>[<small>] ; <str>[::-1]
        '%s-%s' | format(<any>, <any>) ; '%d%%' | format(<num>) ; '%05.1f' % <num> ; '%s' % <any> ; '%(x)s' % <dict>
        '%s:%3s' % (<any>, <str>) ; '%(a)s' | format(a=<any>) ; '{}/{}'.format(<any>, <any>) ; '{a:>4}'.format(a=<str>)
        <any> | to_json ; <any> | to_nice_json ; <any> | tojson ; <any> | to_yaml ; <any> | to_nice_yaml
        <dict> | to_json(indent=<small>, sort_keys=<flag>) ; <dict> | to_nice_json(2) ; <dict> | to_nice_yaml(indent=2)
        <dict> | to_yaml(default_flow_style=<flag>, width=9) ; <dict> | to_json(separators=(',', ':'))
        <str>.lower() ; <str>.upper() ; <str>.title() ; <str>.capitalize() ; <str>.strip() ; <str>.lstrip(<sep>)
        <str>.rstrip() ; <str>.removeprefix(<sep>) ; <str>.removesuffix('r') ; <str>.replace(<sep>, <str>, <small>)
        <str>.center(9) ; <str>.ljust(8, '.') ; <str>.rjust(8) ; <str>.zfill(4) ; <str> | ansible.builtin.lower""",
    "num": """
        <any> | length ; <list> | count ; <any> | int ; <str> | int(7) ; <str> | int(base=16) ; <any> | float
        <num> | abs ; <num> | round ; <num> | round(0, 'ceil') ; <list> | sum ; <list> | sum(start=<num>)
        <num> + <num> ; <num> - <num> ; <num> * <num> ; <num> / <num> ; <num> // <num> ; <num> % <num> ; -<num>
        <num> ** <small> ; <str>.count(<sep>) ; <str>.find(<sep>) ; <str>.rfind(<sep>) ; <str>.index(<sep>)
        <list>.count(<any>) ; <list>.index(<any>)""",
    "bool": """
        <any> | bool ; not <any> ; <any> == <any> ; <any> != <any> ; <num> < <num> ; <str> >= <str> ; <list> == <list>
        <num> < <num> <= <num> ; <any> in <list> ; <sep> in <str> ; <key> not in <dict> ; <bool> and <bool>
        <bool> or <bool> ; <any> is defined ; <any> is undefined ; <dict>[<key>] is defined ; <dict>.items is defined
        <any> is none ; <any> is string ; <any> is mapping ; <any> is boolean ; <any> is integer ; <any> is float
        <any> is number ; <any> is sequence ; <any> is iterable ; <any> is true ; <any> is false ; <str> is lower
        <str> is upper ; <any> is sameas(<any>) ; <any> is sameas(<flag>) ; <any> is truthy ; <any> is falsy
        <any> is truthy(convert_bool=true) ; <str> is falsy(true) ; <num> is even ; <num> is odd ; <list> is any
        <list> is all ; <num> is divisibleby(<num>) ; <any> is in(<list>) ; <list> is contains(<any>)
        <list> is subset(<list>) ; <list> is issubset(<list>) ; <list> is superset(<list>) ; <list> is issuperset([])
        <any> is eq(<any>) ; <any> is equalto(<any>) ; <any> is ne(<any>) ; <num> is lt(<num>) ; <num> is le(<num>)
        <num> is gt(<num>) ; <num> is ge(<num>) ; <num> is lessthan(<num>) ; <num> is greaterthan(<num>)
        <str> is match(<regex>) ; <str> is search(<regex>) ; <str> is match(<regex>, ignorecase=true)
        <str> is search(<regex>, multiline=true) ; <str> is regex(<regex>, match_type='fullmatch')
        <version> is version(<version>, <operator>) ; <version> is version_compare(<version>)
        <version> is version(<version>, <operator>, strict=true) ; <version> is version(<version>, operator=<operator>)
        <version> is version(<version>, <operator>, version_type='semver')
        <version> is version(<version>, <operator>, version_type='pep440')
        <dict> is changed ; <dict> is change ; <dict> is failed ; <dict> is failure ; <dict> is skipped ; <dict> is skip
        <dict> is success ; <dict> is succeeded ; <dict> is successful ; <str>.startswith(<str>) ; <str>.isalnum()
        <str>.endswith(('r', 'f')) ; <str>.isalpha() ; <str>.isdigit() ; <str>.islower() ; <str>.isnumeric()
        <str>.isspace() ; <str>.isupper()""",
    "list": """
        <any> | list ; <list> | sort ; <list> | sort(reverse=<flag>) ; <list> | sort(case_sensitive=true)
        <list> | unique ; <list> | unique(case_sensitive=<flag>) ; <list> | reverse | list ; <list> | flatten
        <list> | flatten(<small>) ; <list> | flatten(skip_nulls=false) ; <list> | union(<list>) ; <list> + <list>
        <list> | intersect(<list>) ; <list> | difference(<list>) ; <list> | symmetric_difference(<list>)
        <list> | zip(<list>) | list ; <list> | zip_longest(<list>, fillvalue=<any>) | list ; <list> | product(<list>)
        <list> | select ; <list> | reject ; <list> | select('string') ; <list> | reject('in', <list>)
        <list> | select('match', <regex>, ignorecase=true) ; <list> | select('==', <any>) ; <list> | select('!=', 9)
        <list> | select('>', 2) ; <list> | select('>=', 9) ; <list> | reject('<', 9) ; <list> | select('<=', 9)
        <list> | map('string') ; <list> | map('int', default=5) ; <list> | map('default', 'd', true) | list
        <records> | map(attribute=<field>) | list ; <records> | map(attribute=<field>, default=<any>) | list
        <records> | subelements('ports') ; <dict> | dict2items ; <dict> | dict2items(key_name='k', value_name='v')
        <dict> | dictsort ; <dict> | dictsort(true) ; <dict> | dictsort(by='value', reverse=true) ; <dict> | items
        <dict>.keys() | list ; <dict>.values() | list ; <dict>.items() | list ; <list>[<small>:<small>] ; <list>.copy()
        <str> | split(<sep>) ; <str>.split() ; <str>.split(sep=<sep>) ; <str>.split(<sep>, maxsplit=1) ; [<any>, <any>]
        <str>.rsplit(<sep>, 1) ; <str>.splitlines() ; <str>.partition(<sep>) ; <str>.rpartition(<sep>) ; <list> * 2
        <str> | splitext ; <str> | regex_findall(<regex>) ; <str> | from_yaml_all | list ; range(<small>, 5, 2) | list
        query('items', <list>, <any>) ; query('together', <list>, <list>) ; query('nested', <list>, <list>)
        query('indexed_items', <list>) ; query('dict', <dict>) ; query('list', <any>, <any>)
        query('subelements', <records>, 'ports') ; lookup('items', <list>, wantlist=true)""",
    "records": """
        <records> | selectattr(<field>) | list ; <records> | rejectattr(<field>, 'defined') | list
        <records> | selectattr('name', 'search', <regex>) | list ; <records> | selectattr('on', 'eq', <any>) | list
        <records> | sort(attribute='name') ; <records> | sort(attribute='on,name')
        <records> | unique(attribute='on')""",
    "dict": """
        <dict> | combine(<dict>) ; <dict> | combine([<dict>, <dict>]) ; [<dict>, <dict>] | combine ; <dict>.copy()
        <dict> | combine(<dict>, recursive=<flag>, list_merge=<merge>) ; table | combine(other, list_merge=<merge>)
        <dict> | dict2items | items2dict ; entries | items2dict
        <records> | items2dict(key_name='name', value_name='on')
        dict(<list> | zip(<list>)) ; dict(<dict>, x=<any>) ; {<key>: <any>, 'x': <any>}
        <dict> | to_json | from_json""",
    "odd": """
        <any> | first ; <any> | last ; <list> | min ; <list> | max ; <list> | max(case_sensitive=true) ; <list>[<small>]
        <records> | min(attribute='name') ; <any> | default(<any>) ; <any> | d(<any>, true) ; <any> | mandatory
        <any> | default(boolean=true) ; <any> | ternary(<any>, <any>) ; <any> | ternary(<any>, <any>, <any>)
        <any> if <any> else <any> ; <any> if <bool> ; <any> or <any> ; <any> and <any> ; <dict>[<key>] ; <dict>.Y.z
        <dict>.get(<key>) ; <dict>.get(<key>, <any>) ; <key> | extract(<dict>) ; 'Y' | extract(<dict>, 'z')
        <str> | from_yaml ; <str> | from_json ; <list> | first | default('d') ; lookup('items', <list>)
        lookup('vars', 'word', 'count') ; <list> | sum(start=[])""",
}
STATEMENTS = [
    "{{ <any> }}\n",
    " {{ <any> }}",
    "{{ <any> }} ",
    "{{ <any> }}{{ <any> }}\n\n",
    "[{{ <num> }}, '{{ <str> }}']",
    '{"a": {{ <any> | to_json }}}',
    "[{% for x in <list> %}'{{ x }}',{% endfor %}]",
    "{% if <bool> %}True{% else %}False{% endif %}\n",
    "{% if <any> %}{{ <any> }}{% elif <bool> %}b{% endif %}",
    "{% for x in <list> if x != <any> %}{{ loop.index }}{{ x }}{{ ',' if not loop.last }}{% else %}none{% endfor %}",
    "{% for x in <any> %}{{ loop.revindex }}{{ loop.cycle('a', 'b') }}{{ loop.previtem | d('-') }}{% endfor %}.",
    "{% for x in <list> %}{% if x == <any> or loop.index > 2 %}{% break %}{% endif %}{{ x }}{% else %}e{% endfor %}.",
    "{% for x in <list> %}{% if x is string %}{% continue %}{% endif %}{{ x }};{% else %}e{% endfor %}.",
    "{% for k, v in <dict>.items() %}{{ k }}={{ v }}\n{% endfor %}\n",
    "{% for u in <records> %}{% if u.on %}+{% else %}-{% endif %}{% endfor %}",
    "{% set a = 1 %}{% for x in <list> %}{{ a }}{% set a = x %}{% endfor %}/{{ a }}",
    "{% set a, b = <list> %}{{ b }}",
    "{% set a = 0 %}{% if <bool> %}{% set a = <any> %}{% endif %}{{ a }}",
    "{% filter upper | replace('A', <sep>) %}a{{ <any> }}{% endfilter %}",
    "{% set a | trim %} {{ <any> }} {% endset %}{{ a | length }}",
    "{% set a %}{{ <any> }}{% endset %}{{ a is string }}",
    "{% with word = <any>, b = word %}{{ word }}-{{ b }}{% endwith %}-{{ word }}",
    "{% macro m(a, b=<any>) %}{{ a }}:{{ b }}{% endmacro %}{{ m(<any>) }}{{ m(1, b=2) }}",
    "{% macro m(a) %}{{ a }}{% endmacro %}{{ m(<any>) == <any> }}",
    "{% macro m(n) %}{{ n }}{% if n > 0 %}{{ m(n - 1) }}{% endif %}.{% endmacro %}{{ m(count) }}",
    "{% macro m() %}({{ caller(<any>) }}){% endmacro %}{% call(x) m() %}{{ x }}!{% endcall %}",
    "{% set ns = namespace(n=0) %}{% for x in <list> %}{% set ns.n = ns.n + 1 %}{% endfor %}{{ ns.n > 2 }}",
    "{% set ns = namespace(l=[]) %}{% for x in <list> if x %}{% set ns.l = ns.l + [x] %}{% endfor %}{{ ns.l }}",
    "{% set ns = namespace(f=false) %}{% for x in <list> %}{{ ns.f }}{% set ns.f = true %}{% endfor %}.",
    "{% set a = [] %}{% set b = a %}{% for x in <list> %}{% do b.append(x) %}{% endfor %}{{ a }}",
    "{% set a = {'l': []} %}{% set _ = a.l.extend(<list>) %}{% set _ = a['l'].insert(0, <any>) %}{{ a }}",
    "{% set a = <list> | list %}{{ a.pop() }}{% do a.reverse() %}/{{ a }}",
    "{% set a = names %}{% do a.remove(<str>) %}{% do a.sort() %}{{ a }}/{{ names }}",
    "{% set a = [1] %}{{ a }}{% do a.clear() %}/{{ a }}",
    "{% set a = <dict> %}{% do a.update(<dict>, k=<any>) %}{% do a.setdefault(<key>, <any>) %}{{ a }}",
    "{% set a = <dict> %}{% do a.pop(<key>, none) %}{{ a }}",
    "{% set a = flat.copy() %}{% do a.popitem() %}{{ a }}/{{ flat }}",
    "{% for u in units %}{% do u.update({'on': <any>}) %}{% endfor %}{{ units | map(attribute='on') | list }}",
    "{% set a = [] %}{% if <bool> and a.append(1) %}{% endif %}{{ a }}",
]
EVERYDAY = """
    enabled ; not disabled ; enabled | bool ; answer | bool ; word == <sep> ; word | lower == 'docker' ; count > <small>
    digits | int >= <small> ; word is defined ; table.absent is not defined ; table.absent | default(<flag>)
    names | length > <small> ; <sep> in setting ; 'a' in names ; <key> in table ; word in ['Docker', 'containerd']
    release is version(<version>, <operator>) ; kernel is match('^5[.]') ; setting is search('off|on') ; nothing is none
    path.startswith('/etc') ; path | basename != 'x' ; setting.split(',') | length == 2 ; empty | length == 0
    units | selectattr('on') | list | length > 0 ; 'auditd' in units | map(attribute='name') ; result is changed
    names | intersect(['a', 'b']) | length > 0 ; names | difference(['a']) | length == 0 ; result.rc != 0
    table.get(<key>, false) != false ; flat.keys() | length > 1 ; (table | combine(other)).x is none
    sum_text | int > 3
    kernel.split('.')[0] | int >= 5 ; kernel | regex_replace('-.*', '') is version('5.4', '>=') ; names is not string
    empty | default('x', true) == 'x' ; numbers | max > 9 ; flag_text | bool ; table is mapping ; phrase | trim != ''"""
_KINDS = ("str", "num", "bool", "list", "dict", "odd")
_SLOT = re.compile(rf"<({'|'.join(LEAVES)}|any)>")


def choices(listing):
    return [choice.strip() for choice in re.split(r" ; |\n", listing) if choice.strip()]


class Generator:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def filled(self, pattern, depth, oddness=0.12):
        return _SLOT.sub(lambda slot: self._expression(slot[1], depth, oddness), pattern)

    def _expression(self, kind, depth, oddness):
        pick = self._random
        if kind == "any" or pick.random() < (oddness if kind in PATTERNS else oddness / 3):
            kind = pick.choice(_KINDS)
        if depth and kind in PATTERNS and pick.random() < 0.5:
            return f"({self.filled(pick.choice(choices(PATTERNS[kind])), depth - 1, oddness)})"
        leaf = pick.choice(choices(LEAVES[kind]))
        return f"({leaf})" if leaf[0] in "-0123456789" else leaf

    def everyday(self, count):
        forms = ("{}", "{}", "not ({})", "({}) and ({})", "({}) or ({})")
        pairs = ([self.filled(each, 0, 0) for each in self._random.sample(choices(EVERYDAY), 2)] for _ in range(count))
        return [("condition", self._random.choice(forms).format(*pair)) for pair in pairs]

    def aimed(self, rounds):
        """Each pattern in each round: first over plain values of the right kinds, then nested and with odd ones."""
        cases = []
        for number in range(rounds):
            depth, oddness = min(number, 1 + number % 2), 0.12 * bool(number)
            for kind, listing in PATTERNS.items():
                for pattern in choices(listing):
                    expression = self.filled(pattern, depth, oddness)
                    is_condition = kind == "bool" and number % 2
                    cases.append(("condition", expression) if is_condition else ("template", f"{{{{ {expression} }}}}"))
            cases += [("template", self.filled(statement, min(depth, 1), oddness)) for statement in STATEMENTS]
        return cases
