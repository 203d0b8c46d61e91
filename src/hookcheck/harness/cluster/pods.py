"""Reads a Pod's status."""

from collections.abc import Iterator

from hookcheck.harness.cluster.access import Object

MAPPED = "image.hookcheck/"  # With a container's name, the annotation that holds the image which a case replaced.
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")


def containers(pod: Object) -> list[Object]:
    status = pod.get("status", {})
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def written_image(pod: Object, container: Object) -> str:
    """The image that this container of the Pod's `spec` was asked for with."""
    return str(pod["metadata"].get("annotations", {}).get(MAPPED + container["name"], container["image"]))


def missing_images(pod: Object) -> Iterator[tuple[str, str]]:
    """Each image that it cannot get, with the kubelet's reason."""
    for container in containers(pod):
        if (reason := container.get("state", {}).get("waiting", {}).get("reason")) in _NO_IMAGE:
            yield container["image"], reason
