"""`--hookcheck-shard`, without a node."""

import pytest


@pytest.fixture
def project(day2_module, tmp_path):
    day2_module("a")
    day2_module("b")
    return tmp_path


def test_shards_share_out_every_item_once_and_keep_a_case_whole(project, run_gate):
    def items(*arguments):
        lines = run_gate(project, "--collect-only", "-q", *arguments).output.splitlines()
        return [line for line in lines if "::" in line]

    everything = items()
    first, second = items("--hookcheck-shard=1/2"), items("--hookcheck-shard=2/2")
    assert sorted(first + second) == sorted(everything)
    for shard, bundle in ((first, "modules/a"), (second, "modules/b")):
        assert [item for item in shard if "[" in item] == [i for i in everything if "[" in i and i.startswith(bundle)]


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_spare_shard_passes_and_says_what_it_left(project, run_gate, workers):
    run = run_gate(project, "-k", "lint", "--hookcheck-shard=3/3", workers)
    assert run.code == pytest.ExitCode.OK
    assert "shard 3/3; items left to the other shards: 2." in run.output


def test_a_selection_that_leaves_nothing_to_any_shard_is_not_a_pass(project, run_gate):
    assert run_gate(project, "-k", "absent", "--hookcheck-shard=1/2").code == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.parametrize("shard", ["0/2", "3/2", ""])
def test_a_shard_that_cannot_exist_is_refused(project, run_gate, shard):
    run = run_gate(project, "--collect-only", f"--hookcheck-shard={shard}")
    assert run.code == pytest.ExitCode.USAGE_ERROR
    assert "I from 1 to N" in run.output
