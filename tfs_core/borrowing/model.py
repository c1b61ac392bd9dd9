"""The borrowing model: target = level + ρ · the source's model + the target's own part.

Each `Hypothesis` is one Gaussian prior on that sum. Their predictions are averaged by their
evidence on the target's labels, so a source counts for as much as those labels bear it out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from operator import attrgetter

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.likelihoods import Likelihood, label_columns, likelihood_for
from tfs_core.borrowing.process import Posterior, fit_process, leave_out, linear_evidence
from tfs_core.borrowing.source_models import SourceModels
from tfs_core.borrowing.source_terms import AccountModel, SourceTerms
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.outcome import Outcome
from tfs_core.problem.problem import BothDomains, Rows
from tfs_core.randomness import stream
from tfs_core.running.threads import one_thread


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
    Stance("source by source", 0.1, 0.3, {"together": 0.0, "sources": 1.0}, lean=0.75),
    Stance("feature by feature", 0.06, 0.5, {"together": 0.3, "features": 1.0}, lean=0.75),
    IGNORE,
)
_OWN_PARTS = ("lines", "bends")
OWN_REACH = 1.0
_LEVEL_VARIANCE, _SAME_LEVEL_VARIANCE = 4.0, 0.002
# How often a number with the same rule has the same level, which the source then knows best.
_SAME_LEVEL = 0.3
_QUICK = STANCES[:3]
_VIEW_SPREADS = {"bent": 0.5, "trees": 0.3, "steps": 0.25}
"""How far the labels may move the source's model between its two ridges, and toward its trees."""
# A fit costs the cube of its rows, so more rows go to ever fewer of the best hypotheses.
_LADDER = ((200, None), (600, 10), (2_000, 3))
_MOST_LABELS = _LADDER[-1][0]
_FEW_HYPOTHESES = 10
"""Fitting so few costs less than the eigenvectors that would weigh them without a fit."""
_NEGLIGIBLE_WEIGHT, _UNUSED_WEIGHT = 1e-6, 1e-3
_CELLS_AT_ONCE = 4_000_000


Blocks = dict[tuple[str, int], Floats]
"""By name, and by the account of the source that it is from."""
_OWN = -1
Spectra = dict[str, tuple[Floats, Floats]]
"""The eigenvalues and eigenvectors of the kernel of each own part."""


@dataclass(frozen=True)
class Hypothesis:
    stance: Stance
    account: int
    own_part: str
    size: float
    noise: float
    log_prior: float
    offset: float | None = None
    """Where the target has the source's level too, how far that lies from its labels' mean."""

    def mean(self, level: float, blocks: Blocks) -> Floats | float:
        taught = blocks["together", self.account][:, 0] if self.stance.rho else 0.0
        return level + (self.offset or 0.0) + self.stance.rho * taught

    def variances(self, level: float) -> dict[tuple[str, int], float]:
        spreads = self.stance.strays | (_VIEW_SPREADS if self.stance.strays else {})
        strays = {(block, self.account): spread**2 for block, spread in spreads.items()}
        level = level if self.offset is None else _SAME_LEVEL_VARIANCE
        return strays | {(self.own_part, _OWN): self.size, ("level", _OWN): level}


@dataclass(frozen=True, eq=False)
class Terms:
    """The columns that the latent functions are weighted sums of, in named blocks."""

    likelihood: Likelihood
    own: Basis
    advice: dict[int, SourceTerms]
    """By account."""

    @classmethod
    def of(cls, problem: BothDomains, rows: Rows, like: SourceModels | None, seed: int) -> Terms:
        """With no advice yet. `like` lends its unit and its class shares where labels are few."""
        likelihood = likelihood_for(problem.outcome, rows.y, like.together if like else None)
        rng = stream(seed, "target landmarks")
        own = Basis.of(rows.X, problem.schema.levels, OWN_REACH, rng, tails=not problem.classes)
        return cls(likelihood, own, {})

    def advised(self, accounts: dict[int, AccountModel], outcome: Outcome, X: Floats) -> Terms:
        advice = {n: SourceTerms.of(m, outcome, self.likelihood, X) for n, m in accounts.items()}
        return replace(self, advice=advice)

    def blocks(self, X: Floats) -> list[Blocks]:
        """For each label column."""
        own = dict(zip(_OWN_PARTS, self.own.expand(X), strict=True), level=np.ones((len(X), 1)))
        columns = [{(name, _OWN): own[name] for name in own} for _ in self.likelihood.level]
        for account, advice in self.advice.items():
            for blocks, found in zip(columns, advice.blocks(X), strict=True):
                blocks |= {(name, account): block for name, block in found.items()}
        return columns

    @property
    def level_variance(self) -> float:
        """Each of many classes has only a few labels to move its level by."""
        return _LEVEL_VARIANCE / max(1, len(self.likelihood.level) / 3) ** 2

    @property
    def width(self) -> int:
        borrowed = sum(advice.width for advice in self.advice.values())
        return self.own.width + borrowed * len(self.likelihood.level)


