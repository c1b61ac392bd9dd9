"""Nested tests of whether transfer helps."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.evaluation.candidates import BASELINE
    from tfs_core.evaluation.comparison import Comparison, compare, quick_methods
    from tfs_core.evaluation.diagnosis import diagnose
    from tfs_core.evaluation.estimates import estimate_seconds, fit_seconds
    from tfs_core.evaluation.label_curve import LabelCurve, gain_by_labels
    from tfs_core.evaluation.shortcuts import swarm_start, wrapper_start
    from tfs_core.evaluation.titles import method_title
else:
    __getattr__ = lazy_face(__name__)
