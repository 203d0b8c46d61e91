"""The loader reports a value whose first word is no program, which Helmsman cannot start."""

import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, fill
from hookcheck.formats.helmsman.fields import Field
from hookcheck_rules.helmsman.dsf import readings

_OPERATOR = re.compile(r"\|\|?|&&?|;|\d?>>?.*|<<?|[^;]+;|~(?:/.*)?|.*`.*|\$\(.*")
# Inside a word, an operator may be part of a pattern or a URL, so what follows it must look like shell code too.
_JOINED_OPERATOR = re.compile(
    r"[\w./-]+(?:(?:\|\|?|&&|;)(?:kubectl|helm|echo|sleep|exit|grep|awk|sed|jq|tee|xargs|wc|(?:ba)?sh)|>>?\.?/.+)"
)
_PATTERN_READERS = ("grep", "egrep", "pgrep", "sed", "awk", "jq", "yq")
_QUOTED = re.compile(r"""(?:[\w.-]+=)*["'].*""")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        for hook in dsf.commands:
            yield from _shell_syntax(hook, hook.value.split())


def _shell_syntax(hook: Field, words: list[str]) -> Iterator[Problem]:
    def is_operator(word: str) -> bool:
        return bool(
            _OPERATOR.fullmatch(word) or (words[0] not in _PATTERN_READERS and _JOINED_OPERATOR.fullmatch(word))
        )

    written = hook.written.split()
    for word in (fill(word, "x") for word in words):
        shown = f"`{word}`" if word in written else "shell syntax"
        certain = is_operator(word) or _QUOTED.fullmatch(word)
        if certain or ("*" in word and "/" in word and "[" not in word):
            message = f"no shell reads `{hook.key}`, so {shown} reaches `{written[0]}` as a literal argument"
            harmless = words[0] in ("echo", "printf") and not any(map(is_operator, words))
            severity = None if certain and not harmless else Severity.WARNING
            yield Problem("hook-needs-shell", message, hook.span, severity=severity)
            return
