"""Samples, planted data, and the papers' tasks with their downloads."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.catalogue.planted import Planted, Truth, make_planted
    from tfs_core.catalogue.samples import planted_truth
    from tfs_core.catalogue.tasks import (
        DEFAULT_SAMPLE,
        PAPER_TASKS,
        SAMPLES,
        TASKS,
        Task,
        load_task,
    )
else:
    __getattr__ = lazy_face(__name__)
