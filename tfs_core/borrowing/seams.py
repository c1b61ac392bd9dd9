"""Seams: where one part of a source follows a rule that the rest does not.

The source's own labels find them. Which side suits the target is for `accounts` to weigh.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import norm

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.ridges import RidgeFit, centred_within
from tfs_core.borrowing.source_models import SourceFit
from tfs_core.problem.problem import BothDomains

# `markers` puts these after the features, so they count from the end.
SOURCE, TIME, POSITION = -3, -2, -1
FEWEST_IN_PART = 30
_SMALLEST_SHARE = 0.08
_BINS, _DIRECTIONS, _SHORTLIST = 20, 96, 3
# A rule of two columns bends in each, which must not crowd out a fault.
_MOST_SEAMS = 3
# In standard errors: a side has a rule of its own.
_HAS_RULE = 3.5
# How much of one side's rule holds on the other, as (mean, standard deviation).
_SOUND, _NOISE, _REVERSED = (0.9, 0.28), (0.0, 0.08), (-0.8, 0.4)
# Held-out predictions share the labels that they are tested on, which their slope's error misses.
_SHARED_LABELS = 1.2
# Of the log odds: what a real seam's likelihood ratio loses to its unknown size.
_OCCAM = 1.5
_PRIOR_LOG_ODDS = -1.0
# In log odds: worth a closer look, and worth the target's labels.
_POSSIBLE, _PLAUSIBLE = -5.0, -3.0
_MOST_COLUMNS = 300


@dataclass(frozen=True)
class Part:
    """The rows whose value in one column lies in (low, high] or, if not `inside`, all others."""

    column: int
    low: float
    high: float
    inside: bool = True

    def holds(self, columns: Floats) -> Bools:
        values = columns[:, self.column]
        return ((values > self.low) & (values <= self.high)) == self.inside

    @property
    def is_by_blanks(self) -> bool:
        return self.low == -np.inf and self.high == np.inf

    @property
    def rest(self) -> Part:
        return replace(self, inside=not self.inside)


@dataclass(frozen=True, eq=False)
class Seam:
    part: Part
    """The side with the weaker rule, or with none."""
    share: float
    """Of the rows, on that side."""
    kind: str
    """What that side's labels are to the other's rule: noise, reversed or another rule."""
    log_odds: float
    """For a true seam, by the source alone and allowing for the whole search."""
    gain: float
    """In log likelihood on held-out rows, of a rule for each side over one for both."""
    row_gains: Floats
    """For each row, how much better the rule of `part` fits it than the other side's does."""

    @property
    def sureness(self) -> float:
        return float(expit(self.log_odds))


def markers(problem: BothDomains) -> Floats:
    """For each source row, all that can mark a part.

    A group takes its middle row's features and position, and so stays whole. A row keeps its own
    source and time, as these cut through every group that spans them.
    """
    source = problem.source
    columns = np.column_stack([source.X, problem.source_numbers, source.times, source.positions])
    shared = np.bincount(source.groups)[source.groups] > 1
    if shared.any():
        groups = source.groups[shared]
        middles = pd.DataFrame(columns[shared]).groupby(groups).quantile(interpolation="lower")
        columns[shared] = middles.loc[groups].to_numpy()
        columns[:, SOURCE], columns[:, TIME] = problem.source_numbers, source.times
    return columns


def find_seams(problem: BothDomains, fit: SourceFit) -> list[Seam]:
    """The plainest first. No two describe the same rows."""
    directions = fit.design @ fit.bent.directions[:, -_DIRECTIONS:]
    if not directions.size or not fit.labels.any():
        return []
    search = _Search(problem, markers(problem), fit.labels, fit.held_out, directions)
    examined = filter(None, map(search.examine, search.shortlist()))
    found = [search.sharpened(seam) for seam in examined if seam.log_odds > _POSSIBLE]
    distinct: dict[Seam, Bools] = {}
    for seam in sorted(found, key=lambda each: search.cost(each.part) - each.gain):
        rows = seam.part.holds(search.columns)
        is_new = all(abs(np.corrcoef(rows, other)[0, 1]) < 0.2 for other in distinct.values())
        if is_new and seam.log_odds > _PLAUSIBLE:
            distinct[seam] = rows
    return list(distinct)[:_MOST_SEAMS]


