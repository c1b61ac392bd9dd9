"""Each way to install, in a new environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement

from tests.browser import main_job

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
def tools(tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "env", cwd=tmp_path)
    yield tmp_path / "env" / "bin"
    shutil.rmtree(tmp_path / "env")


def install(tools, what):
    pins = ROOT / "requirements.txt"
    call(tools / "pip", "install", "--no-compile", "-c", pins, what, cwd=tools)


def check_dashboard(visit, fresh_server, *launch):
    with fresh_server(launch=launch, TFS_DATA_DIR="") as server:
        tab = visit("pass", server)
        assert "of 500 source rows" in tab.answer
        assert "serif" in tab.page.locator("h1").evaluate("h => getComputedStyle(h).fontFamily")
        ink = tab.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).color")
        assert ink == "rgb(29, 34, 48)"
        assert "claims" in tab.goto("Papers").answer
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_wheel_and_then_a_bare_checkout(visit, fresh_server, clone, tools):
    call(sys.executable, "-m", "build", "--outdir", clone.parent / "dist", cwd=clone)
    (wheel,) = clone.parent.glob("dist/*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"tfs_core"}
    install(tools, wheel)
    check_dashboard(visit, fresh_server, tools / "tfs", "app")

    call(tools / "pip", "uninstall", "--yes", "tfs", cwd=tools)
    call(tools / "pip", "install", "-r", "requirements.txt", cwd=clone)
    check_dashboard(visit, fresh_server, tools / "streamlit", "run", clone / "app.py")


def test_a_git_url(clone, tools):
    install(tools, f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    shift = json.loads(call(tools / "tfs", "shift", "--task", "penguins", "--json", cwd=tools))
    assert len(shift["table"]) == 4


def lowest_versions():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for each in map(Requirement, declared):
        (lowest,) = (bound.version for bound in each.specifier if bound.operator == ">=")
        yield f"{each.name}=={lowest}"


def test_the_lowest_versions_that_we_declare(visit, fresh_server, clone, tools):
    call(tools / "pip", "install", "--no-compile", clone, *lowest_versions(), cwd=tools)
    found = json.loads(call(tools / "python", Path(main_job.__file__), cwd=tools))
    assert found == pytest.approx(main_job.figures(clone.parent), abs=1e-9)
    check_dashboard(visit, fresh_server, tools / "tfs", "app")
