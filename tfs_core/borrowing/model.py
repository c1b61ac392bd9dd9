"""The borrowing model: target = level + ρ · the source's model + the target's own part.

Each `Hypothesis` is one Gaussian prior on that sum. Their predictions are averaged by their
evidence on the target's labels, so a source counts for as much as those labels bear it out.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.likelihoods import Likelihood, label_columns, likelihood_for
from tfs_core.borrowing.process import Posterior, fit_process, leave_out
from tfs_core.borrowing.source_models import SourceModels
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.problem import BothDomains, Rows
from tfs_core.randomness import stream


@dataclass(frozen=True)
class Stance:
    """A view of the source: ρ, and how far each part of the source's model may stray from it."""

    name: str
    prior: float
    rho: float
    strays: dict[str, float]
    """Standard deviations, by block of `Terms.blocks`."""
    lean: float = 0.0
    """How strongly it expects the target's own part to be small."""


IGNORE = Stance("ignore the source", 0.15, 0.0, {})
STANCES = (
    Stance("the same rule", 0.5, 1.0, {"together": 0.12}, lean=0.75),
    Stance("a weaker rule", 0.15, 0.6, {"together": 0.3}),
    Stance("the opposite rule", 0.04, -0.8, {"together": 0.3}),
    Stance("source by source", 0.1, 0.3, {"sources": 1.0}, lean=0.75),
    Stance("feature by feature", 0.06, 0.5, {"together": 0.3, "features": 1.0}, lean=0.75),
    IGNORE,
)
_OWN_PARTS = ("lines", "bends")
_REACH = 1.0
_LEVEL_VARIANCE = 4.0
_BENT_SPREAD = 0.5
"""One of these either way takes the source's model to all of its bends, or to none."""
# A fit costs the cube of its rows, so more rows go to ever fewer of the best hypotheses.
_LADDER = ((200, None), (600, 10), (2_000, 3))
_MOST_LABELS = _LADDER[-1][0]
_NEGLIGIBLE_WEIGHT = 1e-6
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Hypothesis:
    stance: Stance
    own_part: str
    size: float
    noise: float
    log_prior: float

    @property
    def variances(self) -> dict[str, float]:
        strays = {block: spread**2 for block, spread in self.stance.strays.items()}
        strays |= {"bent": _BENT_SPREAD**2} if strays else {}
        return strays | {self.own_part: self.size, "level": _LEVEL_VARIANCE}


@dataclass(frozen=True, eq=False)
class Terms:
    """The columns that the latent functions are weighted sums of, in named blocks."""

    likelihood: Likelihood
    own: Basis
    sources: SourceModels | None
    centre: Floats
    """Of the sources' design over the labelled rows: only the level carries an offset."""

    def blocks(self, X: Floats) -> list[dict[str, Floats]]:
        """For each label column."""
        own = dict(zip(_OWN_PARTS, self.own.expand(X), strict=True), level=np.ones((len(X), 1)))
        if self.sources is None:
            return [own] * len(self.likelihood.level)
        design = self.sources.design(X) - self.centre
        together, *each = (
            ridge.weights * self.likelihood.carried(ridge.spread, ridge.unexplained)
            for ridge in (self.sources.together, *self.sources.each.values())
        )
        pooled = self.sources.together
        bent = pooled.bent * self.likelihood.carried(pooled.spread, pooled.unexplained)
        lines = self.sources.basis.landmarks.shape[1]
        return [
            own
            | {
                "together": design @ together[:, [column]],
                "bent": design @ bent[:, [column]],
                "sources": design @ np.stack(each)[:, :, column].T / np.sqrt(len(each)),
                "features": design[:, :lines] * together[:lines, column],
            }
            for column in range(together.shape[1])
        ]

    @property
    def width(self) -> int:
        borrowed = self.sources.basis.width * len(self.likelihood.level) if self.sources else 0
        return self.own.width + borrowed


