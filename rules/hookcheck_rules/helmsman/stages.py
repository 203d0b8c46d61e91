"""Which stages are judged for firing too often or never."""

from collections.abc import Iterator

from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.reading import DsfReading


def meant_to_fire(app: AppHooks, dsf: DsfReading) -> Iterator[str]:
    """The stages of an app that do something, and that the command line does not leave out."""
    for stage in app.targets if app.release.targeted else ():
        is_left_out = dsf.invocation.has("destroy") and not stage.endswith("Delete")
        if app.can_fire(stage) and app.fields[stage].value != "true" and not is_left_out:
            yield stage


def repeats(app: AppHooks, stage: str) -> bool:
    return stage.endswith("Install") and not app.release.tracked
