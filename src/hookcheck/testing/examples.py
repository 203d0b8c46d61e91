"""Lints a rule's examples."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hookcheck.lint import lint
from hookcheck.lint.fixes import mend
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.rulebook import FIXED_EXAMPLES


def findings_in(example: Path, plugins: Iterable[object] = ()) -> list[str]:
    """The findings in a rule's `failing` or `passing` directory, as the lines of its expected.txt.

    A copy is linted, so that the configuration and the files around it play no part. `plugins` are those that are
    not installed. A file `with.txt` names the programs that `--with` would.
    """
    with _copy_of(example, plugins) as (paths, project, loaded):
        report = lint(paths, project, loaded)
        assert not report.failures, report.failures
        assert report.bundles, f"Lint finds nothing to check in {example}."
        return [
            f"{project.display(each.span.path)}:{each.span.line}:{each.span.column}: "
            f"{each.severity} [{each.rule}] {each.message}"
            for each in report.findings
        ]


def fixes_in(directory: Path, plugins: Iterable[object] = ()) -> dict[str, bytes]:
    """The files that a rule's fixes change in its `failing` example, by the paths that they should have in `directory`.

    Those of `--fix` belong under `fixed`. If `--unsafe-fixes` does more, its files belong under `fixed-unsafe`.
    """
    rule = directory.name.replace("_", "-")
    found: dict[str, bytes] = {}
    with _copy_of(directory / "failing", plugins) as (paths, project, loaded):
        earlier: dict[Path, bytes] = {}
        for kind, unsafe in zip(FIXED_EXAMPLES, (False, True), strict=True):
            mending = mend(paths, project, loaded, LintOptions(), unsafe=unsafe, is_to_write=False, only_rule=rule)
            assert not mending.left_out, " ".join(mending.left_out)
            assert not mending.unwritable, mending.unwritable
            if mending.contents != earlier:
                found |= {f"{kind}/{project.display(path)}": new for path, new in mending.contents.items()}
            earlier = mending.contents
            if not any(each.fixes for each in mending.report.findings if each.rule == rule):
                break
    return found


def assert_fixes(directory: Path, plugins: Iterable[object] = ()) -> None:
    """Fails unless a rule's directory has exactly the files that `fixes_in` gives, and some if its code has fixes."""
    files = (path for kind in FIXED_EXAMPLES for path in (directory / kind).rglob("*") if path.is_file())
    recorded = {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}
    found = fixes_in(directory, plugins)
    for name in sorted(found.keys() | recorded.keys()):
        assert name in found, f"No fix leads to {directory / name}."
        shown = found[name].decode(errors="replace")
        assert recorded.get(name) == found[name], f"If this is right, save it as {directory / name}:\n{shown}"
    has_fixes = any(re.search(rb"\bfixes=|\bmake_fix\(", file.read_bytes()) for file in directory.glob("*.py"))
    assert found or not has_fixes, f"The rule has fixes, but none applies to {directory / 'failing'}."


@contextmanager
def _copy_of(example: Path, plugins: Iterable[object]) -> Iterator[tuple[list[Path], Project, Plugins]]:
    assert example.is_dir(), f"The rule needs an example in {example}."
    with TemporaryDirectory(prefix="hookcheck-") as directory:
        root = shutil.copytree(example, Path(directory).resolve() / "project")
        for stand_in in list(root.rglob("*.symlink")):
            stand_in.with_suffix("").symlink_to(stand_in.read_text("utf-8").strip())
            stand_in.unlink()
        paths = [Path(), *(Path(script.name) for script in sorted(root.glob("*.sh")))]
        loaded = Plugins.load(plugins)
        asked_with = (root / "with.txt").read_text("utf-8").split() if (root / "with.txt").exists() else []
        yield paths, loaded.open_project(root, paths, asked_with), loaded
