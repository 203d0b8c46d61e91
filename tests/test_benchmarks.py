"""The logic of benchmarks/. Nothing here is timed."""

import json
from pathlib import Path

import pytest
from benchmarks import projects
from benchmarks.__main__ import main
from benchmarks.checkouts import Checkout
from benchmarks.commands import check_junit_report, check_lint_report
from benchmarks.results import Figure, Result, markdown
from benchmarks.running import changed
from benchmarks.scaling import growth
from benchmarks.settings import Settings
from benchmarks.timing import BenchmarkError, Contender, Sample, Timing, interleaved

from hookcheck.cli import main as hookcheck
from repositories import commit, git


def test_contenders_take_turns_and_the_median_counts():
    clock = iter([1, 50, 9, 2])

    def run():
        return Sample(next(clock))

    ours, peer = interleaved(Contender("ours", run, 3), Contender("peer", run, 1))
    assert [sample.seconds for sample in ours.samples] == [1, 9, 2]
    assert (ours.seconds, peer.seconds) == (2, 50)


def test_the_table_gives_verdicts_ranges_and_the_highest_peak():
    figures = [
        Figure("Faster", 3, "times", ("at least", 3)),
        Figure("Memory", 100, "MB", ("under", 100)),
        Figure("Peer", 0.5, "times"),
    ]
    lines = markdown([Result("Lint", [Timing("ours", [Sample(3, 100), Sample(1, 90)])], figures)]).splitlines()
    assert lines[2:5] == [
        "| Lint | Faster | 3.00 times | at least 3 times | met |",
        "|  | Memory | 100 MB | under 100 MB | **not met** |",
        "|  | Peer | 0.50 times |  |  |",
    ]
    assert lines[-1] == "| Lint | ours | 2.00 s | 1.00 to 3.00 s | 2 | 100 MB |"


def test_a_long_start_up_does_not_hide_quadratic_growth():
    start_up, before, after = (Timing("", [Sample(seconds, 40)]) for seconds in (10, 11, 110))
    assert [(figure.name, figure.value) for figure in growth(start_up, before, after) if figure.missed] == [
        ("Time, less start-up", 100)
    ]


@pytest.mark.parametrize(("names", "code"), [(["met"], 0), (["met", "missed"], 1), ([], 3)])
def test_a_broken_benchmark_shows_and_the_others_still_run(names, code, capsys):
    def broken(settings):
        raise BenchmarkError("it found nothing")

    def taking(seconds):
        return lambda settings: iter([Result("Work", [], [Figure("Time", seconds, "s", ("at most", 1))])])

    assert main(names, {"broken": broken, "met": taking(1), "missed": taking(2)}) == code
    output = capsys.readouterr().out
    assert "| at most 1 s | met |" in output
    assert ("**Not measured:** broken." in output) == (code == 3)


@pytest.mark.parametrize("bundle", [projects.day2_module, projects.kubeadm_plugin, projects.helmsman_file])
def test_each_generated_bundle_is_found_and_analysed_to_its_end(bundle, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(projects.generate(tmp_path, bundle, bundles=2, parts=2))
    hookcheck(["lint", "--format=json"])
    check_lint_report(capsys.readouterr().out, bundles=2, rule="forbidden-service-restart")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"bundles": []}, "0 of 1 bundles"),
        ({"failures": ["a rule crashed"]}, "a rule crashed"),
        ({"left_out": {"rules": ["other"]}}, "Rules were off"),
        ({"findings": []}, "no planted"),
    ],
)
def test_a_lint_that_did_less_than_its_job_is_refused(fault, message):
    report = {"bundles": [{}], "failures": [], "left_out": {"rules": []}, "findings": [{"rule": "planted"}]}
    with pytest.raises(BenchmarkError, match=message):
        check_lint_report(json.dumps(report | fault), bundles=1, rule="planted")


def test_a_skipped_check_is_refused():
    report = '<s><testcase name="apply[a]"/><testcase name="reset[a]"><skipped/></testcase></s>'
    with pytest.raises(BenchmarkError, match="`reset` passed for 0 of 1"):
        check_junit_report(report, bundles=1, checks=["apply", "reset"])


def test_play_recaps_say_whether_a_run_changed_the_node():
    assert changed("node : ok=6    changed=10   failed=0\nnode : ok=3    changed=0    failed=0") == [True, False]


def test_only_an_untouched_checkout_of_the_right_commit_is_copied(tmp_path):
    source = commit(tmp_path / "team+modules", {"main.yaml": "[]\n"})
    settings = Settings(tmp_path / "scratch", tmp_path, 1, 1, 1)
    checkout = Checkout("team/modules", git(source, "rev-parse", "HEAD").stdout.strip())
    assert checkout.copy(settings).relative_to(settings.scratch) == Path("team+modules")
    (source / "hookcheck.toml").touch()
    with pytest.raises(BenchmarkError, match="differs from its commit"):
        checkout.copy(settings)
    commit(source)
    with pytest.raises(BenchmarkError, match=f"Check out {checkout.commit}"):
        checkout.copy(settings)
