"""A face: the names that an `__init__.py` offers, to users or to the dashboard."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def lazy_face(package: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which makes its imports under `if TYPE_CHECKING:` on first use.

    Python runs a face before any module of its folder, so one that imported at once would make
    every command load the whole folder.
    """

    def load(name: str) -> Any:
        if name not in offered(package):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home, own_name = offered(package)[name]
        return getattr(import_module(home), own_name)

    return load


def later(name: str, **fixed: Any) -> Callable[..., Any]:
    """The callable `module:name` of the core, imported when first called.

    A registry names its entries so, and can then be listed without loading them.
    """
    return lambda *arguments: resolve_name(f"tfs_core.{name}")(*arguments, **fixed)


@cache
def offered(package: str) -> dict[str, tuple[str, str]]:
    """By name on the face, its module and its name there."""
    source = Path(str(sys.modules[package].__file__)).read_text(encoding="utf-8")
    blocks = [node for node in ast.parse(source).body if isinstance(node, ast.If)]
    return {
        alias.asname or alias.name: (str(line.module), alias.name)
        for block in blocks
        for line in block.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }
