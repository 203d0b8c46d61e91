"""Works out which texts a file may end up with, and has `file_faults` judge them."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from hookcheck.api import (
    Effect,
    Hop,
    Inspection,
    Problem,
    Severity,
    Span,
    Text,
    Verb,
    file_faults,
    hole_names,
    replace_word_at,
    show,
    syntax_of,
)
from hookcheck_rules.written.writes import Histories, Touch, histories

_RULE = "malformed-file"
_DATA = ("json", "yaml", "toml")
_COPYING = ("cp", "mv", "install", "rsync", "scp")
_LINE_MODULES = ("lineinfile", "blockinfile", "ini_file", "sysctl")
_MOST_CONDITIONS = 3
_JQ_OUTPUT = "edited_document"  # The hole in a text that only shows what jq or yq was asked to do.
_UNTRIED = "a template with more branches than are rendered"


@dataclass(frozen=True, slots=True)
class _Draft:
    """One text that a step may write."""

    parts: tuple[str, ...]  # What the step writes, and what later ones certainly append.
    is_whole: bool = True
    conditions: tuple[str, ...] = ()
    is_doubtful: bool = False
    uses_defaults: bool = False


def inspect(inspection: Inspection) -> Iterator[Problem]:
    judged: set[object] = set()
    found: dict[tuple[str, Span], Problem] = {}
    for _, files in inspection.shared(histories):
        for path, touches in files.items():
            for effect, drafts in _steps(path, touches, files) if syntax_of(path) else ():
                if (key := (path, effect.span, *drafts)) not in judged:
                    judged.add(key)
                    faults = _problems(effect, drafts, files, inspection)
                    for problem in (*faults, *_unexpanded_newline(effect, inspection)):
                        found.setdefault((problem.rule, problem.span), problem)
    yield from found.values()


def _steps(path: str, touches: list[Touch], files: Histories) -> Iterator[tuple[Effect, list[_Draft]]]:
    writes = [touch for touch in touches if touch.effect.change.verb is not Verb.CHANGE]
    steps = [list(step) for _, step in groupby(writes, lambda touch: (touch.effect.span, touch.effect.via))]
    for index, step in enumerate(steps):
        effect = step[0].effect
        if effect.change.verb in (Verb.WRITE, Verb.CREATE):
            drafts = _whole(step, files)
            if syntax_of(path) in _DATA:
                drafts = _completed(drafts, steps[index + 1 :])
            yield effect, drafts
        else:
            yield from ((each.effect, [draft]) for each in step if (draft := _part(each, len(writes) == 1)))


def _is_exact(content: str | None) -> bool:
    is_rough = isinstance(content, Text) and content.is_rough
    return content is not None and not is_rough and _JQ_OUTPUT not in hole_names(content)


def _whole(step: list[Touch], files: Histories) -> list[_Draft]:
    effect, call, _ = step[0]
    if variants := effect.change.variants:
        return [_Draft((each.text,), True, each.conditions, each.is_doubtful, each.uses_defaults) for each in variants]
    contents = list(dict.fromkeys(each.effect.change.content for each in step if each.effect.change.content))
    is_copy = call.flag("remote_src") is not False if call else effect.operands[:1] and effect.operands[0] in _COPYING
    if not all(map(_is_exact, contents)) or (is_copy and _were_edited(contents, files)):
        return []
    # A script's alternatives are combined freely, so only a single choice is sure to be possible.
    return [_Draft((content,), is_doubtful=not call and len(contents) > 2) for content in contents]


def _were_edited(contents: list[str], files: Histories) -> bool:
    """Whether a copy's source was changed after it was written, which its content does not show."""
    for touches in files.values():
        changes = [touch.effect.change for touch in touches]
        if any(change.verb in (Verb.EDIT, Verb.APPEND) for change in changes) and any(
            change.content and content.startswith(change.content) and change.verb is not Verb.DELETE
            for change in changes
            for content in contents
        ):
            return True
    return False


def _completed(drafts: list[_Draft], later: list[list[Touch]]) -> list[_Draft]:
    """With what is appended. None is left if later steps make of the file something that cannot be told."""
    for step in later:
        effect = step[0].effect
        if effect.change.verb in (Verb.WRITE, Verb.CREATE, Verb.DELETE):
            break
        is_sure = len(step) == 1 and effect.certain and effect.change.verb is Verb.APPEND
        if not (is_sure and _is_exact(effect.change.content)):
            return []
        drafts = [replace(draft, parts=(*draft.parts, effect.change.content or "")) for draft in drafts]
    return drafts


def _part(touch: Touch, is_only_write: bool) -> _Draft | None:
    """The whole lines that a step adds."""
    change, call = touch.effect.change, touch.call
    text = change.content
    if not text or not _is_exact(text):
        return None
    if not call:
        return _Draft((text,), False) if change.verb is Verb.APPEND and text.endswith("\n") else None
    if call.module not in _LINE_MODULES or call.flag("backrefs") is not False:
        return None
    syntax = syntax_of(change.name)
    if call.module == "ini_file":
        section = call.args.get("section") if syntax == "unit" else None
        return _Draft((f"[{section}]\n{text}" if section else text,), False)
    if call.module == "blockinfile" and syntax == "json":
        return _Draft((str(call.args.get("marker", "#")),), False)
    is_new_drop_in = syntax == "unit" and is_only_write and call.flag("create") and not call.args.get("insertafter")
    return _Draft((text,), bool(is_new_drop_in))


