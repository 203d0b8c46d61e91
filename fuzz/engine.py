"""Drives a harness with atheris. It keeps the smallest input for each distinct fault, and carries on."""

import argparse
import gc
import re
import resource
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from random import Random
from types import FunctionType

import atheris

from fuzz import properties, tree

_INPUT_BYTES = 2**16
_MEMORY_BYTES = 2 * 2**30


def main(seeds: Callable[[], list[tree.Tree]], mutate: Callable[[tree.Tree, Random], tree.Tree]) -> None:
    parser = argparse.ArgumentParser(epilog="Other arguments go to libFuzzer, such as -max_total_time=600.")
    parser.add_argument("directory", type=Path, help="holds corpus/, which a later run resumes, and faults/")
    parser.add_argument("--seeds", type=int, metavar="N", help="start from N of the samples, for a short run")
    arguments, flags = parser.parse_known_args()
    corpus, faults = arguments.directory / "corpus", arguments.directory / "faults"
    for directory in (corpus, faults):
        directory.mkdir(parents=True, exist_ok=True)
    samples = Random(0).sample(seeds(), arguments.seeds) if arguments.seeds else seeds()
    for number, files in enumerate(samples):
        (corpus / f"seed-{number}").write_bytes(tree.encode(files))
        properties.check(files)  # Loads what lint imports late, so that it is instrumented too.
    _instrument()

    def mutator(data: bytes, max_size: int, seed: int) -> bytes:
        random = Random(seed)
        return tree.encode(mutate(tree.decode(data) or random.choice(samples), random))[:max_size]

    def target(data: bytes) -> None:
        try:
            report = properties.REPORTS[len(data) % len(properties.REPORTS)]  # All of them would halve the speed.
            properties.check(tree.decode(data), [report])
        except (Exception, properties.Hang) as error:
            _record(error, data, faults)

    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    defaults = [f"-max_len={_INPUT_BYTES}", "-timeout=120", "-print_final_stats=1", f"-artifact_prefix={faults}/"]
    atheris.Setup([sys.argv[0], str(corpus), *defaults, *flags], target, custom_mutator=mutator)
    atheris.Fuzz()


def _instrument() -> None:
    """Only the project's own functions, as coverage of its libraries would cost time and steer away from it."""
    for each in gc.get_objects():
        if isinstance(each, FunctionType) and (each.__module__ or "").startswith("hookcheck"):
            atheris.instrument_func(each)


def _record(error: BaseException, data: bytes, faults: Path) -> None:
    """Faults are the same if they have one type and were raised from one line of the project."""
    cause = error.__cause__ or error
    ours = [frame for frame in traceback.extract_tb(cause.__traceback__) if "/hookcheck" in frame.filename]
    where = f"{Path(ours[-1].filename).stem}-{ours[-1].lineno}" if ours else re.split(r"[^\w-]", str(cause))[0]
    file = faults / f"{type(cause).__name__}-{where}"
    if not file.exists():
        print(f"FAULT {file}", file=sys.stderr)
    if not file.exists() or len(data) < file.stat().st_size:
        file.write_bytes(data)
        file.with_suffix(".txt").write_text("".join(traceback.format_exception(cause)), errors="replace")
