"""What the sources teach: a kernel ridge regression of each, and one of all together.

Each is the mean of two ridges, one of straight lines alone and one with bends too: the bends that
fit a source carry over less often than its trend does.

Nothing here sees a target row, so it is fitted once however the target is split.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream
from tfs_core.wording import counted

_REACH = 2.0
_MOST_ROWS = 20_000
_MOST_ROWS_WHEN_WIDE, _WIDE = 2_000, 1_000
# The variance of the signal over that of the noise.
_RATIOS = np.geomspace(1e-3, 1e3, 43)
# A log likelihood this far under the best is outside a one-sided 95% interval.
_REJECTED = 1.35
_MODEST_RATIO = 0.1
# Shuffled labels show more evidence of a signal than this about one time in eight.
_HINT = 0.5
# A log Bayes factor that shuffled labels hardly ever reach.
_CLEAR = 3.0
# A label is wild if it lies this many times the range of the usual ones beyond that range.
_WILD, _UNUSUAL_SHARE, _FEWEST_TO_TELL = 3.0, 0.02, 20


@dataclass(frozen=True, eq=False)
class Ridge:
    """Predicts standardised label columns. The evidence on its own rows sets its strength."""

    weights: Floats
    """(basis, label columns)."""
    bent: Floats
    """The weights of the ridge with bends, less those of the straight one."""
    spread: Floats
    """The standard deviation of each label column."""
    unexplained: Floats
    """The share of each column's variance that it misses, by generalised cross-validation."""
    evidence: float
    """The log Bayes factor for a signal; infinite if the rows cannot rule out a modest one."""

    @property
    def is_empty(self) -> bool:
        """Shown to teach nothing."""
        return self.evidence < _HINT


@dataclass(frozen=True, eq=False)
class SourceFit:
    """A `Ridge` with the rows behind it, which the placebo needs."""

    ridge: Ridge
    design: Floats
    labels: Floats
    groups: Ints
    directions: Floats
    gains: Floats

    def influence(self, wanted: Floats) -> Floats:
        """How much each label adds to `sum(wanted * ridge.weights)`, which is linear in them."""
        return self.design @ (
            self.directions @ (self.gains[:, None] * (self.directions.T @ wanted))
        )


@dataclass(frozen=True, eq=False)
class SourceModels:
    basis: Basis
    together: Ridge
    each: dict[int, Ridge]
    """By the source's number."""

    @property
    def are_faint(self) -> bool:
        """Whether what each teaches, and all together, is slight at best and may well be chance."""
        return all(ridge.evidence < _CLEAR for ridge in (self.together, *self.each.values()))

    def design(self, X: Floats) -> Floats:
        return _design(self.basis, X)

    def only(self, number: int) -> SourceModels:
        return SourceModels(self.basis, self.each[number], {number: self.each[number]})


@dataclass(frozen=True, eq=False)
class SourceFits:
    basis: Basis
    together: SourceFit
    each: dict[int, SourceFit]
    gaps: Bools
    """Which features each row of `together` lacks."""
    notes: list[str]

    @property
    def models(self) -> SourceModels:
        ridges = {number: fit.ridge for number, fit in self.each.items()}
        return SourceModels(self.basis, self.together.ridge, ridges)


def fit_sources(problem: BothDomains, seed: int) -> SourceFits:
    """The problem has at least one source row."""
    problem, notes = _limited(problem, seed)
    source, numbers = problem.source, problem.source_numbers
    basis = Basis.of(source.X, problem.schema.levels, _REACH, stream(seed, "source landmarks"))
    design, labels = _design(basis, source.X), label_columns(problem.outcome, source.y)
    members = {int(number): numbers == number for number in np.unique(numbers)}
    if not problem.classes:
        for rows in members.values():
            labels[rows] = _tamed(labels[rows])
        if wild := int(np.count_nonzero(labels[:, 0] != source.y)):
            notes.append(
                f"{counted(wild, 'source label')} lay far beyond all the others, and counted as "
                "less extreme. Check for a typing error or a code for a gap."
            )
    # Each source has its own level, which says nothing about the target's.
    for rows in members.values():
        design[rows] -= design[rows].mean(axis=0)
        labels[rows] = np.where(
            np.ptp(labels[rows], axis=0), labels[rows] - labels[rows].mean(0), 0
        )
    fit = partial(_fit, basis.landmarks.shape[1])
    each = {n: fit(design[rows], labels[rows], source.groups[rows]) for n, rows in members.items()}
    together = fit(design, labels, source.groups) if len(each) > 1 else each[int(numbers[0])]
    return SourceFits(basis, together, each, np.isnan(source.X), notes)


