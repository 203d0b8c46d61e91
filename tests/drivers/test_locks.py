from contextlib import ExitStack

import pytest

from hookcheck.drivers.locks import is_locked, locked


def test_shared_locks_admit_each_other_and_no_exclusive_one(tmp_path):
    with locked(tmp_path, shared=True), locked(tmp_path, shared=True, wait=False):
        assert is_locked(tmp_path)
        with pytest.raises(BlockingIOError), locked(tmp_path, wait=False):
            pass
    assert not is_locked(tmp_path)


def test_a_waiter_is_told_before_it_waits(tmp_path):
    with ExitStack() as first:
        first.enter_context(locked(tmp_path))
        with locked(tmp_path, wait=first.close):
            assert is_locked(tmp_path)


def test_a_lock_file_is_made_only_on_request(tmp_path):
    assert not is_locked(tmp_path / "lock")
    assert not (tmp_path / "lock").exists()
    with locked(tmp_path / "lock", create=True):
        assert is_locked(tmp_path / "lock")
