"""The programs that load and unload modules. The real modprobe says in a dry run what is to be done."""

from __future__ import annotations

import getopt
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from . import home, modules

_SHORT = "arw:ibfDcnC:d:S:sqvVhR"
_LONG = (
    "all remove remove-dependencies remove-holders wait= resolve-alias first-time ignore-install ignore-remove "
    "use-blacklist force force-modversion force-vermagic show-depends showconfig show-config show-modversions "
    "dump-modversions show-exports dry-run show config= dirname= set-version= syslog quiet verbose version help"
)
_QUESTION = re.compile(r"-[DcnVhR]|--(?:show.*|dump-modversions|resolve-alias|dry-run|version|help)")


def modprobe(arguments: list[str]) -> int:
    try:
        options, names = getopt.gnu_getopt(arguments, _SHORT, _LONG.split())
    except getopt.GetoptError:
        return home.become_real("modprobe", ["--dry-run", *arguments])
    flags = {flag for flag, _ in options}
    if not names or any(map(_QUESTION.fullmatch, flags)):
        return home.become_real("modprobe", ["--dry-run", *arguments])
    kept = [word for option in options if option[0] not in ("-q", "--quiet") for word in option if word]
    status = 0
    for words in [[name] for name in names] if flags & {"-a", "--all", "-r", "--remove"} else [names]:
        code, complaints = carry_out(kept, words, [name.replace("-", "_") for name in names])
        status = status or code
        if not flags & {"-q", "--quiet"}:
            sys.stderr.write(complaints)
    return status


def carry_out(options: list[str], words: list[str], asked: list[str]) -> tuple[int, str]:
    """The exit status and the complaints. `asked` are the modules that do not count as mere dependencies."""
    others = [each for each in options if each not in ("-v", "--verbose")]  # Given twice, it logs its own workings.
    code, plan, complaints = home.run_real("modprobe", ["--dry-run", "--verbose", *others, "--", *words])
    steps = [line.strip().partition(" ")[::2] for line in plan.splitlines()]
    name = words[0].replace("-", "_")
    for step in steps:
        verb, rest = step
        if others != options:
            print(verb, rest, flush=True)
        try:
            if verb == "insmod":
                file, *parameters = re.findall(r'(?:"[^"]*"|\S)+', rest)
                is_implied = step != steps[-1] and modules.name_of(file) not in asked
                with suppress(FileExistsError):
                    modules.insert(file, parameters, is_implied=is_implied)
            elif verb == "rmmod":
                _remove_with_dependencies(rest)
            elif verb in ("install", "remove") and (failed := os.system(rest)):
                complaints += f"modprobe: ERROR: Error running {verb} command '{rest}' for module {name}: "
                complaints += f"retcode {failed >> 8}\n"
                raise OSError(0, "Invalid argument")
        except OSError as error:
            action = "insert" if verb in ("insmod", "install") else "remove"
            code, complaints = 1, f"{complaints}modprobe: ERROR: could not {action} '{name}': {error.strerror}\n"
            if "--all" not in options:
                break
    return code, complaints


def _remove_with_dependencies(name: str) -> None:
    with suppress(FileNotFoundError):
        for unused in modules.remove(name):
            _remove_with_dependencies(unused)


def insmod(arguments: list[str]) -> int:
    words = [each for each in arguments if not each.startswith("-")]
    if not words:
        return home.become_real("insmod", arguments)
    file, *parameters = words
    if not Path(file).is_file():
        return _fail(f"insmod: ERROR: could not load module {file}: No such file or directory")
    try:
        modules.insert(file, parameters, is_implied=False)
    except OSError as error:
        reason = "Invalid module format" if error.strerror == "Exec format error" else error.strerror
        return _fail(f"insmod: ERROR: could not insert module {file}: {reason}")
    return 0


def rmmod(arguments: list[str]) -> int:
    names = [modules.name_of(each) for each in arguments if not each.startswith("-")]
    return max(map(_remove, names)) if names else home.become_real("rmmod", arguments)


def _remove(name: str) -> int:
    loaded = home.read("modules")
    if name not in loaded:
        built_in = Path("/lib/modules", os.uname().release, "modules.builtin").read_text().split()
        state = "builtin." if name in map(modules.name_of, built_in) else "not currently loaded"
        return _fail(f"rmmod: ERROR: Module {name} is {state}")
    if users := modules.users(loaded, name):
        return _fail(f"rmmod: ERROR: Module {name} is in use by: {' '.join(users)}")
    try:
        modules.remove(name)
    except OSError as error:
        return _fail(f"rmmod: ERROR: could not remove module {name}: {error.strerror}")
    return 0


def lsmod(arguments: list[str]) -> int:
    if arguments:
        return _fail("Usage: lsmod")
    lines = ["Module                  Size  Used by"]
    for name, size, count, users, *_ in map(str.split, modules.LIST.read_text().splitlines()):
        lines.append(f"{name:<19} {size:>8}  {count} {users.strip(',-')}".rstrip())
    print("\n".join(lines))
    return 0


def load_listed(arguments: list[str]) -> int:
    """As systemd-modules-load, which logs a name that it cannot find, and fails only if a module does not load."""
    files = [Path(each) for each in arguments] or home.drop_ins("modules-load.d")
    lines = (line.strip() for file in files if file.is_file() for line in file.read_text(errors="replace").splitlines())
    names = [line for line in lines if line and line[0] not in "#;"]
    status = 0
    for name in names:
        code, complaints = carry_out(["--use-blacklist"], [name], [each.replace("-", "_") for each in names])
        if "not found in directory" in complaints:
            _fail(f"Failed to find module '{name}'")
        elif code:
            status = _fail(f"{complaints}Failed to insert module '{name}'")
    return status


def _fail(message: str) -> int:
    print(message, file=sys.stderr)
    return 1