def _tamed(labels: Floats) -> Floats:
    """Wild labels drawn in to the usual ones: one of them would drown all that the rest teach."""
    if len(labels) < _FEWEST_TO_TELL:
        return labels
    unusual = int(np.ceil(_UNUSUAL_SHARE * len(labels)))
    low, high = np.sort(labels[:, 0])[[unusual, -1 - unusual]]
    reach = _WILD * (high - low) or np.inf
    return np.clip(labels, low - reach, high + reach)


def _design(basis: Basis, X: Floats) -> Floats:
    return np.hstack(basis.expand(X)) / np.sqrt(2)


class _Solution(NamedTuple):
    weights: Floats
    directions: Floats
    gains: Floats
    unexplained: Floats
    evidence: float


def _fit(lines: int, design: Floats, labels: Floats, groups: Ints) -> SourceFit:
    """The first `lines` columns of the design are straight."""
    spread = np.where(labels.any(axis=0), labels.std(axis=0), 1.0)
    labels = labels / spread
    bent, straight = _ridge(design, labels), _ridge(design[:, :lines], labels)
    no_bends = ((0, design.shape[1] - lines), (0, 0))
    trend = np.pad(straight.weights, no_bends)
    unexplained = (bent.unexplained + straight.unexplained) / 2
    ridge = Ridge(
        (bent.weights + trend) / 2, bent.weights - trend, spread, unexplained, bent.evidence
    )
    directions = np.hstack([bent.directions, np.pad(straight.directions, no_bends)])
    return SourceFit(
        ridge, design, labels, groups, directions, np.r_[bent.gains, straight.gains] / 2
    )


def _ridge(design: Floats, labels: Floats) -> _Solution:
    sizes, directions = _spectrum(design)
    along = directions.T @ (design.T @ labels)
    varies, freedom = labels.any(axis=0), max(len(labels) - 1, 1)

    left = len(labels) - (1 / (sizes + 1 / _RATIOS[:, None])) @ along**2
    # The log likelihood of each ratio, over that of no signal at all.
    evidence = -freedom * np.log(left[:, varies] / len(labels)).sum(axis=1) / 2
    evidence -= varies.sum() * np.log1p(_RATIOS[:, None] * sizes).sum(axis=1) / 2
    allowed = _RATIOS[evidence > evidence.max() - _REJECTED]
    found = evidence.max() if allowed[-1] < _MODEST_RATIO or not varies.any() else np.inf

    gains = 1 / (sizes + 1 / _RATIOS[evidence.argmax()])
    weights = directions @ (gains[:, None] * along)
    missed = np.mean((labels - design @ weights) ** 2, axis=0)
    unexplained = np.minimum(missed / max(1 - sizes @ gains / freedom, 1e-6) ** 2, 1)
    return _Solution(weights, directions, gains, np.where(varies, unexplained, 1.0), float(found))


def _spectrum(design: Floats) -> tuple[Floats, Floats]:
    """The squared singular values and right singular vectors, from the smaller Gram matrix."""
    wide = design.shape[1] > len(design)
    sizes, vectors = np.linalg.eigh(design @ design.T if wide else design.T @ design)
    sizes, vectors = sizes[sizes > 1e-9], vectors[:, sizes > 1e-9]
    return sizes, design.T @ vectors / np.sqrt(sizes) if wide else vectors


def _limited(problem: BothDomains, seed: int) -> tuple[BothDomains, list[str]]:
    """A sample that keeps small sources and rare classes whole."""
    rows, wide = len(problem.source), np.maximum(problem.schema.levels, 1).sum() > _WIDE
    limit = _MOST_ROWS_WHEN_WIDE if wide else _MOST_ROWS
    if rows <= limit:
        return problem, []
    order = stream(seed, "borrowed rows").permutation(rows)
    cells = [problem.source_numbers[order], problem.outcome.strata(problem.source.y)[order]]
    turn = pd.Series(order).groupby(cells).cumcount().to_numpy()
    note = (
        f"A seeded sample of {limit:,} of the {rows:,} source rows was used, with small sources "
        "and rare labels kept whole."
    )
    return problem.with_source(np.sort(order[np.argsort(turn, kind="stable")[:limit]])), [note]
