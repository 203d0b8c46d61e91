"""Sees through the programs that start another: `env`, `sudo`, `docker run` and their like."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hookcheck.formats.helmsman.command_lines.state import ShellState, unknown
from hookcheck.formats.helmsman.command_lines.tree import joined
from hookcheck.model.holes import sole_hole

_WRAPPERS = frozenset({"sudo", "env", "exec", "time", "timeout", "nice", "nohup", "command", "retry", "xargs"})
_ENGINES = frozenset({"docker", "podman", "nerdctl", "docker-compose"})
_ENGINE_SWITCHES = re.compile(r"-[itdTq]+|--(rm|interactive|tty|detach|privileged|init|read-only|no-deps|quiet)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


def is_helmsman(word: str) -> bool:
    name = posixpath.basename(word)
    return name in ("helmsman", "helmsman.exe") or "helmsman" in (sole_hole(name) or "").lower()


def unwrapped(argv: Sequence[str], state: ShellState) -> tuple[list[str], ShellState]:
    """The command that is run in the end, and the state that it starts in."""
    words = list(argv)
    while words and not is_helmsman(words[0]):
        name = posixpath.basename(words[0])
        if assignment := _ASSIGNMENT.fullmatch(words[0]):
            words, state = words[1:], state.export({assignment[1]: assignment[2]})
        elif name in _ENGINES and "run" in words:
            words, state = _in_container(words[words.index("run") + 1 :], state)
        elif name in _WRAPPERS or name.startswith("-") or name[:1].isdigit() or sole_hole(name):
            words = words[1:]
        elif "--" in words[:-1] and is_helmsman(words[words.index("--") + 1]) and name != "echo":
            words = words[words.index("--") + 1 :]  # As with `aws-vault exec prod -- helmsman`.
        else:
            break
    return words, state


def _in_container(words: list[str], outside: ShellState) -> tuple[list[str], ShellState]:
    remaining = iter(words)
    options = list(_options(remaining))
    image = options.pop()[1] if options and not options[-1][0] else ""
    mounts = {}
    for name, value in options:
        if name in ("-v", "--volume") and ":" in value:
            source, target, *_ = value.split(":")
            mounts[target.rstrip("/")] = joined(outside.cwd, source)

    def outside_path(path: str) -> str:
        target = max((each for each in mounts if f"{path}/".startswith(f"{each}/")), key=len, default=None)
        return path if target is None else mounts[target] + path.removeprefix(target)

    given = dict(options)
    workdir = given.get("-w") or given.get("--workdir")
    inside = ShellState(outside_path(workdir) if workdir else unknown("cwd"))
    for name, value in options:
        if name in ("-e", "--env"):
            key, equals, written = value.partition("=")
            inside = inside.export(
                {key: outside_path(written) if equals else outside.environment.get(key, unknown(key))}
            )
    command = [*filter(None, [given.get("--entrypoint")]), *map(outside_path, remaining)]
    is_entrypoint = "helmsman" in image.lower() and command[:1] and command[0].startswith("-")
    return ["helmsman", *command] if is_entrypoint else command, inside


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Each option with its value, and last the image, under no name."""
    for word in words:
        name, equals, value = word.partition("=")
        if not word.startswith("-"):
            yield "", word
            return
        if not _ENGINE_SWITCHES.fullmatch(word):
            yield name, value if equals else next(words, "")