@dataclass(frozen=True, eq=False)
class BorrowingModel:
    terms: Terms
    weights: Floats
    """Of the hypotheses; they sum to 1."""
    coefficients: list[dict[str, Floats]]
    """For each label column and block, an array (the block's columns, hypotheses)."""

    def predict_proba(self, X: Floats) -> Floats:
        parts = np.array_split(X, 1 + len(X) * self.terms.width // _CELLS_AT_ONCE)
        return np.concatenate([self._predict(part) for part in parts])

    def _predict(self, X: Floats) -> Floats:
        latent = [
            sum(blocks[name] @ values for name, values in found.items())
            for blocks, found in zip(self.terms.blocks(X), self.coefficients, strict=True)
        ]
        likelihood = self.terms.likelihood
        return self.weights @ likelihood.predictions(np.stack(latent, axis=-1) + likelihood.level)


@dataclass(frozen=True, eq=False)
class Borrowing:
    """The hypotheses that the labels leave standing, with a posterior for each label column."""

    terms: Terms
    rows: Rows
    blocks: list[dict[str, Floats]]
    hypotheses: list[Hypothesis]
    posteriors: list[list[Posterior]]
    log_weights: Floats

    @property
    def stances(self) -> dict[str, float]:
        """The probability of each view of the source."""
        names, weights = (
            np.array([h.stance.name for h in self.hypotheses]),
            softmax(self.log_weights),
        )
        return {stance.name: float(weights[names == stance.name].sum()) for stance in STANCES}

    @property
    def model(self) -> BorrowingModel:
        coefficients = []
        for column, blocks in enumerate(self.blocks):
            duals = np.column_stack([found[column].dual for found in self.posteriors])
            found = {
                name: block.T @ duals * [h.variances.get(name, 0) for h in self.hypotheses]
                for name, block in blocks.items()
            }
            if "together" in found:
                found["together"] += [h.stance.rho for h in self.hypotheses]
            coefficients.append(found)
        return BorrowingModel(self.terms, softmax(self.log_weights), coefficients)

    @property
    def in_sample(self) -> Floats:
        """The predictions for the rows that it was fitted to."""
        latent = np.array([[posterior.latent for posterior in each] for each in self.posteriors])
        return softmax(self.log_weights) @ self.terms.likelihood.predictions(
            latent.transpose(2, 0, 1)
        )

    def left_out(self) -> tuple[Floats, Floats]:
        """Each row's prediction without its group, the weights of the hypotheses included.

        The second keeps the level where it was. Leaving a row out moves the level away from its
        label, which would rank the rows backwards if nothing else told them apart.
        """
        groups = np.unique(self.rows.groups, return_inverse=True)[1]
        parts = [[leave_out(posterior, groups) for posterior in each] for each in self.posteriors]
        latent, dual_sum, evidence = (
            np.array([[getattr(part, name) for part in each] for each in parts]).transpose(2, 0, 1)
            for name in ("latent", "dual_sum", "evidence")
        )
        weights = softmax(self.log_weights + evidence.sum(axis=2), axis=1)[:, :, None]
        honest, levelled = (
            (weights * self.terms.likelihood.predictions(f)).sum(axis=1)
            for f in (latent, latent - _LEVEL_VARIANCE * dual_sum)
        )
        return honest, levelled


def borrow(problem: BothDomains, sources: SourceModels | None, seed: int) -> Borrowing:
    """Fit to the problem's target rows, of which there is at least one."""
    rows = _sample(problem, problem.target, _MOST_LABELS, seed)
    if sources and sources.are_faint:
        # "The same rule" would then only say that the target has nothing to learn either.
        sources = None
    source_unit = float(sources.together.spread[0]) if sources else None
    likelihood = likelihood_for(problem.outcome, rows.y, source_unit)
    own = Basis.of(rows.X, problem.schema.levels, _REACH, stream(seed, "target landmarks"))
    centre = sources.design(rows.X).mean(axis=0) if sources else np.empty(0)
    terms = Terms(likelihood, own, sources, centre)
    hypotheses = _hypotheses(STANCES if sources else (IGNORE,), likelihood)
    for size, most in _LADDER:
        found = _weigh(problem, terms, _sample(problem, rows, size, seed), hypotheses[:most])
        hypotheses = found.hypotheses
        if size >= len(rows):
            break
    return found


def label_notes(problem: BothDomains) -> list[str]:
    rows = len(problem.target)
    note = f"The model learned from a seeded sample of {_MOST_LABELS:,} of {rows:,} labelled rows."
    return [note] * (rows > _MOST_LABELS)


def _sample(problem: BothDomains, rows: Rows, size: int, seed: int) -> Rows:
    return rows.take(sample_rows(problem.outcome.strata(rows.y), size, stream(seed, "labels")))


def _hypotheses(stances: tuple[Stance, ...], likelihood: Likelihood) -> list[Hypothesis]:
    sizes = np.array(likelihood.sizes)
    return [
        Hypothesis(stance, part, size, noise, float(np.log(stance.prior * share)))
        for stance, part in product(stances, _OWN_PARTS)
        for size, share in zip(sizes, softmax(-stance.lean * np.log(sizes)), strict=True)
        for noise in likelihood.noises
    ]


def _weigh(problem: BothDomains, terms: Terms, rows: Rows, tried: list[Hypothesis]) -> Borrowing:
    """Fit each hypothesis, and put the likeliest first."""
    likelihood, blocks = terms.likelihood, terms.blocks(rows.X)
    observed = likelihood.observed(label_columns(problem.outcome, rows.y))
    posteriors: list[list[Posterior]] = [[] for _ in tried]
    for y, level, columns in zip(observed.T, likelihood.level, blocks, strict=True):
        kernels = {name: block @ block.T for name, block in columns.items()}
        taught, latent = columns.get("together", np.zeros((len(y), 1)))[:, 0], np.zeros(len(y))
        for h, found in zip(tried, posteriors, strict=True):
            covariance = sum(variance * kernels[name] for name, variance in h.variances.items())
            mean = level + h.stance.rho * taught
            found.append(fit_process(mean, np.asarray(covariance), y, likelihood, h.noise, latent))
            latent = found[-1].latent
    log_weights = np.array([h.log_prior for h in tried])
    log_weights += [sum(posterior.evidence for posterior in found) for found in posteriors]
    order: Ints = np.argsort(-log_weights, kind="stable")
    order = order[log_weights[order] > log_weights.max() + np.log(_NEGLIGIBLE_WEIGHT)]
    kept = [tried[i] for i in order], [posteriors[i] for i in order]
    return Borrowing(terms, rows, blocks, *kept, log_weights[order])
