"""Whether two versions of a text file set the same."""

import re
from collections import defaultdict

from hookcheck.harness.volatile import any_of
from hookcheck.run.checks.comparison.ends import common_ends
from hookcheck.run.checks.structured import documents

_COMMENT = re.compile(r"\s*(?:$|;|#(?!!|include|cloud-config))")
_SECTION = re.compile(r"\[[^\[\]]+\]$|(?:Match|Host)\s")
_ASSIGNMENT = re.compile(r"([^=]+?)\s*=\s*(.*)")
# Lines that are nested, that refer to others, or of which the first match wins.
_PLACED = re.compile(r"^[\s<\[-]|[{}$\\]|:$|^[#@]?(?:include|source|allow|deny|accept|reject|drop|permit)", re.I)
_ORDERED_FILES = any_of(("/etc/pam.d/*", "/etc/sudoers*", "*.rules", "*/rules.v[46]", "*.sh", "*.nft", "*/pg_hba.conf"))
_PROSE = any_of(("/etc/motd*", "/etc/issue*", "*banner*", "*.md", "*.txt"))  # Here `#` starts no comment.


def sets_nothing(text: str) -> bool:
    return not _settings(text)


def is_cosmetic(path: str, one: str, other: str) -> bool:
    """Whether they differ only in comments, layout, empty sections, or the order of independent settings."""
    if _PROSE.fullmatch(path):
        return False
    if data := documents(path, one, other):
        return data[0] == data[1]
    first, second = _settings(one), _settings(other)
    if first == second:
        return True
    if _ORDERED_FILES.fullmatch(path) or one.startswith("#!"):
        return False
    start, end = common_ends(first, second)
    moved = first[start : len(first) - end]
    return _by_key(first) == _by_key(second) and not any(_PLACED.search(line) for _, line in moved)


def _settings(text: str) -> list[tuple[str, str]]:
    """Each line that sets something, after the heading of its section."""
    section, found = "", []
    for line in map(str.rstrip, text.splitlines()):
        if _SECTION.match(line) and not _is_a_list(line):
            section = line
        elif not _COMMENT.match(line):
            found.append((section, line))
    return found


def _is_a_list(heading: str) -> bool:
    """A list on a line of its own, as in JSON, looks like a heading."""
    return bool(re.match(r"""\[\s*["'{\d]|\[.*,""", heading))


def _by_key(settings: list[tuple[str, str]]) -> dict[tuple[str, str], list[str]]:
    """Lines with one key stay in their order, as one of them wins."""
    groups = defaultdict(list)
    for section, line in settings:
        assignment = _ASSIGNMENT.fullmatch(line)
        key = assignment[1] if assignment else line.rsplit(maxsplit=1)[0]
        groups[section, key].append(line)
    return groups
