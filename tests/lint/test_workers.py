"""Bundles are spread over processes, and whatever becomes of those, every bundle is examined."""

import multiprocessing
import os
import signal
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from hookcheck.cli import main
from hookcheck.lint import workers
from hookcheck.lint.examination import Examination
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span

BUNDLES = [Bundle(Path(name), "any") for name in "abcd"]
PATHS = [bundle.path for bundle in BUNDLES]


def by_whom(bundle):
    return Examination((Problem("rule", str(os.getpid()), Span(bundle.path)),))


def examined_here(examine, jobs):
    problems = [each.problems[0] for each in workers.spread(examine, BUNDLES, jobs)]
    assert [problem.span.path for problem in problems] == PATHS
    return [problem.message == str(os.getpid()) for problem in problems]


@pytest.mark.posix
def test_jobs_are_other_processes():
    assert not any(examined_here(by_whom, 2))


def test_one_job_is_this_process():
    assert all(examined_here(by_whom, 1))


@pytest.mark.posix
@pytest.mark.parametrize(("solo_seconds", "is_here"), [(0, False), (10**6, True)])
def test_by_default_only_long_work_is_spread(monkeypatch, solo_seconds, is_here):
    monkeypatch.setattr(workers, "_SOLO_SECONDS", solo_seconds)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    assert set(examined_here(by_whom, None)) == {is_here}


def test_without_fork_all_is_done_here(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    assert all(examined_here(by_whom, 2))


@pytest.mark.posix
def test_the_bundle_of_a_worker_that_is_killed_is_examined_here():
    parent = os.getpid()

    def examine(bundle):
        if bundle is BUNDLES[2] and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return by_whom(bundle)

    assert examined_here(examine, 2)[2]


@pytest.mark.posix
def test_a_worker_that_is_killed_halfway_through_its_answer_is_not_waited_for():
    parent = os.getpid()

    def send_half(pipe, message):
        os.write(pipe.fileno(), message[: len(message) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    def examine(bundle):
        if bundle is BUNDLES[2] and os.getpid() != parent:
            Connection._send = send_half
        return by_whom(bundle)

    assert examined_here(examine, 2) == [False, False, True, False]


@pytest.mark.posix
def test_no_worker_stays_when_the_system_refuses_another(monkeypatch):
    """Python would wait for it at its exit, for ever."""
    forks = [os.fork]

    def fork_once():
        if not forks:
            raise BlockingIOError
        return forks.pop()()

    monkeypatch.setattr(os, "fork", fork_once)
    before = set(multiprocessing.active_children())
    assert all(examined_here(by_whom, 2))
    left = set(multiprocessing.active_children()) - before
    for worker in left:
        worker.kill()
    assert not left


@pytest.mark.parametrize("jobs", ["0", "-1", "many"])
def test_jobs_are_counted_from_one(jobs, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["lint", f"--jobs={jobs}"])
    assert "1 or more" in capsys.readouterr().err
