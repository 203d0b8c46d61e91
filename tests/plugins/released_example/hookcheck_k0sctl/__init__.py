"""The module that the entry point names. It answers hookcheck's hooks."""

from pathlib import Path

from hookcheck.api import Format, hookimpl, rules_in
from hookcheck_k0sctl import cluster_file, dinitctl


@hookimpl
def hookcheck_formats():
    return [Format("k0sctl", cluster_file.find, cluster_file.load)]


@hookimpl
def hookcheck_commands():
    return {"dinitctl": dinitctl.grammar}


@hookimpl
def hookcheck_rules():
    return rules_in(Path(__file__).with_name("rules"))
