"""`hookcheck rules` and `hookcheck explain`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from hookcheck.cli.console import AddCommand, Exit
from hookcheck.model.rule import Rule
from hookcheck.plugins import Plugins

_MOST_SHOWN_BYTES = 4096


def register(add_command: AddCommand) -> None:
    parser = add_command("rules", help="list the rules")
    add_rules_dir(parser)
    parser.set_defaults(run=list_rules)
    parser = add_command("explain", help="show a rule's page and examples")
    parser.add_argument("rule", metavar="RULE", help="an id from `hookcheck rules`")
    add_rules_dir(parser)
    parser.set_defaults(run=explain)


def add_rules_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules-dir",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="also load the rules in this directory, whose code runs as you (repeatable)",
    )


def list_rules(arguments: argparse.Namespace) -> Exit:
    rules = Plugins.load(rule_directories=arguments.rules_dir).rules
    width = max(map(len, rules))
    for rule in rules.values():
        print(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}")
    return Exit.CLEAN


def explain(arguments: argparse.Namespace) -> Exit:
    print("\n\n".join(filter(None, _manual(Plugins.load(rule_directories=arguments.rules_dir).rule(arguments.rule)))))
    return Exit.CLEAN


def _manual(rule: Rule) -> Iterator[str]:
    """The paragraphs of the page and the examples, as Markdown."""
    page = rule.page
    yield from (f"# {rule.id} ({page.severity})", page.summary, f"**Fix:** {page.remedy}", page.body)
    if page.examples is None:
        return
    for kind in ("failing", "passing"):
        example = page.examples / kind
        files = sorted(path for path in example.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        if files:
            yield f"## A {kind} example"
        for file in files:
            name = file.relative_to(example).as_posix()
            yield f"`{name.removesuffix('.symlink')}`, a symbolic link to" if file.suffix == ".symlink" else f"`{name}`"
            yield indent(_shown(file), "    ")


def _shown(file: Path) -> str:
    content = file.read_bytes()
    if b"\0" in content or len(content) > _MOST_SHOWN_BYTES:
        return f"({len(content):,} bytes, not shown)"
    return content.decode(errors="backslashreplace").rstrip() or "(empty)"
