import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Span
from hookcheck.formats.day2.releases import PACKAGES, RELEASES, cores_of, release_of
from hookcheck_rules.day2.modules import module_of


def inspect(inspection: Inspection) -> Iterator[Problem]:
    module, config, files = inspection.bundle.path, inspection.project.config, inspection.project.files
    release = release_of(module, config)
    if module_of(inspection) and release and not cores_of(release):
        text = files.text(config.file) if config.file else None
        quoted = text and re.search(rf"""["']{re.escape(release)}["']""", text)
        span = text.span(quoted.start()) if text and quoted else Span(module)
        message = f"`{release}` is not a known release, so ansible-core {' and '.join(PACKAGES)} are both assumed"
        yield Problem("unknown-release", message, span, remedy=f"Name one of {', '.join(RELEASES)}, or none.")
