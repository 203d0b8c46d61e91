from dataclasses import replace
from pathlib import Path

from contexts import context
from hookcheck.harness.trace import NestedRun, Purpose, Round, StepRun, Trace
from hookcheck.model.bundle import Hook, Program, Step
from hookcheck.model.source import Span
from hookcheck.model.verdict import CheckStatus
from hookcheck.run.checks import order


def ran(name, target="node", tie="", failure=""):
    path = Path("/project", name)
    return StepRun(Step(name, Hook(name, "stage", Span(path), Program(("true",))), target, tie), (), failure)


def judge(*runs, reversed_=(), declared_order=(), **fields):
    rounds = [Round(Purpose.APPLY, "init", runs), *([Round(Purpose.REVERSE, "init", reversed_)] if reversed_ else [])]
    return order.judge(context(order=declared_order), Trace(tuple(rounds), **fields))


def test_a_name_stands_for_its_first_step_on_each_target():
    runs = (ran("b", "worker"), ran("a"), ran("b"), ran("a"))
    assert judge(*runs, declared_order=("a", "b")).outcome is CheckStatus.PASSED
    assert "b (b:1) ran before a (a:1)" in judge(*runs, ran("a", "worker"), declared_order=("a", "b")).message


def release(name, early=(), late=(), tie=""):
    nested = (NestedRun(ran(each).step.hook, is_early=each in early) for each in (*early, *late))
    return replace(ran(name, tie=tie), nested=tuple(nested))


def test_a_charts_hooks_stand_before_and_after_their_release():
    web = release("web", ["schema", "migrate"], ["smoke"])
    assert judge(web, declared_order=("schema", "migrate", "web", "smoke")).outcome is CheckStatus.PASSED
    assert "schema (schema:1) ran before migrate" in judge(web, declared_order=("migrate", "schema")).message


def test_a_tie_leaves_open_the_order_of_two_charts_hooks_but_not_that_of_one_charts():
    runs = (release("db", ["schema", "seed"], tie="0"), release("web", ["migrate"], tie="0"))
    assert not judge(*runs, declared_order=("schema", "seed", "db")).warnings
    assert "only by chance" in judge(*runs, declared_order=("seed", "migrate")).warnings[0]


def test_a_name_that_never_ran_fails():
    assert "Did you mean seal.sh?" in judge(ran("seal.sh"), declared_order=("seel.sh",)).message


def test_a_declared_order_that_rests_on_a_tie_is_a_warning():
    verdict = judge(ran("a", tie="1"), ran("b", tie="1"), declared_order=("a", "b"))
    assert (verdict.outcome, len(verdict.warnings)) == (CheckStatus.PASSED, 1)


def test_a_failure_with_ties_reversed_fails():
    verdict = judge(ran("a", tie="1"), ran("b", tie="1"), reversed_=(ran("b", tie="1", failure="failed"),))
    assert "with tied hooks reversed, b (b:1) failed" in verdict.message


def test_ties_that_could_not_be_reversed_are_not_a_pass():
    assert judge(ran("a", tie="1"), ran("b", tie="1"), unplayed="it is real").outcome is CheckStatus.SKIPPED
