import os
import signal

from hookcheck.drivers.process import execute, system_env


def shell(script, **options):
    return execute(["sh", "-c", script], env=system_env(), **{"timeout": 30, **options})


def test_streams_and_exit_code_are_kept_apart():
    result = shell("echo out; echo err >&2; exit 3")
    assert (result.code, result.stdout, result.stderr, result.timed_out) == (3, b"out\n", b"err\n", False)


def test_input_larger_than_a_pipe_goes_through():
    data = os.urandom(3_000_000)
    assert shell("cat", stdin=data).stdout == data


def test_unread_input_is_not_an_error():
    assert shell("true", stdin=bytes(3_000_000)).code == 0


def test_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("SECRET", "x")
    assert shell("echo ${SECRET-unset}").stdout == b"unset\n"


def test_deadline_keeps_what_was_printed():
    result = shell("echo early; sleep 60", timeout=1)
    assert (result.timed_out, result.stdout) == (True, b"early\n")


def test_long_output_keeps_both_ends():
    result = shell("echo first; head -c 1000000 /dev/zero; echo last", limit=100)
    assert result.truncated
    assert (len(result.stdout), result.stdout[:5], result.stdout[-5:]) == (100, b"first", b"last\n")


def test_a_daemon_that_holds_the_pipes_is_not_waited_for():
    result = shell("sleep 60 & echo $!")
    os.kill(int(result.stdout), signal.SIGKILL)
    assert not result.timed_out
