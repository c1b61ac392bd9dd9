"""Predictions for new target rows, with how far each can be trusted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.recipe import unused_as_written
from tfs_core.domains.sheet import id_column, picked_notes
from tfs_core.errors import InputError, check_share
from tfs_core.files.table import Table, as_frame
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier
from tfs_core.methods.auto import Auto
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.bounds import label_bounds
from tfs_core.methods.registry import METHODS, make_method
from tfs_core.prediction.calibration import Calibration
from tfs_core.prediction.coverage import (
    Nonconformity,
    OutOfSample,
    check_coverage,
    class_p_values,
    noise_scales,
)
from tfs_core.prediction.familiarity import BEYOND_LABELS, Ranges, learned_from, mark_beyond_labels
from tfs_core.prediction.results import NumberPrediction, Prediction
from tfs_core.problem.folds import Folds, stratified_share
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import traced
from tfs_core.running.threads import one_thread
from tfs_core.wording import joined, listing

PAGE_COVERAGE = 0.9
"""What the dashboard starts from, and so a project in which nothing else was chosen."""
FOLDS = 10
_SOURCE_SHARE, _MOST_SOURCE_SCORES = 0.4, 4_000
_OF_PICKED_ROWS = "The checks describe such rows, and those predicted may fare better or worse."

Predictor = Callable[[Any, Problem, Floats], Floats]
"""From a fitted model, what it learned from, and some rows, to a line for each row."""


@traced
def predict(
    d: Domains,
    rows: pd.DataFrame | Table | None = None,
    method: str = "auto",
    classifier: Any = DEFAULT_LEARNER,
    seed: int = 0,
    *,
    threshold: float | None = None,
    coverage: float | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Prediction | NumberPrediction:
    """Predict the class, or the number, of unlabelled rows.

    The method is fitted to all labelled rows, and again in each of ten folds, which check it and
    calibrate its probabilities, sets and intervals to the target.

    Parameters
    ----------
    d : Domains
        The source, and the target with its labels.
    rows : DataFrame or Table, optional
        Later rows with the same features. By default the target's rows without a label.
    method : str
        The transfer method.
    classifier : str or estimator
        The method's learner. auto has its own.
    seed : int
        The seed of the folds, and of any sampling.
    threshold : float, optional
        With two classes, predict the positive one from this probability up.
    coverage : float, optional
        As 0.9: add a set of classes, or an interval, that holds this share of the labels.
    progress : callable, optional
        Is told of each fit, and stops the work by returning True.
    **options
        The method's own options.

    Returns
    -------
    Prediction or NumberPrediction
        Its `table` has a line for each row, and its `summary` says how far to trust them.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 60).domains
    >>> result = tfs.predict(d, d.source.head(3), coverage=0.9)
    >>> list(result.table.columns[:6])
    ['row', 'predicted', 'p(0)', 'p(1)', 'set', 'unfamiliar']
    """
    check_domains(d)
    problem = d.problem
    model = make_method(method, classifier, seed, outcome=problem.outcome.kind, **options)
    _check_threshold(d, threshold)
    check_coverage(coverage)
    later, X, unread, positions, notes = rows_to_predict(d, rows)
    folds, total = prediction_folds(problem, model, method, seed), count_fits(problem, coverage)

    model.fit_problem(
        _training(problem, model), lambda _: should_stop(progress, "Fitting", 0, total)
    )
    refits, finished = Refits(model, problem, progress, total), model.finished_
    none = np.arange(0)
    target = source = OutOfSample(
        problem.target.take(none), np.empty((0, problem.outcome.width)), none
    )
    if folds is not None and finished:
        try:
            source = refits.on_source(seed) if coverage else source
            target = refits.on_target(folds)
        except Stopped:
            finished = False

    is_checked = len(target.rows) > 0
    seen = model.recoded(problem) if isinstance(model, Auto) else problem
    marks = Ranges.of(seen).marks(X, unread, learned_from(seen))
    unlike_labels = mark_beyond_labels(problem, X, marks) if is_checked else []
    unfamiliar = marks.frame(problem.features)
    if folds is not None and is_checked:
        notes += [*picked_notes(d, _OF_PICKED_ROWS), *folds.notes]
    if method == "auto" and classifier != DEFAULT_LEARNER:
        notes.append(
            "auto has a model of its own. To use your learner, name a method such as pooled."
        )
    finish = _classes if problem.classes else _numbers
    with one_thread():
        result = finish(
            refits,
            X,
            target,
            source if coverage and is_checked else None,
            settings={"method": method, "classifier": describe_classifier(classifier), "seed": seed}
            | {"threshold": None if threshold is None else float(threshold)}
            | {name: np.asarray(value).tolist() for name, value in options.items()},
            notes=[*_unfamiliar_notes(unfamiliar), *notes, *_absent_class_notes(d), *model.notes_],
            finished=finished,
            rows=positions,
            details=model.details_,
            later=later,
            ids=_ids(d, (d.given_target if later is None else later).iloc[positions]),
            unfamiliar=unfamiliar,
            unlike_labels=unlike_labels,
            units=target.rows.n_groups if coverage and finished else None,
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
    return FOLDS + (1 if coverage is None else 2)


def prediction_folds(
    problem: Problem, model: TransferMethod, method: str, seed: int
) -> Folds | None:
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
    folds = problem.folds(FOLDS, 1, stream(seed, "prediction"))
    if np.ptp(folds.numbers):
        return folds
    raise InputError(
        "All labelled target rows are of one group, so none can be held out to check the "
        "predictions: label rows of other groups, or choose no group column."
    )


def _training(problem: Problem, model: TransferMethod) -> Problem:
    """Scales come from the labelled rows, and those of one class would give poor ones."""
    if model.is_calibrated or problem.outcome.has_enough(problem.target.y):
        return problem
    none = problem.target.take(np.arange(0))
    return replace(problem, target=none, unlabelled=problem.whole_target)


def bounded_predictions(model: TransferMethod, training: Problem, X: Floats) -> Floats:
    if not len(X):
        return np.empty((0, training.outcome.width))
    return bounded(model.predict_encoded(X), training)


def bounded(said: Floats, training: Problem) -> Floats:
    """A number stays within the bounds that the training labels show."""
    outcome = training.outcome
    if outcome.classes:
        return said
    return outcome.encode(outcome.decode(said).clip(*label_bounds(training)))


class Stopped(Exception):
    """The listener asked to stop."""


@dataclass(eq=False)
class Refits:
    """`model` is fitted to all of `problem`, which counts as the first of `total` fits."""

    model: TransferMethod
    problem: Problem
    progress: ProgressCallback | None
    total: int
    done: int = 1

    def on_target(self, folds: Folds, say: Predictor = bounded_predictions) -> OutOfSample:
        rows, [numbers] = self.problem.target, folds.numbers
        tested, parts = numbers >= 0, []
        for fold in np.unique(numbers[tested]):
            training, held = self.problem.hold_out(numbers == fold, folds.in_order)
            parts.append(say(self._fit(training), training, held.X))
        places = np.argsort(np.argsort(numbers[tested], kind="stable"))
        in_time = folds.in_order and bool(np.ptp(rows.times[tested]) > 0)
        return OutOfSample(rows.take(tested), np.vstack(parts)[places], numbers[tested], in_time)

    def on_source(self, seed: int) -> OutOfSample:
        """A sample of the source. auto has cross-fitted its rows; any other model is refitted."""
        model, problem = self.model, self.problem
        share = _SOURCE_SHARE if model.uses_source else 0.0
        auto = model if isinstance(model, Auto) and len(np.unique(problem.source.y)) > 1 else None
        if auto:
            problem, share = auto.mended(problem), 1
        rows, rng = problem.source, stream(seed, "source scores")
        share = min(share, _MOST_SOURCE_SCORES / max(len(rows), 1))
        held = stratified_share(problem.outcome.strata(rows.y), rows.groups, share, rng)
        held &= ~np.isin(rows.groups, problem.target.groups)
        if not held.any():
            said = np.empty((0, problem.outcome.width))
        elif auto:
            said = bounded(auto.held_out_source(problem.with_source(held)), problem)
            self.done += 1
        else:
            rest = problem.with_source(~held)
            said = bounded_predictions(self._fit(rest), rest, rows.X[held])
        return OutOfSample(rows.take(held), said, problem.source_numbers[held])

    def _fit(self, part: Problem) -> TransferMethod:
        model = self.model.refitted(part, lambda _: self._stops())
        self.done += 1
        if not model.finished_ or self._stops():
            raise Stopped
        return model

    def _stops(self) -> bool:
        return should_stop(self.progress, "Fitting", self.done, self.total)


def _classes(
    refits: Refits, X: Floats, target: OutOfSample, source: OutOfSample | None, **common: Any
) -> Prediction:
    """With sets if `source` is given, which may have no rows."""
    y, calibration = target.rows.y, None
    if len(y) and not refits.model.is_calibrated:
        calibration, out_of_fold = Calibration.of(target.said, y), target.said.copy()
        for own, others in target.splits():
            if others.any():
                fitted = Calibration.of(target.said[others], y[others])
                out_of_fold[own] = fitted.apply(target.said[own])
        target = replace(target, said=out_of_fold)

    def calibrated(said: Floats) -> Floats:
        return calibration.apply(said) if calibration else said

    probabilities = calibrated(bounded_predictions(refits.model, refits.problem, X))
    if source is not None:
        # An unsteady learner may think less of a class than its twin did that held these rows out.
        in_sample = bounded_predictions(refits.model, refits.problem, source.rows.X)
        source = replace(source, said=np.minimum(calibrated(source.said), calibrated(in_sample)))
        ours, theirs = target.scores_by_class(), source.scores_by_class()
        p, units = np.ones(len(y)), np.zeros(len(y), dtype=np.int64)
        for tested, others in target.checks():
            rest = [scores.take(others[y == code]) for code, scores in enumerate(ours)]
            found = class_p_values(rest, theirs, target.said[tested])
            p[tested] = found[np.arange(len(found)), y[tested]]
            units[tested] = len(np.unique(target.rows.groups[others]))
        common |= {
            "p_values": class_p_values(ours, theirs, probabilities),
            "class_units": [max(a.units, b.units) for a, b in zip(ours, theirs, strict=True)],
            "check": pd.DataFrame({"p": p, "units": units}),
        }
    return Prediction(
        classes=list(refits.problem.classes),
        probabilities=probabilities,
        out_of_fold=target.said,
        truth=y,
        **common,
    )


def _numbers(
    refits: Refits, X: Floats, target: OutOfSample, source: OutOfSample | None, **common: Any
) -> NumberPrediction:
    """With intervals if `source` is given, which may have no rows."""
    problem, outcome = refits.problem, refits.problem.outcome
    bounds = label_bounds(problem)
    said = bounded_predictions(refits.model, problem, X)[:, 0]
    if source is not None:
        own, scales = noise_scales(target, source, X, said, problem.schema.levels)
        scores = Nonconformity(np.abs(target.errors) / own, target.rows.groups)
        p, units = np.ones(len(own)), np.zeros(len(own), dtype=np.int64)
        for tested, others in target.checks():
            rest = scores.take(others)
            p[tested], units[tested] = rest.p_values(scores.values[tested]), rest.units
        common |= {
            "scales": np.stack([scales, scales]),
            "residuals": pd.DataFrame({"size": scores.values, "group": scores.groups}),
            "check": pd.DataFrame({"p": p, "units": units}),
        }
    return NumberPrediction(
        values=outcome.decode(said).clip(*bounds),
        out_of_fold=outcome.decode(target.said[:, 0]),
        truth=outcome.decode(target.rows.y),
        log=outcome.log,
        bounds=np.array(bounds),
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


class NewRows(NamedTuple):
    later: pd.DataFrame | None
    """The table as it was given. None for the target's rows without a label."""
    X: Floats
    unread: Bools
    """The cells that became gaps: a new category, or a word among numbers."""
    positions: Ints
    notes: list[str]


