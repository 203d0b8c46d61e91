"""The helm commands with which Helmsman makes its releases."""

from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.platform.sources import LocalSources, known
from hookcheck.formats.helmsman.releases import Release


def commands(release: Release, scenario: str, invocation: HelmsmanCommand, sources: LocalSources) -> list[list[str]]:
    name, where = known(release.name), ["--namespace", known(release.namespace)]
    if scenario == "delete":
        return [["helm", "uninstall", name, *where]]
    argv = ["helm", "upgrade", name, sources.chart(release), "--install", *where]
    for file in (*map(sources.values, release.values_files), *map(sources.secrets, release.secrets_files)):
        argv += ["-f", file]
    set_files = {key: sources.word(path) for key, path in release.set_files.items()}
    tables = {"--set": release.set_values, "--set-string": release.set_strings, "--set-file": set_files}
    for flag, table in tables.items():
        for key, value in table.items():
            argv += [flag, known(f"{key}={value}").replace(",", r"\,")]
    argv += ["--wait"] * release.wait + ["--no-hooks"] * release.no_hooks
    argv += ["--timeout", f"{release.timeout}s"] if release.timeout else []
    argv += ["--history-max", str(release.max_history)] if release.max_history else []
    argv += map(known, release.helm_flags)
    argv += ["--force"] * invocation.has("force-upgrades")
    if release.post_renderer and sources.local_chart(release):
        argv += ["--post-renderer", sources.word(release.post_renderer)]
    return [argv, ["helm", "test", name, *where]] if release.test else [argv]
