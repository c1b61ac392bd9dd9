"""Is a source related, and how closely? Its model's agreement with the target's labels.

Agreement is the sum over the target's rows of prediction × label, both centred. Chance gives some
in two ways. A model of shuffled source labels is a random function of the features, which may line
up with a real pattern in the target; and any model may line up with a few labels by luck. A placebo
draw shuffles both sides and adds the two, so only a source that beats both is called related.

Relatedness is the overlap of the two rules, as a share of the stronger one. It is 1 only for the
same rule: one that is turned aside, or diluted by wrong labels, has less.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp, softmax
from scipy.stats import t

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.likelihoods import label_columns, likelihood_for
from tfs_core.borrowing.source_models import SourceFit, SourceFits
from tfs_core.borrowing.trees import Trees
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream
from tfs_core.result import ERROR_RATE

FEWEST_TO_POOL = 5
"""From so many sources on, they show what relatedness is usual among them."""

_DRAWS = 999
# Opposite sources are rare, so they get only this share of the error rate.
_OPPOSITE_SHARE = 0.2
_CELLS_AT_ONCE = 2_000_000
_ROWS_FOR_MMD = 500

_RELATEDNESS = np.linspace(-1, 1, 101)
# The strength of the source's rule over that of the target's.
_RATIOS = np.geomspace(1 / 11, 11, 49)
# No model is exact, however many rows it has.
_LEAST_MODEL_ERROR = 0.05
# Among many sources, this share may be nothing like the others.
_OUTLYING_SHARE = 0.2
_SPREADS = (0.1, 0.15, 0.22, 0.33, 0.5, 0.8)
# A few rows understate their own noise, so that of an unexplained label counts as so many more.
_PRIOR_ROWS = 4


@dataclass(frozen=True, eq=False)
class Agreement:
    correlation: float
    """Between the source model's predictions and the target's labels."""
    placebo: Floats
    """What chance gives, on the same scale."""
    p: float


@dataclass(frozen=True, eq=False)
class Rules:
    """A model of each source, and one of the target alone in the same terms.

    Apart from `auto`'s held-out predictions, relevance reads the sources' models only here.
    """

    problem: Problem
    sources: SourceFits
    target: SourceFit

    @classmethod
    def of(cls, problem: Problem, sources: SourceFits) -> Rules:
        target = problem.target
        design, labels = sources.basis.design(target.X), label_columns(problem.outcome, target.y)
        one_level = np.zeros(len(target), dtype=np.int64)
        own = SourceFit.of(design, sources.basis.straight, labels, target.groups, one_level)
        return cls(problem, sources, own)

    def predicted(self, source: SourceFit) -> Floats:
        """What the source's model says of the target's standardised label columns, centred."""
        said = self.target.design @ source.ridge.weights
        if trees := self.trees(source):
            theirs = trees.latent(self.problem.target.X)
            theirs = (expit(theirs) if self.problem.classes else theirs) / source.ridge.spread
            said += trees.share * (theirs - theirs.mean(axis=0) - said)
        return said * self._units(source)

    def trees(self, source: SourceFit) -> Trees | None:
        """A placebo has none: they must first predict held-out source rows far beyond chance."""
        fits = self.sources
        if fits.trees and any(source is fits.each[number] for number in fits.trees.sources):
            return fits.trees
        return fits.trees if source is fits.together else None

    def is_empty(self, source: SourceFit) -> bool:
        return source.ridge.is_empty and self.trees(source) is None

    def agreement(self, source: SourceFit, seed: int) -> Agreement:
        target, predicted, rng = self.target, self.predicted(source), stream(seed, "placebo")
        scale = np.linalg.norm(predicted) * np.linalg.norm(target.labels)
        if scale < 1e-12:
            return Agreement(0.0, np.zeros(_DRAWS), 1.0)
        influence = source.influence(target.design.T @ target.labels * self._units(source))
        placebo = shuffled_sums(influence, source.labels, source.groups, _DRAWS, rng)
        placebo += shuffled_sums(predicted, target.labels, target.groups, _DRAWS, rng)
        found = np.sum(predicted * target.labels)
        above, below = _share_beyond(found, placebo), _share_beyond(-found, -placebo)
        p = min(1.0, above / (1 - _OPPOSITE_SHARE), below / _OPPOSITE_SHARE)
        return Agreement(float(found / scale), placebo / scale, p)

    def relatedness(self, sources: dict[int, SourceFit]) -> pd.DataFrame:
        """By source, the closest first: the posterior mean, and the low and high of its 95%."""
        posteriors = _posteriors(np.array([self._likelihood(each) for each in sources.values()]))
        below = posteriors.cumsum(axis=1)
        table = {
            "relatedness": posteriors @ _RELATEDNESS,
            "low": _RELATEDNESS[np.sum(below < ERROR_RATE / 2, axis=1)],
            "high": _RELATEDNESS[np.sum(below < 1 - ERROR_RATE / 2, axis=1)],
        }
        frame = pd.DataFrame(table, list(sources))
        return frame.sort_values("relatedness", ascending=False, kind="stable")

    def feature_distances(self, seed: int) -> dict[int, float]:
        """The unbiased MMD² between the target and each source, under the model's own kernel."""
        problem, rng = self.problem, stream(seed, "feature distances")

        def centre(X: Floats) -> tuple[Floats, float]:
            design = self.sources.basis.design(X[rng.permutation(len(X))[:_ROWS_FOR_MMD]])
            return design.mean(axis=0), design.var(axis=0).sum() / max(len(design) - 1, 1)

        ours, our_noise = centre(problem.whole_target)
        numbers, distances = problem.source_numbers, {}
        for number in self.sources.each:
            theirs, their_noise = centre(problem.source.X[numbers == number])
            distances[number] = max(0.0, np.sum((ours - theirs) ** 2) - our_noise - their_noise)
        return distances

    def _units(self, source: SourceFit) -> Floats:
        """The factor from the source's standardised labels to the target's."""
        problem = self.problem
        return likelihood_for(problem.outcome, problem.target.y).relative(source.ridge.spread)

    def _likelihood(self, source: SourceFit) -> Floats:
        """Of each value of relatedness, from the slope of each side's labels on the other's model.

        The stronger rule's slope is the relatedness. The weaker one's is larger, by the squared
        ratio of their strengths, which is unknown and so is summed over.
        """
        target, units = self.target, self._units(source)
        # A class that one side lacks says nothing of the rule.
        shared = target.labels.any(axis=0) & source.labels.any(axis=0)
        log_density = np.zeros((len(_RELATEDNESS), len(_RATIOS)))
        for model, rows, predicted, labels, ratios in (
            (source, target, self.predicted(source), target.labels, 1 / _RATIOS),
            (target, source, source.design @ target.ridge.weights, source.labels * units, _RATIOS),
        ):
            if np.sum(predicted[:, shared] ** 2) > 1e-18:
                slope, variance = _slope(predicted[:, shared], labels[:, shared], rows.groups)
                variances = variance + ratios**2 * _model_variance(model, self.trees(model))
                expected = _RELATEDNESS[:, None] * np.maximum(1, ratios**2)
                log_density -= ((slope - expected) ** 2 / variances + np.log(variances)) / 2
        # Rules of unequal strength overlap by no more than the weaker one's share.
        share = np.minimum(_RATIOS, 1 / _RATIOS)
        prior = share**2 * (np.abs(_RELATEDNESS)[:, None] <= share + 1e-9)
        return softmax(logsumexp(log_density, b=prior / prior.sum(axis=1)[:, None], axis=1))


