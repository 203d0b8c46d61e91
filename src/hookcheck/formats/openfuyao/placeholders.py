"""Where a script and its params do not meet as the author expects."""

import re
from collections.abc import Iterator

from hookcheck.formats.openfuyao.config import Entry
from hookcheck.formats.openfuyao.details import NODE_IP, PLACEHOLDER
from hookcheck.model.errors import nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Text
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.walk import commands, every, filled_names

_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TERM|TMPDIR|PWD|OLDPWD|IFS|PPID|LINENO|OPTARG|OPTIND|REPLY|PS\d"
    r"|BASH\w*|E?UID|HOSTNAME|RANDOM|SECONDS|OSTYPE|FUNCNAME|PIPESTATUS|(?i:(?:https?|no|all)_proxy)|\d+|_"
)
_TAKE_LISTS = frozenset({"echo", "apt", "apt-get", "yum", "dnf", "zypper", "set"})


def placeholder_problems(template: Text, entry: Entry) -> Iterator[Problem]:
    yield from _Script(template, entry).problems()


class _Script:
    def __init__(self, template: Text, entry: Entry) -> None:
        self._text = template
        self._entry = entry
        self._values = {NODE_IP: "", **entry.values}
        self._body = parse(template).body
        self._uses = list(every(tree.Parameter, self._body))
        self._commands = list(commands(self._body))
        self._assignments = list(every(tree.Assignment, self._body))
        self._filled = filled_names(self._body)
        self._unused = [name for name in entry.values if not re.search(rf"\$\{{?[#!]?{name}\b", template)]

    def problems(self) -> Iterator[Problem]:
        yield from self._unrendered()
        yield from self._undeclared()
        yield from self._overridden()
        yield from self._pasted()
        params = self._entry.params
        if self._unused:
            names = ", ".join(f"`${{{name}}}`" for name in self._unused)
            message = f"`{self._entry.name}` never mentions {names}, and params do not reach the environment"
            yield Problem("unused-script-param", message, params.key_span(self._unused[0]))
        if NODE_IP in params:
            message = f"the param `{NODE_IP}` replaces the node's own address, on every node that gets this config"
            remedy = "Give the param another name, unless that is what you want."
            yield Problem("shadowed-script-variable", message, params.key_span(NODE_IP), remedy=remedy)

    def _start(self, use: tree.Parameter) -> int:
        return max(self._text.find("$", use.offset), use.offset)

    def _is_placeholder(self, use: tree.Parameter) -> bool:
        return self._text.startswith(f"${{{use.name}}}", self._start(use))

    def _is_set(self, name: str) -> bool:
        """Whether the shell has a variable of this name. `X=${X:-d}` does not count, as it starts from nothing."""
        return name in self._filled or any(
            each.name == name
            and all(self._is_placeholder(use) for use in every(tree.Parameter, each.words) if use.name == name)
            for each in self._assignments
        )

    def _unrendered(self) -> Iterator[Problem]:
        missed: dict[str, tuple[int, str, str]] = {}
        for use in self._uses:
            if use.name in self._values and not self._is_placeholder(use):
                start = self._start(use)
                form = re.match(r"\$\{[^}\n]{0,60}\}?|\$\w+", self._text[start : start + 200])
                missed.setdefault(use.name, (start, form[0] if form else use.name, use.operator))
        for sum_ in every(tree.Arithmetic, self._body):
            for name in self._values.keys() & re.findall(r"(?<![\w{])\w+", sum_.text):
                missed.setdefault(name, (sum_.offset, sum_.text.strip(), ""))
        for name, (offset, written, operator) in missed.items():
            if name in self._unused:
                self._unused.remove(name)
            if not self._is_set(name):
                aborts = operator.endswith("?")
                outcome = "the script stops here" if aborts else "the value is ignored"
                message = f"`{written}` is not replaced, and `{name}` is not in the environment, so {outcome}"
                remedy = f'Write exactly `${{{name}}}`, or first copy it with `{name}="${{{name}}}"`.'
                severity = Severity.ERROR if aborts else None
                yield Problem("unrendered-script-param", message, self._text.span(offset), (), remedy, severity)

    def _undeclared(self) -> Iterator[Problem]:
        imports = any(argv[0] in (".", "source", "eval") for argv, _ in self._commands)
        seen = {*self._values, *self._filled, *(each.name for each in self._assignments)}
        seen.update(use.name for use in self._uses if use.operator.endswith("="))
        seen.update(name for each in every(tree.Declaration, self._body) for name in each.names)
        for argv, command in self._commands:
            if argv[0] in ("[", "[[", "test") and {"-n", "-z"} & set(argv):  # The script allows for its absence.
                seen.update(use.name for use in every(tree.Parameter, command))
        for use in self._uses:
            if use.name in seen or not self._is_placeholder(use) or _INHERITED.fullmatch(use.name):
                continue
            seen.add(use.name)
            meant = nearest(use.name, [*self._unused, NODE_IP])
            if meant in self._unused:
                self._unused.remove(meant)
            elif imports:
                continue
            message = f"`${{{use.name}}}` is neither a param of `{self._entry.name}` nor set by it, so it is empty"
            remedy = f"Did you mean `${{{meant}}}`?" if meant else ""
            yield Problem("undeclared-script-param", message, self._text.span(self._start(use)), remedy=remedy)

    def _overridden(self) -> Iterator[Problem]:
        settings = [(each.name, each.words) for each in self._assignments]
        settings += ((loop.name, loop.words) for loop in every(tree.For, self._body))
        for name, words in settings:
            parts = [part for word in words for part in word if getattr(part, "text", None) != ""]
            own = [use for use in every(tree.Parameter, words) if use.name == name]
            if name not in self._values or not parts or (own and len(parts) == 1 and parts[0] is own[0]):
                continue
            later = (use for use in self._uses if use.name == name and use.offset > parts[0].offset and use not in own)
            if use := next(filter(self._is_placeholder, later), None):
                message = f"`${{{name}}}` is replaced before the script runs, so it ignores what the script assigned"
                yield Problem("shadowed-script-variable", message, self._text.span(self._start(use)))

    def _pasted(self) -> Iterator[Problem]:
        bare = {self._start(use) for use in self._uses if not use.quoted}
        lists = [loop.words for loop in every(tree.For, self._body)]
        lists += (command.words for argv, command in self._commands if argv[0] in _TAKE_LISTS)
        may_split = {self._start(use) for use in every(tree.Parameter, tuple(lists))}
        reported = set()
        for match in PLACEHOLDER.finditer(self._text):
            name, start = match[1], match.start()
            if name not in self._values or name in reported:
                continue
            value, before = self._values[name], self._text[self._text.rfind("\n", 0, start) + 1 : start]
            remedy = f'Write `"${{{name}}}"`.'
            if before.endswith("\\") and not before.endswith("\\\\"):
                fault, remedy = "is replaced although a backslash precedes it", f"Write `\\${name}` to keep it."
            elif "\n" in value and before.lstrip().startswith("#"):
                fault, remedy = "is in a comment, which the newline in its value ends", "Take it out of the comment."
            elif start not in bare:
                continue
            elif "\n" in value:
                fault = "is not quoted, so the newline in its value starts another command"
            elif re.search(r"[ \t]#", before[-1:].rjust(1) + value):
                fault = "is not quoted, so the `#` in its value starts a comment"
            elif len(value.split()) > 1 and start not in may_split and not value.startswith("-"):
                fault = "is not quoted, so its value splits into several words"
            else:
                continue
            reported.add(name)
            yield Problem("unsafe-placeholder", f"`${{{name}}}` {fault}", self._text.span(start), remedy=remedy)
