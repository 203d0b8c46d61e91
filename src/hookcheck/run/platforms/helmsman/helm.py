"""The commands with which Helmsman makes its namespaces and releases."""

import json
import time
from collections.abc import Sequence

from hookcheck.formats.helmsman.releases import Namespace, Release
from hookcheck.model.errors import HookcheckError
from hookcheck.run.platforms.helmsman.sources import Sources, known
from hookcheck.run.platforms.helmsman.terminal import Terminal

_ACCOUNT_SECONDS = 30


def commands(release: Release, scenario: str, sources: Sources) -> list[list[str]]:
    name, where = known(release.name), ["--namespace", known(release.namespace)]
    if scenario == "delete":
        return [["helm", "uninstall", name, *where]]
    argv = ["helm", "upgrade", name, sources.chart(release), "--install", *where]
    for file in (*map(sources.file, release.values_files), *map(sources.secrets, release.secrets_files)):
        argv += ["-f", file]
    for flag, table in (("--set", release.set_values), ("--set-string", release.set_strings)):
        for key, value in table.items():
            argv += [flag, known(f"{key}={value}").replace(",", r"\,")]
    for key, path in release.set_files.items():
        argv += ["--set-file", known(f"{key}={path}")]
    argv += ["--wait"] * release.wait + ["--no-hooks"] * release.no_hooks
    argv += ["--timeout", f"{release.timeout}s"] if release.timeout else []
    argv += map(known, release.helm_flags)
    return [argv, ["helm", "test", name, *where]] if release.test else [argv]


def rendered(upgrade: Sequence[str], terminal: Terminal) -> str:
    """The manifests that this `helm upgrade` would apply."""
    return terminal.read(["helm", "template", *(word for word in upgrade[2:] if word != "--install")])


def create_namespaces(names: Sequence[Namespace], terminal: Terminal) -> None:
    for namespace in names:
        metadata = {"name": namespace.name, "labels": {**namespace.labels}, "annotations": {**namespace.annotations}}
        if not (namespace.labels or namespace.annotations) and terminal.get("namespace", namespace.name):
            continue
        document = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        result = terminal.run(["kubectl", "apply", "--server-side", "-f", "-"], stdin=document)
        if result.failure:
            cause = f"the namespace {namespace.name} could not be made: {result.output}"
            raise HookcheckError(cause, "Check its entry under `namespaces`.")
        # The API server refuses Pods until a controller has made this account.
        deadline = time.monotonic() + _ACCOUNT_SECONDS
        while not terminal.get("serviceaccount", "default", "-n", namespace.name) and time.monotonic() < deadline:
            time.sleep(0.2)
