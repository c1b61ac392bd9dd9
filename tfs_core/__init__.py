"""Transfer selection: which source rows and features to keep, and whether that helps.

`__init__.pyi` lists the public API. Each name loads on first use, so that a command pays only for
the libraries that it needs.
"""

import lazy_loader

from tfs_core.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
