"""The experiments of the two papers, their stored results, and which of their claims hold."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, Claim
    from tfs_core.papers.conformal import CONFORMAL_METHODS, STAND_IN
    from tfs_core.papers.findings import PAPERS, Findings, other_readings
    from tfs_core.papers.findings import findings as findings_of
    from tfs_core.papers.readings import READINGS
    from tfs_core.papers.stored import CELL, CLOSE
    from tfs_core.papers.titles import MEASURES, row_title, task_title
else:
    __getattr__ = lazy_face(__name__)
