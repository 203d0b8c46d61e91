"""Random shell, Jinja and Ansible, in the words of the analyser's own grammars. It is linted, never run."""

import json
import shlex
from functools import cache
from random import Random

from fuzz import material
from fuzz.mutations import ODD_TEXTS, quoted
from fuzz.properties import plugins

ANSIBLE = "src/hookcheck/effects/ansible/**/*.py"
_JINJA = "src/hookcheck/effects/jinja/*.py"
_SHELL = "src/hookcheck/effects/shell/*.py"

# In these forms, «c» is a command, «s» a script, «w» a word, «e» an expression, «n» a number and «k» a Jinja name.
_SCRIPTS = (
    *("«s»\n«s»", "«c» && «c»", "«c» || «c»", "«c» | «c»", "! «c»", "( «s» )", "{ «s»; }", "«c» > «w»", "«c» >> «w»"),
    *("«c» < «w»", "«c» <<< «w»", "«c» 2>&«w»", "«c» <<EOF\n«w»\n«s»\nEOF\n:", "if «c»; then «s»; else «s»; fi"),
    *(
        "for x in «w» «w»; do «s»; done",
        "while «c»; do «s»; done",
        "case «w» in «w») «s»;; *) «s»;; esac",
        "x=«w»; «s»",
    ),
    *("f() { «s»; }; f «w» «w»", "a=(«w» «w»); «s»", "a[«n»]=«w»; «s»", "x+=«w»; «s»", "IFS=«w»; «s»", "x=«w» «c»"),
    *("[[ «w» =~ «w» ]] && «c»", "[ «w» -lt «w» ] || «c»", "(( x = «n» / «n» ))", "echo «w» | «c»", "eval «w»"),
    *(
        "printf «w» «w» «n» | «c»",
        "echo «w» > /etc/a; «c» /etc/a; sh /etc/a",
        "for ((i=«n»; i<«n»; i++)); do «c»; done",
    ),
)
_WORDS = (
    *("$x", '"$x"', '"$@"', "$1", "$unknown", '"${a[@]}"', "${a[«n»]}", "${#x}", "${!x}", "${x:-«w»}", "${x:«n»:«n»}"),
    *("${x#«w»}", "${x%%«w»}", "${x/«w»/«w»}", "${x^^}", "$(«c»)", '"$(«c»)"', "`«c»`", "<(«c»)", "«w»«w»", "«w»=«w»"),
    *("$((«n» % «n»))", "$((«n» ** «n»))", "$((«n» << «n»))", "{«n»..«n»}", "{«w»,«w»}", "$'\\x«n»\\U«n»'", "«n»"),
    *("/etc/a", "/etc/*", "/dev/sdz", "kubelet", "-", "'s/«w»/«w»/«n»'", "'«n»,«n»d'", "'%«n»s'", "'a\\{«n»\\}'"),
)
_EXPRESSIONS = (
    *("«e» | «k»", "«e» | «k»(«e»)", "«e» | «k»(«e», «e»)", "«e» | «k»(«k»=«e»)", "«e» is «k»", "«e» is «k»(«e»)"),
    *("(«e»).«k»()", "(«e»).«k»(«e»)", "(«e»).«k»(«e», «e»)", "(«e»).«k»", "«k»(«e»)", "«k»(«e», «e», «e»)"),
    *("(«e»)[«e»]", "(«e»)[«e»:«e»:«e»]", "[«e», «e»]", "(«e», «e»)", "{«e»: «e»}", "(«e» if «e» else «e»)", "(-«e»)"),
    *("«e» | map('«k»', «e»)", "«e» | selectattr(«e», '«k»', «e»)", "lookup('«k»', «e»)", "(not «e»)"),
    *(f"(«e» {operator} «e»)" for operator in ("+", "-", "*", "/", "//", "%", "**", "~", "<", "==", "in", "and", "or")),
)
_OPERANDS = ("x", "y", "item", "unknown", "result", "omit", "none", "true", "[]", "{}", "[1, 'a']", "{'a': 1}", "'a b'")
_TEMPLATES = (
    *["{{ «e» }}"] * 6,
    *("a {{ «e» }} {{ «e» }}", "{% if «e» %}{{ «e» }}{% else %}b{% endif %}", "{% set x, y = «e» %}{{ «e» }}"),
    *("{% for x in «e» %}{{ «e» }}{{ loop.«k» }}{% endfor %}", "{% macro m(x) %}{{ «e» }}{% endmacro %}{{ m(«e») }}"),
    *("{% include «e» %}", "{% filter «k» %}{{ «e» }}{% endfilter %}", "{% set x %}a{% endset %}{{ «e» }}"),
)
_NUMBERS = ("0", "1", "2", "-1", "7", "08", "1.5", "1e999", "99999999999", "9" * 30)
_KEYWORDS = (
    *("when", "loop", "with_items", "with_dict", "with_sequence", "with_nested", "with_subelements", "with_fileglob"),
    *("with_first_found", "loop_control", "vars", "args", "register", "notify", "environment", "delegate_to", "name"),
    *("changed_when", "failed_when", "until", "tags", "check_mode", "module_defaults", "action", "local_action"),
)
_ACTIONS = (
    *("set_fact", "include_tasks", "import_tasks", "include_role", "import_role", "include_vars", "meta", "script"),
    *("template", "assert", "kubernetes.core.k8s", "kubernetes.core.k8s_info", "kubernetes.core.helm"),
)


