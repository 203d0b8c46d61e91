"""Whether `pipefail` could break a script that works without it."""

import re

from hookcheck.api import ScriptRun, Text, written_commands

# Any other command may leave early, which kills the stage before it, or may only look for that stage's error.
_READS_TO_THE_END = re.compile(
    r"(?:sudo (?:-E )?)?(?:apt-key|base64|cat|chpasswd|cut|envsubst|gpg|gunzip|gzip|jq|kubectl|sha\d+sum"
    r"|sort|tail|tar|tee|tr|uniq|wc|xargs|(?:ba)?sh(?!.* -\w*c)|awk(?!.*\bexit\b)|sed(?!.*[qQ]\b))(?: |$)",
    re.DOTALL,
)
_FAILS_TO_ANSWER = re.compile(r"\b(?:[efpz]?grep|yes|diff|ls|which|command -v|status|is-\w+|crontab)\b")
_PIPE = r"(?<!\|)\|(?!\|)"
# It stops at the next redirection, or a line with many would take quadratic time.
_EXPECTS_AN_ERROR = re.compile(rf"[2&]>(?:(?![2&]>)[^\n;|]|\\\n)*{_PIPE}|\|&")
_INTO_COMPOUND = re.compile(rf"{_PIPE}[\s\\]*(?:[({{]|(?:while|until|for|if|case)\b)")


def has_fragile_pipeline(script: ScriptRun) -> bool:
    """One in a sourced file counts too."""
    return any(map(_has_one, (script.text, *(text for own in script.sourced.values() for text in own))))


def _has_one(text: Text) -> bool:
    if _EXPECTS_AN_ERROR.search(text) or _INTO_COMPOUND.search(text):
        return True
    return any(
        not _READS_TO_THE_END.match(" ".join(command.words))
        or any(not stage or _FAILS_TO_ANSWER.search(" ".join(stage)) for stage in command.before)
        for command in written_commands(text)
        if command.before
    )
