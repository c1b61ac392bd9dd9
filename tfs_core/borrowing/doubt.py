"""What the mended source's rule says of each source row, and which labels it doubts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import binom, median_abs_deviation

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.borrowing.likelihoods import label_columns, latent_of
from tfs_core.borrowing.ridges import centred_within
from tfs_core.borrowing.source_models import SourceFits
from tfs_core.problem.grouping import hash_rows
from tfs_core.problem.outcome import Outcome
from tfs_core.problem.problem import BothDomains

_ROWS_AT_ONCE, _NEWTON_STEPS = 10_000, 8
# In robust standard deviations: a number this far off has a doubt of one half.
_FAR = 3.0
# The source's labels are called noisy only on such evidence, since nothing is done about it.
_NOISY_P, _NOISY_Z, _NOISIER = 0.003, 3.0, 1.3


def rule_scores(fits: SourceFits, X: Floats) -> Floats:
    """For each label column, the log odds or the number that the rule gives, less a level."""
    rule, trees = fits.together.ridge, fits.trees
    parts = [np.empty((0, len(rule.level)))]
    for start in range(0, len(X), _ROWS_AT_ONCE):
        rows = X[start : start + _ROWS_AT_ONCE]
        said = fits.basis.apply(rows, rule.weights)[1] - rule.centre @ rule.weights
        ridge = latent_of(fits.problem.outcome, rule, said)
        parts.append(ridge + trees.share * (trees.latent(rows) - ridge) if trees else ridge)
    return np.concatenate(parts)


def held_out_scores(fits: SourceFits, problem: BothDomains) -> Floats:
    """`rule_scores` of the problem's source rows, none of which has seen its own group's labels."""
    fit, trees = fits.together, fits.trees
    # The fit is centred by source. Its rows get back what that took away.
    offsets = (fits.design - fit.design - fit.ridge.centre) @ fit.ridge.weights
    own = latent_of(problem.outcome, fit.ridge, fit.held_out + offsets)
    if trees:
        own += trees.share * (trees.held_out - own)
    places = pd.Index(fits.problem.source.positions).get_indexer(problem.source.positions)
    scores = own[places]
    scores[places < 0] = rule_scores(fits, problem.source.X[places < 0])
    return scores


def alike_for_equals(held_out: Floats, X: Floats) -> Floats:
    """Their mean, for rows with equal features.

    Such rows' held-out scores differ only by their own labels, which any finer order would reveal.
    """
    return held_out - centred_within(held_out, pd.factorize(hash_rows(X))[0])


@dataclass(frozen=True, eq=False)
class Doubts:
    """Rows' labels beside a rule's scores, with a level for each source."""

    expected: Floats
    """Predictions (rows, `outcome.width`)."""
    doubt: Floats
    """From 0 to 1, higher where the label is likelier wrong."""

    @classmethod
    def of(cls, outcome: Outcome, scores: Floats, y: Labels, levels: Ints, sound: Bools) -> Doubts:
        """Only the `sound` rows set the levels and the usual error."""
        labels, member = label_columns(outcome, y), np.unique(levels, return_inverse=True)[1]
        within = csr_array((sound.astype(np.float64), (member, np.arange(len(y)))))
        if not outcome.classes:
            missed = labels - scores - np.mean((labels - scores)[sound])
            missed -= (within @ missed / (within.sum(axis=1)[:, None] + 1))[member]
            usual = median_abs_deviation(missed[sound, 0], scale="normal")
            # Where most labels are alike, the median deviation is next to nothing.
            z = missed[:, 0] / (max(usual, missed[sound].std() / 2) + 1e-12)
            return cls(labels - missed, z**2 / (z**2 + _FAR**2))
        for _ in range(_NEWTON_STEPS):
            p = expit(scores)
            step = within @ (labels - p) / (within @ (p * (1 - p)) + 1)
            scores = scores + step.clip(-1, 1)[member]
        p = expit(np.c_[-scores, scores] if outcome.width == 2 else scores) + 1e-12
        p /= p.sum(axis=1, keepdims=True)
        own = p[np.arange(len(y)), y]
        best_other = np.where(np.arange(outcome.width) == y[:, None], 0, p).max(axis=1)
        return cls(p, best_other / (own + best_other))


def is_noisier(
    outcome: Outcome, source: tuple[Floats, Labels], target: tuple[Floats, Labels]
) -> bool:
    """Whether the source's labels stray from its own rule far more than the target's do.

    Each pair holds the rule's scores and the labels.
    """
    if not outcome.classes:
        their_strays, our_strays = (
            Doubts.of(outcome, scores, y, np.zeros(len(y), np.int64), np.ones(len(y), bool)).doubt
            > 0.5
            for scores, y in (source, target)
        )
        return bool(binom.cdf(our_strays.sum(), len(our_strays), their_strays.mean()) < _NOISY_P)
    (theirs, their_error), (ours, our_error) = (
        _separation(scores, label_columns(outcome, y)) for scores, y in (source, target)
    )
    margin = _NOISY_Z * float(np.hypot(our_error, their_error))
    return theirs > 0 and ours - _NOISIER * theirs > margin


def _separation(scores: Floats, labels: Floats) -> tuple[float, float]:
    """The slope of the labels' log odds on the scores, to first order, and its standard error."""
    scores, labels = scores - scores.mean(axis=0), labels - labels.mean(axis=0)
    information = np.sum(scores**2 * labels.var(axis=0)) + 1e-12
    slope = np.sum(scores * labels) / information
    missed = labels - slope * scores * labels.var(axis=0)
    return float(slope), float(np.linalg.norm(np.sum(scores * missed, axis=1)) / information)
