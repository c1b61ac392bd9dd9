"""The borrowing model, and the tests of relevance."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.borrowing.answer import Relevance
    from tfs_core.borrowing.examination import relevance
    from tfs_core.borrowing.labelling import MOST_PICKS, NextLabels, next_labels
else:
    __getattr__ = lazy_face(__name__)
