"""Arrays for the algorithms: the problem, its outcome, preparation, folds and copies."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
