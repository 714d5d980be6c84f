"""pairlab installed outside the checkout."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("deployments", "flows", "hardware", "pairlab", "tasks")


@pytest.fixture
def uv():
    if not (program := os.environ.get("UV") or shutil.which("uv")):
        pytest.skip("needs uv; `make test` brings it")
    return lambda *arguments: subprocess.run([program, "--quiet", *map(str, arguments)], check=True)


@pytest.fixture
def wheel(uv, tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path / "dist", CHECKOUT)
    return next((tmp_path / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], cwd=CHECKOUT, text=True).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed >= set(tracked)
    assert {name.split("/")[0] for name in packed} == set(PACKAGES)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installation(source, uv, tmp_path, request):
    if not request.config.getoption("--full-drills"):
        pytest.skip("installs everything and runs the whole demo; see `make drills`")
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    uv("venv", "--python", CHECKOUT / ".venv/bin/python", tmp_path / "env")
    uv("pip", "install", "--compile-bytecode", "--python", tmp_path / "env/bin/python", package)
    folder = tmp_path / "mon étude"
    (folder / "flows").mkdir(parents=True)
    for stranger in ("flows/__init__.py", "tasks.py"):
        (folder / stranger).write_text("raise SystemExit('the code of somebody else')")
    printed = subprocess.check_output([tmp_path / "env/bin/pairlab", "demo"], cwd=folder, text=True)
    assert printed.splitlines()[-1] == f"Report: {folder / 'pairlab-demo/report/index.html'}"
