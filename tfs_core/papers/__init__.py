"""The experiments of the two papers, their stored results, and which of their claims hold."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
