"""Transfer selection: which source rows and features to keep, and whether that helps.

The names here are the public API. Each loads on first use, so that a command pays only for the
libraries that it needs.
"""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face, offered
from tfs_core.version import __version__ as __version__

if TYPE_CHECKING:
    from tfs_core.borrowing.examination import relevance as relevance
    from tfs_core.borrowing.labelling import next_labels as next_labels
    from tfs_core.catalogue.planted import make_planted as make_planted
    from tfs_core.catalogue.tasks import load_task as load_task
    from tfs_core.conformal.cut import pass_cut as pass_cut
    from tfs_core.conformal.pvalues import p_values as p_values
    from tfs_core.conformal.pvalues import set_p_value as set_p_value
    from tfs_core.conformal.selection import select_source as select_source
    from tfs_core.conformal.wrapper import run_wrapper as run_wrapper
    from tfs_core.domains.domains import Domains as Domains
    from tfs_core.domains.sheet import add_labels as add_labels
    from tfs_core.domains.sheet import label_sheet as label_sheet
    from tfs_core.errors import InputError as InputError
    from tfs_core.evaluation.comparison import compare as compare
    from tfs_core.evaluation.diagnosis import diagnose as diagnose
    from tfs_core.evaluation.label_curve import gain_by_labels as gain_by_labels
    from tfs_core.evaluation.sources import rank_sources as rank_sources
    from tfs_core.export.project import open_project as open_project
    from tfs_core.export.project import save_project as save_project
    from tfs_core.files.reading import Table as Table
    from tfs_core.files.reading import read_table as read_table
    from tfs_core.methods.registry import make_method as make_method
    from tfs_core.prediction.predicting import predict as predict
    from tfs_core.progress import Progress as Progress
    from tfs_core.shift.features import feature_shift as feature_shift
    from tfs_core.swarm.fitness import swarm_fitness as swarm_fitness
    from tfs_core.swarm.holdout import evaluate_swarm as evaluate_swarm
    from tfs_core.swarm.measures import complexity as complexity
    from tfs_core.swarm.search import run_swarm as run_swarm
    from tfs_core.swarm.survey import survey_swarms as survey_swarms
else:
    __getattr__ = lazy_face(__name__)

__all__ = sorted(offered(__name__))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
