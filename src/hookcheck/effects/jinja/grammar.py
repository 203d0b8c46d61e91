"""Parses Jinja as it is written, with the delimiters that it asks for, and says why it does not parse."""

import re
from functools import lru_cache
from typing import NamedTuple

from jinja2 import TemplateSyntaxError, nodes
from jinja2.parser import Parser

from hookcheck.effects.jinja.parsing import environment, is_template, only_names, statements, with_literal_backslashes
from hookcheck.model import limits

DELIMITERS = tuple(f"{tag}_{side}_string" for tag in ("block", "variable", "comment") for side in ("start", "end"))
_PREFIXES = ("line_statement_prefix", "line_comment_prefix")
_HEADER = re.compile(r"#jinja2:(.*)")
_OVERRIDE = re.compile(r"""(\w+)\s*:\s*(['"])(.+?)\2""")
_OPTIONAL_TAG = re.compile(r"unknown tag '(?:trans|debug)'")  # `ansible.cfg` can switch their extensions on.


class Fault(NamedTuple):
    reason: str
    line: int


@lru_cache(maxsize=8192)
def parsed(
    source: str, is_bare: bool, is_file: bool, delimiters: tuple[tuple[str, str], ...]
) -> tuple[nodes.Template | None, Fault | None]:
    """The tree or the fault. Neither, for what is past a limit or may parse with other settings."""
    if len(source) > limits.TEMPLATE_TAGS and source.count("{") > 2 * limits.TEMPLATE_TAGS:
        return None, None
    settings = dict(delimiters)
    if header := _HEADER.match(source):
        settings |= {key: value for key, _, value in _OVERRIDE.findall(header[1]) if key in DELIMITERS + _PREFIXES}
        source = source[header.end() :]
    is_bare = is_bare and not is_template(source)
    if is_bare:
        source = f"{{{{ {source} }}}}"
    if not settings and "\n" not in source and (simple := only_names(source)):
        return nodes.Template(simple.body), None
    try:
        body = _body(settings, source, is_file)
    except TemplateSyntaxError as error:
        reason = error.message or "invalid syntax"
        return None, None if _OPTIONAL_TAG.search(reason) else Fault(reason, error.lineno)
    except (SyntaxError, ValueError, RecursionError, AssertionError):  # Huge numbers, depth, equal delimiters.
        return None, None
    if is_bare and isinstance(body[0], nodes.Output) and len(body[0].nodes) > 1:
        return None, Fault("unexpected '}'", 1)
    return nodes.Template(body), None


def _body(settings: dict[str, str], source: str, is_file: bool) -> list[nodes.Node]:
    try:
        return _statements(settings, source)
    except TemplateSyntaxError:
        if is_file or "\\" not in source:
            raise
        return _statements(settings, with_literal_backslashes(source))


def _statements(settings: dict[str, str], source: str) -> list[nodes.Node]:
    if not settings:
        return statements(source)
    return Parser(environment().overlay(**settings), source).subparse()  # type: ignore[arg-type]
