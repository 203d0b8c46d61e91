"""The flags that say what `hookcheck lint` checks, and what it fails on."""

import argparse
import os
from pathlib import Path

from hookcheck.lint.options import LintOptions, names_in
from hookcheck.model.cache_home import cache_home
from hookcheck.syntax.files import normal


def add_strictness(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--strict-analysis", action="store_true", help="fail on code that could not be analysed")


def add_options(parser: argparse.ArgumentParser) -> None:
    add_strictness(parser)
    rules = parser.add_argument_group("rules", "Each of these may be repeated. Separate names with commas.")
    for flag, name, metavar, purpose in (
        ("--select", "select", "RULES", "report only these rules, such as 'forbidden-*'"),
        ("--ignore", "ignore", "RULES", "do not report these rules"),
        ("--with", "linters", "PROGRAMS", "also run these: helm, yamllint, ansible-lint, shellcheck"),
    ):
        rules.add_argument(flag, dest=name, action="append", default=[], metavar=metavar, help=purpose)
    rules.add_argument(
        "--rules-dir", action="append", default=[], type=Path, metavar="DIR", help="load and run the rules in DIR"
    )

    baseline = parser.add_argument_group("baseline").add_mutually_exclusive_group()
    baseline.add_argument("--baseline", type=Path, metavar="FILE", help="waive the findings that FILE records")
    baseline.add_argument("--write-baseline", type=Path, metavar="FILE", help="record today's findings in FILE")

    changes = parser.add_argument_group("changes").add_mutually_exclusive_group()
    changes.add_argument(
        "--changed-since", metavar="REF", help="check only the bundles that the changes since a git revision touch"
    )
    changes.add_argument(
        "--changed", action="store_true", help="take each PATH for a changed file, and check the bundles they touch"
    )

    speed = parser.add_argument_group("speed", "Neither changes the result.")
    speed.add_argument("--jobs", "-j", type=_count, metavar="N", help="use N processes (default: one for each core)")
    speed.add_argument("--no-cache", action="store_true", help="neither read nor write results in $HOOKCHECK_CACHE")


def chosen(arguments: argparse.Namespace) -> LintOptions:
    return LintOptions(
        strict=arguments.strict,
        strict_analysis=arguments.strict_analysis,
        select=names_in(arguments.select, "--select"),
        ignore=names_in(arguments.ignore, "--ignore"),
        baseline=arguments.write_baseline or arguments.baseline,
        writes_baseline=arguments.write_baseline is not None,
        changed_since=arguments.changed_since,
        changed=tuple(map(normal, arguments.paths)) if arguments.changed else None,
        linters=names_in(arguments.linters, "--with"),
        cache=None if arguments.no_cache else cache_directory(),
        jobs=arguments.jobs,
    )


def cache_directory() -> Path | None:
    try:
        return cache_home(os.environ) / "lint"
    except (OSError, RuntimeError):
        return None


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)
