"""Conformal p-values, the PASS cut and the feature-selection wrapper."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.conformal.cut import CutRule
    from tfs_core.conformal.defaults import THRESHOLD
    from tfs_core.conformal.explanation import nearest_target_rows
    from tfs_core.conformal.pvalues import p_values, set_p_value
    from tfs_core.conformal.resampling import RESAMPLES
    from tfs_core.conformal.selection import (
        DROPPED,
        SET_ASIDE,
        Selection,
        recut,
        select_rows,
        select_source,
        with_rule,
    )
    from tfs_core.conformal.sweep import Sweep, sweep_cut
    from tfs_core.conformal.wrapper import (
        WIDEST_BACKWARD,
        SearchOptions,
        WrapperResult,
        run_wrapper,
        search_features,
        search_score,
    )
else:
    __getattr__ = lazy_face(__name__)
