"""Classifiers and regressors behind one small protocol."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.learners.registry import (
        LEARNERS,
        REGRESSORS,
        get_learner,
        learner_kind,
        learner_titles,
        suited,
    )
else:
    __getattr__ = lazy_face(__name__)
