"""The tables of a comparison, from its trials."""

import numpy as np
import pandas as pd

from tfs_core.evaluation.candidates import BASELINE
from tfs_core.evaluation.delong import OutOfFold
from tfs_core.evaluation.metrics import METRICS, plain_paired_t, side_metrics
from tfs_core.evaluation.trials import Trials
from tfs_core.evaluation.verdicts import Gain, holm
from tfs_core.problem.class_scores import auc
from tfs_core.problem.problem import Rows

_COLUMNS = ["auc", "gain", "low", "high", "p", "p_holm", "verdict", *METRICS, "more_labels"]


def verdict_table(
    trials: Trials, target: Rows, notes: dict[str, str], family: int = 1, optimistic: bool = False
) -> pd.DataFrame:
    """A row for each label in `notes`. The intervals hold for `family` rows at once."""
    judge = OutOfFold(target.y, target.groups, trials.folds, trials.n_classes)
    scores = {label: trials.scores(label) for label in trials.attempts}
    areas = {label: judge.area(found) for label, found in scores.items()}

    def judged(label: str) -> dict[str, float | str]:
        if label == BASELINE:
            return {"gain": 0.0, "low": 0.0, "high": 0.0, "verdict": "baseline"}
        if BASELINE in trials.errors:
            return {"verdict": "failed", "note": f"The baseline failed: {trials.errors[BASELINE]}"}
        difference = areas[label].auc - areas[BASELINE].auc
        # Stopping when the figures please would be no fair test, however many rows were tested.
        if not trials.finished:
            return {"gain": difference, "verdict": "unfinished"}
        if not judge.can_rank:
            return {"verdict": "failed", "note": "No fold held two classes: use fewer folds."}
        if optimistic:
            return {"gain": difference, "verdict": "optimistic"}
        area, alone = areas[label], areas[BASELINE]
        estimates = judge.estimate(area - alone), judge.estimate(area), judge.estimate(alone)
        gain = Gain(*estimates, judge.rarest)
        low, high = gain.interval(family)
        return {
            "gain": gain.value,
            "low": low,
            "high": high,
            "p": gain.p,
            "verdict": gain.verdict(family),
            "more_labels": gain.more_labels(len(target)),
        }

    rows = [
        {"verdict": "failed", "note": trials.errors[label]}
        if label in trials.errors
        else {"auc": areas[label].auc, "note": note}
        | side_metrics(target.y, scores[label], trials.folds)
        | judged(label)
        for label, note in notes.items()
    ]
    table = pd.DataFrame(rows, pd.Index(list(notes), name="method"), [*_COLUMNS, "note"])
    return table.assign(p_holm=holm(table["p"].to_numpy(dtype=float)))


def fold_table(trials: Trials, target: Rows) -> pd.DataFrame:
    """A row for each method and fold. A fold with one class has no AUC."""
    rows = []
    baseline = {}
    for label, attempts in trials.attempts.items():
        for (repeat, fold), attempt in attempts.items():
            area = auc(target.y[trials.folds[repeat] == fold], attempt.record["scores"])
            if label == BASELINE:
                baseline[repeat, fold] = area
            gain = area - baseline.get((repeat, fold), np.nan)
            rows.append((label, repeat, fold, area, gain, attempt.seconds))
    kinds = {"method": str, "repeat": int, "fold": int, "auc": float, "gain": float}
    return pd.DataFrame(rows, columns=[*kinds, "seconds"]).astype(kinds | {"seconds": float})


def paper_table(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean of the per-fold AUCs and the plain paired t-test, as papers often give them."""
    rows = {
        label: (own["auc"].mean(), own["gain"].mean(), *plain_paired_t(own["gain"].to_numpy()))
        for label, own in folds.groupby("method", sort=False)
    }
    index = pd.Index(list(rows), name="method")
    return pd.DataFrame(list(rows.values()), index, ["auc", "gain", "t", "p"], dtype=float)


def roc_table(trials: Trials, target: Rows) -> pd.DataFrame:
    """True positive rates: a column for each method, a row for each false positive rate."""
    judge = OutOfFold(target.y, target.groups, trials.folds, trials.n_classes)
    rates = np.linspace(0, 1, 201)
    curves = {label: judge.roc(trials.scores(label), rates) for label in trials.attempts}
    return pd.DataFrame(curves, pd.Index(rates, name="false_positive_rate"))
