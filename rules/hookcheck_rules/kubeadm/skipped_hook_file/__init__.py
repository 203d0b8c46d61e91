from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity, Span
from hookcheck.formats.kubeadm.details import PluginsRoot
from hookcheck.formats.kubeadm.skipped import SkipCause, SkippedFile
from hookcheck_rules.kubeadm.plugins_root import root_of, skipped_for

_CAUSES = (SkipCause.EXTENSION, SkipCause.SUBDIRECTORY, SkipCause.HANDLERS, SkipCause.SCRIPT, SkipCause.MISPLACED)


def inspect(inspection: Inspection) -> Iterator[Problem]:
    root = root_of(inspection)
    for each in skipped_for(root, *_CAUSES):
        remedy, severity = _advice(each, root)
        yield Problem("skipped-hook-file", each.reason, Span(each.entry.path), remedy=remedy, severity=severity)


def _advice(skipped: SkippedFile, root: PluginsRoot) -> tuple[str, Severity | None]:
    entry = skipped.entry
    *directories, name = entry.parts
    stem = name.partition(".")[0]
    match skipped.cause:
        case SkipCause.EXTENSION:
            return f"Rename it to `{stem}.yml`.", None
        case SkipCause.SUBDIRECTORY:
            path = "/".join(entry.parts[2:])
            return f"Move it up into `{entry.stage}/`, or add `include_tasks: {path}` there.", Severity.WARNING
        case SkipCause.HANDLERS:
            return "Run these tasks in the hook file, with `when: RESULT is changed`.", Severity.WARNING
        case SkipCause.SCRIPT:
            return f"Add a `.yml` file beside it, with the task `ansible.builtin.script: {name}`.", Severity.WARNING
    stage = next((part for part in (*directories, stem) if part in root.stages), None)
    plugin = directories[0] if directories and directories[0] != stage else "PLUGIN"
    has_hooks = any(path.is_relative_to(entry.directory(1)) for path in root.used) if directories else root.used
    remedy = f"Move it to `{plugin}/{stage or 'HOOK'}/{name}`, or include it from there."
    return remedy, None if stage or not has_hooks else Severity.WARNING
