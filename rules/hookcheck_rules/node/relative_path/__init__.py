import re
from collections.abc import Iterator, Sequence

from hookcheck.api import FREE_FORM, Inspection, Problem, Resource, Verb, listed
from hookcheck_rules.node.steps import RUNNERS, Step, sequences, starts_with_hole
from hookcheck_rules.repeats import once_each

# A project or an archive often has a `bin`, `lib` or `tmp` of its own, and seldom one of these.
_LACKS_SLASH = re.compile(
    r"(etc|usr|var|opt|proc|sys|boot|run|root|home|srv|mnt|sbin)/|lib/(systemd|modules|udev)/|dev/null$"
)
_FILE = ("path", "dest", "destfile", "name")
_PATHS = {
    **dict.fromkeys(("file", "stat", "lineinfile", "blockinfile", "replace", "ini_file", "acl", "mount"), _FILE),
    **dict.fromkeys(("copy", "template", "assemble", "get_url", "unarchive", "git", "uri", "archive"), ("dest",)),
    **dict.fromkeys(("openssl_privatekey", "openssl_csr", "x509_certificate", "openssh_keypair"), ("path",)),
    **dict.fromkeys(("slurp", "fetch"), ("src", "path")),
    "find": ("paths", "path"),
    "sysctl": ("sysctl_file",),
    "wait_for": ("path",),
}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(problem for steps in inspection.shared(sequences) for problem in _problems(steps))


def _problems(steps: Sequence[Step]) -> Iterator[Problem]:
    has_unpacked = False  # Into the working directory, which may then hold an `etc` or a `usr`.
    moved: Sequence[str] = ()
    for step in steps:
        if _may_be_local(step):
            continue
        if step.module:
            for name, path in _arguments(step):
                yield _problem(step, f"`{name}: {path}`", path)
        elif step.program:
            moved = step.operands[:-1] if step.program == "mv" else ()
        elif step.changes:
            change = step.changes[0]
            has_unpacked |= change.verb is Verb.EDIT and change.name == "."
            is_meant = has_unpacked or change.name in moved
            if change.resource is Resource.FILE and _LACKS_SLASH.match(change.name) and not is_meant:
                yield _problem(step, f"`{change.name}`", change.name)


def _may_be_local(step: Step) -> bool:
    if step.task and step.task.is_local is None:
        return any(each.startswith("delegate_to: ") for each in step.task.conditions)
    return step.is_local


def _arguments(step: Step) -> Iterator[tuple[str, str]]:
    if step.module in RUNNERS:
        yield from _command_arguments(step)
        return
    names = _PATHS.get(step.module, ())
    if step.module in ("copy", "unarchive") and step.flag("remote_src"):
        names = (*names, "src")
    for name in names:
        for path in listed(step.args.get(name)):
            is_swap = step.module == "mount" and path in ("none", "swap")
            if isinstance(path, str) and _is_relative(path) and not is_swap:
                yield name, path


def _command_arguments(step: Step) -> Iterator[tuple[str, str]]:
    if _LACKS_SLASH.match(directory := step.text("chdir")):
        yield "chdir", directory
    if directory or not step.task:
        return
    command = str(step.task.written.get(FREE_FORM) or step.task.written.get("cmd"))
    for name in ("creates", "removes"):
        path = step.text(name)
        is_its_own = path in command.replace(">", " ").split() and "cd " not in command
        if _is_relative(path) and (_LACKS_SLASH.match(path) or not is_its_own):
            yield name, path


def _is_relative(path: str) -> bool:
    """Ansible expands `~` and environment variables. Who writes `./a` or `.kube` means the login directory."""
    is_anchored = path.lstrip().startswith(("/", "~", "$", ".")) or starts_with_hole(path.lstrip())
    is_list = path.lstrip().startswith("[")  # As text, which Ansible reads back as a list.
    return bool(path) and not (is_anchored or is_list or "://" in path)


def _problem(step: Step, quoted: str, path: str) -> Problem:
    message = f"{quoted} is a relative path, so it depends on the directory that the step happens to run in"
    return step.problem("relative-path", message, f"Write `/{path}`." if _LACKS_SLASH.match(path) else "")
