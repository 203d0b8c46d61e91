"""Keys that a fact, a registered result or a declared mapping does not have."""

from collections.abc import Iterable, Iterator

from hookcheck.api import Map, Outline, Problem, Read, Severity, Task
from hookcheck_rules.ansible.mentions import Mentions
from hookcheck_rules.ansible.outlines import holders
from hookcheck_rules.ansible.respelling import respelt
from hookcheck_rules.ansible.spelling import is_kin, is_slip

from .provided import FACT_KEYS, FACTS, MODULE_KEYS, RESULT_KEYS, STAT_KEYS, USUAL_KEYS
from .scope import is_evaluated

_ANY_KEY = USUAL_KEYS.union(*MODULE_KEYS.values(), STAT_KEYS)
_ON_FAILURE = {"rc", "stderr", "stderr_lines"}  # Any module that crashes may give these.


def wrong_keys(outline: Outline) -> Iterator[Problem]:
    tasks = (*outline.tasks, *outline.handlers)
    setters: dict[str, list[Task]] = {}
    for task in tasks:
        if isinstance(name := task.node.get("register"), str):
            setters.setdefault(name, []).append(task)
    for task in tasks:
        for name in task.defines & setters.keys() - {str(task.node.get("register"))}:
            del setters[name]
    for name in outline.given & setters.keys():
        del setters[name]
    for holder in holders(outline):
        user = holder if isinstance(holder, Task) else None
        for read in (read for read in holder.reads if len(read.path) > 1):
            if read.name in setters:
                yield from _of_result(outline, read, user, setters[read.name])
            elif read.name.startswith("ansible_"):
                yield from _of_fact(outline, read)


def misspelt_settings(outline: Outline, mentions: Mentions) -> Iterator[Problem]:
    for read in (read for holder in holders(outline) for read in holder.reads if len(read.path) > 1):
        values = list(outline.values.get(read.name, ()))
        for depth, key in enumerate(read.path[1:], 1):
            mappings = [value for value in values if isinstance(value, Map)]
            if not mappings or len(mappings) < len(values) or hasattr(dict, key):
                break
            values = [mapping[key] for mapping in mappings if key in mapping]
            if not values:
                meant = next((str(each) for mapping in mappings for each in mapping if is_slip(key, str(each))), None)
                if meant and not mentions.definers(key):
                    yield _problem(outline, read, depth, "the variable has no such key", meant)


def _of_fact(outline: Outline, read: Read) -> Iterator[Problem]:
    is_nested = read.name == "ansible_facts"
    fact, *keys = read.path[1:] if is_nested else (read.name.removeprefix("ansible_"), *read.path[1:])
    if is_nested and fact not in FACTS and fact != "ansible_local":
        bare = fact.removeprefix("ansible_")
        if meant := bare if bare in FACTS else _closest(fact, FACTS):
            yield _problem(outline, read, 1, "Ansible gathers no such fact", meant)
    elif keys and keys[0] not in (known := FACT_KEYS.get(fact, frozenset())) and (meant := _closest(keys[0], known)):
        yield _problem(outline, read, len(read.path) - len(keys), "the fact has no such key", meant)


def _of_result(outline: Outline, read: Read, user: Task | None, setters: list[Task]) -> Iterator[Problem]:
    key, is_whole = read.path[1], outline.has_all_tasks
    modules = {task.action.module if task.action else "" for task in setters}
    is_closed = modules <= MODULE_KEYS.keys()
    own = frozenset().union(*(MODULE_KEYS.get(module, USUAL_KEYS) for module in modules))
    may_pass = user is None or read.assured > 1 or not is_evaluated(read, user)
    severity = Severity.ERROR if is_closed and is_whole and not may_pass else None
    # While its loop runs, a task sees the result of the latest item.
    is_list = all(map(_loops, setters)) and user is not None and not any(user.node is each.node for each in setters)
    if is_list and key in own and read.assured < 2:
        why = "a task with a loop registers one result for each item"
        yield _problem(outline, read, 1, why, f"results[0].{key}", severity)
    elif key not in own | RESULT_KEYS:
        slip = next((each for each in sorted(own | RESULT_KEYS) if is_slip(key, each)), None)
        meant = _closest(key, own | RESULT_KEYS) if is_closed else slip
        if modules == {"stat"} and key in STAT_KEYS:
            meant = f"stat.{key}"
        is_foreign = is_closed and is_whole and key not in _ON_FAILURE and (key in _ANY_KEY or read.assured < 2)
        if (meant or is_foreign) and not hasattr(dict, key):
            yield _problem(outline, read, 1, "the registered result has no such key", meant, severity)
    elif modules == {"stat"} and key == "stat" and len(read.path) > 2:
        inner = read.path[2]
        if inner not in STAT_KEYS and (meant := _closest(inner, STAT_KEYS)):
            yield _problem(outline, read, 2, "`stat` gives no such key", meant, severity)


def _loops(task: Task) -> bool:
    return any(key == "loop" or str(key).startswith("with_") for key in task.node)


def _closest(key: str, known: Iterable[str]) -> str | None:
    return next((each for each in sorted(known) if is_kin(key, each)), None)


def _problem(
    outline: Outline, read: Read, depth: int, why: str, meant: str | None, severity: Severity | None = None
) -> Problem:
    message = f"`{'.'.join(read.path[: depth + 1])}` is undefined: {why}"
    remedy = (
        f"Did you mean `{'.'.join((*read.path[:depth], meant))}`?" if meant else "Read a key that the module returns."
    )
    fixes = respelt(read, depth, meant, outline, read.span.path)
    return Problem("undefined-variable", message, read.span, remedy=remedy, severity=severity, fixes=fixes)
