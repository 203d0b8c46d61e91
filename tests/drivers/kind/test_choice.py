import sys

import pytest

from hookcheck.drivers.kind.choice import choose_engine
from hookcheck.model.errors import RuntimeUnavailableError, UsageError


def test_an_unknown_engine_is_refused():
    with pytest.raises(UsageError, match="podman or docker"):
        choose_engine({"HOOKCHECK_ENGINE": "lxc"})


def test_a_missing_engine_is_named(tmp_path):
    cause = "Docker is not installed" if sys.platform == "linux" else "needs Linux"
    with pytest.raises(RuntimeUnavailableError, match=cause):
        choose_engine({"HOOKCHECK_ENGINE": "docker", "PATH": str(tmp_path)})
