"""Boosting and bagging over both domains.

TrAdaBoost (Dai et al. 2007), its dynamic form (Al-Stouhi and Reddy 2011) and, for a number, its
two-stage form (Pardoe and Stone 2010); TrBagg (Kamishima et al. 2009); and Double-Bootstrap (Lin et
al. 2013).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import ClassVar

import numpy as np
from scipy.optimize import brentq

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.errors import check_choice, check_count
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Prepared, Rows, Schema
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream

# Reuse may hold a matrix of all pairs of rows.
_MOST_REUSED_ROWS = 6_000

Refit = Callable[[Floats], tuple[Model, Floats]]
"""From row weights to the model, and its scores for every row of the table."""
# Stands in for an error of 0, whose vote would be infinite.
_LEAST_ERROR = 1e-10
# Keeps a weight from underflowing to 0 in a long run.
_LEAST_WEIGHT = 1e-100
_FOLDS = 5


@dataclass(eq=False, repr=False, kw_only=True)
class Ensemble(TransferMethod):
    """A method that fits its learner once in each of `rounds`."""

    many_fits = True

    rounds: int = 100
    voting: str = "soft"
    """The papers' is "hard", which ranks rows badly where few models name the rare class."""

    def check_options(self) -> None:
        super().check_options()
        check_count("rounds", self.rounds)
        check_choice("voting", self.voting, ("soft", "hard"))

    def _vote(self, models: Sequence[Model], weights: Sequence[float] | None = None) -> Vote:
        return Vote(models, weights or [1.0] * len(models), self.voting == "hard")


@dataclass(frozen=True, eq=False)
class Vote:
    """The weighted mean of the models' probabilities or, if `hard`, of the classes they name."""

    models: Sequence[Model]
    weights: Sequence[float]
    hard: bool = False

    def predict_proba(self, X: Floats) -> Floats:
        said = (model.predict_proba(X) for model in self.models)
        # Summed term by term, so that rows which tie in every model tie in the vote.
        tally = sum(
            weight * (ballots(scores) if self.hard else scores)
            for scores, weight in zip(said, self.weights, strict=True)
        )
        return tally / np.sum(tally, axis=1, keepdims=True)


def ballots(scores: Floats) -> Floats:
    """1 for each row's best class, 0 for the others."""
    return np.eye(scores.shape[1])[scores.argmax(axis=1)]


def reweighing(learner: Learner, rows: Rows, schema: Schema) -> Refit:
    def refit(weights: Floats) -> tuple[Model, Floats]:
        model = learner.fit(rows.X, rows.y, schema, weights)
        return model, model.predict_proba(rows.X)

    return _fast_refit(learner, rows, schema) or refit


def bootstraps(
    learner: Learner, rows: Rows, schema: Schema, rng: np.random.Generator
) -> Iterator[Model]:
    """Models of ever new draws with replacement."""
    refit = _fast_refit(learner, rows, schema)
    while True:
        counts = np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows))
        if refit:
            yield refit(counts.astype(np.float64))[0]
        else:
            yield learner.fit(rows.X.repeat(counts, axis=0), rows.y.repeat(counts), schema)


def _fast_refit(learner: Learner, rows: Rows, schema: Schema) -> Refit | None:
    """The learner's own way to reuse work between weightings, if it has one."""
    if hasattr(learner, "reweighing") and len(rows) <= _MOST_REUSED_ROWS:
        return learner.reweighing(rows.X, rows.y, schema)
    return None


