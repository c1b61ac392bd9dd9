"""The blend: several ways to use the source, weighted by how they do on the target.

Its candidates move the source and choose features by class means in standard units, so time and
memory are linear in the table.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Floats, Ints
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.selection import select_rows
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled, fit_selection
from tfs_core.methods.ensembles import Vote
from tfs_core.problem.class_scores import auc
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Prepared, Rows, Schema
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream

_FOLDS = 5
# A candidate's weight falls by a factor of e for this many standard errors of AUC.
_TEMPERATURE = 0.7
_PROJECTED_COLUMNS = 200
_TARGET_ONLY = "target only"
# A gap between the domains' class means is half believed at this many times what chance gives.
_HALF_BELIEVED = 2.0
# The target's least say in how relevant a column is.
_LEAST_SAY = 0.2
# A few well-separated rows can show almost no spread within their classes.
_LEAST_NOISE = 0.05


class Blend(TransferMethod):
    """The weighted mean of the probabilities of eight `candidates`.

    Cross-validation on the target's rows sets the weights, which `details_["weights"]` holds by
    name. All that a candidate learns is learned again in each fold.
    """

    needs_classes = "it aligns the domains class by class"
    many_fits = True

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target = prepared.target
        [folds] = stratified_folds(target.y, target.groups, _FOLDS, 1, stream(self.seed, "blend"))
        if not (np.ptp(folds) and np.ptp(target.y)):
            note = (
                "The target's rows are all of one group or one class, so the source could not be "
                "tested and was left out."
            )
            return Fit(fit_pooled(prepared.without_source(), learner), {"source_rows": 0}, [note])

        models = candidates(prepared, learner, self.seed)
        scores = np.empty((len(models), len(target), prepared.schema.n_classes))
        for done, fold in enumerate(np.unique(folds), 1):
            if should_stop(progress, "Blending", done, _FOLDS + 1):
                return Fit(models[_TARGET_ONLY], {"source_rows": 0}, finished=False)
            training, test = prepared.hold_out(folds == fold)
            inner = candidates(training, learner, self.seed).values()
            scores[:, folds == fold] = [model.predict_proba(test.X) for model in inner]

        weights = weigh(np.array([auc(target.y, each) for each in scores]), target.y)
        details = {
            "source_rows": len(prepared.source),
            "weights": dict(zip(models, weights.tolist(), strict=True)),
        }
        return Fit(Vote(list(models.values()), weights.tolist()), details)


def candidates(prepared: Prepared, learner: Learner, seed: int) -> dict[str, Model]:
    """By name: what is done to the source, then which rows or features are used."""
    alignment = Alignment(prepared)
    alone, rescaled, aligned = prepared.without_source(), alignment.rescaled(), alignment.aligned()
    half, quarter = alignment.best_features(1 / 2), alignment.best_features(1 / 4)
    columns = alignment.best_columns(_PROJECTED_COLUMNS)
    kept = select_rows(rescaled, learner, CutRule(per_class=True), seed)
    return {
        _TARGET_ONLY: fit_pooled(alone, learner),
        "target, best features": fit_selection(alone, learner, quarter),
        "pooled": fit_pooled(prepared, learner),
        "pooled, discriminant": fit_projected(prepared, learner, columns, ridge=0.1),
        "rescaled, PASS": fit_pooled(rescaled.with_source(kept), learner),
        "rescaled, best features": fit_selection(rescaled, learner, quarter),
        "aligned, best features": fit_selection(aligned, learner, half),
        "aligned, discriminant": fit_projected(aligned, learner, columns, ridge=0.3),
    }


def weigh(aucs: Floats, y: Ints) -> Floats:
    """Weights that spread out while the labels `y` are too few to tell the candidates apart."""
    counts = np.unique(y, return_counts=True)[1]
    # Two rows' worth of doubt, or a perfect AUC on a few rows would have no error.
    best = (aucs.max() * len(y) + 1) / (len(y) + 2)
    # At an AUC of ½ this is the Mann-Whitney variance; each further class adds one more estimate.
    variance = best * (1 - best) / 3 * np.mean(1 / counts + 1 / (len(y) - counts))
    return softmax(aucs / (_TEMPERATURE * np.sqrt(variance / (len(counts) - 1))))


@dataclass(frozen=True, eq=False)
class OneHotColumns:
    """Features as numbers: one column for a number, and one of 0 and 1 for each category."""

    feature: Ints
    level: Ints
    """-1 for a number."""

    @classmethod
    def of(cls, levels: Ints) -> OneHotColumns:
        widths = np.maximum(levels, 1)
        feature = np.repeat(np.arange(len(levels)), widths)
        place = np.arange(len(feature)) - (np.cumsum(widths) - widths)[feature]
        return cls(feature, np.where(levels[feature] > 0, place, -1))

    def take(self, columns: Ints) -> OneHotColumns:
        return OneHotColumns(self.feature[columns], self.level[columns])

    def read(self, X: Floats) -> Floats:
        """A gap in a number reads as 0, the target's mean."""
        cells = X.take(self.feature, axis=1)
        coded = self.level >= 0
        cells[:, coded] = cells[:, coded] == self.level[coded]
        cells[np.isnan(cells)] = 0
        return cells


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """One domain, by column."""

    counts: Floats
    """The rows of each class."""
    mean: Floats
    spread: Floats
    """0 for a constant column."""
    effects: Floats
    """(classes, columns): how many spreads a class's mean lies above the mean of all."""

    @classmethod
    def of(cls, rows: Rows, schema: Schema, columns: OneHotColumns) -> ClassMeans:
        members = (rows.y == np.arange(schema.n_classes)[:, None]).astype(np.float64)
        counts, numeric = members.sum(axis=1), columns.level < 0
        mean, variance = np.zeros((2, len(numeric)))
        sums = np.zeros((schema.n_classes, len(numeric)))

        X = rows.X[:, schema.levels == 0]
        gaps = np.isnan(X)
        known = np.maximum(len(X) - gaps.sum(axis=0), 1)
        X[gaps] = 0
        mean[numeric] = X.sum(axis=0) / known
        X -= mean[numeric]
        X[gaps] = 0
        variance[numeric], sums[:, numeric] = np.einsum("ij,ij->j", X, X) / known, members @ X

        if not numeric.all():
            # Counted, since a column for each of thousands of categories might not fit in memory.
            codes = rows.X[:, schema.levels > 0] + np.flatnonzero(columns.level == 0)
            cells = (codes + len(numeric) * rows.y[:, None]).ravel()
            tally = np.bincount(cells[~np.isnan(cells)].astype(np.int64), minlength=sums.size)
            shares = tally.reshape(sums.shape).sum(axis=0) / max(len(rows), 1)
            mean, variance = mean + shares, variance + shares * (1 - shares)
            sums += tally.reshape(sums.shape) - np.outer(counts, shares)

        spread = np.sqrt(variance)
        spread[spread <= 1e-9 * (1 + np.abs(mean))] = 0
        return cls(counts, mean, spread, _ratio(sums, np.outer(counts, spread)))


