"""Lints a rule's examples."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from hookcheck.lint import lint
from hookcheck.plugins import Plugins


def findings_in(example: Path, plugins: Iterable[object] = ()) -> list[str]:
    """The findings in a rule's `failing` or `passing` directory, as the lines of its expected.txt.

    A copy is linted, so that the configuration and the files around it play no part. `plugins` are those that are
    not installed. A file `with.txt` names the programs that `--with` would.
    """
    assert example.is_dir(), f"The rule needs an example in {example}."
    with TemporaryDirectory(prefix="hookcheck-") as directory:
        root = shutil.copytree(example, Path(directory).resolve() / "project")
        for stand_in in list(root.rglob("*.symlink")):
            stand_in.with_suffix("").symlink_to(stand_in.read_text("utf-8").strip())
            stand_in.unlink()
        paths = [Path(), *(Path(script.name) for script in sorted(root.glob("*.sh")))]
        loaded = Plugins.load(plugins)
        asked_with = (root / "with.txt").read_text("utf-8").split() if (root / "with.txt").exists() else []
        project = loaded.open_project(root, paths, asked_with)
        report = lint(paths, project, loaded)
        assert not report.failures, report.failures
        assert report.bundles, f"Lint finds nothing to check in {example}."
        return [
            f"{project.display(each.span.path)}:{each.span.line}:{each.span.column}: "
            f"{each.severity} [{each.rule}] {each.message}"
            for each in report.findings
        ]
