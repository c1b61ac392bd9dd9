import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.needs import need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# At the default of 700 new objects, the collector keeps walking the libraries.
gc.set_threshold(50_000)

# One worker compiles the kernels while another does what needs none of them, and later processes
# find them on disk. Then the long files, so that the workers end together.
FIRST = (
    "tests/browser/test_install.py",
    "tests/learners/test_warmup.py",
    "tests/files/",
    "tests/learners/",
    "tests/browser/",
    "tests/pages/",
    "tests/methods/",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in FIRST])


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """AppTest leaves its script as `__main__`, which a spawned process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def data_dir():
    """The folder with the papers' datasets."""
    folder = os.environ.get("TFS_DATA_DIR", "")
    need(folder and Path(folder).is_dir(), "TFS_DATA_DIR does not name the papers' datasets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def formats_dir(data_dir):
    """Public sample files for the readers, kept beside the datasets."""
    folder = data_dir.parent / "formats"
    need(folder.is_dir(), "there is no formats folder beside TFS_DATA_DIR")
    return folder
