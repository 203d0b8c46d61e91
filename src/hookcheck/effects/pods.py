"""Runs the commands of a Pod's containers, and keeps what reaches beyond them."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hookcheck.effects.commands.options import parse
from hookcheck.effects.config_maps import ConfigMaps
from hookcheck.effects.execution import Execution
from hookcheck.effects.paths import absolute
from hookcheck.effects.reach import WHOLE_NODE, Reach
from hookcheck.effects.record import Record, Site
from hookcheck.effects.shell.result import NO_STREAMS, Result, Streams
from hookcheck.kubernetes.objects import Object, Trail, dig, entries, pod_trail, position
from hookcheck.model.effect import Guard
from hookcheck.model.holes import Hole, show
from hookcheck.model.source import Piece, SplicedText, Text, located

# The entry point of the image with which GKE's samples, and many others, set up a node.
_STARTUP_SCRIPT_IMAGE = ("nsenter", "-t", "1", "-m", "-u", "-i", "-n", "-p", "--", "bash", "-c")
_REFERENCE = re.compile(r"\$\$|\$\(([\w.-]+)\)")
# A script that stops while such a value is not filled in would otherwise seem to do nothing.
_PLACEHOLDER = re.compile(r"[A-Z]+(?:_[A-Z]+)+|<[\w -]+>|\$\{\w+\}|__\w+__|(?i:change|replace)[-_]?(?i:me)")
_PAUSE_IMAGE = re.compile(r"(?:^|/)pause(?:-a[mr][dm]64)?(?:[:@][^/]*)?$")


def run_pods(document: Object, record: Record, site: Site, siblings: Sequence[object] = ()) -> None:
    """Records what the Pods of one object do to their node and to the cluster.

    A ConfigMap among `siblings`, the objects that are applied with it, may hold the scripts that they mount.
    """
    trail = pod_trail(document)
    if trail is None or not isinstance(pod := dig(document, *trail), Mapping):
        return
    deferred = site.deferred or document["kind"] == "CronJob"
    outer = site.through(show(f"applies the {document['kind']} `{dig(document, 'metadata', 'name') or ''}`"))
    maps = ConfigMaps(siblings, dig(document, "metadata", "namespace"))
    for field in ("initContainers", "containers"):
        for index, container in enumerate(entries(pod, field)):
            for place, argv in _commands(container):
                span = position(document, (*trail, field, index, *place), site.span, at_key=True)
                # The project's own files are not in the image.
                at = outer._replace(span=span, deferred=deferred, directories=(), depth=site.depth + 1)
                _run(pod, container, argv, record, at, maps)


def _commands(container: Object) -> Iterator[tuple[Trail, list[str]]]:
    command, args = _words(container.get("command")), _words(container.get("args"))
    image = str(container.get("image")).rpartition("/")[2]
    if command:
        yield ("command",), command + args
    elif image.startswith("startup-script") and (index := _variable_index(container, "STARTUP_SCRIPT")) is not None:
        script = _words(dig(container, "env", index, "value")) or ["$(STARTUP_SCRIPT)"]
        yield ("env", index), [*_STARTUP_SCRIPT_IMAGE, *script]
    elif args and image.startswith("kubectl") and args[0] not in ("kubectl", "sh", "bash") and "/" not in args[0]:
        yield ("args",), ["kubectl", *args]
    elif args and not args[0].startswith("-"):  # A base image has no entry point, or one that runs its arguments.
        yield ("args",), args
    else:
        yield ("image",), []
    for moment in ("postStart", "preStop"):
        if argv := _words(dig(container, "lifecycle", moment, "exec", "command")):
            yield ("lifecycle", moment, "exec", "command"), argv


def _variable_index(container: Object, name: str) -> int | None:
    return next((index for index, each in enumerate(entries(container, "env")) if each.get("name") == name), None)


def _words(value: object) -> list[str]:
    if isinstance(value, str):
        return [value]
    return [word if isinstance(word, str) else str(word) for word in value] if isinstance(value, list) else []


def _run(pod: Object, container: Object, argv: list[str], record: Record, site: Site, maps: ConfigMaps) -> None:
    reach = Reach.of(pod, container)
    if not argv:
        if not reach.is_confined and not _PAUSE_IMAGE.search(str(container.get("image"))):
            record.unseen(f"the entry point of `{show(str(container.get('image')))}`, which can reach its node", site)
        return
    variables = _environment(container, site, maps)
    directory = container.get("workingDir")
    streams = Streams(cwd=directory if isinstance(directory, str) else "")
    streams = streams._replace(variables=tuple((name, (value,)) for name, value in variables.items()))
    inside = _Container(record, reach)
    for path, texts in maps.mounted(pod, container).items():
        inside.record.written[path] = (tuple(located(text, site.span) for text in texts), site.span)
    record.reached.add(site.span)
    try:
        inside.command([_expanded(located(word, site.span), variables) for word in argv], site, streams)
    finally:
        inside.hand_over()
        record.steps = inside.record.steps


def _environment(container: Object, site: Site, maps: ConfigMaps) -> dict[str, str]:
    variables = maps.imported(container)
    for entry in entries(container, "env"):
        name, value = str(entry.get("name")), entry.get("value")
        if isinstance(value, str) and _PLACEHOLDER.fullmatch(value):
            variables[name] = located(Hole.UNKNOWN.named(name), site.span)
        elif isinstance(value, str):
            variables[name] = _expanded(located(value, site.span), variables)
        else:
            mapped = maps.value(dig(entry, "valueFrom", "configMapKeyRef"))
            variables[name] = located(Hole.UNKNOWN.named(name) if mapped is None else mapped, site.span)
    return variables


def _expanded(word: Text, variables: Mapping[str, str]) -> Text:
    """The kubelet replaces `$(NAME)` and `$$` before any shell sees them."""
    pieces, done = [], 0
    for match in _REFERENCE.finditer(word):
        value = variables.get(match[1], match[0]) if match[1] else "$"
        is_script = isinstance(value, Text) and "\n" in value  # A finding in it belongs on its own line.
        piece = Piece(value, located(value, word.span())) if is_script else Piece(value, word, match.start(), False)
        pieces += [Piece(word[done : match.start()], word, done), piece]
        done = match.end()
    return SplicedText([*pieces, Piece(word[done:], word, done)]) if pieces else word


class _Container(Execution):
    """Records into a record of its own, and hands over what the node or the cluster would notice."""

    def __init__(self, outer: Record, reach: Reach) -> None:
        super().__init__(replace(outer, effects=[], command_calls=[], written={}))
        self._outer = outer
        self._reach = reach

    def command(self, argv: Sequence[str], site: Site, streams: Streams = NO_STREAMS) -> Result:
        before, wider = self._reach, self._widened(posixpath.basename(argv[0]), argv[1:], streams.cwd)
        if wider is None:
            return super().command(argv, site, streams)
        self.hand_over()
        for path, content in list(self.record.written.items()):
            self.record.written[before.on_node(path) or path] = content
        self._reach = wider
        try:
            return super().command(
                argv, site._replace(guards=self._guards(site.guards, before)), streams._replace(cwd="")
            )
        finally:
            self.hand_over()
            self._reach = before

    def hand_over(self) -> None:
        for effect in self.record.effects:
            if change := self._reach.outside(effect.change):
                self._outer.effects.append(
                    replace(effect, change=change, guards=self._guards(effect.guards, self._reach))
                )
        self.record.effects.clear()

    def _widened(self, program: str, args: Sequence[str], cwd: str) -> Reach | None:
        """What the command that `program` runs can reach, if it leaves the container."""
        reach = self._reach
        if program == "chroot":
            root = parse(args, "--userspec --groups", stop_at_operand=True).operand(0)
            return WHOLE_NODE if reach.on_node(absolute(root, cwd or "/")) == "/" else None
        if program != "nsenter" or not reach.can("SYS_ADMIN"):
            return None
        options = parse(args, "-t --target -S --setuid -G --setgid", stop_at_operand=True)
        if not (reach.processes or any(reach.on_node(value or "") for _, value in options.given)):
            return None
        if options.has("-m", "--mount", "-a", "--all"):
            return WHOLE_NODE
        return replace(reach, network=True) if options.has("-n", "--net") else None

    @staticmethod
    def _guards(guards: tuple[Guard, ...], reach: Reach) -> tuple[Guard, ...]:
        return tuple(replace(guard, path=reach.on_node(guard.path) or guard.path) for guard in guards)
