"""Each way to install, in a new environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement

from tests.browser import main_job
from tfs_core import load_task, select_source

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files as they are now, committed or not."""
    clone = shutil.copytree(
        ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".git", ".venv")
    )
    call("git", "init", cwd=clone)
    call("git", "add", "--all", cwd=clone)
    call("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=clone)
    call("git", "clean", "-dxf", cwd=clone)
    return clone


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """The programs of an empty environment."""
    venv.create(tmp_path / "env", symlinks=True)
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    yield tmp_path / "env" / "bin"
    shutil.rmtree(tmp_path / "env")


def uv(tools, *arguments):
    """Without `--python`, uv would change the environment in which the tests run."""
    call(Path(sys.executable).with_name("uv"), *arguments, "--python", tools / "python", cwd=tools)


def installed_files(tools):
    """Our files in the environment, each with its content."""
    (package,) = tools.parent.glob("lib/*/site-packages/tfs_core")
    files = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


def check_dashboard(visit, fresh_server, *launch):
    with fresh_server(launch=launch, TFS_DATA_DIR="") as server:
        tab = visit("pass", server)
        assert "of 1,500 source rows" in tab.answer
        assert "serif" in tab.page.locator("h1").evaluate("h => getComputedStyle(h).fontFamily")
        ink = tab.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).color")
        assert ink == "rgb(29, 34, 48)"
        assert "claims" in tab.goto("Papers").answer
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_wheel_then_a_git_url_then_a_bare_checkout(visit, fresh_server, clone, tools):
    uv(tools, "build", clone, "--out-dir", clone.parent / "dist")
    (wheel,) = clone.parent.glob("dist/*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"tfs_core"}
    uv(tools, "pip", "install", "-c", ROOT / "requirements.txt", wheel)
    check_dashboard(visit, fresh_server, tools / "tfs", "app")
    # The dashboard has just compiled this command's kernels.
    cut = json.loads(call(tools / "tfs", "pass", "--task", "penguins", "--json", cwd=tools))
    assert cut["kept"] == select_source(load_task("penguins")).kept.tolist()
    of_the_wheel = installed_files(tools)

    uv(tools, "pip", "uninstall", "tfs")
    pip = (sys.executable, "-m", "pip", "--python", tools / "python")
    call(*pip, "install", "--no-compile", f"git+{clone.as_uri()}", cwd=tools)
    assert installed_files(tools) == of_the_wheel
    assert "Usage: tfs" in call(tools / "tfs", "--help", cwd=tools)

    uv(tools, "pip", "install", "--exact", "-r", clone / "requirements.txt")
    assert not (tools / "tfs").exists()
    check_dashboard(visit, fresh_server, tools / "streamlit", "run", clone / "app.py")


def lowest_versions():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for each in map(Requirement, declared):
        (lowest,) = (bound.version for bound in each.specifier if bound.operator == ">=")
        yield f"{each.name}=={lowest}"


def test_the_lowest_versions_that_we_declare(visit, fresh_server, clone, tools):
    uv(tools, "pip", "install", clone, *lowest_versions())
    found = json.loads(call(tools / "python", Path(main_job.__file__), cwd=tools))
    assert found == pytest.approx(main_job.figures(clone.parent), abs=1e-9)
    check_dashboard(visit, fresh_server, tools / "tfs", "app")