class _Slope(NamedTuple):
    """Of one side's labels on a prediction."""

    value: float
    error: float

    @property
    def z(self) -> float:
        return self.value / self.error


class _Candidates(NamedTuple):
    """The sizeable parts of one column, each as a span of its bins."""

    parts: list[Part]
    bins: Ints
    first: Ints
    last: Ints


@dataclass(frozen=True, eq=False)
class _Search:
    """Screens every threshold, category and run by its sums, then fits both sides of the best."""

    problem: BothDomains
    columns: Floats
    """The `markers`."""
    labels: Floats
    pooled: Floats
    """Each row's held-out prediction by one rule for all."""
    directions: Floats
    """The design's strongest directions, on which a side's rule is fitted."""

    @cached_property
    def candidates(self) -> list[_Candidates]:
        columns = range(SOURCE, min(len(self.problem.features), _MOST_COLUMNS))
        return [found for found in map(self._candidates_in, columns) if found.parts]

    def shortlist(self) -> list[Part]:
        """By each of the two scores, the best part of each of the best columns."""
        scores, parts = [self._scores(each) for each in self.candidates], []
        for which in range(2):
            best = np.array([each[:, which].max() for each in scores])
            for place in np.argsort(-best, kind="stable")[:_SHORTLIST]:
                if best[place] > 2:
                    parts.append(self.candidates[place].parts[scores[place][:, which].argmax()])
        return list(dict.fromkeys(self._as_sources(p) if p.is_by_blanks else p for p in parts))

    def examine(self, part: Part) -> Seam | None:
        """Fit a rule to each side, and see how much of the stronger one holds on the other."""
        inside, groups = part.holds(self.columns), self.problem.source.groups
        if not self._is_sizeable(inside.sum()):
            return None
        # Each side has its own level, since a mere offset is no conflict.
        cells = 2 * self.problem.source_levels + inside
        z, y = centred_within(self.directions, cells), centred_within(self.labels, cells)
        sides, said, evidence = (inside, ~inside), [], []
        if not all(y[rows].any() for rows in sides):
            return None
        for rows in sides:
            fit = RidgeFit.of(z[rows], y[rows])
            evidence.append(fit.evidence)
            said.append(z @ fit.weights)
            said[-1][rows] = fit.held_out(groups[rows], cells[rows])
        home = [
            self._slope(y, f, rows, _SHARED_LABELS) for f, rows in zip(said, sides, strict=True)
        ]
        weak, strong = np.argsort([slope.z for slope in home])
        if home[strong].z < _HAS_RULE:
            return None
        kind, log_odds = self._judge(home[strong], self._slope(y, said[strong], sides[weak]))
        log_odds = min(log_odds, evidence[strong] - self._log_tests) + _PRIOR_LOG_ODDS
        if kind == "noise" and home[weak].z > _HAS_RULE:
            kind = "another rule"

        losses = np.array([np.sum((y - f) ** 2, axis=1) for f in said])
        together = np.sum((y - centred_within(self.pooled, cells)) ** 2)
        freedom = max(y.shape[1] - 1, 1) / 2
        gain = freedom * len(y) * np.log(together / (np.where(inside, *losses).sum() + 1e-12))
        noises = np.array([[losses[n, rows].mean() + 1e-9] for n, rows in enumerate(sides)])
        noises = np.full((2, 1), noises.mean()) if self.problem.classes else noises
        fits = -freedom * (losses / noises + np.log(noises))
        weaker = part.rest if weak else part
        share = float(sides[weak].mean())
        return Seam(weaker, share, kind, log_odds, float(gain), fits[weak] - fits[strong])

    def sharpened(self, seam: Seam) -> Seam:
        """With the ends moved to where the two sides' rules part the rows best."""
        part = seam.part
        if self._is_category(part.column):
            return seam
        values = self.columns[:, part.column]
        known = ~np.isnan(values)
        edges, bins = np.unique(values[known], return_inverse=True)
        gains = np.bincount(bins, seam.row_gains[known].clip(-4, 4)) * (1 if part.inside else -1)
        below, ends, last = np.r_[0, gains.cumsum()], np.r_[-np.inf, edges[:-1], np.inf], len(edges)
        if part.column < 0:
            # An end that is the file's own costs nothing.
            free = np.zeros(len(below))
            free[[0, -1]] = np.log(len(edges)) / 2
            last = int(np.argmax(below + free - np.minimum.accumulate(below - free)))
            below = below - free
        first = int(below[: last + 1].argmin())
        moved = self._as_sources(replace(part, low=float(ends[first]), high=float(ends[last])))
        found = None if moved == part else self.examine(moved)
        if found is None:
            return seam
        # Blanks alone are a simpler mark than blanks and a threshold.
        if part.is_by_blanks and found.gain - self.cost(found.part) < seam.gain:
            return seam
        # The ends were fitted to the labels, which flatters them.
        return replace(found, log_odds=min(found.log_odds, seam.log_odds + 1))

    def cost(self, part: Part) -> float:
        """The log likelihood that a part's free ends could gain by chance."""
        if self._is_category(part.column):
            return 0.0
        ends = np.isfinite([part.low, part.high]).sum()
        return float(ends * np.log(len(np.unique(self.columns[:, part.column]))) / 2)

    def _judge(self, home: _Slope, away: _Slope) -> tuple[str, float]:
        """A seam must be both beyond chance, and larger than the bends of a sound source."""
        carried = away.value / home.value
        error = np.hypot(away.error, carried * home.error) / home.value
        sound, noise, turned = (
            norm.logpdf(carried, mean, np.hypot(spread, error))
            for mean, spread in (_SOUND, _NOISE, _REVERSED)
        )
        by_size = np.logaddexp(noise, turned) - np.log(2) - sound
        z = max(home.value - away.value, 0) / np.hypot(away.error, home.error)
        by_chance = z**2 / 2 - self._log_tests
        return "reversed" if turned > noise else "noise", float(min(by_size, by_chance))

    def _slope(self, y: Floats, f: Floats, rows: Bools, inflation: float = 1.0) -> _Slope:
        """The error allows for groups. Classes go by log odds, as a rare one moves less."""
        y, f, groups = y[rows], f[rows], self.problem.source.groups[rows]
        size = np.sum(f**2) + 1e-18
        slope = np.sum(f * y) / size
        by_group = np.bincount(groups, np.sum(f * (y - slope * f), axis=1))
        plain = np.sum(f**2 * np.var(y - slope * f, axis=0))
        error = inflation * np.sqrt(max(np.sum(by_group**2), plain)) / size + 1e-12
        scale = np.mean(y**2) if self.problem.classes else 1.0
        return _Slope(slope / scale, error / scale)

    def _as_sources(self, part: Part) -> Part:
        """A run, or the blanks of a column, that is all but the same as some whole sources."""
        marked = replace(part, inside=not part.is_by_blanks)
        numbers, rows = self.problem.source_numbers, marked.holds(self.columns)
        mostly = np.flatnonzero(np.bincount(numbers, rows - 0.5) > 0)
        if not (part.column == POSITION or part.is_by_blanks) or not len(mostly):
            return part
        whole = Part(SOURCE, float(mostly[0] - 0.5), float(mostly[-1]))
        is_same = np.sum(whole.holds(self.columns) != rows) < 0.2 * min(rows.sum(), (~rows).sum())
        return replace(whole, inside=part == marked) if is_same else part

    def _candidates_in(self, column: int) -> _Candidates:
        values = self.columns[:, column]
        known = np.sort(values[~np.isnan(values)])
        if len(known) and not self._is_category(column):
            known = known[np.maximum(np.arange(1, _BINS + 1) * len(known) // _BINS - 1, 0)]
        edges = np.unique(known)
        bins = edges.searchsorted(values)
        below = np.r_[0, np.bincount(bins, minlength=len(edges)).cumsum()]
        lows = highs = np.r_[-np.inf, edges[:-1], np.inf]
        if self._is_category(column):
            first = np.arange(len(edges))
            last, lows, highs = first + 1, edges - 0.5, np.r_[np.nan, edges]
        elif column < 0:
            first, last = np.triu_indices(len(edges), 1)
        else:
            first = np.arange(1, len(edges))
            last = np.full(len(first), len(edges))
        lows, highs = lows[first], highs[last]
        if column >= 0:  # Every known value, against the blanks.
            first, last = np.r_[first, 0], np.r_[last, len(edges)]
            lows, highs = np.r_[lows, -np.inf], np.r_[highs, np.inf]
        sizeable = self._is_sizeable(below[last] - below[first])
        ends = zip(lows[sizeable].tolist(), highs[sizeable].tolist(), strict=True)
        parts = [Part(column, low, high) for low, high in ends]
        return _Candidates(parts, bins, first[sizeable], last[sizeable])

    def _scores(self, found: _Candidates) -> Floats:
        """Two standard scores for each part: it fits the pooled rule less, or has its own."""
        rows, k = self.labels.shape
        in_bin = csr_array((np.ones(rows), (found.bins, np.arange(rows))))
        below = np.pad((in_bin @ self._summands).cumsum(axis=0), ((1, 0), (0, 0)))
        inside, width = below[found.last] - below[found.first], self._screened.shape[1]
        fits, scores = [], []
        for sums in (inside, below[-1] - inside):
            means = sums[:, 1:] / sums[:, :1]
            fy, ff, yy, f, y, z, score = np.split(means, np.cumsum([k] * 5 + [width]), axis=1)
            fy, ff, yy = (np.sum(ab, axis=1) for ab in (fy - f * y, ff - f * f, yy - y * y))
            fits.append(
                np.arctanh(np.clip(fy / np.sqrt(np.maximum(ff * yy, 1e-18)), -0.999, 0.999))
            )
            scores.append(score - _products(z, y - f))
        effective = inside[:, :1] * (1 - inside[:, :1] / rows)
        by_fit = np.abs(fits[0] - fits[1]) * np.sqrt(effective[:, 0] * max(k - 1, 1))

        spreads = np.repeat(self._screened.var(axis=0), k) + 1e-18
        noises = np.tile((self.labels - self.pooled).var(axis=0), width) + 1e-9
        apart = (scores[0] - scores[1]) ** 2 * effective / (spreads * noises)
        shrunk = 1 / (1 + 1 / (spreads * effective))
        by_rule = np.sum(shrunk * (apart - 1), axis=1) / np.sqrt(2 * np.sum(shrunk**2, axis=1))
        return np.c_[by_fit, by_rule]

    @cached_property
    def _log_tests(self) -> float:
        """What the search as a whole costs. Neighbouring parts are nearly the same test."""
        return float(np.log(sum(len(each.parts) ** 0.7 for each in self.candidates)) + _OCCAM)

    @cached_property
    def _screened(self) -> Floats:
        """Fewer directions for many classes, which keeps the sums small."""
        return self.directions[:, -max(8, 2 * _DIRECTIONS // self.labels.shape[1]) :]

    @cached_property
    def _summands(self) -> Floats:
        y, f, z = self.labels, self.pooled, self._screened
        return np.c_[np.ones(len(y)), f * y, f * f, y * y, f, y, z, _products(z, y - f)]

    def _is_category(self, column: int) -> bool:
        return column == SOURCE or (column >= 0 and self.problem.schema.levels[column] > 0)

    def _is_sizeable(self, rows: Ints) -> Bools:
        least = max(FEWEST_IN_PART, _SMALLEST_SHARE * len(self.columns))
        return (rows >= least) & (len(self.columns) - rows >= least)


def _products(a: Floats, b: Floats) -> Floats:
    """Row by row, each column of one times each of the other."""
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
