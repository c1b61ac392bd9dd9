"""The scripts that draw the figures, served so that a browser asks for each only once."""

import gzip
import hashlib
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import plotly
from starlette.responses import Response
from starlette.routing import Route

from tfs_core.locations import APP_ROOT

_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "gzip"}


class Script:
    """`version` changes whenever the file does, as browsers keep it for a year."""

    def __init__(self, stem: str, version: str, file: Traversable) -> None:
        self.name = f"{stem}-{version}.js"
        self._packed = cache(lambda: gzip.compress(file.read_bytes(), compresslevel=5))

    @property
    def route(self) -> Route:
        """Beside the pages, under whatever base path they have."""
        return Route(
            f"/{{base:path}}{self.name}",
            lambda _: Response(self._packed(), headers=_HEADERS, media_type="text/javascript"),
        )


PLOTLY = Script("plotly", plotly.__version__, files("plotly") / "package_data" / "plotly.min.js")
_OURS = APP_ROOT / "pages" / "ui" / "animated.js"
ANIMATED = Script("animated", hashlib.sha256(_OURS.read_bytes()).hexdigest()[:12], _OURS)
