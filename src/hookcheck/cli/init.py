"""`hookcheck init` and `hookcheck schema`."""

import argparse
import os
import sys
from pathlib import Path

from hookcheck.cli.console import AddCommand, Exit, complain
from hookcheck.config import NAME
from hookcheck.config.schema import SCHEMA_COPY, schema_text
from hookcheck.lint import discover
from hookcheck.model.errors import HookcheckError, UsageError
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.saving import save

_NEXT_STEPS = """
Next:
  hookcheck lint                                                   see what is there today
  hookcheck lint --write-baseline hookcheck-baseline.json          accept that for now
  hookcheck lint --baseline hookcheck-baseline.json                the gate: it fails only on what is new
  hookcheck doctor                                                 see whether this machine can run the cases
  pytest --hookcheck --hookcheck-baseline=hookcheck-baseline.json  run them on throwaway nodes"""


def register(add_command: AddCommand) -> None:
    parser = add_command("init", help=f"write a {NAME} with a case for each bundle")
    parser.add_argument("--print", action="store_true", help="print the configuration and write nothing")
    parser.set_defaults(run=run)
    add_command("schema", help="print the configuration's JSON Schema, for editors").set_defaults(run=print_schema)


def run(arguments: argparse.Namespace) -> Exit:
    from hookcheck.run.cases.initial_config import draft_cases, draft_environments, render

    plugins = Plugins.load()
    project = plugins.open_project(Path.cwd())
    if not arguments.print:
        _refuse_to_replace(project)
    found = discover([], project, plugins)
    for failure in found.failures:
        complain(failure, traceback=arguments.traceback)
    if found.failures:
        return Exit.FAILURE
    if not found.bundles:
        complain(HookcheckError("Found no bundle here, so nothing was written.", "Run this at the top of your hooks."))
        return Exit.NOTHING_TO_CHECK
    drafts = draft_cases(found.bundles, project)
    environments = draft_environments(found.bundles, project)
    text = render(drafts, environments)
    if arguments.print:
        sys.stdout.write(text)
        return Exit.CLEAN

    save(Path(NAME), text)
    cases = [draft for draft in drafts if draft.is_nameable]
    running = sum(draft.runs for draft in cases)
    print(f"Wrote {NAME} with a case for each bundle: {running} to run, {len(cases) - running} only to lint.")
    if written := sum(not table.is_guess for table in environments):
        print(f"It has a [[bundle]] for each environment that the project's command lines show: {written}.")
    if not os.path.lexists(SCHEMA_COPY):
        save(Path(SCHEMA_COPY), schema_text(plugins.settings))
        print(f"Wrote {SCHEMA_COPY}, with which editors complete and check it.")
    for draft in drafts:
        if draft.needs:
            print(f"{draft.path!a} {draft.needs}.")
    print(_NEXT_STEPS)
    return Exit.CLEAN


def print_schema(_: argparse.Namespace) -> Exit:
    sys.stdout.write(schema_text(Plugins.load().settings))
    return Exit.CLEAN


def _refuse_to_replace(project: Project) -> None:
    """A new file would also hide a `[tool.hookcheck]` beside it, or a configuration further up."""
    if existing := project.cwd / NAME if os.path.lexists(project.cwd / NAME) else project.config.file:
        raise UsageError(
            f"{project.display(existing)} already configures hookcheck here, so nothing was written.",
            "`hookcheck init --print` shows the cases, for you to copy those that it lacks.",
        )
