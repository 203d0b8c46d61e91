"""The manual's links, its configuration examples and its generated page."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hookcheck.config.schema import schema_for
from hookcheck.config.validation import validate
from hookcheck.plugins import Plugins
from manual import CHECKOUT, PAGES, blocks, prose, read

CASE_KEYS = {"ignore", "values", "reset", "order", "prepare"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "examples/hookcheck-k0sctl/README.md"])
def test_relative_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = (CHECKOUT / page).parent / path if path else CHECKOUT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(read(page), "toml")])
def test_toml_examples_satisfy_the_schema(page):
    for _, text in blocks(read(page), "toml"):
        table = tomllib.loads(text)
        if table.keys() & {"project", "tool"}:  # A pyproject.toml.
            table = table.get("tool", {}).get("hookcheck", {})
        elif table and table.keys() <= CASE_KEYS:  # Some keys of a case.
            table = {"case": [{"path": "bundle", **table}]}
        validate(table, schema_for(Plugins.load().settings), Path(page))


def test_the_list_of_rules_is_up_to_date():
    done = subprocess.run([sys.executable, CHECKOUT / "scripts/rule-docs", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
