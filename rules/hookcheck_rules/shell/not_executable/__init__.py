import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from hookcheck.api import Activity, FileUse, Inspection, Problem, Resource, Severity, Verb, fill, is_known, show
from hookcheck_rules.repeats import once_each

_WRITERS = ("copy", "template", "get_url")
_NO_EXECUTE = re.compile(r"[0-7]?[0246]{3}|0o?[0-7]?[0246]{3}|(?:[ugoa]*[=+-][rw]*,?)+")
_KEEP_MODES = ("cp", "mv", "install", "ln", "rsync")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return once_each(
        problem
        for activity in inspection.activities
        for use in activity.file_uses
        if use.verb == "executes" and not any(_may_set_mode(each, use) for each in inspection.activities)
        for problem in _problems(use, activity, inspection)
    )


def _problems(use: FileUse, activity: Activity, inspection: Inspection) -> Iterator[Problem]:
    if use.lacks_execute_bit:
        path = next(filter(inspection.project.files.is_file, use.candidates))
        name = inspection.project.display(path)
        remedy = f"Run `git update-index --chmod=+x {name}` and `chmod +x {name}`, and commit."
        severity = Severity.WARNING if use.tolerated or use.guards else None
        yield use.problem("not-executable", f"this runs `{name}`, which is not executable", remedy, severity)
    elif not use.candidates:
        yield from _written(use, activity)


def _written(use: FileUse, activity: Activity) -> Iterator[Problem]:
    effects = activity.effects
    writes = {at for at, each in enumerate(effects) if each.change.name == use.path and each.change.verb is Verb.WRITE}
    tasks = [call for call in activity.calls if call.module in _WRITERS and any(at in call.effects for at in writes)]
    modes = [call.args.get("mode") for call in tasks]
    if not writes or any(call.is_open for call in tasks) or not all(mode is None or _is_plain(mode) for mode in modes):
        return
    if tasks and None not in modes:
        cause, severity = (
            "its task gives it a `mode` without an execute bit",
            Severity.WARNING if use.tolerated else None,
        )
    else:  # A file that is there already keeps its mode.
        cause, severity = "the hook writes it and never makes it executable", Severity.WARNING
    remedy = 'Give the task `mode: "0755"`.' if tasks else "Run `chmod +x` on it first."
    yield use.problem("not-executable", f"this runs `{show(use.written)}`, but {cause}", remedy, severity)


def _is_plain(mode: object) -> bool:
    return not mode & 0o111 if isinstance(mode, int) else bool(_NO_EXECUTE.fullmatch(str(mode)))


def _may_set_mode(activity: Activity, use: FileUse) -> bool:
    for call in activity.calls:
        target = str(call.args.get("path") or call.args.get("dest") or call.args.get("name") or "")
        sets_bit = call.module == "file" and "mode" in call.args and not _is_plain(call.args["mode"])
        if sets_bit and _covers(target, use.path, is_recursive=call.flag("recurse") is not False):
            return True
    for command in activity.commands:
        if command.name == "chmod" and not any(map(_is_plain, command.args[:1])):
            if any(_covers(word, use.path, is_recursive=True) for word in command.args[1:]):
                return True
        elif command.name in _KEEP_MODES and command.args and _covers(command.args[-1], use.path, is_recursive=True):
            return True
    changes = (effect.change for effect in activity.effects)
    return any(
        each.resource is Resource.FILE and each.verb is Verb.CREATE and each.name == use.path for each in changes
    )


def _covers(word: str, path: str, *, is_recursive: bool) -> bool:
    """By the last name alone, as the two may be spelt from different directories."""
    last = posixpath.basename(word.rstrip("/"))
    names = path.split("/") if is_recursive else [posixpath.basename(path)]
    return last in (".", "{}") or not is_known(names[-1]) or any(fnmatchcase(name, fill(last, "*")) for name in names)
