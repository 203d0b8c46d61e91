from collections.abc import Iterator
from pathlib import Path

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.kubeadm.content import why_loaded
from hookcheck.formats.kubeadm.firing import Firing
from hookcheck_rules.kubeadm.plugins_root import problem_in, root_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    firings = root_of(inspection).firings
    users: dict[tuple[str, Path], list[Firing]] = {}
    for firing in firings:
        for path in firing.outline.files:
            users.setdefault((firing.stage, path), []).append(firing)
    for firing in firings:
        entry = firing.entry
        if entry.is_accident:
            yield Problem("accidental-hook-file", why_loaded(entry), Span(entry.path), stage=entry.stage)
        for other in users.get((entry.stage, entry.path), ()):
            if other is not firing:
                message = f"`{entry.parts[-1]}` runs twice: `{other.entry.name}` includes it, and it is a hook file too"
                remedy = "Move it into a subdirectory of the hook, and include it from there."
                yield problem_in(firing, "accidental-hook-file", message, Span(entry.path), remedy)
