"""What the sources teach: a kernel ridge regression of each, one of all together, and trees.

Each regression is the mean of two ridges, one of straight lines alone and one with bends too: the
bends that fit a source carry over less often than its trend does.

Nothing here sees a target label, so it is fitted once however the target is split.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.likelihoods import label_columns, latent_of
from tfs_core.borrowing.ridges import Regression, RidgeFit, centred_within
from tfs_core.borrowing.trees import Trees, fit_trees
from tfs_core.problem.problem import BothDomains, Rows
from tfs_core.randomness import stream

_REACH = 2.0
_MOST_ROWS = 20_000
_MOST_ROWS_WHEN_WIDE, _WIDE = 2_000, 1_000
# A log Bayes factor that shuffled labels hardly ever reach.
_CLEAR = 3.0


@dataclass(frozen=True, eq=False)
class SourceFit:
    """A `Regression` with the rows behind it, centred by source."""

    ridge: Regression
    groups: Ints
    levels: Ints
    bent: RidgeFit
    straight: RidgeFit

    @classmethod
    def of(
        cls, design: Floats, straight: int, labels: Floats, groups: Ints, levels: Ints
    ) -> SourceFit:
        # Each source has its own level, which says nothing about the target's.
        means = design.mean(axis=0), labels.mean(axis=0)
        design, labels = centred_within(design, levels), centred_within(labels, levels)
        spread = np.where(labels.any(axis=0), labels.std(axis=0), 1.0)
        bent, line = (RidgeFit.of(each, labels / spread) for each in (design, design[:, :straight]))
        trend = np.pad(line.weights, ((0, design.shape[1] - straight), (0, 0)))
        weights, residuals = (bent.weights + trend) / 2, (bent.residuals + line.residuals) / 2
        evidence = np.inf if bent.may_be_modest else bent.evidence
        rule = Regression(weights, bent.weights - trend, *means, spread, residuals, evidence)
        return cls(rule, groups, levels, bent, line)

    @property
    def design(self) -> Floats:
        return self.bent.design

    @property
    def labels(self) -> Floats:
        return self.bent.labels

    @cached_property
    def held_out(self) -> Floats:
        """Each row's prediction without the labels of its group."""
        bent, line = (fit.held_out(self.groups, self.levels) for fit in (self.bent, self.straight))
        return (bent + line) / 2

    def influence(self, wanted: Floats) -> Floats:
        """How much each label adds to `sum(wanted * ridge.weights)`, which is linear in them."""
        straight = self.straight.influence(wanted[: len(self.straight.weights)])
        return (self.bent.influence(wanted) + straight) / 2


@dataclass(frozen=True, eq=False)
class SourceModels:
    basis: Basis
    together: Regression
    each: dict[int, Regression]
    """By the source's number."""
    trees: Trees | None = None

    @property
    def are_faint(self) -> bool:
        """Whether what each teaches, and all together, is slight at best and may well be chance."""
        rules = (self.together, *self.each.values())
        return self.trees is None and all(rule.evidence < _CLEAR for rule in rules)

    def only(self, number: int) -> SourceModels:
        trees = self.trees if self.trees and number in self.trees.sources else None
        return SourceModels(self.basis, self.each[number], {number: self.each[number]}, trees)


@dataclass(frozen=True, eq=False)
class SourceFits:
    """The models of a problem's source rows. All but the pooled regression wait until asked for."""

    problem: BothDomains
    basis: Basis
    design: Floats
    levels: Ints
    seed: int
    notes: list[str]

    @cached_property
    def together(self) -> SourceFit:
        return self._fit(slice(None))

    @cached_property
    def each(self) -> dict[int, SourceFit]:
        numbers = self.problem.source_numbers
        if not np.ptp(numbers):
            return {int(numbers[0]): self.together}
        return {int(number): self._fit(numbers == number) for number in np.unique(numbers)}

    @cached_property
    def trees(self) -> Trees | None:
        rival = latent_of(self.problem.outcome, self.together.ridge, self.together.held_out)
        return fit_trees(self.problem, rival, self.seed)

    @property
    def pooled(self) -> SourceModels:
        """The pooled regression alone, which is quick."""
        return SourceModels(self.basis, self.together.ridge, {})

    @property
    def models(self) -> SourceModels:
        rules = {number: fit.ridge for number, fit in self.each.items()}
        return SourceModels(self.basis, self.together.ridge, rules, self.trees)

    def _fit(self, rows: Bools | slice) -> SourceFit:
        source, levels = self.problem.source, self.levels[rows]
        labels, straight = label_columns(self.problem.outcome, source.y[rows]), self.basis.straight
        return SourceFit.of(self.design[rows], straight, labels, source.groups[rows], levels)


def fit_sources(problem: BothDomains, seed: int) -> SourceFits:
    """The problem has at least one source row."""
    problem, notes = limited(problem, seed)
    if has_one_class(problem):
        problem = _set_against_target(problem, seed)
    X, rng = problem.source.X, stream(seed, "source landmarks")
    basis = Basis.of(X, problem.schema.levels, _REACH, rng, tails=not problem.classes)
    return SourceFits(problem, basis, basis.design(X), problem.source_levels, seed, notes)


def has_one_class(problem: BothDomains) -> bool:
    return len(problem.classes) > 1 and not np.ptp(problem.source.y)


def _set_against_target(problem: BothDomains, seed: int) -> BothDomains:
    """A source of one class shows what that class looks like, beside the target's rows at large.

    Those join it as rows of the other classes, whatever their labels are.
    """
    source = problem.source
    X = stream(seed, "rows at large").permutation(problem.whole_target)[:_MOST_ROWS_WHEN_WIDE]
    others = np.resize(np.delete(np.arange(problem.outcome.width), source.y[0]), len(X))
    groups = source.groups.max() + 1 + np.arange(len(X))
    added = Rows(X, others, groups, np.resize(source.positions, len(X)))
    return replace(problem, source=source.joined(added))


def limited(
    problem: BothDomains, seed: int, most: int | None = None
) -> tuple[BothDomains, list[str]]:
    """A sample that keeps small sources and rare classes whole."""
    rows, wide = len(problem.source), np.maximum(problem.schema.levels, 1).sum() > _WIDE
    limit = min(_MOST_ROWS_WHEN_WIDE if wide else _MOST_ROWS, most or rows)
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
