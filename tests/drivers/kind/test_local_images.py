import pytest

from hookcheck.drivers.kind.local_images import full_name


@pytest.mark.parametrize(
    ("name", "full"),
    [
        ("app", "docker.io/library/app:latest"),
        ("team/app:1", "docker.io/team/app:1"),
        ("localhost/app:1", "localhost/app:1"),
        ("registry.example:5000/app", "registry.example:5000/app:latest"),
    ],
)
def test_images_are_named_as_kubelet_names_them(name, full):
    assert full_name(name) == full
