from collections.abc import Iterator
from pathlib import PurePosixPath

from hookcheck.api import Activity, Change, Problem, Verb
from hookcheck_rules.places import matches, node_path
from hookcheck_rules.wording import Deed, deed_of, forbid


def check(activity: Activity) -> Iterator[Problem]:
    globs = [glob.rstrip("/") or "/" for glob in activity.protected.paths]
    # `**/` also stands for no directory at all.
    globs += [glob.replace("/**/", "/") for glob in globs if "/**/" in glob]

    def judge(change: Change) -> Deed | None:
        if not globs or not (path := node_path(change)):
            return None
        is_within = any(matches(str(part), globs) for part in (path, *PurePosixPath(path).parents))
        holders = (str(parent) for glob in globs for parent in (glob, *PurePosixPath(glob).parents))
        takes_along = change.verb is Verb.DELETE and any(matches(holder, [path]) for holder in holders)
        unpacks_into = change.verb is Verb.EDIT and any(glob in (f"{path}/*", f"{path}/**") for glob in globs)
        return deed_of(change) if is_within or takes_along or unpacks_into else None

    return forbid("forbidden-path-change", activity, judge, "which `paths` in [protect] forbids")
