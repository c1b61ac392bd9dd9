"""Where the dashboard and the samples lie: inside the package in a wheel, beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
APP_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
SAMPLE_DATA = APP_ROOT / "sample_data"
