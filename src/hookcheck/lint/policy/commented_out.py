"""Tells code that was commented out from a remark. In doubt it is code, as a suppression must not pass over code."""

import re

_DIRECTIVE = re.compile(r"(?:hookcheck|noqa|nosec|shellcheck|yamllint|yaml-language-server|checkov|kics-scan)\b")
_LABEL = re.compile(r"(?:note|reason|see|todo|why|ticket|issue|owner):\s|https?://", re.IGNORECASE)
_DATA = re.compile(
    r"""-(?:\s*$|\s+(?:[{\[&*]|[\w./-]+\s*(?:#|$)))"""  # An item.
    r"""|(?:-\s+)?(?:[a-z_][\w./-]*|"[^"]*"|'[^']*'):(?:\s|$)"""  # A YAML key.
    r"""|\[\[?[\w."' -]+\]\]?\s*(?:#|$)|[\w."'-]+\s*="""  # A TOML table or key.
)
_SHELL_SYNTAX = re.compile(r"^[\w-]*(?:[=/]|\(\))|^[.\[({\"$]|^\S+\s+--?\w|&&|\|\||\s[|<>]+\s|;\s*(?:then|do)\b|\\$")
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
_COMMON_WORDS = frozenset(
    """
    a after an and are as at be because before but by can cannot does from has have here is it its must no not of on
    only or see since so that the there this to until was we when which will with without
    """.split()  # noqa: SIM905
)


def is_code(comment: str, *, is_data: bool) -> bool:
    """`comment` is from YAML or TOML if `is_data`, and else from a script."""
    text = comment.lstrip("# \t").strip()
    if not re.search(r"\w", text) or _DIRECTIVE.match(text) or _LABEL.match(text):
        return False
    if is_data:
        return bool(_DATA.match(text))
    if _SHELL_SYNTAX.search(re.sub(r"`[^`]*`", "_", text)):
        return True
    return not text[0].isupper() and _COMMON_WORDS.isdisjoint(_QUOTED.sub("", text).replace(",", " ").split())
