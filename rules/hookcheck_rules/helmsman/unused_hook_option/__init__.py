from collections.abc import Iterator

from hookcheck.api import Inspection, Problem
from hookcheck.formats.helmsman.fields import OPTIONS, STAGES, is_open
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.waits import option_problems
from hookcheck_rules.helmsman.dsf import readings
from hookcheck_rules.helmsman.jobs import leftovers


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for dsf in readings(inspection):
        with_leftovers = {id(app) for app, _, _ in leftovers(dsf)}  # `leftover-job` says what their options lack.
        for app in dsf.apps:
            all_classed = bool(app.targets) and all(key in app.targets for key in app.fields if key in STAGES)
            if all_classed and app.release.enabled and id(app) not in with_leftovers:
                yield from _problems(app)


def _problems(app: AppHooks) -> Iterator[Problem]:
    own = {name: option for name in OPTIONS if (option := app.app.hooks.get(name)) and option.value}
    if not app.manifest_stages():
        if unused := list(own.values()):
            message = f"{', '.join(f'`{each.key}`' for each in unused)}: these hooks hold no manifest to apply that to"
            remedy = "Remove the options. A script or command must wait and time out by itself."
            yield Problem("unused-hook-option", message, unused[0].key_span, remedy=remedy)
    elif "successCondition" not in app.fields:
        for name, option in own.items():
            is_refused = any(option_problems({name: option}, has_manifest=True))
            if not (is_open(option.value) or is_refused):
                yield Problem(
                    "unused-hook-option", f"`{name}` does nothing without a `successCondition`", option.key_span
                )
