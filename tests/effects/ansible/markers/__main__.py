"""A long round: `python -m tests.effects.ansible.markers 0-299`."""

import argparse
import shutil
import sys
from pathlib import Path

from tests.trees import write

from .judge import Score, foresee, locator
from .projects import generate
from .runs import Ansible


def seeds(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def options():
    parser = argparse.ArgumentParser(description="Hold lint against real Ansible on generated projects.")
    parser.add_argument("seeds", nargs="+", type=seeds, help="a seed, or a range such as 0-299")
    parser.add_argument("--ansible", default="2.16", help="the series to run: 2.16 or 2.12")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/hookcheck-markers", help="for its files")
    parser.add_argument("--cached-only", action="store_true", help="pass over seeds that Ansible has not answered yet")
    parser.add_argument("--show", action="append", default=[], choices=("vague", "idle"), help="list these too")
    return parser.parse_args()


def written(project, directory):
    if {
        name: (directory / name).is_file() and (directory / name).read_text() for name in project.files
    } != project.files:
        shutil.rmtree(directory, ignore_errors=True)
        write(directory, project.files)
    return directory


def main():
    given = options()
    score, judged, sizes = Score(), 0, {}
    with Ansible(given.ansible, given.cache) as ansible:
        for project in (generate(seed) for each in given.seeds for seed in each):
            if given.cached_only and not ansible.knows(project):
                continue
            directory = written(project, given.cache.resolve() / "projects" / str(project.seed))
            run = ansible.run(project, directory)
            if run.refusal:  # What ran until then still counts.
                print(f"{directory}: Ansible stopped with {run.refusal}", file=sys.stderr)
            before = len(score.missed)
            score.add(run.markers, foresee(directory), locator(project, directory))
            judged += 1
            if missed := score.missed[before:]:
                sizes[project.seed] = sum(map(len, project.files.values()))
                print(f"Seed {project.seed} ({' '.join(project.features)})", *missed, sep="\n  ", flush=True)
    for kind in given.show:
        print(f"{kind.capitalize()}:", *getattr(score, kind), sep="\n  ")
    if sizes:
        print(f"{len(sizes)} seeds have misses. The smallest:", *sorted(sizes, key=sizes.get)[:15])
    print(f"{judged} projects. {score.summary()}", *score.shortfalls(), sep="\n")
    return 1 if score.shortfalls() else 0


if __name__ == "__main__":
    sys.exit(main())
