"""Modules that change part of a file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from hookcheck.effects.commands.experiment import MAX_LINE, Trial, UndecidedError, repeat_hazard, steady
from hookcheck.effects.commands.regex import compile_safe, samples
from hookcheck.effects.modules.arguments import flag, path, state, text, undecided, value
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome
from hookcheck.model.holes import Hole, is_known

_BYSTANDER = "other line"
# A number that stands in for the hole must not be read as part of the group's.
_GROUP_BEFORE_HOLE = re.compile(rf"\\(\d)(?=[{''.join(Hole)}])")


def _edit(call: ModuleCall, content: str | None, hazard: Hazard | None = None, removes: str = "") -> Change:
    return Change(Verb.EDIT, Resource.FILE, path(call, "path", "dest", "destfile", "name"), content, hazard, removes)


def _removed(call: ModuleCall) -> str:
    """A pattern for the lines that `state: absent` deletes. Empty if they may be any."""
    if call.name == "blockinfile":
        return re.escape(text(call, "marker", default="{mark} ANSIBLE MANAGED BLOCK")).replace(r"\{mark\}", ".*")
    if pattern := text(call, "regexp", "regex") or re.escape(text(call, "search_string", "option")):
        return pattern
    return f"^{re.escape(line)}$" if (line := text(call, "line")) else ""


def _when_present(grammar: ModuleGrammar) -> ModuleGrammar:
    def by_state(call: ModuleCall) -> Iterator[Outcome]:
        match state(call):
            case None:
                yield from (_edit(call, None), undecided(call))
            case "absent":
                yield _edit(call, "", removes=_removed(call))
            case _:
                yield from grammar(call)

    return by_state


def _lineinfile(call: ModuleCall) -> Iterator[Outcome]:
    line, pattern = text(call, "line", "value"), text(call, "regexp", "regex")
    if flag(call, "backrefs"):
        yield from _substitution(call, _line_trial, pattern, line)
    elif "\n" in line.removesuffix("\n") or (line.endswith("\n") and not _finds(call, pattern, line)):
        # Ansible compares `line` with each line of the file, less its line break.
        reason = "adds the text again, as a `line` with a line break equals no line of the file"
        yield _edit(call, line, Hazard(reason, certain=is_known(pattern)))
    else:
        yield _edit(call, line or None)


def _finds(call: ModuleCall, pattern: str, line: str) -> bool:
    """Whether the task may well find the line that it wrote by searching for it."""
    if not pattern:
        return bool(needle := text(call, "search_string")) and (needle in line or not is_known(needle + line))
    compiled = compile_safe(pattern)
    return not compiled or not is_known(pattern + line) or bool(compiled.search(line[:MAX_LINE]))


def _replace(call: ModuleCall) -> Iterator[Outcome]:
    pattern, new = text(call, "regexp"), text(call, "replace")
    for change in _substitution(call, _replace_trial, pattern, new):
        # `removes` is tried on single lines, without their line breaks.
        one_line = re.sub(r"(\\n|\n)[?*+]?$", "", pattern)
        deletes = not new and change.content == "" and not re.search(r"\\[nsS]|\n|\(\?\w*s", one_line)
        yield replace(change, removes=one_line) if deletes else change


def _substitution(call: ModuleCall, trial: Callable[[str, str], Trial], pattern: str, new: str) -> Iterator[Change]:
    try:
        hazard = repeat_hazard(trial, pattern, _GROUP_BEFORE_HOLE.sub(r"\\g<\1>", new))
    except (UndecidedError, re.error, IndexError):
        yield _edit(call, new or None)
        yield Change(Verb.RUN, Resource.CODE, f"the regular expression of a {call.name} task")
    else:
        yield _edit(call, new if hazard else steady(new), hazard)


def _compile(pattern: str, flags: int = 0) -> re.Pattern[str]:
    if compiled := compile_safe(pattern, flags):
        return compiled
    raise UndecidedError


def _replace_trial(pattern: str, new: str) -> Trial:
    compiled = _compile(pattern, re.MULTILINE)
    lines = [sample.strip("\n") or _BYSTANDER for sample in samples(compiled)]
    return partial(compiled.sub, new), [f"{_BYSTANDER}\n{line}\n{_BYSTANDER}\n" for line in lines]


def _line_trial(pattern: str, new: str) -> Trial:
    compiled = _compile(pattern)

    def edit(file: str) -> str:
        lines = file.splitlines(keepends=True)
        for index in reversed(range(len(lines))):
            if match := compiled.search(lines[index]):
                lines[index] = match.expand(new).removesuffix("\n") + "\n"
                break
        return "".join(lines)

    return edit, [sample + "\n" for sample in samples(compiled)]


def _blockinfile(call: ModuleCall) -> Iterator[Outcome]:
    block, marker = text(call, "block", "content"), text(call, "marker", default="{mark}")
    spelling = marker + text(call, "marker_begin") + text(call, "marker_end")
    if Hole.VOLATILE.within(spelling):
        fault = "the marker differs on each run"
    elif "\n" in marker.rstrip("\n"):
        fault = "a marker of several lines is never found"
    elif "{mark}" not in marker and is_known(marker):
        fault = "the marker has no `{mark}`"
    else:
        fault = ""
    yield _edit(call, block, Hazard(f"adds the block again, as {fault}") if block and fault else None)


def _ini_file(call: ModuleCall) -> Iterator[Outcome]:
    option = text(call, "option")
    yield _edit(call, f"{option}={text(call, 'value', 'values')}" if option else None)


def _xml(call: ModuleCall) -> Iterator[Outcome]:
    if value(call, "xmlstring", "content", "count", "print_match") is None:
        hazard = Hazard("adds the children again") if value(call, "add_children") else None
        yield _edit(call, text(call, "value", "set_children", "add_children") or None, hazard)


GRAMMARS: dict[str, ModuleGrammar] = {
    "blockinfile": _when_present(_blockinfile),
    "ini_file": _when_present(_ini_file),
    "lineinfile": _when_present(_lineinfile),
    "replace": _replace,
    "xml": _when_present(_xml),
}
