"""Predictions for new target rows, and how far their probabilities can be trusted."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import clone

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.passing import unused_as_written
from tfs_core.errors import InputError, check_choice, check_count, check_share
from tfs_core.files.table import Table
from tfs_core.learners.registry import describe_classifier
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.calibration import Calibration
from tfs_core.methods.registry import make_method
from tfs_core.problem.encoding import category_name
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, traced

_FOLDS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction(Result):
    """Class probabilities for new rows, and out-of-fold ones for the labelled target rows.

    A `label` argument names the class that counts as positive, by default the last.
    """

    classes: list[Any]
    rows: Ints
    """The positions (`iloc`) of the predicted rows, in the later table or in `domains.target`."""
    probabilities: Floats
    """A row for each of `rows`, a column for each of `classes`."""
    out_of_fold: Floats
    """The same for the labelled target rows, each from a model that never saw it."""
    truth: Ints
    """Those rows' classes, as places in `classes`."""
    details: dict[str, Any]
    """What the method learned from all labelled rows."""
    later: pd.DataFrame | None = None
    """The later table as it was given; None if the target's own rows were predicted."""

    @property
    def table(self) -> pd.DataFrame:
        """The `decisions` at the threshold in `settings`."""
        return self.decisions(self.settings.get("threshold"))

    def decisions(self, threshold: float | None = None, label: Any = None) -> pd.DataFrame:
        """Columns row, predicted and `p(class)`.

        The likeliest class is predicted; with a `threshold`, `label` wherever its probability
        reaches that, and elsewhere the likeliest of the others.
        """
        chosen = self._decide(self.probabilities, threshold, label)
        table = pd.DataFrame(self.probabilities, columns=[f"p({name})" for name in self._names])
        table.insert(0, "predicted", pd.Index(self.classes)[chosen])
        table.insert(0, "row", self.rows)
        return table

    def reliability(self, label: Any = None, bins: int | None = None) -> pd.DataFrame:
        """Per bin of about equally many rows: predicted, observed, its 95% low and high, rows."""
        p, is_positive = self._one_class(label)
        bins = int(np.clip(len(p) // 15, 2, 10)) if bins is None else bins
        check_count("bins", bins)
        edges = np.quantile(p, np.arange(1, bins) / bins) if len(p) else np.empty(0)
        place = np.searchsorted(edges, p)
        members = [place == number for number in np.unique(place)]
        lines = [(p[m].mean(), *_share(is_positive[m]), m.sum()) for m in members]
        return pd.DataFrame(lines, columns=["predicted", "observed", "low", "high", "rows"])

    def at_threshold(self, threshold: float = 0.5, label: Any = None) -> pd.DataFrame:
        """Sensitivity, specificity and precision: value, its 95% low and high, and rows."""
        check_share("threshold", threshold)
        p, is_positive = self._one_class(label)
        flagged = p >= threshold
        outcomes = {
            "sensitivity": flagged[is_positive],
            "specificity": ~flagged[~is_positive],
            "precision": is_positive[flagged],
        }
        lines = [(*_share(right), len(right)) for right in outcomes.values()]
        index = pd.Index(list(outcomes), name="measure")
        return pd.DataFrame(lines, index, ["value", "low", "high", "rows"])

    def thresholds(self, label: Any = None) -> pd.DataFrame:
        """Sensitivity and specificity at the thresholds 0, 0.01, ..., 1."""
        p, is_positive = self._one_class(label)
        grid = np.arange(101) / 100
        flagged = pd.DataFrame(p[:, None] >= grid)
        return pd.DataFrame(
            {
                "threshold": grid,
                "sensitivity": flagged[is_positive].mean(),
                "specificity": 1 - flagged[~is_positive].mean(),
            }
        )

    @property
    def summary(self) -> str:
        threshold = self.settings.get("threshold")
        text = "Every target row has a label: give a later table to predict."
        if len(self.rows):
            counts = np.bincount(
                self._decide(self.probabilities, threshold), minlength=len(self.classes)
            )
            parts = [f"{n:,} as {name}" for name, n in zip(self._names, counts, strict=True) if n]
            plural = "" if len(self.rows) == 1 else "s"
            at = "" if threshold is None else f" at a threshold of {threshold:g}"
            text = f"Predicted {len(self.rows):,} row{plural}{at}: {', '.join(parts)}."
        if not self.finished:
            return f"{text} The work was stopped before the probabilities were calibrated."
        right = np.mean(self._decide(self.out_of_fold, threshold) == self.truth)
        commonest = np.bincount(self.truth).max() / len(self.truth)
        # No AUC: each fold has its own calibration, which blurs the order of the rows.
        return (
            f"{text} On the {len(self.truth):,} labelled rows, held out fold by fold, "
            f"{right:.0%} are right (always naming the commonest class: {commonest:.0%})."
        )

    @property
    def _names(self) -> list[str]:
        return [category_name(name) for name in self.classes]

    def _column(self, label: Any) -> int:
        name = category_name(self.classes[-1] if label is None else label)
        check_choice("class", name, self._names)
        return self._names.index(name)

    def _decide(self, probabilities: Floats, threshold: float | None, label: Any = None) -> Ints:
        ranking = probabilities.copy()
        if threshold is not None:
            check_share("threshold", threshold)
            column = self._column(label)
            ranking[:, column] = np.where(ranking[:, column] >= threshold, 2, -1)
        return ranking.argmax(axis=1)

    def _one_class(self, label: Any) -> tuple[Floats, Bools]:
        column = self._column(label)
        return self.out_of_fold[:, column], self.truth == column


@traced
def predict(
    d: Domains,
    rows: pd.DataFrame | Table | None = None,
    method: str = "blend",
    classifier: Any = "nb",
    seed: int = 0,
    *,
    threshold: float | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Prediction:
    """Predict the target's unlabelled rows, or those of the later table `rows`.

    The method, with its `options`, is fitted to all labelled rows and again in each of ten folds.
    The folds' scores calibrate its probabilities to the target, whatever the source's balance;
    those of `auto` need none, and so are the fitted model's own.
    The likeliest class is predicted; with a `threshold`, `d.positive` from that probability up.
    """
    check_domains(d)
    start, problem = time.perf_counter(), d.problem
    model = make_method(method, classifier, seed, **options)
    problem.require_labels("Prediction")
    _check_threshold(d, threshold)
    rows = unused_as_written(rows, d) if isinstance(rows, Table) else rows
    X, positions, notes = _rows_to_predict(d, rows)
    target = problem.target
    folds = stratified_folds(target.y, target.groups, _FOLDS, 1, stream(seed, "prediction"))[0]
    if not folds.any():
        raise InputError(
            "All labelled target rows are of one group, so none can be held out to calibrate the "
            "probabilities: label rows of other groups, or choose no group column."
        )

    model.fit_problem(problem, _within(progress, 0))
    probabilities = model.predict_encoded(X)
    scores = _out_of_fold(model, problem, folds, progress) if model.finished_ else None
    out_of_fold = np.empty((0 if scores is None else len(target), len(problem.classes)))
    if scores is not None and model.is_calibrated:
        out_of_fold = scores
    elif scores is not None:
        probabilities = Calibration.of(scores, target.y).apply(probabilities)
        for held_out in (folds == fold for fold in np.unique(folds)):
            calibration = Calibration.of(scores[~held_out], target.y[~held_out])
            out_of_fold[held_out] = calibration.apply(scores[held_out])
    return Prediction(
        settings={"method": method, "classifier": describe_classifier(classifier), "seed": seed}
        | {"threshold": None if threshold is None else float(threshold)}
        | {name: np.asarray(value).tolist() for name, value in options.items()},
        notes=notes + model.notes_,
        finished=scores is not None,
        seconds=time.perf_counter() - start,
        classes=list(problem.classes),
        rows=positions,
        probabilities=probabilities,
        out_of_fold=out_of_fold,
        truth=target.y[: len(out_of_fold)],
        details=model.details_,
        later=None if rows is None else rows.copy(),
    )


def _check_threshold(d: Domains, threshold: float | None) -> None:
    if threshold is None:
        return
    check_share("threshold", threshold)
    if len(d.classes) != 2:
        raise InputError(
            f"A threshold decides between two classes, and there are {len(d.classes)}: name the "
            "positive class, or leave the threshold out."
        )


def _rows_to_predict(d: Domains, rows: pd.DataFrame | None) -> tuple[Floats, Ints, list[str]]:
    if rows is None:
        positions = np.setdiff1d(np.arange(len(d.target)), d.problem.target.positions)
        return d.problem.unlabelled, positions, []
    if not isinstance(rows, pd.DataFrame) or rows.empty:
        raise InputError("There is nothing to predict: give a DataFrame with at least one row.")
    matched, notes = d.match(rows)
    return d.encoding.encode(matched), np.arange(len(rows)), notes


def _out_of_fold(
    method: TransferMethod, problem: Problem, folds: Ints, progress: ProgressCallback | None
) -> Floats | None:
    """None if the work was stopped."""
    scores = np.empty((len(folds), len(problem.classes)))
    for done, fold in enumerate(np.unique(folds), 1):
        training, test = problem.hold_out(folds == fold)
        model = clone(method).fit_problem(training, _within(progress, done))
        if not model.finished_ or should_stop(progress, "Fitting", done + 1, _FOLDS + 1):
            return None
        scores[folds == fold] = model.predict_encoded(test.X)
    return scores


def _within(progress: ProgressCallback | None, done: int) -> ProgressCallback:
    """Let the listener stop a fit, while it sees only the count of fits."""
    return lambda _: should_stop(progress, "Fitting", done, _FOLDS + 1)


def _share(outcomes: Bools) -> tuple[float, float, float]:
    """The share of True, and its 95% Wilson interval."""
    if not len(outcomes):
        return np.nan, 0.0, 1.0
    interval = binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return float(outcomes.mean()), interval.low, interval.high