class Alignment:
    """What a prepared problem's two domains agree on."""

    def __init__(self, prepared: Prepared) -> None:
        self._problem = prepared
        self.columns = OneHotColumns.of(prepared.schema.levels)
        self._target = target = ClassMeans.of(prepared.target, prepared.schema, self.columns)
        self._source = source = ClassMeans.of(prepared.source, prepared.schema, self.columns)
        balance = target.counts / target.counts.sum()

        # The gap that all classes share is a shift. What is left is a conflict, or noise.
        precision = _ratio(target.counts * source.counts, target.counts + source.counts)
        gaps = target.effects - source.effects
        self._shift = _ratio(precision, precision.sum()) @ gaps
        conflict = (gaps - self._shift) * (precision > 0)[:, None]
        noise = np.maximum(1 - balance @ target.effects**2, _LEAST_NOISE)
        evidence = precision @ conflict**2 / noise / max(np.count_nonzero(precision) - 1, 1)
        self._correction = conflict * evidence / (evidence + _HALF_BELIEVED)

        agreed = target.effects - (1 - _LEAST_SAY) * (conflict - self._correction)
        self._relevance = balance @ (agreed - balance @ agreed) ** 2 * (target.spread > 0)

    def rescaled(self) -> Prepared:
        """The source's numbers with the target's centre and spread, whatever the class balance."""
        return self._moved(np.broadcast_to(self._shift, self._correction.shape))

    def aligned(self) -> Prepared:
        """Rescaled, and each class moved toward the target's as far as they clearly differ."""
        return self._moved(self._shift + self._correction)

    def best_columns(self, count: int) -> OneHotColumns:
        return self.columns.take(np.sort(np.argsort(-self._relevance, kind="stable")[:count]))

    def best_features(self, share: float) -> Ints:
        """The `share` of the features, rounded up, whose class means lie farthest apart."""
        relevance = np.maximum.reduceat(self._relevance, np.flatnonzero(self.columns.level <= 0))
        count = int(np.ceil(share * len(relevance)))
        return np.sort(np.argsort(-relevance, kind="stable")[:count])

    def _moved(self, offsets: Floats) -> Prepared:
        """`offsets` is (classes, columns), in the target's spreads."""
        source, target, rows = self._source, self._target, self._problem.source
        numeric, numbers = self.columns.level < 0, self._problem.schema.levels == 0
        factor = _ratio(target.spread, source.spread)[numeric]
        centre = target.mean[numeric] + offsets[:, numeric] * target.spread[numeric]
        X = rows.X.copy()
        X[:, numbers] = (X[:, numbers] - source.mean[numeric]) * factor + centre[rows.y]
        return replace(self._problem, source=replace(rows, X=X))


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 where `below` is 0."""
    return above / np.where(below > 0, below, np.inf)


@dataclass(frozen=True, eq=False)
class ProjectedModel:
    model: Model
    columns: OneHotColumns
    centre: Floats
    axes: Floats

    def predict_proba(self, X: Floats) -> Floats:
        # Unlike a matrix product, this gives a row the same last bits in any company.
        cells = self.columns.read(X) - self.centre
        return self.model.predict_proba(np.einsum("ij,jk->ik", cells, self.axes))


def fit_projected(
    prepared: Prepared, learner: Learner, columns: OneHotColumns, ridge: float
) -> Model:
    """The learner on target and source together, in the discriminant axes of `columns`."""
    rows = prepared.target.joined(prepared.source)
    cells = columns.read(rows.X)
    centre = cells.mean(axis=0)
    cells -= centre
    # A source in far larger units would leave the ridge without effect.
    scale = np.maximum(cells.std(axis=0), 1)
    axes = discriminant_axes(cells / scale, rows.y, ridge) / scale[:, None]
    Z = np.einsum("ij,jk->ik", cells, axes)
    # One scale for all axes keeps their geometry.
    size = float(np.sqrt(np.mean(Z**2))) or 1.0
    schema = prepared.schema.of_components(Z.shape[1])
    return ProjectedModel(learner.fit(Z / size, rows.y, schema), columns, centre, axes / size)


def discriminant_axes(X: Floats, y: Ints, ridge: float) -> Floats:
    """The eigenvectors A of B a = λ (W + ridge·I) a with λ > 0, scaled to Aᵀ(W + ridge·I)A = I.

    B and W are the covariances of the centred `X` between and within classes. B has the rank of
    the classes, so the eigenproblem is only that large. Without any such axis, one of zeros.
    """
    members = (y == np.unique(y)[:, None]).astype(np.float64)
    between = members @ X / np.sqrt(members.sum(axis=1, keepdims=True) * len(y))
    within = X.T @ X / len(y) - between.T @ between + ridge * np.eye(X.shape[1])
    directions = np.linalg.solve(within, between.T)
    values, vectors = np.linalg.eigh(between @ directions)
    real = values > 1e-9
    if not real.any():
        return np.zeros((X.shape[1], 1))
    return directions @ vectors[:, real] / np.sqrt(values[real])
