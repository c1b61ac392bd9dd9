"""The scripts that draw the figures, served so that a browser asks for each only once."""

import gzip
import hashlib
from functools import cache
from importlib.resources import files

from starlette.responses import Response
from starlette.routing import Route

from tfs_core.locations import APP_ROOT

_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "gzip"}


class Script:
    def __init__(self, stem: str, content: bytes) -> None:
        self.name = f"{stem}-{hashlib.sha256(content).hexdigest()[:12]}.js"
        self._packed = cache(lambda: gzip.compress(content, compresslevel=5))

    @property
    def route(self) -> Route:
        """Beside the pages, under whatever base path they have."""
        return Route(
            f"/{{base:path}}{self.name}",
            lambda _: Response(self._packed(), headers=_HEADERS, media_type="text/javascript"),
        )


PLOTLY = Script("plotly", (files("plotly") / "package_data" / "plotly.min.js").read_bytes())
ANIMATED = Script("animated", (APP_ROOT / "pages" / "ui" / "animated.js").read_bytes())
