"""Each page in a process that has loaded only the shell, as a new server has."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser

from pages.server import hooks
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


def test_a_large_upload_is_never_written_to_a_temporary_file(monkeypatch):
    monkeypatch.setenv("TFS_WARM_UP", "0")
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("it went to the disk"))
    content = b"1,2\n" * 2**19

    async def body():
        yield b'--x\r\nContent-Disposition: form-data; name="f"; filename="a.csv"\r\n\r\n'
        yield content + b"\r\n--x--\r\n"

    async def received():
        async with hooks.lifespan(None):
            headers = Headers({"content-type": "multipart/form-data; boundary=x"})
            form = await MultiPartParser(headers, body()).parse()
            with form["f"].file as file:
                return file.read()

    assert asyncio.run(received()) == content
