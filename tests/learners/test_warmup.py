import asyncio
import threading

from pages.server import hooks, warmup
from pages.server.workspace import POOL
from tests.pages.harness import open_page, words, workspace_of


def test_every_step_of_the_warm_up_runs_and_the_first_screen_needs_no_work(monkeypatch, caplog):
    monkeypatch.delenv("TFS_WARM_UP", raising=False)
    warmup.warm_up()
    for job in POOL.jobs:
        assert job.ended.wait(900)
        assert job.error is None
    assert "A job failed" not in caplog.text
    app = open_page("domains", task=None)
    assert "rows where smoker is yes mislead" in words(app)
    assert not workspace_of(app).attempts


def test_the_server_starts_without_waiting_for_it(monkeypatch):
    started, released = threading.Event(), threading.Event()
    monkeypatch.setattr(hooks.gc, "freeze", lambda: None)
    monkeypatch.setattr(hooks, "warm_up", lambda: (started.set(), released.wait(60)))

    async def serve():
        async with hooks.lifespan(None):
            assert started.wait(60)
            (worker,) = (t for t in threading.enumerate() if t.name == "tfs-warm-up")
            released.set()
            worker.join()

    asyncio.run(serve())
