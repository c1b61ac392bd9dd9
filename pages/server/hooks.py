"""What happens around the pages: the cookie, the headers, warming up and tidying away."""

import asyncio
import gc
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.server.visitor import COOKIE, is_token, new_token
from pages.server.warmup import warm_up
from pages.server.workspace import VISITORS

SWEEP_SECONDS = 15
# Should users' text ever become an image, the browser still asks no other host for it.
_CONTENT_POLICY = "img-src 'self' data: blob:; font-src 'self' data:; media-src 'self'"
_LOG = logging.getLogger(__name__)


class VisitorCookie:
    """Gives a browser, with its first page, the secret that names its workspace."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            await self.app(scope, receive, send)
            return

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _CONTENT_POLICY
                if not is_token(request.cookies.get(COOKIE)):
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    cookie = f"{COOKIE}={new_token()}; Path=/; HttpOnly; SameSite=Lax{secure}"
                    headers.append("Set-Cookie", cookie)
                    # A proxy that kept this response would give a whole class one workspace.
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_with_cookie)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # No limit: an upload of over 1 MB would otherwise pass through a temporary file.
    MultiPartParser.spool_max_size = 0
    # The libraries live as long as the server, so the collector need never look at them again.
    gc.freeze()
    threading.Thread(target=warm_up, name="tfs-warm-up", daemon=True).start()
    sweeper = asyncio.create_task(_sweep())
    try:
        yield
    finally:
        sweeper.cancel()


async def _sweep() -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        try:
            await asyncio.to_thread(VISITORS.sweep)
        except Exception:
            _LOG.exception("Sweeping the workspaces failed")
