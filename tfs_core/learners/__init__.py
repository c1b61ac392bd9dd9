"""Classifiers and regressors behind one small protocol."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.learners.registry import (
        LEARNERS,
        QUICKEST,
        REGRESSORS,
        get_learner,
        is_named,
        learner_kind,
        learner_titles,
        learners_for,
        suited,
    )
else:
    __getattr__ = lazy_face(__name__)
