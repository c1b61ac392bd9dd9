"""The tables of a report, as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tfs_core.borrowing.answer import Relevance
from tfs_core.conformal.selection import Selection
from tfs_core.conformal.wrapper import WrapperResult
from tfs_core.domains.domains import Domains
from tfs_core.evaluation.comparison import Comparison
from tfs_core.evaluation.label_curve import LabelCurve
from tfs_core.evaluation.metrics import METRICS
from tfs_core.evaluation.sources import Ranking
from tfs_core.evaluation.titles import method_title
from tfs_core.export.tables import result_tables
from tfs_core.papers.stored import Reproduction
from tfs_core.prediction.results import Predicted, Prediction
from tfs_core.result import Result
from tfs_core.shift.answer import Shift
from tfs_core.swarm.holdout import SwarmEvaluation
from tfs_core.swarm.survey import SwarmSurvey

MOST_LINES, MOST_SINGLE_ROWS, MOST_COLUMNS = 30, 500, 40

_GAIN = ["auc", "r2", "gain", "low", "high"]
_HEADINGS = {
    **{"auc": "AUC", "low": "95% from", "high": "to", "p": "p", "q": "q", "p_holm": "p (Holm)"},
    **{"balanced_accuracy": "Bal. accuracy", "average_precision": "Avg. precision"},
    **{"mmd2": "MMD²", "knn": "1-NN", "svm": "SVM", "nb": "NB", "target_only": "Target only"},
    **{"knn_r2": "R² of 5-NN", "linear_r2": "R² of ridge"},
    **{"worth_low": "Worth labels from", "worth_high": "up to", "r2": "R²", "rmse": "RMSE"},
    "n_features": "Features",
    "source_gain": "Source's part",
    "mae": "MAE",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    """Only a list of single rows has one. It is folded away under it."""
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    remark: str


def report_tables(d: Domains, result: Result, rows: bool) -> list[TextTable]:
    tables = []
    if (summary := _summary(result)) is not None and len(summary):
        summary = summary.reset_index(drop=summary.index.name is None)
        if "note" in summary and not summary["note"].any():
            summary = summary.drop(columns="note")
        tables.append(_as_text("", summary.rename(columns=_heading), MOST_LINES))
    if rows and isinstance(result, Selection | WrapperResult | Predicted):
        made = result_tables(d, result)
        tables += [
            _as_text(_heading(name), frame, MOST_SINGLE_ROWS)
            for name in ("dropped_rows", "kept_rows", "predictions")
            if name in made and len(frame := made[name]())
        ]
    return tables


def _summary(result: Result) -> pd.DataFrame | None:
    """A table in which no line stands for a row of the data."""
    match result:
        case Relevance() if not result.obstacle:
            told = ["relation", "relatedness", "low", "high", "q", "verdict", "gain"]
            worth = result.table[["worth_low", "worth_high"]].astype("Int64")
            return result.table[told].join(worth)
        case Comparison():
            table = result.table.rename(index=method_title)
            shown = ["verdict", *_GAIN, "source_gain", "p_holm", *METRICS, "rmse", "mae", "note"]
            return table.filter(shown).dropna(axis=1, how="all")
        case Ranking():
            shown = ["source", "verdict", *_GAIN, "source_gain", "rows", "share_kept", "note"]
            return result.table.filter(shown).dropna(axis=1, how="all")
        case LabelCurve():
            return result.table.drop(columns=["source_low", "source_high"], errors="ignore")
        case Shift():
            told = ["feature", "size", "magnitude", "change", "reliance", "mmd2", "p", "q", "shift"]
            return result.ranked[told].dropna(axis=1, how="all")
        case Prediction() if result.is_checked and len(result.classes) == 2:
            threshold = result.settings.get("threshold")
            threshold = 0.5 if threshold is None else threshold
            return result.at_threshold(threshold).rename_axis(f"at a threshold of {threshold:g}")
        case Predicted():
            return result.held()
        case SwarmEvaluation(outcome="number"):
            return result.table.rename(columns={"knn": "knn_r2", "linear": "linear_r2"})
        case SwarmEvaluation() | SwarmSurvey():
            return result.table.drop(columns="features", errors="ignore")
        case Reproduction():
            return result.beside_published
    return None


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _as_text(title: str, frame: pd.DataFrame, most_rows: int) -> TextTable:
    shown = frame.head(most_rows)
    cuts = [f"the first {most_rows:,} of {len(frame):,} lines"] * (len(frame) > most_rows)
    if (width := shown.shape[1]) > MOST_COLUMNS:
        # The last columns hold the label and the scores.
        shown = shown.iloc[:, np.r_[: MOST_COLUMNS - 10, width - 10 : width]]
        cuts.append(f"{MOST_COLUMNS} of {width:,} columns")
    return TextTable(
        title,
        [str(name) for name in shown.columns],
        [dtype.kind in "iuf" for dtype in shown.dtypes],
        [[_cell(cell, own=bool(title)) for cell in row] for row in shown.itertuples(False, None)],
        f"Shown: {' and '.join(cuts)}. The exported table has all." if cuts else "",
    )


def _cell(value: object, own: bool) -> str:
    """The user's `own` cells keep their digits."""
    if pd.isna(value) is True:
        return ""
    if not isinstance(value, float):
        return str(value)
    return format(value, ".10g" if own else ".1e" if 0 < abs(value) < 0.0005 else ".3f")
