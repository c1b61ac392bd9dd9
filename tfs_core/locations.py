"""Where the dashboard, the samples and a registry's entries lie."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
# Inside the package in a wheel, beside it in a clone.
APP_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
SAMPLE_DATA = APP_ROOT / "sample_data"


def later(name: str, **fixed: Any) -> Callable[..., Any]:
    """The callable `module:name` of the core, imported when first called.

    A registry names its entries so, and can then be listed without loading them.
    """
    return lambda *arguments: resolve_name(f"tfs_core.{name}")(*arguments, **fixed)
