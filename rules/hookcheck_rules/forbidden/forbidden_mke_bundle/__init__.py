import re
from collections.abc import Iterator

from hookcheck.api import Activity, Change, Problem
from hookcheck_rules.places import matches, node_path
from hookcheck_rules.protected import CLIENT_BUNDLES
from hookcheck_rules.wording import Deed, deed_of, forbid

_FILE_NAME = re.compile(r"\.(zip|tar|tgz|gz|xz|sh|py|log|txt|md|json|ya?ml|conf|pem|crt|service|timer|bak)$")


def check(activity: Activity) -> Iterator[Problem]:
    names = (*CLIENT_BUNDLES, *(glob.rstrip("/") for glob in activity.protected.client_bundles))

    def judge(change: Change) -> Deed | None:
        if not (path := node_path(change)):
            return None
        parts = path.split("/")
        # `ucp-bundle-admin.zip` is named after a bundle, but is not a directory that holds one.
        directories = parts[:-1] if _FILE_NAME.search(path) else parts
        paths = ("/".join(directories[: index + 1]) for index in range(len(directories)))
        within = any(matches(name, names) for name in directories) or any(
            matches(each, (name for name in names if "/" in name)) for each in paths
        )
        return deed_of(change) if within else None

    return forbid("forbidden-mke-bundle", activity, judge, "which changes an MKE client bundle")
