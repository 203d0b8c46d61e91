"""The report as one HTML page, which loads nothing and has no script."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from hookcheck.report.escaping import printable_lines
from hookcheck.report.summary import counted
from hookcheck.run.report.results import Results, duration
from hookcheck.run.report.timeline import timeline


def render(results: Results) -> str:
    style, template = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.html.j2"))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_printable
    )
    environment.filters.update(duration=duration, counted=counted, timeline=timeline, tint=_tint)
    return (
        environment.from_string(template)
        .render(
            results=results,
            style=Markup(style),
            style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        )
        .lstrip()
    )


def _printable(value: object) -> object:
    return printable_lines(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _tint(text: str) -> list[tuple[str, str]]:
    """Each line with its part in a diff, if it is in one. A diff in a message ends where its indentation does."""
    lines, margin = [], None
    for line in text.split("\n"):
        body = line.lstrip(" ")
        depth = len(line) - len(body)
        if body.startswith("@@ -"):
            margin = depth
        elif margin is not None and depth < margin:
            margin = None
        lines.append(({"+": "add", "-": "del", "@": "hunk"}.get(body[:1], "") if depth == margin else "", line))
    return lines
