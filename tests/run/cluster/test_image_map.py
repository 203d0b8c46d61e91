import re

import pytest

from hookcheck.harness.cluster.api import Stored
from hookcheck.run.cluster.image_map import rules
from hookcheck.run.cluster.normalise import normalise

IMAGES = {
    "ghcr.io/acme/*": "any-of-acme",
    "ghcr.io/acme/web": "web",
    "ghcr.io/acme/web:1": "old-web",
    "redis": "redis",
    "docker.io/bitnami/kubectl:latest": "kubectl",
    "localhost:5000/app": "app",
    "*/agent": "agent",
}


@pytest.mark.parametrize(
    ("written", "local"),
    [
        ("ghcr.io/acme/web", "web"),
        ("ghcr.io/acme/web:10", "web"),
        ("ghcr.io/acme/web@sha256:ab", "web"),
        ("ghcr.io/acme/web:1@sha256:ab", "old-web"),
        ("ghcr.io/acme/web-2:1", "any-of-acme"),
        ("ghcrxio/acme/web", None),
        ("redis:7", "redis"),
        ("docker.io/redis", "redis"),
        ("docker.io/library/redis:7", "redis"),
        ("quay.io/redis", None),
        ("redis:5000/other", None),
        ("bitnami/kubectl", "kubectl"),
        ("bitnami/kubectl:1.30", None),
        ("localhost:5000/app:2", "app"),
        ("quay.io/a/agent:3", "agent"),
    ],
)
def test_the_most_specific_name_holds_for_each_spelling(written, local):
    assert next((image for pattern, image in rules(IMAGES) if re.search(pattern, written)), None) == local


def test_a_pods_state_has_the_image_that_was_asked_for():
    metadata = {"name": "web", "annotations": {"image.hookcheck/main": "redis:7"}}
    spec = {"containers": [{"name": "main", "image": "localhost/mine:1", "imagePullPolicy": "Never"}]}
    state = normalise(Stored("pods", {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
    assert (state["metadata"], state["spec"]) == (
        {"name": "web"},
        {"containers": [{"name": "main", "image": "redis:7"}]},
    )
