"""Each page in a process that has loaded only the shell, as a new server has."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from pages.ui.navigation import PAGES
from tests.pages.harness import first_sight


@pytest.mark.parametrize("name", PAGES)
def test_a_page_needs_no_other_to_have_run(name):
    # Each is a copy of one such process, which imports the libraries once for all.
    copies = multiprocessing.get_context("forkserver")
    copies.set_forkserver_preload(["app", "tests.pages.harness"])
    with ProcessPoolExecutor(1, copies) as process:
        title, sidebar = process.submit(first_sight, name).result()
    assert title.endswith("?")
    assert any("500 rows" in line for line in sidebar)
