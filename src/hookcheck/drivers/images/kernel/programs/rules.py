"""What a setting of the kernel makes of a value. The keeper's settings.txt describes the rules."""

from __future__ import annotations

import errno
import os
import re

_NUMBER = re.compile(r"(-?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]*))")
_RANGES = {"int": f"{-(2**31)}..{2**31 - 1}", "long": f"0..{2**64 - 1}", "any": f"{-(2**63)}..{2**64 - 1}"}


def refusal(code: int = errno.EINVAL) -> OSError:
    return OSError(code, os.strerror(code))


def accepted(rule: str, written: str, old: str, *, is_sysctl: bool) -> str:
    """What the setting then reads as. Raises the error that the kernel would give."""
    word = written.strip()
    if rule == "fixed":
        raise refusal(errno.EACCES)
    if rule == "text":
        return written.partition("\n")[0]
    if rule == "bool":
        if not re.match(r"(?i)[01ynft]|on|off", word):
            raise refusal()
        return "Y" if re.match(r"(?i)[1yt]|on", word) else "N"
    if rule == "choice":
        options = [option.strip("[]") for option in old.split()]
        if word not in options:
            raise refusal()
        return " ".join(f"[{option}]" if option == word else option for option in options)
    if "|" in rule:
        if word not in rule.split("|"):
            raise refusal()
        return word
    # A sysctl takes as many numbers as it holds and ignores the rest. Given fewer, it keeps the others.
    held = old.split()
    words = word.split()[: len(held)] if is_sysctl else [word]
    if not words:
        raise refusal()
    return "\t".join([*(str(_number(each, _RANGES.get(rule, rule))) for each in words), *held[len(words) :]])


def _number(word: str, bounds: str) -> int:
    found = _NUMBER.fullmatch(word)
    if not found:
        raise refusal()
    sign, hexadecimal, octal, decimal = found.groups()
    number = int(sign + hexadecimal, 16) if hexadecimal else int(sign + (octal or decimal), 8 if octal else 10)
    least, most = bounds.split("..")
    if not int(least) <= number <= int(most or 2**31 - 1):
        raise refusal()
    return number


def described(rule: str, value: str) -> str:
    """Completes "It takes"."""
    if rule == "choice" or "|" in rule:
        return "one of: " + ", ".join(re.findall(r"[^][|\s]+", value if rule == "choice" else rule))
    least, _, most = rule.partition("..")
    if most:
        return f"a whole number from {least} to {most}"
    return {"fixed": "no value, as it is read-only", "bool": "Y or N"}.get(rule, "a whole number")


def selected(choice: str) -> str:
    return choice.partition("[")[2].partition("]")[0]