def _faults(path: str, draft: _Draft) -> list[Any]:
    return list(file_faults(path, "".join(draft.parts) if draft.parts[1:] else draft.parts[0], is_whole=draft.is_whole))


def _problems(effect: Effect, drafts: list[_Draft], files: Histories, inspection: Inspection) -> Iterator[Problem]:
    path = effect.change.name
    if len(variants := effect.change.variants) > 1 and variants[-1].is_untried:
        message = f"cannot check every branch of `{show(path)}`, as its template has more than lint renders"
        yield Problem("not-analysed", message, effect.span, effect.via, stage=effect.stage, topics=(_UNTRIED,))
    # The doubtful ones count only if every draft is broken. They often are, and that is slow to prove.
    sure = [draft for draft in drafts if not draft.is_doubtful]
    if sure and not any(_faults(path, draft) for draft in sure):
        return
    faults = [_faults(path, draft) for draft in drafts]
    is_always_broken = all(faults)
    is_always_refused = all(any(fault.is_fatal for fault in each) for each in faults)
    reported: set[str] = set()
    for draft, found in sorted(zip(drafts, faults, strict=True), key=lambda pair: len(pair[0].conditions)):
        if draft.is_doubtful and not is_always_broken:
            continue
        for fault in found:
            span = _place(draft, fault.offset) or effect.span
            if fault.message in reported or (fault.needs_other_files and _may_take_another_command(path, files)):
                continue
            reported.add(fault.message)
            message = f"`{show(path)}` {fault.message}"
            alike = [
                each for each, its in zip(drafts, faults, strict=True) if fault.message in (one.message for one in its)
            ]
            needed = [
                condition for condition in draft.conditions if all(condition in each.conditions for each in alike)
            ]
            if len(alike) < len(drafts) and (conditions := needed or draft.conditions):
                message = f"when {' and '.join(conditions[:_MOST_CONDITIONS])}, {message}"
            is_certain = fault.is_fatal and is_always_refused
            if is_certain and draft.uses_defaults:
                is_certain = not _prints_a_value(span, inspection)
            severity = Severity.ERROR if is_certain else Severity.WARNING
            problem = Problem(_RULE, message, span, _trail(effect, span), "", severity, effect.stage, (effect,))
            fixes = replace_word_at(span, inspection.project.files, *fault.slip) if fault.slip else ()
            yield replace(problem, fixes=fixes)
        if reported and syntax_of(path) in _DATA:  # A parser's later complaints mostly follow from its first.
            return


def _unexpanded_newline(effect: Effect, inspection: Inspection) -> Iterator[Problem]:
    """The `echo` of dash expands `\\n`, so only a list that Bash writes is sure to keep it."""
    change = effect.change
    if syntax_of(change.name) != "modules" or not re.search(r"(?m)^[\w-]+\\n", change.content or ""):
        return
    runs = (run for activity in inspection.activities for run in activity.script_runs if run.text)
    if {run.shell for run in runs if run.text.span().path == effect.span.path} == {"bash"}:
        message = f"`{show(change.name)}` gets `\\n` in a module's name, as Bash does not make a newline of it"
        yield Problem(
            _RULE, message, effect.span, effect.via, "Use `printf`.", Severity.WARNING, effect.stage, (effect,)
        )


def _trail(effect: Effect, span: Span) -> tuple[Hop, ...]:
    if span.path == effect.span.path:
        return effect.via
    return (*effect.via, Hop(effect.span, f"writes {show(posixpath.basename(effect.change.name))}"))


def _place(draft: _Draft, offset: int) -> Span | None:
    for part in draft.parts[:-1]:
        if offset < len(part):
            break
        offset -= len(part)
    else:
        part = draft.parts[-1]
    return part.span(min(offset, len(part) - 1)) if isinstance(part, Text) else None


def _prints_a_value(span: Span, inspection: Inspection) -> bool:
    """Whether another value than the default may mend that line."""
    lines = inspection.project.files.text(span.path).split("\n")
    return "{{" in "".join(lines[span.line - 1 : span.line])


def _may_take_another_command(drop_in: str, files: Histories) -> bool:
    """Whether the hook also writes the unit or an earlier drop-in, in a way that allows one more `ExecStart=`."""
    unit = posixpath.basename(posixpath.dirname(drop_in)).removesuffix(".d")
    for path, touches in files.items():
        for text in (touch.effect.change.content or "" for touch in touches if f"/{unit}" in path):
            has_no_command = path.endswith(unit) and "[Service]" in text and "ExecStart=" not in text
            if has_no_command or re.search(r"Type\s*=\s*oneshot", text):
                return True
    return False
