"""Judges by their syntax the files that no validator has judged."""

import re
from collections.abc import Iterator, Sequence

from hookcheck.harness.volatile import ACCOUNT_FILES
from hookcheck.model.node import Node
from hookcheck.run.checks.health.symptoms import Symptom, Weight
from hookcheck.run.checks.health.written import Written
from hookcheck.syntax.configuration import syntax_of, system
from hookcheck.syntax.configuration.fault import FileFault
from hookcheck.syntax.configuration.finished import finished_faults

_MOST_BYTES = 8 << 20
_MOST_NAMED = 8
_SECONDS = 60
_DATA = ("json", "yaml", "toml")
_NOT_CONFIGURATION = re.compile(
    r"^/usr/(?:local/)?(?:share|src)/"
    r"|/(?:examples?|samples?|tests?|testdata|fixtures|docs?|node_modules|(?:site|dist)-packages)/"
    r"|[/._-](?:templates?|tmpl|tpl|j2|example|sample|parts?|partials?|fragments?|snippets?)[/.]"
)
# Their readers fill in no placeholders.
_READ_AS_IT_IS = re.compile(
    r"/etc/(?:docker|containerd|containers|crio|cni|netplan|kubernetes/manifests)/|/var/lib/kubelet/"
)
_PLACEHOLDER = re.compile(r"\{\{|\{%|<%|\$\{\w|\$[A-Z_]{2}|@[A-Z_]+@|__[A-Z_]+__")
_REMEDIES = {
    "json": "Build the data as a variable, and write it with `to_json` or jq.",
    "yaml": "Quote each value that is put in, as `to_json` does, and check the indentation.",
    "toml": "Quote each string, and give each table and key once.",
}


def symptoms(paths: Sequence[str], written: Written, node: Node) -> Iterator[Symptom]:
    unjudged = []
    for path in paths:
        before, after = written.files[path].before, written.files[path].after
        syntax = syntax_of(path) or system.syntax_of(path)
        if not after or (syntax == "unit" and after.facts["type"] == "link"):
            continue
        if system.is_passed_over(path):
            yield Symptom(f"file {path}", "is never read, as its name has a dot in it", Weight.WARNING, files=(path,))
        elif not syntax or (syntax in _DATA and _NOT_CONFIGURATION.search(path)):
            is_configuration = path.startswith("/etc/") and path not in ACCOUNT_FILES
            unjudged += [path] if is_configuration and after.text and not after.text.startswith("#!") else []
        elif (text := _read(path, node) if after.text is None else after.text) is None:
            yield Symptom(f"file {path}", "was not judged: it is too large, is no text or cannot be read", Weight.NOTE)
        else:
            faults = _new_faults(path, text, before.text or "" if before else "")
            yield from _of_faults(path, syntax, text, faults, written)
    if unjudged:
        more = f" and {len(unjudged) - _MOST_NAMED} more" if len(unjudged) > _MOST_NAMED else ""
        yield Symptom("not validated:", ", ".join(unjudged[:_MOST_NAMED]) + more, Weight.NOTE)


def _new_faults(path: str, text: str, earlier: str) -> list[FileFault]:
    excused = {(fault.message, _line_at(earlier, fault.offset)) for fault in finished_faults(path, earlier)}
    return [
        fault for fault in finished_faults(path, text) if (fault.message, _line_at(text, fault.offset)) not in excused
    ]


def _line_at(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]


def _of_faults(path: str, syntax: str, text: str, faults: list[FileFault], written: Written) -> Iterator[Symptom]:
    def told(some: list[FileFault]) -> tuple[str, ...]:
        lines = (text.count("\n", 0, fault.offset) + 1 for fault in some)
        return tuple(f"line {line}: it {fault.message}" for line, fault in zip(lines, some, strict=True))

    subject, fatal = f"file {path}", [fault for fault in faults if fault.is_fatal]
    if fatal and syntax in _DATA and not _READ_AS_IT_IS.match(path):
        if _is_part(path, text, written):
            yield Symptom(subject, "was not judged, as it is a part of another file", Weight.NOTE)
            return
        if _has_placeholder(text, fatal[0].offset):
            yield Symptom(subject, "does not parse, and is taken for a template", Weight.WARNING, told(fatal), (path,))
            return
    if fatal:
        remedy = _REMEDIES.get(syntax, "Mend that line, which its reader refuses.")
        yield Symptom(subject, "does not parse", Weight.FAULT, told(fatal), (path,), remedy)
    elif faults:
        yield Symptom(subject, "may not be read as it is meant", Weight.WARNING, told(faults), (path,))


def _has_placeholder(text: str, offset: int) -> bool:
    """Where it can be the cause of the fault at `offset`: on that line outside a string, or as a line of its own."""
    line = _line_at(text, offset)
    return bool(_PLACEHOLDER.search(re.sub(r'"[^"]*"', "", line)) or re.search(r"(?m)^\s*(?:\{\{|\{%|<%)", text))


def _is_part(path: str, text: str, written: Written) -> bool:
    wholes = (change.after.text for other, change in written.files.items() if other != path and change.after)
    return any(whole and text.strip() in whole and text.strip() != whole.strip() for whole in wholes)


def _read(path: str, node: Node) -> str | None:
    done = node.run(["head", "-c", str(_MOST_BYTES), "--", path], timeout=_SECONDS)
    if done.code or done.timed_out or done.truncated or len(done.stdout) >= _MOST_BYTES or b"\0" in done.stdout:
        return None
    return done.stdout.decode(errors="replace")
