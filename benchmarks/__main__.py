"""Runs the benchmarks that are named, or all of them, and prints Markdown."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks import editor, helmsman, life, linting, molecule, running, scaling
from benchmarks.machine import describe
from benchmarks.results import Result, markdown
from benchmarks.settings import Settings
from benchmarks.timing import BenchmarkError
from hookcheck.model.errors import HookcheckError

Benchmark = Callable[[Settings], Iterator[Result]]
BENCHMARKS: Mapping[str, Benchmark] = {
    "kubespray": linting.kubespray,
    "ntp": linting.ntp,
    "editor": editor.keystrokes,
    "scaling": scaling.scaling,
    "node": running.fresh_node,
    "grub": running.grub_settings,
    "life": life.each_check,
    "workers": running.two_workers,
    "molecule": molecule.molecule,
    "helmsman": helmsman.second_case,
}
_MISSED, _BROKEN = 1, 3


def main(argv: Sequence[str] | None = None, benchmarks: Mapping[str, Benchmark] = BENCHMARKS) -> int:
    options = _options(argv, list(benchmarks))
    repetitions = (options.repetitions, options.slow_repetitions, options.slowest_repetitions)
    results: list[Result] = []
    broken = []
    for name in options.names or benchmarks:
        print(name, file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="hookcheck-benchmark-") as scratch:
            try:
                results.extend(benchmarks[name](Settings(Path(scratch), options.checkouts, *repetitions)))
            except (BenchmarkError, HookcheckError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                broken.append(name)
            except KeyboardInterrupt:  # Minutes of figures are worth printing.
                broken.append(f"{name} and any after it")
                break
    print(markdown(results), describe(results), sep="\n\n")
    if broken:
        print(f"\n**Not measured:** {', '.join(broken)}.")
        return _BROKEN
    return _MISSED if any(figure.missed for result in results for figure in result.figures) else 0


def _options(argv: Sequence[str] | None, names: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--checkouts", type=Path, metavar="DIR", help="holds the repositories, each as OWNER+NAME")
    for option, default, what in (
        ("--repetitions", 3, "lint and a fresh node"),
        ("--slow-repetitions", 3, "runs on nodes and clusters"),
        ("--slowest-repetitions", 1, "ansible-lint on kubespray"),
    ):
        parser.add_argument(option, type=_count, default=default, metavar="N", help=f"of {what} (default: {default})")
    options = parser.parse_args(argv)
    if unknown := [name for name in options.names if name not in names]:
        parser.error(f"no benchmark is named {unknown[0]}. Choose from: {', '.join(names)}")
    return options


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