def rows_to_predict(d: Domains, rows: pd.DataFrame | Table | None) -> NewRows:
    if rows is None:
        X = d.problem.unlabelled
        positions = np.setdiff1d(np.arange(len(d.target)), d.problem.target.positions)
        return NewRows(None, X, np.zeros(X.shape, bool), positions, [])
    later = as_frame(unused_as_written(rows, d) if isinstance(rows, Table) else rows)
    if not isinstance(later, pd.DataFrame) or later.empty:
        raise InputError("There is nothing to predict: give a DataFrame with at least one row.")
    matched, notes = d.match(later, keep_new=True)
    X = d.encoding.encode(matched)
    unread = np.isnan(X) & matched.notna().to_numpy()
    return NewRows(later.copy(), X, unread, np.arange(len(X)), notes)


def _ids(d: Domains, given: pd.DataFrame) -> pd.DataFrame | None:
    given = given.reset_index(drop=True)
    if (name := id_column(d, given)) is None:
        return None
    return given.loc[:, ~given.columns.duplicated()][[name]].rename(columns=str)


def _absent_class_notes(d: Domains) -> list[str]:
    labels = d.source[d.label].iloc[list(d.set_aside)].dropna()
    if not d.classes or not len(absent := labels[~labels.isin(d.classes)].unique()):
        return []
    return [
        f"No prediction or set can name {listing(absent, 4)}, which only the source's labels have: "
        "if the target has such rows too, label some."
    ]


def _unfamiliar_notes(unfamiliar: pd.DataFrame) -> list[str]:
    columns = unfamiliar.loc[unfamiliar["why"] != BEYOND_LABELS, "column"].value_counts().index
    if columns.empty:
        return []
    return [
        f"Check the units, codes and blanks of {listing(columns, 5)}. The model has learned from "
        "nothing like an unfamiliar row, so no accuracy or coverage holds for it."
    ]
