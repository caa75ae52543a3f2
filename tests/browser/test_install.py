"""An installation from a wheel or a git URL works outside the source checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from browser.driver import App, run_server

ROOT = Path(__file__).parents[2]
PIP_COMMAND = [sys.executable, "-m", "pip", "-q"]
OFFLINE_OPTIONS = ["--no-deps", "--no-build-isolation", "--no-index"]


def run_command(*arguments, **options):
    return subprocess.run(arguments, check=True, capture_output=True, text=True, **options).stdout


def install_in_venv(target, directory):
    """Install `target` in a new venv that reuses the current dependencies, to save minutes."""
    venv.create(directory)
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    # .pth files are not processed recursively, so the editable checkout stays off sys.path.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    run_command(python, *PIP_COMMAND[1:], "install", "--ignore-installed", *OFFLINE_OPTIONS, target)
    module_path = run_command(
        python, "-c", "import kinfold; print(kinfold.__file__)", cwd=directory
    )
    assert Path(module_path.strip()).is_relative_to(directory)
    return shutil.which("kinfold", path=paths["scripts"]), Path(paths["purelib"])


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run_command(*PIP_COMMAND, "wheel", *OFFLINE_OPTIONS, "--wheel-dir", directory, ROOT)
    (wheel_path,) = directory.glob("*.whl")
    return wheel_path


def test_wheel_serves_dashboard_and_writes_report(wheel, chromium, tmp_path):
    executable, _ = install_in_venv(wheel, tmp_path / "env")
    process_options = {
        "cwd": tmp_path,
        "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    }
    run_command(executable, "report", "dolphins", "-o", "report.html", **process_options)
    assert "minimum description length" in (tmp_path / "report.html").read_text("utf-8")
    with run_server([executable, "--no-browser", "--port"], **process_options) as url:
        app = App(chromium, url).open_page()
        assert app.evaluate_in_view("view.scene.geometry.nodeCount") == 77
        assert app.evaluate_in_view("view.scene.theme.text") == "rgb(31, 39, 51)"
        app.page.context.close()


def test_git_install_contains_all_wheel_files(wheel, tmp_path):
    if not shutil.which("git"):
        pytest.skip("git was not found on PATH.")
    repository = tmp_path / "repository"
    ignored = shutil.ignore_patterns(".venv", ".git", "__pycache__", ".*_cache")
    shutil.copytree(ROOT, repository, ignore=ignored)
    author_options = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "-A"], [*author_options, "commit", "-m", "Copy"]):
        run_command("git", *arguments, cwd=repository)
    executable, site_packages = install_in_venv(f"git+{repository.as_uri()}", tmp_path / "env")
    wheel_files = zipfile.ZipFile(wheel).namelist()
    assert [name for name in wheel_files if not (site_packages / name).exists()] == []
    assert '"nodes": 34' in run_command(executable, "info", "karate", "--json", cwd=tmp_path)
