"""Predictions for new target rows, with how far each can be trusted."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.recipe import unused_as_written
from tfs_core.domains.sheet import id_column, picked_notes
from tfs_core.errors import InputError, check_share
from tfs_core.files.table import Table
from tfs_core.learners.registry import describe_classifier
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.registry import METHODS, make_method
from tfs_core.prediction.coverage import check_coverage
from tfs_core.prediction.familiarity import find_unfamiliar
from tfs_core.prediction.held_out import (
    CHECK_FITS,
    FOLDS,
    CrossFit,
    Refitter,
    Stopped,
    check_coverage_held,
    cross_fit,
)
from tfs_core.prediction.results import NumberPrediction, Prediction
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import traced
from tfs_core.wording import joined, listing

PAGE_COVERAGE = 0.9
"""What the dashboard starts from, and so a project in which nothing else was chosen."""
_OF_PICKED_ROWS = "The checks describe such rows, and those predicted may fare better or worse."


@traced
def predict(
    d: Domains,
    rows: pd.DataFrame | Table | None = None,
    method: str = "auto",
    classifier: Any = "nb",
    seed: int = 0,
    *,
    threshold: float | None = None,
    coverage: float | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Prediction | NumberPrediction:
    """Predict the target's unlabelled rows, or those of the later table `rows`.

    The method, with its `options`, is fitted to all labelled rows and again in each of ten folds,
    which check it and calibrate its probabilities to the target.
    The likeliest class is predicted; with a `threshold`, `d.positive` from that probability up.
    A `coverage`, such as 0.9, adds a set of classes or an interval that holds so many labels.
    """
    check_domains(d)
    start, problem = time.perf_counter(), d.problem
    model = make_method(method, classifier, seed, outcome=problem.outcome.kind, **options)
    _check_threshold(d, threshold)
    check_coverage(coverage)
    rows = unused_as_written(rows, d) if isinstance(rows, Table) else rows
    X, unknown, positions, notes = _rows_to_predict(d, rows)
    folds, total = _folds(problem, model, method, seed), count_fits(problem, coverage)

    model.fit_problem(
        _training(problem, model), lambda _: should_stop(progress, "Fitting", 0, total)
    )
    predictions = model.predict_encoded(X)
    refit, finished = Refitter(model, problem, progress, total), model.finished_
    fit, check = None, None
    if folds is not None and finished:
        try:
            fit = cross_fit(refit, folds, X if coverage else X[:0])
            if coverage and fit.ranks.units >= FOLDS:
                check = check_coverage_held(refit, folds)
            predictions = refit.calibrated(predictions, fit.raw, problem.target.y)
        except Stopped:
            fit, finished = None, False

    notes += _absent_class_notes(d) + (picked_notes(d, _OF_PICKED_ROWS) if fit else [])
    given = (d.given_target if rows is None else rows).iloc[positions].reset_index(drop=True)
    name, unfamiliar = id_column(d, given), find_unfamiliar(problem, X, unknown)
    result = _result(
        problem,
        predictions,
        fit,
        settings={"method": method, "classifier": describe_classifier(classifier), "seed": seed}
        | {"threshold": None if threshold is None else float(threshold)}
        | {name: np.asarray(value).tolist() for name, value in options.items()},
        notes=[*_unfamiliar_notes(unfamiliar), *notes, *model.notes_],
        finished=finished,
        seconds=time.perf_counter() - start,
        rows=positions,
        details=model.details_,
        later=None if rows is None else rows.copy(),
        ids=None
        if name is None
        else given.loc[:, ~given.columns.duplicated()][[name]].rename(columns=str),
        unfamiliar=unfamiliar,
        units=(fit.ranks.units if fit else 0) if coverage and finished else None,
        check=check,
    )
    if not finished:
        return replace(result, settings=result.settings | {"coverage": coverage})
    return result.at_coverage(None if coverage is None else float(coverage))


def methods_for(problem: Problem) -> list[str]:
    """Those that can predict this outcome from the labels that there are."""
    has_labels = problem.outcome.has_enough(problem.target.y)
    return [
        name
        for name, method in METHODS.items()
        if (problem.classes or not method.needs_classes)
        and (has_labels or not method.needs_target_labels)
    ]


def count_fits(problem: Problem, coverage: float | None) -> int:
    if not problem.outcome.has_enough(problem.target.y):
        return 1
    return 1 + FOLDS + CHECK_FITS * (coverage is not None)


def _folds(problem: Problem, model: TransferMethod, method: str, seed: int) -> Ints | None:
    """None if no labelled row can be held out, and the method can do without."""
    target, outcome = problem.target, problem.outcome
    if not outcome.has_enough(target.y):
        try:
            if model.needs_target_labels:
                problem.require_labels(f"The method {method}")
        except InputError as error:
            others = joined(methods_for(problem))
            raise InputError(f"{str(error)[:-1]}; {others} can do without.") from None
        return None
    strata = outcome.strata(target.y)
    [folds] = stratified_folds(strata, target.groups, FOLDS, 1, stream(seed, "prediction"))
    if np.ptp(folds):
        return np.unique(folds, return_inverse=True)[1]
    raise InputError(
        "All labelled target rows are of one group, so none can be held out to check the "
        "predictions: label rows of other groups, or choose no group column."
    )


def _training(problem: Problem, model: TransferMethod) -> Problem:
    """Scales come from the labelled rows, and those of one class would give poor ones."""
    if model.is_calibrated or problem.outcome.has_enough(problem.target.y):
        return problem
    unlabelled = np.vstack([problem.target.X, problem.unlabelled])
    return replace(problem, target=problem.target.take(np.arange(0)), unlabelled=unlabelled)


def _result(
    problem: Problem, predictions: Floats, fit: CrossFit | None, **common: Any
) -> Prediction | NumberPrediction:
    outcome, out_of_fold = problem.outcome, fit.out_of_fold if fit else predictions[:0]
    truth = problem.target.y[: len(out_of_fold)]
    fit = fit if common["units"] else None
    if outcome.classes:
        return Prediction(
            classes=list(outcome.classes),
            probabilities=predictions,
            out_of_fold=out_of_fold,
            truth=truth,
            p_values=fit.ranks.class_p_values(fit.by_fold) if fit else None,
            **common,
        )
    if fit:
        columns = {"size": fit.ranks.scores, "fold": fit.ranks.folds, "group": fit.ranks.groups}
        common |= {"by_fold": fit.by_fold, "residuals": pd.DataFrame(columns)}
    return NumberPrediction(
        values=outcome.decode(predictions[:, 0]),
        out_of_fold=outcome.decode(out_of_fold[:, 0]),
        truth=outcome.decode(truth),
        log=getattr(outcome, "log", False),
        **common,
    )


def _check_threshold(d: Domains, threshold: float | None) -> None:
    if threshold is None:
        return
    check_share("threshold", threshold)
    if len(d.classes) != 2:
        cure = "name the positive class" if d.classes else "cut it in two"
        raise InputError(
            f"A threshold decides between two classes, and the label is {d.outcome.description}: "
            f"{cure}, or leave the threshold out."
        )


def _rows_to_predict(
    d: Domains, rows: pd.DataFrame | None
) -> tuple[Floats, Bools, Ints, list[str]]:
    """Encoded; which cells hold a category of neither domain; their positions; and notes."""
    if rows is None:
        positions = np.setdiff1d(np.arange(len(d.target)), d.problem.target.positions)
        return d.problem.unlabelled, np.zeros(d.problem.unlabelled.shape, bool), positions, []
    if not isinstance(rows, pd.DataFrame) or rows.empty:
        raise InputError("There is nothing to predict: give a DataFrame with at least one row.")
    matched, notes = d.match(rows, keep_new=True)
    X = d.encoding.encode(matched)
    unknown = np.isnan(X) & matched.notna().to_numpy() & (d.encoding.levels > 0)
    return X, unknown, np.arange(len(rows)), notes


def _absent_class_notes(d: Domains) -> list[str]:
    labels = d.source[d.label].iloc[list(d.set_aside)].dropna()
    if not d.classes or not len(absent := labels[~labels.isin(d.classes)].unique()):
        return []
    return [
        f"No prediction or set can name {listing(absent, 4)}, which only the source's labels have: "
        "if the target has such rows too, label some."
    ]


def _unfamiliar_notes(unfamiliar: pd.DataFrame) -> list[str]:
    if unfamiliar.empty:
        return []
    columns = listing(unfamiliar["column"].value_counts().index, 5)
    return [
        f"Check the units, codes and blanks of {columns}. The model has learned from nothing like "
        "an unfamiliar row, so no accuracy or coverage holds for it."
    ]
