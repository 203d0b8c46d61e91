import pytest

from hookcheck.model.holes import Hole
from trees import write

from .draft import FEATURES
from .judge import Score, foresee, locator
from .projects import generate
from .runs import Ansible

QUICK_ROUND = range(12)
HOLE = Hole.UNKNOWN.named("a")


@pytest.mark.node
@pytest.mark.parametrize("series", ["2.12", "2.16"])
def test_lint_foresees_what_ansible_runs(tmp_path, series):
    score = Score()
    with Ansible(series, tmp_path / "answers") as ansible:
        for project in map(generate, QUICK_ROUND):
            directory = write(tmp_path / str(project.seed), project.files)
            run = ansible.run(project, directory)
            assert not run.refusal, directory
            assert run.markers, directory
            score.add(run.markers, foresee(directory), locator(project, directory))
    print(score.summary(), *score.idle, sep="\n")
    assert not score.shortfalls(), "\n".join(score.missed)


def test_the_quick_round_has_every_feature():
    assert {feature for seed in QUICK_ROUND for feature in generate(seed).features} == set(FEATURES)


def test_a_seed_decides_the_project():
    assert generate(1) == generate(1)
    assert generate(1).files != generate(2).files


@pytest.mark.parametrize(
    ("foreseen", "counts", "passes"),
    [
        ({"m1": {"x/y"}}, (1, 0, 0, 0), True),
        ({}, (0, 0, 1, 0), False),
        ({"m2": {"x/y"}}, (0, 0, 1, 1), False),
        ({"m1": {"x/z"}}, (0, 0, 1, 1), False),
        ({"m1": {f"z/{HOLE}"}}, (0, 0, 1, 1), False),
        ({"m1": {f"x/{HOLE}"}}, (0, 1, 0, 0), False),
        ({"m1": {"x/y", "p", "q", "r"}}, (1, 0, 0, 3), False),
    ],
)
def test_the_judge(foreseen, counts, passes):
    score = Score()
    score.add([["m1", "x/y", "h1"], ["m1", "x/y", "h2"]], foreseen, str)
    assert (score.exact, len(score.vague), len(score.missed), len(score.idle)) == counts
    assert (not score.shortfalls()) == passes
