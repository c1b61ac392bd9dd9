import asyncio
import threading

from pages.server import hooks, warmup


def test_every_step_of_the_warm_up_runs(monkeypatch, caplog):
    monkeypatch.delenv("TFS_WARM_UP", raising=False)
    warmup.warm_up()
    assert "Warming up failed" not in caplog.text


def test_a_step_that_fails_is_logged_and_stops_no_other(monkeypatch, caplog):
    done = []
    monkeypatch.delenv("TFS_WARM_UP", raising=False)
    monkeypatch.setattr(warmup, "_steps", lambda _: [lambda: 1 / 0, lambda: done.append(True)])
    warmup.warm_up()
    assert done
    assert "ZeroDivisionError" in caplog.text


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
