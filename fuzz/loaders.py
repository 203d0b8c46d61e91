"""Fuzzes the discovery and loading of every format, with archives, the configuration, baselines and comments."""

from functools import cache
from random import Random

from fuzz import material, mutations, properties
from fuzz.tree import Tree

_EDITS = (
    *[mutations.swap_node] * 6,
    *[mutations.add_key, mutations.swap_word] * 2,
    *(mutations.swap_value, mutations.swap_number, mutations.move_lines, mutations.add_suppression),
)


@cache
def seeds() -> list[Tree]:
    samples = material.samples()
    return samples + [files | {properties.BASELINE: material.baseline_of(files)} for files in samples[::20]]


def mutate(files: Tree, random: Random) -> Tree:
    if (kind := random.random()) < 0.1:
        return mutations.rearrange(files, random)
    if kind < 0.2:
        name = random.choice(list(files))
        return files | {name: mutations.resave(files[name], random)}
    return mutations.edit(files, random, random.choice(_EDITS))


if __name__ == "__main__":
    from fuzz.engine import main

    main(seeds, mutate)
