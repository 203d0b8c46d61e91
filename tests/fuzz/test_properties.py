"""The harnesses' mutators and properties, driven by Hypothesis from a fixed seed."""

import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from fuzz import analyser, loaders, properties

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=250,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
randoms = st.randoms(use_true_random=True)  # Seeded by Hypothesis, whose own choices would be mostly zeroes.
NAMES = ("metadata.yaml", "main.yaml", "schema.json", "hook.sh", "dsf.toml", "a-1.0.0.tgz", "hookcheck.toml")


def test_each_sample_as_it_is():
    for files in loaders.seeds():
        properties.check(files)


@pytest.mark.parametrize("harness", [loaders, analyser], ids=["loaders", "analyser"])
@seeded
@given(random=randoms, changes=st.integers(1, 3))
def test_a_mutated_sample(harness, random, changes):
    files = random.choice(harness.seeds())
    for _ in range(changes):
        files = harness.mutate(files, random)
    note(repr(files))
    properties.check(files)


@settings(seeded, max_examples=100)
@given(st.dictionaries(st.sampled_from(NAMES), st.binary() | st.text().map(str.encode), min_size=1, max_size=3))
def test_arbitrary_content_in_a_module(files):
    properties.check({"metadata.yaml": b"name: a\nversion: 1.0.0\nplaybook: main.yaml\n", **files})