@dataclass(frozen=True, eq=False)
class BorrowingModel:
    terms: Terms
    weights: Floats
    """Of the hypotheses; they sum to 1."""
    coefficients: list[Blocks]
    """For each label column and block, an array (the block's columns, hypotheses)."""

    def predict_proba(self, X: Floats, moved: Floats | None = None) -> Floats:
        """`moved` is added to what the source says of each row, in its own terms."""
        width = self.terms.width + len(self.weights) * len(self.coefficients)
        moved = np.zeros((len(X), len(self.coefficients))) if moved is None else moved
        parts = np.array_split(np.arange(len(X)), 1 + len(X) * width // _CELLS_AT_ONCE)
        return np.concatenate([self._predict(X[rows], moved[rows]) for rows in parts])

    def _predict(self, X: Floats, moved: Floats) -> Floats:
        columns = self.terms.blocks(X)
        for account, advice in self.terms.advice.items():
            for blocks, change in zip(columns, (moved * advice.pieces[0].carried).T, strict=True):
                blocks["together", account] = blocks["together", account] + change[:, None]
        latent = [
            sum(blocks[name] @ values for name, values in found.items())
            for blocks, found in zip(columns, self.coefficients, strict=True)
        ]
        likelihood = self.terms.likelihood
        return self.weights @ likelihood.predictions(np.stack(latent, axis=-1) + likelihood.level)


@dataclass(frozen=True, eq=False)
class Borrowing:
    """The hypotheses that the labels leave standing, with a posterior for each label column."""

    terms: Terms
    rows: Rows
    blocks: list[Blocks]
    observed: Floats
    hypotheses: list[Hypothesis]
    log_weights: Floats
    _fitted: list[list[Posterior]]

    def posteriors(self, count: int | None = None) -> list[list[Posterior]]:
        """Of the likeliest hypotheses, or of all. A number's are fitted only when asked for."""
        fitted = self._fitted[:count]
        if rest := self.hypotheses[len(fitted) : count]:
            with one_thread():
                fitted += _fit(self.terms, self.blocks, self.observed, rest)
            self._fitted[: len(fitted)] = fitted
        return fitted

    @property
    def stances(self) -> dict[str, float]:
        """The probability of each view of the source."""
        names = np.array([h.stance.name for h in self.hypotheses])
        weights = softmax(self.log_weights)
        return {stance.name: float(weights[names == stance.name].sum()) for stance in STANCES}

    @property
    def accounts(self) -> dict[int, float]:
        """The probability of each account. -1 stands for ignoring the source."""
        weights = pd.Series(softmax(self.log_weights), [h.account for h in self.hypotheses])
        return weights.groupby(level=0).sum().to_dict()

    @property
    def model(self) -> BorrowingModel:
        """Without the faintest hypotheses, which would only slow its predictions."""
        weights = softmax(self.log_weights)
        count = int(np.searchsorted(weights.cumsum(), 1 - _UNUSED_WEIGHT)) + 1
        used, level = self.hypotheses[:count], self.terms.level_variance
        variances, coefficients = [h.variances(level) for h in used], []
        for column, blocks in enumerate(self.blocks):
            duals = np.column_stack([found[column].dual for found in self.posteriors(count)])
            found = {
                name: blocks[name].T @ duals * [each.get(name, 0) for each in variances]
                for name in blocks
                if any(name in each for each in variances)
            }
            for place, h in enumerate(used):
                if h.stance.rho:
                    found["together", h.account][:, place] += h.stance.rho
                found["level", _OWN][:, place] += h.offset or 0.0
            coefficients.append(found)
        advice = {n: a for n, a in self.terms.advice.items() if ("together", n) in coefficients[0]}
        terms = replace(self.terms, advice=advice)
        return BorrowingModel(terms, softmax(self.log_weights[:count]), coefficients)

    @property
    def in_sample(self) -> Floats:
        """The predictions for the rows that it was fitted to."""
        latent = np.array([[posterior.latent for posterior in each] for each in self.posteriors()])
        return softmax(self.log_weights) @ self.terms.likelihood.predictions(
            latent.transpose(2, 0, 1)
        )

    def left_out(self) -> tuple[Floats, Floats]:
        """Each row's prediction without its group, the weights of the hypotheses included.

        The second keeps the level where it was. Leaving a row out moves the level away from its
        label, which would rank the rows backwards if nothing else told them apart.
        """
        groups = np.unique(self.rows.groups, return_inverse=True)[1]
        parts = [[leave_out(posterior, groups) for posterior in each] for each in self.posteriors()]
        latent, dual_sum, evidence = (
            np.array([[getattr(part, name) for part in each] for each in parts]).transpose(2, 0, 1)
            for name in ("latent", "dual_sum", "evidence")
        )
        weights = softmax(self.log_weights + evidence.sum(axis=2), axis=1)[:, :, None]
        honest, levelled = (
            (weights * self.terms.likelihood.predictions(f)).sum(axis=1)
            for f in (latent, latent - self.terms.level_variance * dual_sum)
        )
        return honest, levelled


def borrow(problem: BothDomains, sources: SourceModels | None, seed: int) -> Borrowing:
    """Fit to the problem's target rows, of which there is at least one."""
    return borrow_among(problem, [(AccountModel(sources), 1.0)] if sources else [], seed)


def borrow_among(
    problem: BothDomains, accounts: Sequence[tuple[AccountModel, float]], seed: int
) -> Borrowing:
    """The same with several accounts of the sources, each with its prior probability."""
    rows = _sample(problem, problem.target, _MOST_LABELS, seed)
    # Of a faint source, "the same rule" would only say that the target has nothing to learn either.
    clear = {n: models for n, (models, _) in enumerate(accounts) if not models.are_faint}
    terms = Terms.of(problem, rows, next((each.models for each in clear.values()), None), seed)
    terms = terms.advised(clear, problem.outcome, rows.X)
    likelihood, hypotheses = terms.likelihood, list[Hypothesis]()
    for n, account in clear.items():
        offset = None if problem.classes else float((terms.advice[n].level - likelihood.level)[0])
        stances = _open_to(account, STANCES[:-1])
        hypotheses += _hypotheses(stances, n, accounts[n][1], likelihood, offset)
    faint = sum(prior for n, (_, prior) in enumerate(accounts) if n not in clear)
    hypotheses += _hypotheses((IGNORE,), _OWN, 1 + faint * (1 / IGNORE.prior - 1), likelihood)
    for size, most in _LADDER:
        found = _weigh(problem, terms, _sample(problem, rows, size, seed), hypotheses[:most], {})
        hypotheses = found.hypotheses
        if size >= len(rows):
            break
    return found


def evidence_for(
    problem: BothDomains, like: SourceModels, seed: int
) -> Callable[[AccountModel], float]:
    """A quick log likelihood of the target's labels, by which to compare accounts of `like`."""
    rows = _sample(problem, problem.target, _LADDER[0][0], seed)
    terms = Terms.of(problem, rows, like, seed)
    spectra: Spectra = {}
    alone = _hypotheses((IGNORE,), _OWN, 1.0, terms.likelihood)
    ignored = _weigh(problem, terms, rows, alone, spectra)
    # The source lowers the noise that is left, and never raises it far.
    noisiest = max(h.noise for h in ignored.hypotheses)

    def evidence(account: AccountModel) -> float:
        if account.are_faint:
            return float(logsumexp(ignored.log_weights) - np.log(IGNORE.prior))
        advised = terms.advised({0: account}, problem.outcome, rows.X)
        tried = _hypotheses(_open_to(account, _QUICK), 0, 1.0, terms.likelihood)
        found = _weigh(problem, advised, rows, [h for h in tried if h.noise <= noisiest], spectra)
        return float(logsumexp(np.r_[found.log_weights, ignored.log_weights]))

    return evidence


def label_notes(problem: BothDomains) -> list[str]:
    rows = len(problem.target)
    note = f"The model learned from a seeded sample of {_MOST_LABELS:,} of {rows:,} labelled rows."
    return [note] if rows > _MOST_LABELS else []


def _sample(problem: BothDomains, rows: Rows, size: int, seed: int) -> Rows:
    return rows.take(sample_rows(problem.outcome.strata(rows.y), size, stream(seed, "labels")))


def _open_to(account: AccountModel, stances: tuple[Stance, ...]) -> tuple[Stance, ...]:
    return tuple(stance for stance in stances if stance.rho >= 0 or account.may_oppose)


def _hypotheses(
    stances: tuple[Stance, ...],
    account: int,
    prior: float,
    likelihood: Likelihood,
    offset: float | None = None,
) -> list[Hypothesis]:
    """With an `offset`, the same rule is also tried with the source's level."""
    sizes, found = np.array(likelihood.sizes), list[Hypothesis]()
    for stance in stances:
        levels: dict[float | None, float] = {None: 1.0}
        if stance.rho == 1 and offset is not None:
            levels = {None: 1 - _SAME_LEVEL, offset: _SAME_LEVEL}
        shares = prior * stance.prior * softmax(-stance.lean * np.log(sizes))
        found += [
            Hypothesis(stance, account, part, size, noise, log_prior, level)
            for level, part in product(levels, _OWN_PARTS)
            for size, log_prior in zip(
                likelihood.sizes, np.log(shares * levels[level]), strict=True
            )
            for noise in likelihood.noises
        ]
    return found


def _weigh(
    problem: BothDomains, terms: Terms, rows: Rows, tried: list[Hypothesis], spectra: Spectra
) -> Borrowing:
    """Put the likeliest first. `spectra` is filled once for these rows, whatever the advice."""
    blocks = terms.blocks(rows.X)
    observed = terms.likelihood.observed(label_columns(problem.outcome, rows.y))
    log_weights, posteriors = np.array([h.log_prior for h in tried]), []
    if terms.likelihood.is_linear and len(tried) > _FEW_HYPOTHESES:
        log_weights += _evidence_of_number(terms, blocks[0], observed[:, 0], tried, spectra)
    else:
        posteriors = _fit(terms, blocks, observed, tried)
        log_weights += [sum(posterior.evidence for posterior in found) for found in posteriors]
    order: Ints = np.argsort(-log_weights, kind="stable")
    order = order[log_weights[order] > log_weights.max() + np.log(_NEGLIGIBLE_WEIGHT)]
    kept, fitted = [tried[i] for i in order], [posteriors[i] for i in order if posteriors]
    return Borrowing(terms, rows, blocks, observed, kept, log_weights[order], fitted)


def _fit(
    terms: Terms, blocks: list[Blocks], observed: Floats, tried: list[Hypothesis]
) -> list[list[Posterior]]:
    likelihood = terms.likelihood
    posteriors: list[list[Posterior]] = [[] for _ in tried]
    for y, level, columns in zip(observed.T, likelihood.level, blocks, strict=True):
        kernels = {name: block @ block.T for name, block in columns.items()}
        latent = np.zeros(len(y))
        for h, found in zip(tried, posteriors, strict=True):
            variances = h.variances(terms.level_variance)
            covariance = np.asarray(sum(size * kernels[n] for n, size in variances.items()))
            mean = h.mean(level, columns)
            found.append(fit_process(mean, covariance, y, likelihood, h.noise, latent))
            latent = found[-1].latent
    return posteriors


def _evidence_of_number(
    terms: Terms, blocks: Blocks, y: Floats, tried: list[Hypothesis], spectra: Spectra
) -> Floats:
    """Along the own part's eigenvectors, its size and the noise change only a diagonal."""
    evidence = []
    for _, run in groupby(tried, attrgetter("stance", "account", "offset", "own_part")):
        h, *_ = alike = list(run)
        variances, own = h.variances(terms.level_variance), (h.own_part, _OWN)
        if h.own_part not in spectra:
            spectra[h.own_part] = np.linalg.eigh(blocks[own] @ blocks[own].T)
        values, vectors = spectra[h.own_part]
        shared = np.hstack([blocks[n] * size**0.5 for n, size in variances.items() if n != own])
        sizes, noises = np.array([(each.size, each.noise) for each in alike]).T[:, :, None]
        residuals = (y - h.mean(terms.likelihood.level[0], blocks)) @ vectors
        evidence.append(linear_evidence(residuals, vectors.T @ shared, sizes * values + noises))
    return np.concatenate(evidence)
