"""Registers the built-in reporters. Each is imported only when it is asked to render."""

from functools import partial
from importlib import import_module

from hookcheck.hookspecs import Reporter, Terminal, hookimpl
from hookcheck.model.report import Report
from hookcheck.project import Project

_FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")


@hookimpl
def hookcheck_reporters() -> list[Reporter]:
    return [Reporter(name, partial(_render, name)) for name in _FORMATS]


def _render(name: str, report: Report, project: Project, terminal: Terminal) -> str:
    text: str = import_module(f"hookcheck.report.{name}").render(report, project, terminal)
    return text
