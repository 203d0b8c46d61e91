"""The module that the entry point names. It answers hookcheck's hooks."""

from pathlib import Path

from hookcheck.api import Format, Settings, hookimpl, rules_in
from hookcheck_k0sctl import cluster_file, converges, dinitctl, installer


@hookimpl
def hookcheck_formats():
    settings = Settings(case=(installer.K0S_CONFIG, converges.PREVIOUS_VALUES))
    return [Format("k0sctl", cluster_file.find, cluster_file.load, platform=installer.K0sctl, settings=settings)]


@hookimpl
def hookcheck_checks():
    return [converges.CHECK]


@hookimpl
def hookcheck_commands():
    return {"dinitctl": dinitctl.grammar}


@hookimpl
def hookcheck_rules():
    return rules_in(Path(__file__).with_name("rules"))