class TrAdaBoost(Ensemble):
    """Boosting in which missed target rows gain weight and missed source rows lose it.

    A round that is no better than chance on the target gets no vote and leaves the target's
    weights alone. The source's still fall, so boosting can recover from a misleading source.

    For a number, raising the target's worst errors would chase its noise. So only the source loses
    weight, round by round down to none, and cross-validation on the target picks the round.
    """

    dynamic: ClassVar[bool] = False
    number_defaults: ClassVar = {"rounds": 10}

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        if not prepared.classes:
            return self._two_stage(prepared, learner, progress)
        rows, m = prepared.target.joined(prepared.source), len(prepared.target)
        refit = reweighing(learner, rows, prepared.schema)
        K = _classes_to_beat(prepared.target.y)
        beta = 1 / (1 + np.sqrt(2 * np.log(len(prepared.source)) / self.rounds))
        weights = np.full(len(rows), 1 / len(rows))
        models, votes = [], []
        for done in range(1, self.rounds + 1):
            model, scores = refit(weights)
            missed = prepared.outcome.misses(scores, rows.y)
            error = np.clip(np.average(missed[:m], weights=weights[:m]), _LEAST_ERROR, 1 - 1 / K)
            beta_t = error / ((1 - error) * (K - 1))
            if not np.isclose(beta_t, 1):
                models.append(model)
                votes.append(-np.log(beta_t))
            correction = K * (1 - error) if self.dynamic else 1
            on_target = (1 / beta_t) ** missed[:m]
            on_source = beta ** missed[m:] * correction
            weights = weights * np.concatenate([on_target, on_source])
            weights = np.maximum(weights / weights.sum(), _LEAST_WEIGHT)
            if should_stop(progress, "Boosting", done, self.rounds):
                break

        half = len(models) // 2
        vote = self._vote(models[half:] or [model], votes[half:])
        details = {
            "source_rows": len(prepared.source),
            "voters": len(vote.models),
            "source_weight": float(weights[m:].sum()),
        }
        return Fit(vote, details, finished=done == self.rounds)

    def _two_stage(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, strata = prepared.target, prepared.outcome.strata(prepared.target.y)
        [folds] = stratified_folds(strata, target.groups, _FOLDS, 1, stream(self.seed, "rounds"))
        errors, finished = np.zeros(self.rounds + 1), True
        for done, fold in enumerate(np.unique(folds) if np.ptp(folds) else (), 1):
            training, tested = prepared.hold_out(folds == fold)
            for at, (model, _) in enumerate(_fading_source(training, learner, self.rounds)):
                errors[at] += np.sum((model.predict_proba(tested.X)[:, 0] - tested.y) ** 2)
            if should_stop(progress, "Boosting", done, _FOLDS + 1):
                finished = False
                break
        # Of equals the last, so that a source which could not be tested is left out.
        best = self.rounds - int(errors[::-1].argmin())
        model, share = next(islice(_fading_source(prepared, learner, self.rounds), best, None))
        details = {"source_rows": len(prepared.source), "voters": 1, "source_weight": share}
        return Fit(model, details, finished=finished)


def _fading_source(
    prepared: Prepared, learner: Learner, rounds: int
) -> Iterator[tuple[Model, float]]:
    """Models, and the source's share of their weight: from pooling down to the target alone.

    Each round takes an equal step: a source row's weight is multiplied by βᵉ, where e is its error.
    """
    rows, m, n = prepared.target.joined(prepared.source), len(prepared.target), len(prepared.source)
    refit, weights = reweighing(learner, rows, prepared.schema), np.ones(n)
    shares = np.linspace(n / (n + m), 0, rounds + 1)
    for share, following in pairwise(shares):
        model, said = refit(np.r_[np.ones(m), weights])
        yield model, float(share)
        if n and following:
            missed = np.maximum(prepared.outcome.misses(said[m:], prepared.source.y), _LEAST_ERROR)
            weights = _faded(weights, missed, m * following / (1 - following))
    yield fit_pooled(prepared.without_source(), learner), 0.0


def _faded(weights: Floats, missed: Floats, total: float) -> Floats:
    """`weights` · β^`missed`, with the β that makes them sum to `total`."""
    log_rate = brentq(lambda r: weights @ np.exp(-np.exp(r) * missed) - total, -40, 40)
    return np.maximum(weights * np.exp(-np.exp(log_rate) * missed), _LEAST_WEIGHT)


def _classes_to_beat(y: Labels) -> float:
    """The K for which chance, an error of 1 - 1/K, is that of always naming the commonest class.

    It is the number of classes where they are equally common. Counting a rare one in full would
    give a vote to rounds that are worse than a coin on the common ones.
    """
    return max(2, len(y) / np.bincount(y).max())


class DynamicTrAdaBoost(TrAdaBoost):
    """TrAdaBoost with a correction that keeps well-classified source rows from fading."""

    needs_classes = "its correction rests on a share of wrong votes"
    dynamic = True


class TrBagg(Ensemble):
    """Bagging on both domains, keeping only the models that do the target no harm."""

    needs_classes = "its models are chosen by their votes"

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, schema = prepared.target, prepared.schema
        models = [learner.fit(target.X, target.y, schema)]
        draws = bootstraps(
            learner, target.joined(prepared.source), schema, stream(self.seed, "bag")
        )
        for done, model in enumerate(islice(draws, self.rounds), 1):
            models.append(model)
            if should_stop(progress, "Bagging", done, self.rounds):
                break
        chosen = filter_voters([ballots(m.predict_proba(target.X)) for m in models], target.y)
        details = {"source_rows": len(prepared.source), "voters": len(chosen)}
        vote = self._vote([models[index] for index in chosen])
        return Fit(vote, details, finished=done == self.rounds)


class DoubleBootstrap(Ensemble):
    """Bagging on the target and on the source rows that a bag of target models gets right."""

    needs_classes = "it keeps the source rows that are classified correctly"

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, source, schema = prepared.target, prepared.source, prepared.schema
        voters, tally = [], np.zeros((len(source), schema.n_classes))
        draws = bootstraps(learner, target, schema, stream(self.seed, "judges"))
        for done, model in enumerate(islice(draws, self.rounds), 1):
            voters.append(model)
            tally += ballots(model.predict_proba(source.X))
            if should_stop(progress, "Bagging", done, 2 * self.rounds):
                return Fit(self._vote(voters), {"source_rows": 0}, finished=False)

        kept = source.take(tally.argmax(axis=1) == source.y)
        models = []
        draws = bootstraps(learner, target.joined(kept), schema, stream(self.seed, "bag"))
        for done, model in enumerate(islice(draws, self.rounds), 1):
            models.append(model)
            if should_stop(progress, "Bagging", self.rounds + done, 2 * self.rounds):
                break
        return Fit(self._vote(models), {"source_rows": len(kept)}, finished=done == self.rounds)


def filter_voters(votes: Sequence[Floats], y: Ints) -> list[int]:
    """Start from the first voter; add each other, best first, that does not worsen the vote."""
    chosen, tally = [0], votes[0]
    least = _mistakes(tally, y)
    for index in sorted(range(1, len(votes)), key=lambda index: _mistakes(votes[index], y)):
        mistakes = _mistakes(tally + votes[index], y)
        if mistakes <= least + 1e-9:
            chosen.append(index)
            tally, least = tally + votes[index], mistakes
    return chosen


def _mistakes(tally: Floats, y: Ints) -> float:
    """A tied vote counts as a guess among its winners, so the order of classes does not matter."""
    winners = tally == tally.max(axis=1, keepdims=True)
    return float(np.sum(1 - winners[np.arange(len(y)), y] / winners.sum(axis=1)))
