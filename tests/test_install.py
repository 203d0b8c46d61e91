"""The wheel works outside the checkout, with no extras."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.node
def test_the_wheel_lints_and_runs(run_gate, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path / "dist", CHECKOUT], check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs = tmp_path / "venv/bin"
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    subprocess.run([programs / "pip", "install", "--quiet", wheel], check=True)
    good = shutil.copytree(CHECKOUT / "fixtures/day2/good/disk-alert", tmp_path / "good")
    bad = shutil.copytree(CHECKOUT / "fixtures/day2/bad/reboots", tmp_path / "bad")

    assert subprocess.run([programs / "hookcheck", "lint"], cwd=good).returncode == 0
    linted = subprocess.run([programs / "hookcheck", "lint"], cwd=bad, capture_output=True, text=True)
    assert linted.returncode == 1
    assert "forbidden-reboot" in linted.stdout

    assert subprocess.run([programs / "hookcheck", "new", "kubeadm", "limits"], cwd=bad).returncode == 0
    templates = {path.relative_to(CHECKOUT / "src").as_posix() for path in CHECKOUT.glob("src/**/*.in")}
    assert templates
    assert templates <= set(zipfile.ZipFile(wheel).namelist())

    run = run_gate(good, "--hookcheck-checks=none", python=programs / "python")
    items = ["lint", *(f"{check}[two-mounts]" for check in ("apply", "idempotent", "healthy", "reset", "forbidden"))]
    assert run.outcomes == dict.fromkeys(items, "passed"), run.output
