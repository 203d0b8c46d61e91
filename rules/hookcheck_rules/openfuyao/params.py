"""How a script reads its params. One slip is reported by one rule only."""

import re
from collections.abc import Iterator

from hookcheck.api import nearest
from hookcheck.formats.openfuyao.config import ScriptEntry
from hookcheck.formats.openfuyao.details import NODE_IP, ScriptSet
from hookcheck.formats.openfuyao.script import ParsedScript
from hookcheck_rules.openfuyao.keys import key_meant

_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TERM|TMPDIR|PWD|OLDPWD|IFS|PPID|LINENO|OPTARG|OPTIND|REPLY|PS\d"
    r"|BASH\w*|E?UID|HOSTNAME|RANDOM|SECONDS|OSTYPE|FUNCNAME|PIPESTATUS|(?i:(?:https?|no|all)_proxy)|\d+|_"
)


def rendered(scripts: ScriptSet) -> Iterator[tuple[ParsedScript, ScriptEntry]]:
    """Each script with the entry that lists it, unless a fault in the params hides what was meant."""
    for each in scripts.listed:
        fields = each.entry.fields
        lost_its_params = "params" not in fields and any(key_meant(key, ["params"]) for key in fields)
        if each.parsed and not (each.entry.refusals() or lost_its_params):
            yield each.parsed, each.entry


def values_of(entry: ScriptEntry) -> dict[str, str]:
    return {NODE_IP: "", **entry.values}


def unrendered(script: ParsedScript, entry: ScriptEntry) -> dict[str, tuple[int, str, str]]:
    """For each param that is read in a form that is not replaced: the offset, the form and its operator."""
    values = values_of(entry)
    missed: dict[str, tuple[int, str, str]] = {}
    for use in script.uses:
        if use.name in values and not script.is_placeholder(use):
            start = script.start(use)
            form = re.match(r"\$\{[^}\n]{0,60}\}?|\$\w+", script.text[start : start + 200])
            missed.setdefault(use.name, (start, form[0] if form else use.name, use.operator))
    for sum_ in script.arithmetic:
        for name in values.keys() & re.findall(r"(?<![\w{])\w+", sum_.text):
            missed.setdefault(name, (sum_.offset, sum_.text.strip(), ""))
    return missed


def unmentioned(script: ParsedScript, entry: ScriptEntry) -> list[str]:
    misread = unrendered(script, entry)
    return [
        name for name in entry.values if name not in misread and not re.search(rf"\$\{{?[#!]?{name}\b", script.text)
    ]


def undeclared(script: ParsedScript, entry: ScriptEntry) -> Iterator[tuple[str, int, str | None]]:
    """Each placeholder that nothing fills: its name, its offset and the param that it most likely means."""
    unused = unmentioned(script, entry)
    imports = any(argv[0] in (".", "source", "eval") for argv, _ in script.commands)
    seen = {*values_of(entry), *script.filled, *script.declared, *(each.name for each in script.assignments)}
    seen.update(use.name for use in script.uses if use.operator.endswith("="))
    for argv, command in script.commands:
        if argv[0] in ("[", "[[", "test") and {"-n", "-z"} & set(argv):  # The script allows for its absence.
            seen.update(use.name for use in script.uses_in(command))
    for use in script.uses:
        if use.name in seen or not script.is_placeholder(use) or _INHERITED.fullmatch(use.name):
            continue
        seen.add(use.name)
        meant = nearest(use.name, [*unused, NODE_IP])
        if meant and meant in unused:
            unused.remove(meant)
        elif imports:
            continue
        yield use.name, script.start(use), meant
