"""Every transfer method as a scikit-learn estimator."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.methods.base import TransferMethod
    from tfs_core.methods.registry import METHODS, make_method
else:
    __getattr__ = lazy_face(__name__)
