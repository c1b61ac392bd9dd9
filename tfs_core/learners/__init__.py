"""Classifiers behind one small protocol."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.learners.registry import LEARNERS, get_learner, learner_kind, learner_titles
else:
    __getattr__ = lazy_face(__name__)
