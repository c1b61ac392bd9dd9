"""Where two domains differ: MMD and permutation tests."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.shift.answer import NO_SHIFT, Shift
    from tfs_core.shift.features import feature_shift, measure_features, with_overlap
    from tfs_core.shift.projection import project, source_places
else:
    __getattr__ = lazy_face(__name__)
