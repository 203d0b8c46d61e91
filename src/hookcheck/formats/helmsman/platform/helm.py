"""The commands with which Helmsman makes its namespaces and releases."""

import json
import re
import time
from collections.abc import Collection, Sequence

from hookcheck.formats.helmsman.platform import evidence, lookup, work
from hookcheck.formats.helmsman.platform.sources import LocalSources, known
from hookcheck.formats.helmsman.platform.terminal import CommandResult, Workstation
from hookcheck.formats.helmsman.releases import DeclaredNamespace, Release
from hookcheck.harness.cluster.access import Object
from hookcheck.harness.cluster.api import Reference
from hookcheck.model.errors import HookcheckError

_ACCOUNT_SECONDS = 30
_IMAGE = re.compile(r"""\bimage"?:[ \t]*["']?(\w[\w./:@-]*)""")
_HOOK_EVENTS = re.compile(r"""helm\.sh/hook["']?:(.*)""")
_JOB = re.compile(r"^kind: (?:Cron)?Job$", re.MULTILINE)


def commands(release: Release, scenario: str, sources: LocalSources) -> list[list[str]]:
    name, where = known(release.name), ["--namespace", known(release.namespace)]
    if scenario == "delete":
        return [["helm", "uninstall", name, *where]]
    argv = ["helm", "upgrade", name, sources.chart(release), "--install", *where]
    for file in (*map(sources.values, release.values_files), *map(sources.secrets, release.secrets_files)):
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


def rendered(upgrade: Sequence[str], terminal: Workstation) -> str:
    """The manifests that this `helm upgrade` would apply."""
    return terminal.read(["helm", "template", *(word for word in upgrade[2:] if word != "--install")])


def images(manifests: str) -> set[str]:
    return set(_IMAGE.findall(manifests))


def awaited_images(argv: Sequence[str], manifests: str) -> set[str]:
    """Those without which this command can only time out: of the chart's hooks, and with `--wait` of its servers."""

    def is_awaited(document: str) -> bool:
        if events := _HOOK_EVENTS.search(document):
            return "--no-hooks" not in argv and ("test" in events[1]) == (argv[1] == "test")
        return bool({"--wait", "--atomic"} & {*argv}) and ("--wait-for-jobs" in argv or not _JOB.search(document))

    return images("\n".join(filter(is_awaited, manifests.split("\n---"))))


def run(argv: Sequence[str], namespace: str, awaited: Collection[str], terminal: Workstation) -> CommandResult:
    """A failure shows the Pods that helm was waiting for."""

    def pending() -> list[Object]:
        pods = lookup.pods(terminal.api, namespace) if awaited else []
        unready = (pod for pod in pods if not work.is_ready(pod) and pod["status"].get("phase") != "Succeeded")
        return [pod for pod in unready if any(image in awaited for image in work.images(pod))]

    def dead_end() -> str:
        return next(filter(None, (work.missing_image(pod, ()) for pod in pending())), "")

    result, reason = terminal.run_unless(argv, dead_end)
    if not result.failure:
        return result
    shown = evidence.gather(terminal, namespace, pending())
    return (
        CommandResult(reason, shown) if reason else CommandResult(result.failure, f"{result.output}\n{shown}".strip())
    )


def create_namespaces(names: Sequence[DeclaredNamespace], terminal: Workstation) -> None:
    for namespace in names:
        metadata = {"name": namespace.name, "labels": {**namespace.labels}, "annotations": {**namespace.annotations}}
        existing = terminal.api.find(Reference("v1", "Namespace", "", namespace.name))
        if existing and not (namespace.labels or namespace.annotations):
            continue
        document = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        result = terminal.run(["kubectl", "apply", "--server-side", "-f", "-"], stdin=document)
        if result.failure:
            cause = f"the namespace {namespace.name} could not be made: {result.output}"
            raise HookcheckError(cause, "Check its entry under `namespaces`.")
        # The API server refuses Pods until a controller has made this account.
        deadline = time.monotonic() + _ACCOUNT_SECONDS
        account = Reference("v1", "ServiceAccount", namespace.name, "default")
        while not terminal.api.find(account) and time.monotonic() < deadline:
            time.sleep(0.05)
