"""What the project's release of Kubernetes serves by itself."""

import re

from hookcheck.project import Project


def configured_minor(project: Project) -> int | None:
    release = re.match(r"v?1\.(\d{1,9})", project.config.kubernetes_version or "")
    return int(release[1]) if release else None


def served_apis(project: Project) -> tuple[str, list[str]]:
    """The release, such as `v1.31.0`, and its APIs, each as `apps/v1` and with each kind, as `apps/v1/Deployment`."""
    from hookcheck.kubernetes.catalogue import catalogue  # Most lints have no object.

    minor = configured_minor(project) or catalogue().newest
    kinds = catalogue().served(minor)
    return f"v1.{minor}.0", sorted({api for version, kind in kinds for api in (version, f"{version}/{kind}")})
