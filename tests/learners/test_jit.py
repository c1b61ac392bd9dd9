import errno
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import tfs_core

CUT = (
    "import tfs_core as tfs; print(tfs.__file__);"
    "import numpy as np; from tfs_core.conformal.cut import CutRule, conforming;"
    "scores = np.array([1.0, 4, 5]), np.array([6.0, 2, 9, 3, 7, 8]);"
    "print(np.flatnonzero(conforming(*scores, np.arange(6), CutRule(), 0)).tolist())"
)


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_package_folder_works(tmp_path, home_is_writable):
    package, home = tmp_path / "tfs_core", tmp_path / "home"
    shutil.copytree(
        Path(tfs_core.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # Root ignores permissions, but not even root can make a folder where a file stands.
    for folder in {file.parent for file in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    home.mkdir() if home_is_writable else home.touch()
    before = set(package.rglob("*"))
    settings = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    settings |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    printed = subprocess.check_output(
        [sys.executable, "-c", CUT], cwd=tmp_path, env=settings, text=True
    )
    assert printed.splitlines() == [str(package / "__init__.py"), "[0, 1, 3, 4]"]
    assert set(package.rglob("*")) == before
    assert any(tmp_path.glob("home/**/*.nbi")) == home_is_writable


@pytest.fixture
def fresh_caller(tmp_path, monkeypatch):
    """Makes a kernel, as a new process would, that calls one of another file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernels").mkdir()
    header = "from tfs_core.jit import kernel, kernel_part\n"
    (tmp_path / "a_caller.py").write_text(
        f"{header}from kernels.a_part import part\n@kernel\ndef caller(): return part()"
    )

    def make(answer):
        (tmp_path / "kernels/a_part.py").write_text(
            f"{header}@kernel_part\ndef part(): return {answer}"
        )
        for name in ("a_caller", "kernels", "kernels.a_part"):
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        return importlib.import_module("a_caller").caller

    return make


def test_the_cache_serves_until_a_called_kernel_changes(fresh_caller):
    assert fresh_caller(1)() == 1
    unchanged = fresh_caller(1)
    assert (unchanged(), len(unchanged.stats.cache_hits)) == (1, 1)
    assert fresh_caller(2)() == 2


@pytest.mark.parametrize("step", ["_save_index", "_save_data"])
def test_a_full_disk_costs_only_the_cache(fresh_caller, monkeypatch, tmp_path, step):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"numba.core.caching.IndexDataCacheFile.{step}", full)
    assert fresh_caller(1)() == 1
    assert not list(tmp_path.rglob("*.nbi"))