def script(random: Random, depth: int = 2) -> str:
    return _fill(random.choice(_SCRIPTS), random, depth) if depth > 0 else command(random, depth)


def command(random: Random, depth: int = 1) -> str:
    """A known command with its own options, or a line from the tests with some words changed."""
    name, grammar = random.choice(list(plugins().commands.items()))
    known, words = _words_of(grammar), [name]
    if (kind := random.random()) < 0.15:
        known = material.words(_SHELL)
        words = [random.choice(material.words("src/hookcheck/effects/shell/builtins.py"))]
    elif kind < 0.6:
        words = random.choice(_tested_commands()).split(" ")
    for _ in range(random.randint(1, 3)):
        new = random.choice(known) if random.random() < 0.6 else word(random, depth - 1)
        at = random.randint(1, len(words))
        if not any(quote in "".join(words[at : at + 1]) for quote in "'\""):
            del words[at : at + random.randint(0, 1)]
        words.insert(at, new)
    return " ".join(words)


def word(random: Random, depth: int = 1) -> str:
    if depth < -1 or random.random() < 0.35:
        return shlex.quote(random.choice(ODD_TEXTS))
    return _fill(random.choice(_WORDS), random, depth)


def expression(random: Random, depth: int = 2) -> str:
    if depth > 0 and random.random() < 0.8:
        return _fill(random.choice(_EXPRESSIONS), random, depth)
    return random.choice((random.choice(_OPERANDS), random.choice(_NUMBERS), quoted(random.choice(ODD_TEXTS))))


def template(random: Random) -> str:
    if random.random() < 0.15:
        return random.choice(material.strings("tests/effects/jinja/*.py"))
    return _fill(random.choice(_TEMPLATES), random, 3)


def value(random: Random, known: list[str], depth: int = 2) -> object:
    match random.randrange(9 if depth else 6):
        case 0:
            return random.choice((None, True, False, 0, -1, 1.5, 10**30, [], {}))
        case 1:
            return random.choice(ODD_TEXTS)
        case 2 | 3:
            return random.choice(known)
        case 4:
            return template(random)
        case 5:
            return random.choice(("/etc/a", "kubelet", "main.yaml", "{{ x }}", "{{ item }}", expression(random)))
        case 6:
            return [value(random, known, depth - 1) for _ in range(random.randint(1, 3))]
    return {random.choice(known): value(random, known, depth - 1) for _ in range(random.randint(1, 3))}


def task(random: Random) -> str:
    """One task, on one line."""
    name, grammar = random.choice(list(plugins().modules.items()))
    known = _words_of(grammar)
    if random.random() < 0.3:
        name, known = random.choice(_ACTIONS), material.words(ANSIBLE)
    keys = random.sample(known, min(len(known), random.randint(1, 25))) + random.sample(("path", "name", "dest"), 2)
    arguments = {key: value(random, known, 1) for key in keys}
    body: dict[str, object] = random.choice(
        (
            {name: arguments},
            {name: arguments},
            {name: random.choice((value(random, known), " ".join(f"{key}={each}" for key, each in arguments.items())))},
            {random.choice(("shell", "command")): f"{command(random)} {template(random)}"},
            {"set_fact": {random.choice("xy"): value(random, known)}},
        )
    )
    for keyword in random.sample(_KEYWORDS, random.choice((0, 0, 1, 2))):
        body[keyword] = value(random, material.words(ANSIBLE))
    return json.dumps(body, ensure_ascii=False)


@cache
def _tested_commands() -> list[str]:
    lines = (line for text in material.strings("tests/effects/[cs]*/*.py") for line in text.splitlines())
    return [line for line in lines if " " in line and line.split(" ")[0] in plugins().commands]


def _words_of(grammar: object) -> list[str]:
    module = getattr(grammar, "func", grammar).__module__
    return material.words(f"src/{module.replace('.', '/')}.py") or ["-f"]


def _fill(form: str, random: Random, depth: int) -> str:
    first, *parts = form.split("«")
    makers = {"s": script, "c": command, "w": word, "e": expression}

    def made(kind: str) -> str:
        if kind in makers:
            return makers[kind](random, depth - 1)
        return random.choice(_NUMBERS if kind == "n" else list(filter(str.isidentifier, material.words(_JINJA))))

    return first + "".join(made(part[0]) + part[2:] for part in parts)
