"""Which paths are state."""

import pytest

from hookcheck.harness import volatile

PATTERN = volatile.files(["/opt/agent/spool/", "/etc/agent/*.stamp"])


@pytest.mark.parametrize(
    "path",
    [
        "/var/log/a",
        "/opt/a/logs/today",
        "/opt/a/a.log.1",
        "/var/lib/a/cache/b",
        "/opt/agent/spool/1",
        "/etc/agent/a.stamp",
    ],
)
def test_not_state(path):
    assert PATTERN.fullmatch(path)


@pytest.mark.parametrize(
    "path",
    ["/etc/logrotate.d/a.log", "/etc/a/cache/b", "/tmp/a", "/run/a", "/etc/a.bak", "/opt/agent/spool2", "/etc/agent"],
)
def test_state(path):
    assert not PATTERN.fullmatch(path)
