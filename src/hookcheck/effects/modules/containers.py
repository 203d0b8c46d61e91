"""Modules that talk to a container engine or an HTTP API. Where a command does the same, its grammar decides."""

import shlex
from collections.abc import Iterator

from hookcheck.effects.modules.arguments import as_text, flag, state, text, texts, undecided, value, volatility
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome, RunCommand
from hookcheck.model.holes import is_known


def _container(call: ModuleCall) -> Iterator[Outcome]:
    wanted = state(call, "started")
    name = f"container/{text(call, 'name')}"
    if wanted == "absent":
        yield Change(Verb.DELETE, Resource.OBJECT, name)
        return
    yield Change(Verb.CHANGE, Resource.OBJECT, name, hazard=volatility(call.args))
    if wanted is None:
        yield undecided(call)
    elif wanted in ("started", "healthy") and (image := text(call, "image")):
        entrypoint = _words(call, "entrypoint")
        options = (*_run_options(call), *(("--entrypoint", entrypoint[0]) if entrypoint else ()))
        yield RunCommand(("docker", "run", "--rm", *options, image, *entrypoint[1:], *_words(call, "command")))


def _run_options(call: ModuleCall) -> Iterator[str]:
    if flag(call, "privileged"):
        yield "--privileged"
    for option, argument in (
        ("--pid", "pid_mode"),
        ("--network", "network_mode"),
        ("--cap-add", "capabilities"),
        ("--volume", "volumes"),
    ):
        for setting in texts(call, argument):
            yield from (option, setting)


def _words(call: ModuleCall, argument: str) -> list[str]:
    given = value(call, argument)
    if isinstance(given, list | tuple):
        return [as_text(word) for word in given]
    try:
        return shlex.split(text(call, argument))
    except ValueError:
        return text(call, argument).split()


def _swarm(call: ModuleCall) -> Iterator[Outcome]:
    if value(call, "labels") or value(call, "labels_to_remove") or text(call, "labels_state") == "replace":
        yield Change(Verb.CHANGE, Resource.NODE_LABELS, "Docker swarm labels")


def _config(call: ModuleCall) -> Iterator[Outcome]:
    if text(call, "name").startswith("com.docker.ucp.config"):
        yield Change(Verb.CHANGE, Resource.MKE, "the MKE configuration")
    elif hazard := volatility(call.args):
        yield Change(Verb.CHANGE, Resource.OBJECT, f"config/{text(call, 'name')}", hazard=hazard)


def _uri(call: ModuleCall) -> Iterator[Outcome]:
    method = text(call, "method", default="GET")
    if not is_known(method):
        yield undecided(call, "method")
    elif method.upper() not in ("GET", "HEAD", "OPTIONS"):
        body = ("--data", text(call, "body")) if text(call, "body") else ()
        yield RunCommand(("curl", "--request", method.upper(), *body, text(call, "url")))
    if destination := text(call, "dest"):
        yield Change(Verb.WRITE, Resource.FILE, destination)


GRAMMARS: dict[str, ModuleGrammar] = {
    "docker_config": _config,
    "docker_container": _container,
    "docker_node": _swarm,
    "docker_swarm": _swarm,
    "podman_container": _container,
    "uri": _uri,
}
