"""The Jobs of hooks that stay in the cluster."""

from collections import Counter
from collections.abc import Iterator

from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.manifests import ManifestContent, section
from hookcheck.formats.helmsman.reading import DsfReading


def leftovers(dsf: DsfReading) -> Iterator[tuple[AppHooks, str, str]]:
    """Each app, stage and name of a Job that would have to run again."""
    uses = Counter((app.release.namespace, name) for app in dsf.apps for _, name in _left_behind(app))
    for app in dsf.apps:
        repeated: dict[str, str] = {}
        for stage, name in _left_behind(app):
            once = app.fires_once(stage) or stage.endswith("Delete")
            # Even after a reinstall, the finished Job would meet the wait.
            if not once or "successCondition" in app.fields or uses[app.release.namespace, name] > 1:
                repeated[name] = stage
        yield from ((app, stage, name) for name, stage in repeated.items())


def _left_behind(app: AppHooks) -> Iterator[tuple[str, str]]:
    for stage in () if app.deletes else app.manifest_stages():
        yield from ((stage, name) for name in _lasting_jobs(app.content(stage)))


def _lasting_jobs(content: ManifestContent) -> list[str]:
    """The names of the Jobs that the cluster does not remove by itself."""
    jobs = (item for item in content.objects if item.get("kind") == "Job")
    names = (
        section(job, "metadata").get("name") for job in jobs if "ttlSecondsAfterFinished" not in section(job, "spec")
    )
    return [name for name in names if isinstance(name, str)]
