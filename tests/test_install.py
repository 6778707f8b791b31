"""A built wheel, and an install from git, run the main job from outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def succeeds(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_copy(source, tmp_path):
    if source.startswith("git") and not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    pip = sys.executable, "-m", "pip"
    succeeds(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source)
    succeeds(*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl"))
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in succeeds(sys.executable, "-c", "import priorly; print(priorly.__file__)", **outside)

    command, golf = tmp_path / "site/bin/priorly", ROOT / "examples/golf.csv"
    succeeds(command, "fit", golf, "--target", "play", "--model", "naive", "--alpha", "0", **outside)
    assert "3/9" in succeeds(command, "explain", "golf.priorly", "outlook=sunny", **outside)
    assert len(succeeds(command, "predict", "golf.priorly", golf, **outside).splitlines()) == 15

    files = (path.relative_to(ROOT / "src") for path in (ROOT / "src/priorly").rglob("*") if path.is_file())
    data = [path for path in files if path.suffix != ".py" and "__pycache__" not in path.parts]
    assert [path for path in data if not (tmp_path / "site" / path).exists()] == []