def _slope(predicted: Floats, labels: Floats, groups: Ints) -> tuple[float, float]:
    """With its variance, for which a group counts as one row."""
    size = np.sum(predicted**2)
    slope = np.sum(predicted * labels) / size
    freedom = max(labels.size - 2 * labels.shape[1], 0)
    noise = (np.sum((labels - slope * predicted) ** 2) + _PRIOR_ROWS) / (freedom + _PRIOR_ROWS)
    return float(slope), float(noise / size * len(groups) / len(np.unique(groups)))


def _model_variance(model: SourceFit, trees: Trees | None) -> float:
    """How far a fitted rule may be off in any one direction, as a share of its strength."""
    missed, rows = float(model.ridge.unexplained.mean()), len(np.unique(model.groups))
    missed = min(missed, trees.unexplained) if trees else missed
    return missed / max(1 - missed, 1e-6) / rows + _LEAST_MODEL_ERROR**2


def _posteriors(likelihoods: Floats) -> Floats:
    """A row for each source. Many sources learn their prior from one another."""
    prior = np.where(_RELATEDNESS > 0, 0.4, 0.15) / (len(_RELATEDNESS) // 2)
    # Three cases are common: no rule, nearly the same rule, and now and then its opposite.
    near_ends = np.abs(_RELATEDNESS) > 0.89
    prior[near_ends] = np.where(_RELATEDNESS[near_ends] > 0, 0.05, 0.006)
    prior[len(prior) // 2] = 0.15
    priors = prior[None] / prior.sum()
    if len(likelihoods) >= FEWEST_TO_POOL:
        bells = [
            softmax(-(((_RELATEDNESS - centre) / spread) ** 2) / 2)
            for centre, spread in product(np.linspace(-1, 1, 21), _SPREADS)
        ]
        priors = (1 - _OUTLYING_SHARE) * np.array(bells) + _OUTLYING_SHARE * priors
    evidence = likelihoods @ priors.T
    weights = softmax(np.log(evidence).sum(axis=0))
    return likelihoods * ((weights / evidence) @ priors)


def _share_beyond(found: float, placebo: Floats) -> float:
    """Past the last draw a heavy tail takes over, as one source among hundreds needs a tiny p."""
    beyond = int(np.sum(placebo >= found))
    if beyond or not placebo.std():
        return (1 + beyond) / (1 + len(placebo))
    tail = t.sf((found - placebo.mean()) / placebo.std(), df=30)
    return float(min(tail, 1 / (1 + len(placebo))))


def shuffled_sums(
    weights: Floats, labels: Floats, groups: Ints, draws: int, rng: np.random.Generator
) -> Floats:
    """Draws of `sum(weights * labels)` with the labels shuffled, a whole group at a time.

    Groups may differ in size, so their mean labels change places, and what varies within a group
    changes sign at random. Without groups this is the plain permutation. `weights` are centred.
    """
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    totals, means = np.zeros((2, len(sizes), labels.shape[1]))
    np.add.at(totals, member, weights)
    np.add.at(means, member, labels / sizes[member, None])
    within = np.bincount(member, np.sum(weights * (labels - means[member]), axis=1))[sizes > 1]
    sums = []
    for batch in np.array_split(np.arange(draws), 1 + draws * means.size // _CELLS_AT_ONCE):
        orders = rng.permuted(np.tile(np.arange(len(sizes)), (len(batch), 1)), axis=1)
        between = means[orders].reshape(len(batch), -1) @ totals.ravel()
        sums.append(between + rng.choice([-1.0, 1.0], (len(batch), len(within))) @ within)
    return np.concatenate(sums)
